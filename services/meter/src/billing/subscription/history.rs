//! What a customer has been on. It is stored as JSON, and has an entry for each change and none for a cycle.

use serde::{Deserialize, Serialize};
use snug_base::time::Micros;

use super::cycles::Run;
use crate::values::names::PackageKey;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct History {
    /// Oldest first. Each begins with a phase.
    pub(super) runs: Vec<Run>,
    /// Oldest first. Each lasts until the next.
    pub(super) phases: Vec<Phase>,
    pub pending: Option<Pending>,
    /// Of the last call that changed it. Each is later than the one before.
    pub changed_at: Micros,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Choice {
    pub package: PackageKey,
    pub version: u32,
    pub seats: u32,
}

/// Time on one choice, or on no package.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Phase {
    pub from: Micros,
    pub choice: Option<Choice>,
    /// Where its first term would start, if that were whole.
    pub term_from: Micros,
    /// The package's migrations from then on apply to it.
    pub migrations_from: Micros,
    /// It was ended with `prorate: false`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub keeps_credit: bool,
}

/// A change that has been asked for the end of a term.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Pending {
    pub at: Micros,
    pub choice: Option<Choice>,
    /// No version was named, so a migration applies too.
    pub(super) follows_migration: bool,
    pub(super) anchor: Option<Micros>,
}
