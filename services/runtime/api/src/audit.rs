//! The log of changes to the configuration.

use serde::Serialize;

use crate::principal::Principal;

/// Logs a write to the configuration. `before` is `None` for a creation, and `after` for a deletion.
pub fn audit<T: Serialize>(who: &Principal, what: &str, id: &str, before: Option<T>, after: Option<T>) {
    let json = |thing| serde_json::to_string(&thing).unwrap_or_default();
    tracing::info!(target: "snug::audit", who = who.id, key = who.key_id(), what, id, before = %json(before), after = %json(after), "configuration changed");
}
