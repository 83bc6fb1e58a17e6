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
        Some(shard)
    });
    shards.collect()
}
