//! Values that every replica adds to. Each starts with a random version, and is replaced only if that still stands.

use std::sync::LazyLock;
use std::time::Duration;

use snug_api::{Error, Result};

use crate::Key;
use crate::redis::{Redis, Script};

static SWAP: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("swap.lua")));

const VERSION_BYTES: usize = 8;
/// Each time that one fails, another replica has finished.
const MAX_ATTEMPTS: usize = 100;

pub(super) async fn read(redis: &Redis, key: &Key) -> Result<Option<Vec<u8>>> {
    let stored = redis.get(key.as_str()).await?;
    Ok(stored.and_then(|stored| Some(stored.get(VERSION_BYTES..)?.to_vec())))
}

pub(super) async fn revise(
    redis: &Redis,
    key: &Key,
    keep: Duration,
    change: impl Fn(Option<&[u8]>) -> Result<Vec<u8>>,
) -> Result<()> {
    for _ in 0..MAX_ATTEMPTS {
        let stored = redis.get(key.as_str()).await?;
        let (version, value) = stored.as_ref().and_then(|stored| stored.split_at_checked(VERSION_BYTES)).unzip();
        let revised = [&rand::random::<[u8; VERSION_BYTES]>()[..], &change(value)?].concat();
        let arguments = |command: &mut redis::Cmd| {
            command.arg(1).arg(key.as_str()).arg(version.unwrap_or_default()).arg(keep.as_secs()).arg(&revised);
        };
        if redis.eval(&SWAP, arguments).await? {
            return Ok(());
        }
    }
    Err(Error::unavailable("too many replicas are changing one record"))
}
