//! JSON that is stored with the number of its format, so that no replica enforces what it only half understands.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use snug_api::{Error, Result};

/// Raise it for a field that an older release must not ignore. None stands for 1.
const FORMAT: u32 = 2;

#[derive(Serialize, Deserialize)]
struct Stored<T> {
    format: Option<u32>,
    #[serde(flatten)]
    fields: T,
}

/// Read first, since the rest may be of a shape that this release does not know.
#[derive(Deserialize)]
struct Label {
    format: Option<u32>,
}

/// `fields` is written as an object.
pub fn write(fields: &impl Serialize) -> Result<String> {
    serde_json::to_string(&Stored { format: Some(FORMAT), fields }).map_err(Error::internal)
}

pub fn read<T: DeserializeOwned>(json: &[u8]) -> Result<T> {
    let Label { format } = serde_json::from_slice(json).map_err(Error::internal)?;
    if format > Some(FORMAT) {
        return Err(Error::unavailable("a newer release stored this, and this replica must be upgraded to use it"));
    }
    Ok(serde_json::from_slice::<Stored<T>>(json).map_err(Error::internal)?.fields)
}

#[test]
fn a_newer_format_is_refused_and_one_with_no_number_is_read() {
    let read = |json: &str| read::<serde_json::Value>(json.as_bytes()).map_err(|error| error.code);
    assert!(read("{}").is_ok() && read(&write(&serde_json::json!({"a": 1})).unwrap()).is_ok());
    assert_eq!(read(r#"{"format": 3}"#), Err(snug_api::Code::Unavailable));
}
