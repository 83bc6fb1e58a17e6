//! Reads times as files hold them. What could mean two things is refused, with the way to say which.

use anyhow::{Context, Result, anyhow, bail, ensure};
use jiff::Timestamp;
use jiff::civil::{Date, DateTime, Time};
use jiff::fmt::strtime::{self, BrokenDownTime};
use jiff::fmt::temporal::Pieces;
use jiff::tz::{Offset, TimeZone};

const WEEKDAYS: [&str; 3] = ["", "%A ", "%a "];
const DATES: [&str; 9] =
    ["%Y-%m-%d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d-%b-%Y", "%d-%B-%Y", "%d/%b/%Y", "%Y-%b-%d"];
/// The longer of two that start alike comes first.
const CLOCKS: [&str; 4] = ["%I:%M:%S%.f %p", "%I:%M %p", "%H:%M:%S%.f", "%H:%M"];

enum Written {
    Instant(Timestamp),
    Local(DateTime),
    /// With the name of its zone, and no offset.
    Zoned(DateTime, TimeZone),
}

impl Written {
    fn on_a_clock(local: DateTime, zone: Option<TimeZone>) -> Self {
        zone.map_or(Self::Local(local), |zone| Self::Zoned(local, zone))
    }
}

pub fn time(text: &str, zone: &TimeZone, format: Option<&str>) -> Result<Timestamp> {
    let number = text.parse::<f64>().ok();
    let written = match (format, number) {
        (Some(format), _) if format != "%s" || number.is_none_or(|number| number <= 1e11) => formatted(text, format)?,
        (_, Some(number)) => Some(Written::Instant(unix(text, number)?)),
        (_, None) => iso(text).or_else(|| spelled_out(text)),
    };
    let advice = "write it like 2026-03-13 10:00, or pass --time-format, such as '%d/%m/%Y %H:%M'";
    let ambiguous =
        match written.with_context(|| format!("timestamp {text:?} cannot be read with certainty; {advice}"))? {
            Written::Instant(instant) => return Ok(instant),
            Written::Local(local) => zone.to_ambiguous_timestamp(local),
            Written::Zoned(local, own) => own.to_ambiguous_timestamp(local),
        };
    let unclear = |_| anyhow!("timestamp {text:?} is in an hour that its zone's clocks repeat or skip; add its offset");
    ambiguous.unambiguous().map_err(unclear)
}

fn formatted(text: &str, format: &str) -> Result<Option<Written>> {
    let parsed = strtime::parse(format, text)
        .map_err(|error| anyhow!("timestamp {text:?} does not fit --time-format: {error}"))?;
    if let Ok(instant) = parsed.to_timestamp() {
        return Ok(Some(Written::Instant(instant)));
    }
    let own = parsed.iana_time_zone().map(TimeZone::get).transpose()?;
    Ok(parsed.to_datetime().ok().map(|local| Written::on_a_clock(local, own)))
}

/// Its size tells its unit. A spreadsheet's day number, 20260313 and 202603131000 all fall outside.
fn unix(text: &str, number: f64) -> Result<Timestamp> {
    ensure!(!text.contains(['e', 'E']), "timestamp {text:?} was rounded as a number; save that column as text");
    let nanoseconds_each: u32 = match number {
        1e8..1e10 => return Ok(Timestamp::from_microsecond((number * 1e6).round() as i64)?),
        1e12..1e13 => 1_000_000,
        1e15..1e16 => 1_000,
        1e18..1e19 => 1,
        _ => bail!("timestamp {text:?} is not a Unix time; write it like 2026-03-13 10:00, or pass --time-format"),
    };
    // A float has too few digits for the whole of it.
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    let part = format!("0.{fraction}").parse::<f64>()? * f64::from(nanoseconds_each);
    Ok(Timestamp::from_nanosecond(whole.parse::<i128>()? * i128::from(nanoseconds_each) + part.round() as i128)?)
}

fn iso(text: &str) -> Option<Written> {
    let iso = text.replace(" UTC", "Z").replace(" +", "+").replace(" -", "-");
    let iso = if iso.find('/') == Some(4) { iso.replacen('/', "-", 2) } else { iso };
    if let Ok(instant) = iso.parse() {
        return Some(Written::Instant(instant));
    }
    let own = Pieces::parse(&iso).ok()?.to_time_zone().ok()?;
    Some(Written::on_a_clock(iso.parse().ok()?, own))
}

/// A time with the name of a month, half of the day or zone in it.
fn spelled_out(text: &str) -> Option<Written> {
    let words = text.split(|c: char| c.is_whitespace() || c == ',').filter(|word| !["", "at"].contains(word));
    let text = words.map(plain_word).collect::<Vec<_>>().join(" ");
    let (date, rest) = date(&text)?;
    if rest.is_empty() {
        return Some(Written::Local(date.into()));
    }
    let (clock, zone) = clock(rest.strip_prefix([' ', ':'])?)?;
    let local = date.to_datetime(clock);
    match zone.trim_start() {
        "" => Some(Written::Local(local)),
        zone => offset(zone)?.to_timestamp(local).ok().map(Written::Instant),
    }
}

/// `13th` is `13`, and `Sept.` is `Sep`.
fn plain_word(word: &str) -> &str {
    let word = word.trim_end_matches('.');
    let day = ["st", "nd", "rd", "th"].iter().find_map(|ending| word.strip_suffix(ending));
    let day = day.filter(|day| day.parse::<u8>().is_ok());
    day.unwrap_or(if word.eq_ignore_ascii_case("sept") { "Sep" } else { word })
}

