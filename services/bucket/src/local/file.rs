//! The file in which in-process buckets outlive a restart.

use std::fs::{self, File, TryLockError};
use std::io::{BufWriter, ErrorKind, Write};
use std::ops::Deref;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use snug_runtime::DataDir;

use super::Shard;
use crate::Stripe;

/// Names the format: each stripe's shard in turn, as postcard writes it.
const HEADER: &[u8] = b"snug buckets 1\n";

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
        write().with_context(|| format!("cannot save {}", self.path.display()))
    }
}

fn decode(bytes: &[u8]) -> Option<Vec<Shard>> {
    let mut rest = bytes.strip_prefix(HEADER)?;
    let shards = Stripe::all().map(|_| {
        let shard;
        (shard, rest) = postcard::take_from_bytes(rest).ok()?;
        Some(shard).filter(Shard::is_sound)
    });
    shards.collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Counters, Key, Level, Limits, Outcome, Policy, Reading, Space};

    const POLICY: Policy = Policy { limits: Limits { max: 10, window: 60 }, since: 0 };
    const LEVEL: Level = Level { tokens: 10.0, at: 1, stamp: 0, policy: POLICY };

    fn opens(bucket: Level, memo: &[Level], allowed: i64) -> bool {
        let key = Key::bucket(Stripe(0), Space(0), "a", "");
        let readings = memo.iter().map(|&level| Reading { level, lacked: None }).collect();
        let outcome = Outcome { now: 1, applied: true, replayed: false, readings };
        let counters = Counters { allowed, ..Counters::default() };
        let shard =
            (vec![(&key, bucket, 0)], vec![(&key, 0, outcome, 0)], Vec::<()>::new(), vec![(Space(0), counters)]);
        let others = postcard::to_stdvec(&Shard::default()).unwrap().repeat(Stripe::COUNT - 1);
        decode(&[HEADER, &postcard::to_stdvec(&shard).unwrap(), &others].concat()).is_some()
    }

    #[test]
    fn numbers_that_no_operation_makes_are_damage() {
        assert!(opens(LEVEL, &[LEVEL], 1));
        assert!(!opens(LEVEL, &[], 1));
        assert!(!opens(LEVEL, &[LEVEL], i64::MAX));
        let empty =
            |max, window| Level { tokens: 0.0, policy: Policy { limits: Limits { max, window }, since: 0 }, ..LEVEL };
        let tokens = [f64::NAN, f64::NEG_INFINITY, -1.0, 11.0].map(|tokens| Level { tokens, ..LEVEL });
        let times = [Level { at: i64::MIN, ..LEVEL }, Level { stamp: i64::MAX, ..LEVEL }];
        for level in tokens.into_iter().chain(times).chain([empty(0, 60), empty(10, 0)]) {
            assert!(!opens(level, &[LEVEL], 1) && !opens(LEVEL, &[level], 1), "{level:?}");
        }
    }
}
