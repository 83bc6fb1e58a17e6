//! Keeps an audit entry small when a price has a whole list of rules.

use std::collections::BTreeMap;

use snug_proto::meter::PriceRule;

const MAX_RULES: usize = 200;

/// If a side has many rules, both keep only the first that differ. Returns whether any was left out.
pub fn abridge(before: Option<&mut Vec<PriceRule>>, after: Option<&mut Vec<PriceRule>>) -> bool {
    let [mut none_before, mut none_after] = [Vec::new(), Vec::new()];
    let (before, after) = (before.unwrap_or(&mut none_before), after.unwrap_or(&mut none_after));
    if before.len().max(after.len()) <= MAX_RULES {
        return false;
    }
    (*before, *after) = (missing_from(after, before), missing_from(before, after));
    true
}

fn missing_from(others: &[PriceRule], rules: &[PriceRule]) -> Vec<PriceRule> {
    let others: BTreeMap<_, _> = others.iter().map(|rule| (&rule.when, rule)).collect();
    rules.iter().filter(|rule| others.get(&rule.when) != Some(rule)).take(MAX_RULES).cloned().collect()
}
