//! Makes a valid subject of any text, as the other clients do.

use std::any::Any;

use percent_encoding::{AsciiSet, CONTROLS, percent_encode};
use sha2::{Digest, Sha256};
use tower::BoxError;
use uuid::Uuid;

use crate::error::{Error, Result};
use crate::id::{Id, Integer, Text};

const ESCAPED: &AsciiSet = &CONTROLS.add(b' ').add(b'%').add(b'*').add(b'?').add(b'[').add(b']');
const MAX_BYTES: usize = 256;
/// Leaves room for `~` and a SHA-256 in hexadecimal.
const KEPT_BYTES: usize = MAX_BYTES - 65;
/// No escaped text has this in it.
const PREFLIGHT: &str = "%preflight";

/// Whom a layer limits: any text or bytes, an integer or a UUID. In an `Option`, `None` is not limited, and in a
/// `Result`, an error is a 500. `Kind` is inferred.
pub trait Subject<Kind> {
    fn into_subject(self) -> Result<Option<Vec<u8>>>;
}

impl<T: AsRef<[u8]> + 'static> Subject<Text> for T {
    fn into_subject(self) -> Result<Option<Vec<u8>>> {
        // A UUID is bytes too, but it goes by its text everywhere else.
        let uuid = (&self as &dyn Any).downcast_ref::<Uuid>();
        Ok(Some(uuid.map_or_else(|| self.as_ref().to_vec(), |uuid| uuid.to_string().into())))
    }
}

impl<T: Id<Integer>> Subject<Integer> for T {
    fn into_subject(self) -> Result<Option<Vec<u8>>> {
        Ok(Some(self.into_text().into()))
    }
}

impl<Kind, T: Subject<Kind>> Subject<Option<Kind>> for Option<T> {
    fn into_subject(self) -> Result<Option<Vec<u8>>> {
        self.map_or(Ok(None), T::into_subject)
    }
}

impl<Kind, T: Subject<Kind>, E: Into<BoxError>> Subject<Result<Kind, ()>> for Result<T, E> {
    fn into_subject(self) -> Result<Option<Vec<u8>>> {
        self.map_err(|error| match error.into().downcast::<Error>() {
            Ok(own) => *own,
            Err(other) => Error::Invalid(format!("could not find the request's subject: {other}")),
        })?
        .into_subject()
    }
}

/// Percent-encodes what a subject cannot hold, and replaces the end of a long one with a hash of the whole.
pub fn subject(text: impl AsRef<[u8]>) -> String {
    encode(text.as_ref(), "")
}

/// The subject that this one's CORS preflights spend from.
pub(crate) fn preflight_subject(text: &[u8]) -> String {
    encode(text, PREFLIGHT)
}

fn encode(text: &[u8], suffix: &str) -> String {
    let escaped =
        if text.is_empty() { format!("%{suffix}") } else { format!("{}{suffix}", percent_encode(text, ESCAPED)) };
    if escaped.len() <= MAX_BYTES {
        return escaped;
    }
    let hash = Sha256::new().chain_update(text).chain_update(suffix).finalize();
    format!("{}~{}", &escaped[..KEPT_BYTES], hex::encode(hash))
}
