//! The rules that `snug meter import-prices` has given a metric, which a file need not repeat.

use std::collections::HashSet;

use serde::Deserialize;
use serde_json::Value;

use crate::json::items;
use crate::price_list::dimensions::{NAMES, When, imported_model};

/// Adds them to `price`, which is the metric's as the file has it. As with a section, they go only if the file has
/// `rules` and is to prune.
pub fn keep(written: &Value, stored: &Value, price: &mut Value, prune: bool) {
    let is_of_tokens = NAMES.iter().all(|name| items(&stored["dimensions"]).iter().any(|own| own == name));
    if !is_of_tokens || (prune && written["price"]["rules"].is_array()) {
        return;
    }
    let when = |rule: &Value| When::deserialize(&rule["when"]).unwrap_or_default();
    let own = items(&price["rules"]);
    let in_file: HashSet<_> = own.iter().map(when).collect();
    let is_imported = |rule: &&Value| {
        let when = when(rule);
        imported_model(&when).is_some() && !in_file.contains(&when)
    };
    let stored_rules = items(&stored["price"]["rules"]);
    let (imported, others): (Vec<_>, Vec<_>) = stored_rules.iter().partition(is_imported);
    if imported.is_empty() {
        return;
    }
    // Their order breaks ties, so it stays unless the file's own rules have changed.
    let rules =
        if others.into_iter().eq(own) { stored_rules.to_vec() } else { own.iter().chain(imported).cloned().collect() };
    if price.is_null() {
        *price = serde_json::json!({ "per_unit": null, "currency": stored["price"]["currency"] });
    }
    price["rules"] = rules.into();
}
