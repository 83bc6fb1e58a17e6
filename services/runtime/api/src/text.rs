//! The rules for users' text and numbers that all services share. Each error names the field and the limit.

use std::ops::RangeInclusive;

use crate::{Error, Result};

pub const MAX_PRINCIPAL_BYTES: usize = 256;
pub const MAX_KEY_BYTES: usize = 255;
const MAX_BATCH_ITEMS: usize = 1000;
const MAX_DESCRIPTION_BYTES: usize = 1024;
const MAX_SLUG_BYTES: usize = 64;

/// A name or key: not empty, and without control characters.
pub fn name(field: &str, text: &str, max_bytes: usize) -> Result<()> {
    if text.is_empty() {
        return Err(Error::invalid(format!("{field} is required")));
    }
    optional_name(field, text, max_bytes)
}

pub fn optional_name(field: &str, text: &str, max_bytes: usize) -> Result<()> {
    prose(field, text, max_bytes)?;
    if text.contains(char::is_control) {
        return Err(Error::invalid(format!("{field} must not contain a control character")));
    }
    Ok(())
}

pub fn is_slug(text: &str) -> bool {
    (1..=MAX_SLUG_BYTES).contains(&text.len())
        && !text.starts_with('-')
        && text.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
}

/// The id of a plan or a package.
pub fn slug(field: &str, text: &str) -> Result<()> {
    if is_slug(text) {
        return Ok(());
    }
    let rule = format!("1 to {MAX_SLUG_BYTES} of a-z, 0-9 and -, starting with a letter or digit");
    Err(Error::invalid(format!("{field} must be {rule}, not {text:?}")))
}

/// `None` if the key is empty.
pub fn idempotency_key(key: String) -> Result<Option<String>> {
    optional_name("idempotency_key", &key, MAX_KEY_BYTES)?;
    Ok(Some(key).filter(|key| !key.is_empty()))
}

pub fn description(text: &str) -> Result<()> {
    prose("description", text, MAX_DESCRIPTION_BYTES)
}

/// Any text but NUL, which PostgreSQL cannot store.
pub fn prose(field: &str, text: &str, max_bytes: usize) -> Result<()> {
    if text.len() > max_bytes {
        return Err(Error::invalid(format!("{field} is {} bytes long, and the limit is {max_bytes}", text.len())));
    }
    if text.contains('\0') {
        return Err(Error::invalid(format!("{field} must not contain a NUL character")));
    }
    Ok(())
}

pub fn count(field: &str, count: usize, max: usize) -> Result<()> {
    if count > max {
        return Err(Error::invalid(format!("{field} has {count} entries, and the limit is {max}")));
    }
    Ok(())
}

pub fn number(field: &str, number: i64, range: RangeInclusive<u32>) -> Result<u32> {
    u32::try_from(number).ok().filter(|number| range.contains(number)).ok_or_else(|| {
        Error::invalid(format!("{field} must be given as a whole number from {} to {}", range.start(), range.end()))
    })
}

pub fn batch(field: &str, items: usize) -> Result<()> {
    if items == 0 {
        return Err(Error::invalid(format!("{field} needs at least one entry")));
    }
    count(field, items, MAX_BATCH_ITEMS)
}

/// A protobuf enum's value, or `default` if it is unspecified.
pub fn choice<E: TryFrom<i32>>(field: &str, number: i32, default: E) -> Result<E> {
    Ok(optional_choice(field, number)?.unwrap_or(default))
}

pub fn optional_choice<E: TryFrom<i32>>(field: &str, number: i32) -> Result<Option<E>> {
    let known = || E::try_from(number).map_err(|_| Error::invalid(format!("{field} has no value numbered {number}")));
    (number != 0).then(known).transpose()
}
