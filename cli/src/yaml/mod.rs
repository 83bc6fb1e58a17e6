//! Files of YAML, and so of JSON, read without rounding any number.

mod bounds;
mod exact;
mod seek;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use serde_json::Value;

const MAX_BYTES: u64 = 64 << 20;

pub struct Document {
    text: String,
    /// A number with a fraction or an exponent is a string here, which the API takes for an amount.
    pub value: Value,
}

impl Document {
    /// `-` is standard input.
    pub fn read(path: &Path) -> Result<Self> {
        let path = if path == "-" { Path::new("/dev/stdin") } else { path };
        let mut text = String::new();
        let read = File::open(path).and_then(|file| file.take(MAX_BYTES + 1).read_to_string(&mut text));
        let bytes = read.with_context(|| format!("cannot read {} as UTF-8 text", path.display()))?;
        ensure!(bytes as u64 <= MAX_BYTES, "the file is over the limit of {} MiB", MAX_BYTES >> 20);
        let text = text.trim_start_matches('\u{feff}').to_owned();
        bounds::check(&text)?;
        let mut tree = exact::load(&text)?;
        tree.apply_merge()?;
        Ok(Self { value: serde_json::to_value(tree)?, text })
    }

    /// An error about the value at `path`, whose steps are keys, and indices written as text.
    pub fn error(&self, path: &[&str], message: impl std::fmt::Display) -> anyhow::Error {
        anyhow!("line {}: {message}", seek::line(&self.text, path))
    }
}
