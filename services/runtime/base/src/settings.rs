//! Reads settings from the environment. Every error names its setting.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::fmt::Display;
use std::ops::RangeInclusive;
use std::str::FromStr;
use std::time::Duration;

use anyhow::{Result, anyhow};

/// The environment's variables. One that is empty counts as unset.
#[derive(Default)]
pub struct Settings(HashMap<OsString, OsString>);

impl<K: Into<OsString>, V: Into<OsString>> FromIterator<(K, V)> for Settings {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(pairs: I) -> Self {
        Self(pairs.into_iter().map(|(name, value)| (name.into(), value.into())).collect())
    }
}

impl Settings {
    pub fn from_env() -> Self {
        std::env::vars_os().collect()
    }

    /// The names of those that are set.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter(|(_, value)| !value.is_empty()).filter_map(|(name, _)| name.to_str())
    }

    pub fn text(&self, name: &str) -> Result<Option<&str>> {
        let value = self.0.get(OsStr::new(name)).filter(|value| !value.is_empty());
        value.map(|value| value.to_str().ok_or_else(|| anyhow!("{name} is not UTF-8"))).transpose()
    }

    /// A value that no message may quote. `<name>_FILE` may name a file that holds it, with or without a last line end.
    pub fn secret(&self, name: &str) -> Result<Option<String>> {
        match (self.text(name)?, self.file(&format!("{name}_FILE"))?) {
            (Some(_), Some(_)) => Err(anyhow!("set {name} or {name}_FILE, not both")),
            (_, Some(bytes)) => match str::from_utf8(&bytes) {
                Ok(text) => Ok(Some(text.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']).to_owned())),
                Err(_) => Err(anyhow!("{name}_FILE must hold UTF-8 text")),
            },
            (text, None) => Ok(text.map(str::to_owned)),
        }
    }

    /// The content of the file that a setting names.
    pub fn file(&self, name: &str) -> Result<Option<Vec<u8>>> {
        self.text(name)?
            .map(|path| std::fs::read(path).map_err(|error| anyhow!("{name}: cannot read {path}: {error}")))
            .transpose()
    }

    /// The value as `read` makes it, or an error that says what was `expected`.
    pub fn read<T>(&self, name: &str, expected: &str, read: impl FnOnce(&str) -> Option<T>) -> Result<Option<T>> {
        let Some(text) = self.text(name)? else { return Ok(None) };
        read(text.trim()).map(Some).ok_or_else(|| anyhow!("{name} must be {expected}, not {text:?}"))
    }

    pub fn number<T: FromStr + PartialOrd + Display>(
        &self,
        name: &str,
        default: T,
        range: RangeInclusive<T>,
    ) -> Result<T> {
        let expected = format!("a whole number from {} to {}", range.start(), range.end());
        Ok(self.read(name, &expected, |text| text.parse().ok().filter(|n| range.contains(n)))?.unwrap_or(default))
    }

    pub fn seconds(&self, name: &str, default: u64, range: RangeInclusive<u64>) -> Result<Duration> {
        self.number(name, default, range).map(Duration::from_secs)
    }

    pub fn flag(&self, name: &str, default: bool) -> Result<bool> {
        let flag = self.read(name, "true or false", |text| match text.to_ascii_lowercase().as_str() {
            "true" | "1" => Some(true),
            "false" | "0" => Some(false),
            _ => None,
        })?;
        Ok(flag.unwrap_or(default))
    }
}
