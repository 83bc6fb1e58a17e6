//! The file in which in-process buckets outlive a restart.

use std::fs::{self, File, TryLockError};
use std::io::{BufWriter, ErrorKind, Write};
use std::ops::Deref;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use serde::de::DeserializeOwned;
use snug_base::DataDir;

use super::format_1;
use super::shard::Shard;
use crate::Stripe;

/// Names the format: each stripe's shard in turn, as postcard writes it.
const HEADER: &[u8] = b"snug buckets 2\n";
const HEADER_1: &[u8] = b"snug buckets 1\n";

pub(super) struct SaveFile {
    path: PathBuf,
    /// The system releases it however the process ends.
    _lock: File,
}

impl SaveFile {
    pub fn lock(data_dir: &DataDir, name: &str) -> Result<Self> {
        let path = data_dir.file(&format!("{name}.buckets"))?;
        let cannot = || format!("SNUG_DATA_DIR: cannot lock {}", path.display());
        let lock = File::create(path.with_extension("lock")).with_context(cannot)?;
        match lock.try_lock() {
            Ok(()) => Ok(Self { path, _lock: lock }),
            Err(TryLockError::WouldBlock) => bail!(
                "another process is using {}: stop it, choose another SNUG_DATA_DIR, or share limits through SNUG_REDIS_URL",
                path.display()
            ),
            Err(TryLockError::Error(error)) => Err(error).with_context(cannot),
        }
    }

    pub fn read(&self) -> Result<Option<Vec<Shard>>> {
        let path = self.path.display();
        let bytes = match fs::read(&self.path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            read => read.with_context(|| format!("SNUG_DATA_DIR: cannot read {path}"))?,
        };
        let shards = decode(&bytes).with_context(|| {
            format!("SNUG_DATA_DIR: {path} is damaged or from a newer release; move it away to start with full buckets")
        })?;
        Ok(Some(shards))
    }

    /// Replaces the file whole, so that a crash leaves the old one or the new.
    pub fn write(&self, shards: impl Iterator<Item = impl Deref<Target = Shard>>) -> Result<()> {
        let draft = self.path.with_extension("draft");
        let write = || {
            let mut file = BufWriter::new(File::create(&draft)?);
            file.write_all(HEADER)?;
            for shard in shards {
                let bytes = postcard::to_stdvec(&*shard)?;
                // No check waits for the disk.
                drop(shard);
                file.write_all(&bytes)?;
            }
            file.into_inner()?.sync_all()?;
            anyhow::Ok(fs::rename(&draft, &self.path)?)
        };
        // Half a draft would keep a full disk full.
        write()
            .inspect_err(|_| _ = fs::remove_file(&draft))
            .with_context(|| format!("cannot save {}", self.path.display()))
    }
}

fn decode(bytes: &[u8]) -> Option<Vec<Shard>> {
    match bytes.strip_prefix(HEADER_1) {
        Some(rest) => shards(rest, format_1::Shard::upgraded),
        None => shards(bytes.strip_prefix(HEADER)?, Some),
    }
}

fn shards<Saved: DeserializeOwned>(mut rest: &[u8], open: fn(Saved) -> Option<Shard>) -> Option<Vec<Shard>> {
    let shards = Stripe::all().map(|_| {
        let saved;
        (saved, rest) = postcard::take_from_bytes(rest).ok()?;
        open(saved).filter(Shard::is_sound)
    });
    shards.collect()
}

#[cfg(test)]
mod tests {
    use super::super::shard::StoredLimit;
    use super::*;
    use crate::kinds::{Algorithm, Level, State};
    use crate::{Counters, Key, Limits, Outcome, Policy, Reading, Space};

    const POLICY: Policy = Policy { limits: Limits { max: 10, window: 60 }, since: 0 };
    const LEVEL: Level = Level { tokens: 10.0, at: 1, policy: POLICY, burst: 10 };

    fn opens(bucket: Level, stamp: i64, memo: Reading, allowed: i64) -> bool {
        let key = Key::bucket(Stripe(0), Space(0), "a", "");
        let outcome = Outcome { now: 1, applied: true, replayed: false, readings: vec![memo] };
        let shard = Shard {
            limits: [(key.clone(), (StoredLimit { state: State::TokenBucket(bucket), stamp }, 0))].into(),
            memos: [(key, (outcome, 0))].into(),
            counters: [(Space(0), Counters { allowed, ..Counters::default() })].into(),
            ..Shard::default()
        };
        let others = postcard::to_stdvec(&Shard::default()).unwrap().repeat(Stripe::COUNT - 1);
        decode(&[HEADER, &postcard::to_stdvec(&shard).unwrap(), &others].concat()).is_some()
    }

    #[test]
    fn numbers_that_no_operation_makes_are_damage() {
        let reading = LEVEL.report(None);
        assert!(opens(LEVEL, 0, reading, 1) && opens(Level { tokens: -1.0, ..LEVEL }, 0, reading, 1));
        assert!(!opens(LEVEL, i64::MAX, reading, 1));
        assert!(!opens(LEVEL, 0, Reading { clear_at: i64::MAX, ..reading }, 1));
        assert!(!opens(LEVEL, 0, reading, i64::MAX));
        let empty =
            |max, window| Level { tokens: 0.0, policy: Policy { limits: Limits { max, window }, since: 0 }, ..LEVEL };
        let tokens = [f64::NAN, f64::NEG_INFINITY, 11.0].map(|tokens| Level { tokens, ..LEVEL });
        for level in tokens.into_iter().chain([Level { at: i64::MIN, ..LEVEL }, empty(0, 60), empty(10, 0)]) {
            assert!(!opens(level, 0, reading, 1), "{level:?}");
        }
    }
}
