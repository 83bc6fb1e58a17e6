//! Notices an id that a database, a spreadsheet or a script has lost. Its usage would go to the wrong user, or be
//! taken for a duplicate.

use anyhow::{Result, ensure};

/// In the letter case that programs write them in, since `Nan` is a name.
const MISSING: [&str; 19] = [
    "NULL",
    "null",
    "(null)",
    "\\N",
    "NaN",
    "nan",
    "None",
    "<nil>",
    "undefined",
    "[object Object]",
    "NA",
    "<NA>",
    "N/A",
    "n/a",
    "-",
    "#N/A",
    "#REF!",
    "#VALUE!",
    "#NAME?",
];

pub fn check_user(id: &str) -> Result<()> {
    check("user_id", id)?;
    ensure!(
        !id.strip_suffix(".0").is_some_and(is_digits),
        "its user_id {id:?} was saved as a number with a fraction; save that column as text"
    );
    ensure!(!id.contains(char::REPLACEMENT_CHARACTER), "its user_id {id:?} was decoded wrongly; check --encoding");
    Ok(())
}

pub fn check(field: &str, id: &str) -> Result<()> {
    ensure!(
        !MISSING.contains(&id),
        "its {field} is {id}, which stands for a missing value; fill it in, or leave it empty"
    );
    check_digits(field, id)
}

/// The exponent must have its sign, since `12e34` can be hexadecimal.
pub fn check_digits(field: &str, id: &str) -> Result<()> {
    let is_rounded = id
        .split_once("E+")
        .or_else(|| id.split_once("e+"))
        .is_some_and(|(mantissa, exponent)| is_digits(&mantissa.replacen(['.', ','], "", 1)) && is_digits(exponent));
    ensure!(!is_rounded, "its {field} {id:?} was rounded as a number, as spreadsheets do; save that column as text");
    Ok(())
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}
