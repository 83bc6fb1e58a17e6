//! Files of YAML, and so of JSON, read without rounding any number.

mod parse;
mod typos;
mod write;

use std::collections::HashSet;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use bigdecimal::BigDecimal;
use serde_json::Value;
use serde_saphyr::path_map::{PathKey, PathMap};

use self::parse::{Fault, Parsed, parse};
pub use self::write::to_string;
use crate::{input, typed};

const MAX_BYTES: u64 = 64 << 20;

pub struct Document {
    text: String,
    places: PathMap,
    decimals: HashSet<PathKey>,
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
        let text = text_of(&bytes)?;
        let Parsed { value, places, decimals } = parse(&text).map_err(|fault| {
            let Fault { line, message } = typos::cause_of(&text, fault);
            anyhow!("line {line}: {message}")
        })?;
        ensure!(!value.is_null(), "the file is empty");
        Ok(Self { text, places, decimals, value })
    }

    /// Indices are written as text.
    fn find(&self, path: &[&str]) -> (PathKey, &Value) {
        path.iter().fold((PathKey::new(), &self.value), |(key, value), &step| match step.parse() {
            Ok(index) if value.is_array() => (key.join_index(index), &value[index]),
            _ => (key.join_key(step), &value[step]),
        })
    }

    /// The value at `path`, which is a [`typed`] number if it was written as a number.
    pub fn typed(&self, path: &[&str]) -> Value {
        let (key, value) = self.find(path);
        // JSON has no `.5` or `+1.5`.
        let number =
            |text: &str| typed::number(text).or_else(|| typed::number(&text.parse::<BigDecimal>().ok()?.to_string()));
        value.as_str().filter(|_| self.decimals.contains(&key)).and_then(number).unwrap_or_else(|| value.clone())
    }

    /// An error about the value at `path`, or about the nearest that holds it.
    pub fn error(&self, path: &[&str], message: impl std::fmt::Display) -> anyhow::Error {
        let (key, _) = self.find(path);
        let line = self.places.locations_exact_or_ancestor(&key).map_or(1, |at| at.reference_location.line() as usize);
        let typo = self.text.lines().nth(line - 1).and_then(typos::invisible_in).map(|typo| format!("; {typo}"));
        anyhow!("line {line}: {message}{}", typo.unwrap_or_default())
    }
}

/// From UTF-8, or from UTF-16 with a byte-order mark, which is what Windows PowerShell's `>` writes.
fn text_of(bytes: &[u8]) -> Result<String> {
    let text = std::io::read_to_string(input::decoded(bytes, Some(encoding_rs::UTF_8)))?;
    // Files that were joined have a mark at the start of each.
    let text = text.replace("\r\n", "\n").replace('\r', "\n").replace("\n\u{feff}", "\n");
    let is_utf_8 = str::from_utf8(bytes).is_ok();
    for (number, line) in (1..).zip(text.lines()) {
        let is_damaged = !is_utf_8 && line.contains(char::REPLACEMENT_CHARACTER);
        ensure!(!is_damaged, "line {number}: this is not UTF-8 text; save the file as UTF-8");
        ensure!(!line.contains('\0'), "line {number}: there is a NUL, as in UTF-16; save the file as UTF-8");
        if let Some(letter) = line.chars().find(|letter| letter.is_control() && !matches!(letter, '\t' | '\u{85}')) {
            bail!("line {number}: there is a control character, {letter:?}");
        }
    }
    Ok(text)
}
