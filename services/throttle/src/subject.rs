//! Whom and what a check is about.

use serde::{Deserialize, Serialize};
use snug_api::{Code, Result, text};

pub const MAX_SUBJECT_BYTES: usize = 256;
pub const MAX_ACTION_BYTES: usize = 128;

/// A subject and an action, which have a plan's limits to themselves. The empty action is the default one.
#[derive(Clone, Serialize, Deserialize)]
pub struct Target {
    pub subject: String,
    pub action: String,
}

impl Target {
    pub fn new(subject: String, action: String) -> Result<Self> {
        check_subject("subject", &subject).map_err(|error| Code::InvalidSubject.because(error.message))?;
        text::optional_name("action", &action, MAX_ACTION_BYTES)?;
        Ok(Self { subject, action })
    }

    /// The subject up to its first `/`. Subjects with one root share a cluster slot.
    pub fn root(&self) -> &str {
        self.subject.split('/').next().unwrap_or_default()
    }
}

pub fn is_forbidden(character: char) -> bool {
    character.is_whitespace() || character.is_control() || matches!(character, '*' | '?' | '[' | ']')
}

/// Also serves for the start of a subject.
pub fn check_subject(field: &str, subject: &str) -> Result<()> {
    text::name(field, subject, MAX_SUBJECT_BYTES)?;
    match subject.chars().find(|&character| is_forbidden(character)) {
        Some(found) => Err(Code::InvalidValue
            .because(format!("{field} must not contain whitespace or any of * ? [ ], but has {found:?}"))),
        None => Ok(()),
    }
}