/// A year of two digits is left unread, since it could be the day.
fn date(text: &str) -> Option<(Date, &str)> {
    let mut formats = WEEKDAYS.iter().flat_map(|weekday| DATES.iter().map(move |date| format!("{weekday}{date}")));
    formats.find_map(|format| {
        let (parsed, rest) = prefix(&format, text)?;
        Some((parsed.to_date().ok().filter(|date| date.year() >= 1000)?, rest))
    })
}

fn clock(text: &str) -> Option<(Time, &str)> {
    let (parsed, rest) = CLOCKS.iter().find_map(|format| prefix(format, text))?;
    Some((parsed.to_time().ok()?, rest))
}

/// A zone's name alone is left unread, since `CST` and `IST` each name several.
fn offset(text: &str) -> Option<Offset> {
    if ["UTC", "GMT", "Z"].contains(&text) {
        return Some(Offset::UTC);
    }
    let text = text.trim_start_matches("GMT").trim_start_matches("UTC");
    let (parsed, rest) = prefix("%:z", text).or_else(|| prefix("%z", text))?;
    // Go adds the zone's name and a monotonic reading, and JavaScript the name in brackets.
    let remark = rest.split(" m=").next()?;
    let is_name = remark.starts_with(" (") || remark.strip_prefix(' ').is_some_and(is_zone_name);
    parsed.offset().filter(|_| remark.is_empty() || is_name)
}

fn is_zone_name(word: &str) -> bool {
    word.len() >= 3 && !word.contains(' ')
}

fn prefix<'a>(format: &str, text: &'a str) -> Option<(BrokenDownTime, &'a str)> {
    let (parsed, length) = BrokenDownTime::parse_prefix(format, text).ok()?;
    Some((parsed, text.get(length..)?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_has_one_reading_or_none() {
        let paris = TimeZone::get("Europe/Paris").unwrap();
        for (text, format, wanted) in [
            ("2026-03-13 10:00", None, Some("2026-03-13T09:00:00Z")),
            ("2026/03/13 10:00:00 UTC", None, Some("2026-03-13T10:00:00Z")),
            ("2026-03-13 10:00:00 -0500", None, Some("2026-03-13T15:00:00Z")),
            ("1773396000", None, Some("2026-03-13T10:00:00Z")),
            ("1773396000250", None, Some("2026-03-13T10:00:00.25Z")),
            ("1773396000250.5", Some("%s"), Some("2026-03-13T10:00:00.2505Z")),
            ("1773396000250001", None, Some("2026-03-13T10:00:00.250001Z")),
            ("1773396000123456789", None, Some("2026-03-13T10:00:00.123456789Z")),
            ("202603131000", None, None),
            ("20260313100000", None, None),
            ("1.7734E+12", None, None),
            ("03/04/2026", Some("%d/%m/%Y"), Some("2026-04-02T22:00:00Z")),
            ("2026-03-13 10:00:00.5 +0000 UTC", None, Some("2026-03-13T10:00:00.5Z")),
            ("2026-03-13 10:00:00.123456789 -0700 PDT m=+0.001", None, Some("2026-03-13T17:00:00.123456789Z")),
            ("2026-03-13 10:00:00 +0545 +0545", None, Some("2026-03-13T04:15:00Z")),
            ("2026-03-13 12:30 AM", None, Some("2026-03-12T23:30:00Z")),
            ("13 Mar 2026 10:00", None, Some("2026-03-13T09:00:00Z")),
            ("3-MAR-2026", None, Some("2026-03-02T23:00:00Z")),
            ("March 3rd, 2026 at 1:05:09\u{202f}pm", None, Some("2026-03-03T12:05:09Z")),
            ("Sept. 3, 2026", None, Some("2026-09-02T22:00:00Z")),
            ("Fri, 13 Mar 2026 10:00:00 GMT", None, Some("2026-03-13T10:00:00Z")),
            ("Fri Mar 13 2026 10:00:00 GMT-0500 (Central Daylight Time)", None, Some("2026-03-13T15:00:00Z")),
            ("13/Mar/2026:10:00:00 +0200", None, Some("2026-03-13T08:00:00Z")),
            ("2026-03-13T10:00[America/New_York]", None, Some("2026-03-13T14:00:00Z")),
            ("2026-03-13 10:00 Asia/Tokyo", Some("%F %H:%M %Q"), Some("2026-03-13T01:00:00Z")),
            ("2026-03-13T10:00[Nowhere/Known]", None, None),
            ("2026-11-01T01:30[America/New_York]", None, None),
            ("03/04/2026", None, None),
            ("46094.5", None, None),
            ("2026-10-25 02:30", None, None),
            ("13-Mar-26", None, None),
            ("March 2026", None, None),
            ("31 Feb 2026", None, None),
            ("Mon, 13 Mar 2026", None, None),
            ("13 Mar 2026 10:00 CST", None, None),
            ("13 Mar 2026 13:00 AM", None, None),
            ("13 Mar 2026 10:00 +0100 PM", None, None),
        ] {
            assert_eq!(time(text, &paris, format).ok().map(|time| time.to_string()).as_deref(), wanted, "{text}");
        }
    }
}
