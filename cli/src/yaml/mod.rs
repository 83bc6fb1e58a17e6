//! Files of YAML, and so of JSON, read without rounding any number.

mod bounds;
mod exact;
mod seek;
mod slips;
mod text;

use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde_json::Value;

use self::bounds::Fault;
use crate::input;

const MAX_BYTES: u64 = 64 << 20;

pub struct Document {
    text: String,
    /// A number with a fraction or an exponent is a string here, which the API takes for an amount.
    pub value: Value,
}

impl Document {
    /// `-` is standard input.
    pub fn read(path: &Path) -> Result<Self> {
        let mut bytes = Vec::new();
        let read = input::open(path)?.take(MAX_BYTES + 1).read_to_end(&mut bytes);
        read.with_context(|| format!("cannot read {}", path.display()))?;
        ensure!(bytes.len() as u64 <= MAX_BYTES, "the file is over the limit of {} MiB", MAX_BYTES >> 20);
        let text = text::decode(&bytes)?;
        if let Err(fault) = bounds::check(&text) {
            let Fault { line, message } = slips::blame(&text, fault);
            bail!("line {line}: {message}");
        }
        let mut tree = exact::load(&text)?;
        ensure!(!tree.is_null(), "the file is empty");
        tree.apply_merge()?;
        Ok(Self { value: serde_json::to_value(tree)?, text })
    }

    /// An error about the value at `path`, whose steps are keys, and indices written as text.
    pub fn error(&self, path: &[&str], message: impl std::fmt::Display) -> anyhow::Error {
        let line = seek::line(&self.text, path);
        let slip = self.text.lines().nth(line - 1).and_then(slips::unseen_in).map(|slip| format!("; {slip}"));
        anyhow!("line {line}: {message}{}", slip.unwrap_or_default())
    }
}
