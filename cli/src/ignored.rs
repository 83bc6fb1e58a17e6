//! Says where a rule that was just written does nothing.

use crate::json::Json;
use crate::output::printable;

/// `remedy` is how the caller's user would set `always`.
pub fn warn(rule: &Json, remedy: &str) {
    if rule.items("ignored_for").is_empty() {
        return;
    }
    let name = printable(&(rule.text("module") + &rule.text("endpoint")));
    let tiers = printable(&rule.text("ignored_for"));
    eprintln!(
        "warning: the rule for {name} is ignored for these tiers, as it is no stricter: {tiers}. {remedy} makes it apply"
    );
}
