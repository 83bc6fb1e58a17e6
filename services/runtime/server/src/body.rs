//! Bodies whose memory is accounted for: a request's as it arrives, and a reply's until it has left.

use std::fmt::Display;

use http_body_util::BodyExt;
use hyper::body::{Body, Bytes};
use snug_api::{Code, Error, Result};

/// Reads a body in stages, so that room can be made before each.
pub struct BodyReader<B> {
    body: B,
    bytes: Vec<u8>,
}

impl<B: Body<Data = Bytes, Error: Display> + Unpin> BodyReader<B> {
    pub fn new(body: B) -> Self {
        Self { body, bytes: Vec::new() }
    }

    /// Reads until the body ends or is longer than `limit`. Returns whether it ended.
    pub async fn ends_within(&mut self, limit: usize) -> Result<bool> {
        while self.bytes.len() <= limit {
            let Some(frame) = self.body.frame().await else { return Ok(true) };
            let frame = frame.map_err(|error| Error::invalid(format!("the body cannot be read: {error}")))?;
            let chunk = frame.into_data().unwrap_or_default();
            // Most bodies come in one piece. Any other gets all of its room at once, since growing would double it.
            if !self.bytes.is_empty() {
                self.bytes.reserve_exact((limit - self.bytes.len()).max(chunk.len()));
            }
            self.bytes.extend_from_slice(&chunk);
        }
        Ok(false)
    }

    pub fn so_far(&self) -> &[u8] {
        &self.bytes
    }

    pub fn finish(self) -> Bytes {
        self.bytes.into()
    }
}

pub fn too_large(limit: usize) -> Error {
    let size = if limit >= 1 << 20 { format!("{} MiB", limit >> 20) } else { format!("{} KiB", limit >> 10) };
    Code::PayloadTooLarge.because(format!("the body is over the limit of {size} ({limit} bytes)"))
}

/// The same bytes, which drop `account` when they are freed. hyper keeps a reply's bytes long after it drops the body.
pub fn accounted(bytes: Bytes, account: impl Send + 'static) -> Bytes {
    struct Accounted<T> {
        bytes: Bytes,
        _account: T,
    }
    impl<T> AsRef<[u8]> for Accounted<T> {
        fn as_ref(&self) -> &[u8] {
            &self.bytes
        }
    }
    Bytes::from_owner(Accounted { bytes, _account: account })
}
