//! The directory that holds the embedded stores and the generated secret.

use std::fs::DirBuilder;
use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::Settings;

/// Made on first use, so that a process with external stores needs no writable disk.
pub struct DataDir(Option<PathBuf>);

impl DataDir {
    pub fn new(settings: &Settings) -> Result<Self> {
        let chosen = settings.text("SNUG_DATA_DIR")?.map(PathBuf::from);
        Ok(Self(chosen.or_else(|| Some(dirs::data_local_dir()?.join("snug")))))
    }

    /// The path of a file in the directory.
    pub fn file(&self, name: &str) -> Result<PathBuf> {
        let path = self.0.as_ref().context("set SNUG_DATA_DIR: this user has no home directory")?;
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder
            .recursive(true)
            .create(path)
            .with_context(|| format!("SNUG_DATA_DIR: cannot create {}", path.display()))?;
        Ok(path.join(name))
    }
}
