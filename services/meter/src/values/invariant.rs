//! Checks what must always hold.

use snug_api::{Error, Result};

/// A breach is an error and no panic, so that it fails one caller alone.
pub fn assert(holds: bool, invariant: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::internal(format_args!("this does not hold: {invariant}"))) }
}
