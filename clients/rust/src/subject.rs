//! Makes a valid subject of any text, as the other clients do.

use percent_encoding::{AsciiSet, CONTROLS, percent_encode};
use sha2::{Digest, Sha256};

const ESCAPED: &AsciiSet = &CONTROLS.add(b' ').add(b'%').add(b'*').add(b'?').add(b'[').add(b']');
const MAX_BYTES: usize = 256;
/// Leaves room for `~` and a SHA-256 in hexadecimal.
const KEPT_BYTES: usize = MAX_BYTES - 65;

/// Percent-encodes what a subject cannot hold, and replaces the end of a long one with a hash of the whole.
pub fn subject(text: impl AsRef<[u8]>) -> String {
    let escaped = percent_encode(text.as_ref(), ESCAPED).to_string();
    match escaped.len() {
        0 => "%".to_owned(),
        1..=MAX_BYTES => escaped,
        _ => format!("{}~{}", &escaped[..KEPT_BYTES], hex::encode(Sha256::digest(text))),
    }
}
