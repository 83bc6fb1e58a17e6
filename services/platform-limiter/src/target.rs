//! What a request asks for, as far as limits depend on it.

use snug_api::{Error, Result};

use crate::method::Method;
use crate::path::Path;

/// Well above what the gateway reads of a request's head, so no end user can cause this error, which would fail open.
const MAX_PATH_BYTES: usize = 256 << 10;

pub struct Target {
    pub method: Method,
    pub path: Path,
    pub preflight: bool,
}

impl Target {
    /// A request that was made, whatever its method.
    pub fn sent(method: &str, path: &[u8], preflight: bool) -> Result<Self> {
        if path.len() > MAX_PATH_BYTES {
            let length = path.len();
            return Err(Error::invalid(format!("the path is {length} bytes long, and the limit is {MAX_PATH_BYTES}")));
        }
        let method = Method::of_request(method);
        Ok(Self { method, path: Path::new(path), preflight: preflight && method == Method::OPTIONS })
    }

    /// A request that someone asks about.
    pub fn supposed(method: &str, endpoint: &str) -> Result<Self> {
        if !method.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte)) {
            return Err(Error::invalid("method must be one HTTP method, such as POST"));
        }
        Self::sent(method, endpoint.as_bytes(), false)
    }
}
