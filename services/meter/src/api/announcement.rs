//! The form of the webhook's messages.

use serde::Serialize;
use snug_api::{Error, Result};
use snug_base::time::Micros;

pub fn webhook_body(kind: &str, at: Micros, data: &impl Serialize) -> Result<String> {
    let time = jiff::Timestamp::from_microsecond(at).map_err(Error::internal)?;
    let data = serde_json::to_string(data).map_err(Error::internal)?;
    Ok(format!(r#"{{"type":"{kind}","timestamp":"{time}","data":{data}}}"#))
}
