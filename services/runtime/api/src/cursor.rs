//! Pages of a list that grows. A cursor names the last row that was seen, so new rows shift nothing.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// The cursor of a list that has a total. The first page counts it, and hands it on to the others.
#[derive(Serialize, Deserialize)]
pub struct Counted<Position> {
    pub total: Option<i64>,
    pub last: Position,
}

/// What earlier pages have found out.
pub fn read_counted<P: DeserializeOwned>(cursor: &str) -> Result<(Option<i64>, Option<P>)> {
    Ok(read(cursor)?.map_or((None, None), |Counted { total, last }| (total, Some(last))))
}

/// `None` for an empty one, which is the first page's.
pub fn read<T: DeserializeOwned>(cursor: &str) -> Result<Option<T>> {
    let decode = || {
        let json = String::from_utf8(BASE64_URL_SAFE_NO_PAD.decode(cursor).ok()?).ok()?;
        let holds_nul = json.replace(r"\\", "").contains(r"\u0000");
        serde_json::from_str(&json).ok().filter(|_| !holds_nul)
    };
    let wrong = || Error::invalid("cursor must be a next_cursor that this list gave, or empty");
    (!cursor.is_empty()).then(|| decode().ok_or_else(wrong)).transpose()
}

/// Cuts `rows`, of which one more than `size` was asked for, down to a page. Returns the next page's cursor.
pub fn next<R, T: Serialize>(rows: &mut Vec<R>, size: i64, position: impl Fn(&R) -> T) -> Result<Option<String>> {
    if rows.len() as i64 <= size {
        return Ok(None);
    }
    rows.pop();
    rows.last().map(|last| write(&position(last))).transpose()
}

pub fn write(position: &impl Serialize) -> Result<String> {
    Ok(BASE64_URL_SAFE_NO_PAD.encode(serde_json::to_vec(position).map_err(Error::internal)?))
}
