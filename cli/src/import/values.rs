//! Reads numbers and times as files hold them. What could mean two things is refused, with the way to say which.

use anyhow::{Result, anyhow, bail, ensure};
use bigdecimal::BigDecimal;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use jiff::{Timestamp, fmt::strtime};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum DecimalMark {
    /// 1,000.5
    Point,
    /// 1.000,5
    Comma,
}

/// The number in one spelling. `semicolons` says that the file may come from where a point groups thousands.
pub fn number(text: &str, mark: Option<DecimalMark>, semicolons: bool) -> Result<String> {
    let is_grouped = |whole: &str, by: char| {
        let mut groups = whole.split(by);
        let lead = groups.next().unwrap_or_default();
        (1..=3).contains(&lead.len()) && !lead.starts_with('0') && groups.all(|group| group.len() == 3)
    };
    let plain = match mark {
        None if text.contains(',') || (semicolons && text.contains('.') && is_grouped(text, '.')) => {
            bail!("units {text:?} could be read in two ways; pass --decimal-mark point (1,000.5) or comma (1.000,5)")
        }
        None => text.to_owned(),
        Some(mark) => {
            let (decimal, group) = if mark == DecimalMark::Point { ('.', ',') } else { (',', '.') };
            let (whole, fraction) =
                text.split_once(decimal).map_or((text, String::new()), |(whole, part)| (whole, format!(".{part}")));
            ensure!(
                !whole.contains(group) || is_grouped(whole, group),
                "units {text:?} does not fit the --decimal-mark given"
            );
            whole.replace(group, "") + &fraction
        }
    };
    let number = plain
        .parse::<BigDecimal>()
        .ok()
        .filter(|number| !plain.contains('_') && number.fractional_digit_count().abs() < 400);
    let number = number.ok_or_else(|| anyhow!("units {text:?} is not a number; write it like 1234.5"))?;
    Ok(number.normalized().to_plain_string())
}

pub fn time(text: &str, zone: &TimeZone, format: Option<&str>) -> Result<Timestamp> {
    let local: Option<DateTime> = if let Some(format) = format {
        let parsed = strtime::parse(format, text)
            .map_err(|error| anyhow!("timestamp {text:?} does not fit --time-format: {error}"))?;
        if let Ok(instant) = parsed.to_timestamp() {
            return Ok(instant);
        }
        parsed.to_datetime().ok()
    } else if let Ok(seconds) = text.parse::<f64>() {
        // A spreadsheet's day number, 20260313 and milliseconds all fall outside.
        ensure!(
            (1e8..1e10).contains(&seconds) && !text.contains(['e', 'E']),
            "timestamp {text:?} is not Unix seconds; write it like 2026-03-13 10:00"
        );
        return Ok(Timestamp::from_microsecond((seconds * 1e6).round() as i64)?);
    } else {
        let iso = text.replace(" UTC", "Z").replace(" +", "+").replace(" -", "-");
        let iso = if iso.find('/') == Some(4) { iso.replacen('/', "-", 2) } else { iso };
        if let Ok(instant) = iso.parse() {
            return Ok(instant);
        }
        iso.parse().ok()
    };
    let local = local.ok_or_else(|| {
        anyhow!("timestamp {text:?} cannot be read with certainty; write it like 2026-03-13 10:00, or pass --time-format, such as '%d/%m/%Y %H:%M'")
    })?;
    let unsure =
        |_| anyhow!("timestamp {text:?} is in an hour that --timezone's clocks repeat or skip; add its offset");
    zone.to_ambiguous_timestamp(local).unambiguous().map_err(unsure)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_has_one_reading_or_none() {
        use DecimalMark::{Comma, Point};
        for (text, mark, semicolons, wanted) in [
            ("1.250", None, false, Some("1.25")),
            ("1.250", None, true, None),
            ("0.250", None, true, Some("0.25")),
            ("1e3", None, true, Some("1000")),
            ("1,000", None, false, None),
            ("1,000.50", Some(Point), false, Some("1000.5")),
            ("1.000,50", Some(Comma), true, Some("1000.5")),
            ("1,5", Some(Point), false, None),
            ("$5", None, false, None),
        ] {
            assert_eq!(number(text, mark, semicolons).ok().as_deref(), wanted, "{text}");
        }
    }

    #[test]
    fn a_time_has_one_reading_or_none() {
        let paris = TimeZone::get("Europe/Paris").unwrap();
        for (text, format, wanted) in [
            ("2026-03-13 10:00", None, Some("2026-03-13T09:00:00Z")),
            ("2026/03/13 10:00:00 UTC", None, Some("2026-03-13T10:00:00Z")),
            ("2026-03-13 10:00:00 -0500", None, Some("2026-03-13T15:00:00Z")),
            ("1773396000", None, Some("2026-03-13T10:00:00Z")),
            ("03/04/2026", Some("%d/%m/%Y"), Some("2026-04-02T22:00:00Z")),
            ("03/04/2026", None, None),
            ("46094.5", None, None),
            ("2026-10-25 02:30", None, None),
        ] {
            assert_eq!(time(text, &paris, format).ok().map(|time| time.to_string()).as_deref(), wanted, "{text}");
        }
    }
}
