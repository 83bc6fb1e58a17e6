//! Reads numbers as files hold them. What could mean two things is refused, with the way to say which.

use anyhow::{Result, anyhow, bail, ensure};
use bigdecimal::BigDecimal;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum DecimalMark {
    /// 1,000.5
    Point,
    /// 1.000,5
    Comma,
}

/// The number in one spelling. `semicolons` says that the file may come from where a point groups thousands.
pub fn number(text: &str, mark: Option<DecimalMark>, semicolons: bool) -> Result<String> {
    let plain = match mark {
        _ if text.contains(char::is_whitespace) => without_spaces(text, mark).unwrap_or_default(),
        None if text.contains(',') || (semicolons && text.contains('.') && is_grouped(text, |c| c == '.')) => {
            bail!("units {text:?} could be read in two ways; pass --decimal-mark point (1,000.5) or comma (1.000,5)")
        }
        None => text.to_owned(),
        Some(mark) => {
            let decimal = if mark == DecimalMark::Point { '.' } else { ',' };
            let group = if mark == DecimalMark::Point { ',' } else { '.' };
            let (whole, fraction) =
                text.split_once(decimal).map_or((text, String::new()), |(whole, part)| (whole, format!(".{part}")));
            ensure!(
                !whole.contains(group) || is_grouped(whole, |c| c == group),
                "units {text:?} does not fit the --decimal-mark given"
            );
            whole.replace(group, "") + &fraction
        }
    };
    // The parser would also take `1_000` and `.+5`, which a float's does not, and work hard on a long enough number.
    let is_number = plain.len() <= 400 && plain.parse::<f64>().is_ok();
    let is_zero = plain.bytes().take_while(|byte| !b"eE".contains(byte)).all(|byte| b"+-.0".contains(&byte));
    if is_number && is_zero {
        return Ok("0".into());
    }
    let number = is_number.then(|| plain.parse::<BigDecimal>().ok()).flatten();
    let number = number.filter(|number| number.fractional_digit_count().unsigned_abs() < 400);
    let number = number.ok_or_else(|| anyhow!("units {text:?} is not a number; write it like 1234.5"))?;
    Ok(number.normalized().to_plain_string())
}

/// Where spaces group the thousands, a point or a comma can only start the fraction.
fn without_spaces(text: &str, mark: Option<DecimalMark>) -> Option<String> {
    let marks: &[char] = match mark {
        Some(DecimalMark::Point) => &['.'],
        Some(DecimalMark::Comma) => &[','],
        None => &['.', ','],
    };
    let (whole, fraction) = text.split_once(marks).unwrap_or((text, "0"));
    is_grouped(whole, char::is_whitespace).then(|| format!("{}.{fraction}", whole.replace(char::is_whitespace, "")))
}

fn is_grouped(whole: &str, by: impl Fn(char) -> bool) -> bool {
    let mut groups = whole.split(by);
    let lead = groups.next().unwrap_or_default();
    (1..=3).contains(&lead.len()) && !lead.starts_with('0') && groups.all(|group| group.len() == 3)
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
            ("1 234 567", None, false, Some("1234567")),
            ("1\u{a0}234,5", None, true, Some("1234.5")),
            ("1\u{202f}234.567", None, true, Some("1234.567")),
            ("1\u{2009}234,5", Some(Comma), false, Some("1234.5")),
            ("1 234,567", Some(Point), false, None),
            ("12 34", None, false, None),
            ("5 kWh", None, false, None),
            ("0E-8", None, false, Some("0")),
            ("-0.0e+99999999999999999999", None, false, Some("0")),
            ("0,00E-500", Some(Comma), true, Some("0")),
            ("1e-500", None, false, None),
            ("$5", None, false, None),
            ("1_0", None, false, None),
            (".+5", None, false, None),
            ("1e9223372036854775808", None, false, None),
            (&"9".repeat(401), None, false, None),
        ] {
            assert_eq!(number(text, mark, semicolons).ok().as_deref(), wanted, "{text}");
        }
    }
}
