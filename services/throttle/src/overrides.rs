//! Limits that replace a plan's for one subject, or for all that share a prefix.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use snug_bucket::{Limits, Policy};
use snug_runtime::list::Listing;
use snug_runtime::time::Micros;
use snug_runtime::{Code, Result};

use crate::subject::check_subject;

/// An override, or without limits the time at which one was deleted.
pub type Entry = (Option<Limits>, Micros);

#[derive(Clone, Default)]
pub struct Overrides {
    exact: HashMap<Arc<str>, Entry>,
    /// Without their `*`.
    prefixes: HashMap<Arc<str>, Entry>,
    /// So that a subject is looked up once for each length, however many prefixes there are.
    prefix_lengths: BTreeSet<usize>,
    pub latest: Micros,
}

pub fn check_pattern(pattern: &str) -> Result<()> {
    let checked =
        if pattern == "*" { Ok(()) } else { check_subject("subject", pattern.strip_suffix('*').unwrap_or(pattern)) };
    checked.map_err(|error| Code::InvalidSubject.because(error.message))
}

impl Overrides {
    pub fn set(&mut self, pattern: &str, entry: Entry) {
        self.latest = self.latest.max(entry.1);
        self.prefix_lengths.extend(pattern.strip_suffix('*').map(str::len));
        match pattern.strip_suffix('*') {
            Some(prefix) => self.prefixes.insert(prefix.into(), entry),
            None => self.exact.insert(pattern.into(), entry),
        };
    }

    pub fn len(&self) -> usize {
        self.exact.len() + self.prefixes.len()
    }

    pub fn get(&self, pattern: &str) -> Option<Limits> {
        pattern.strip_suffix('*').map_or(self.exact.get(pattern), |prefix| self.prefixes.get(prefix))?.0
    }

    pub fn live_count(&self) -> usize {
        self.exact.values().chain(self.prefixes.values()).filter(|(limits, _)| limits.is_some()).count()
    }

    /// A page of those that are not deleted, and their number.
    pub fn list(&self, listing: &Listing) -> (Vec<(String, Limits, Micros)>, i64) {
        let matches = self.live().filter(|(subject, ..)| listing.matches(subject)).collect();
        listing.page_of(matches, |a, b| if listing.sort_by == "subject" { a.0.cmp(&b.0) } else { a.2.cmp(&b.2) })
    }

    fn live(&self) -> impl Iterator<Item = (String, Limits, Micros)> {
        let all = [(&self.exact, ""), (&self.prefixes, "*")]
            .into_iter()
            .flat_map(|(map, end)| map.iter().map(move |pair| (pair, end)));
        all.filter_map(|((text, &(limits, at)), end)| Some((format!("{text}{end}"), limits?, at)))
    }

    /// The limits of the closest match, since the last change to it or to any closer one.
    pub fn policy(&self, subject: &str, plan: Policy) -> Policy {
        let prefixes = self.prefix_lengths.iter().rev().filter_map(|&length| self.prefixes.get(subject.get(..length)?));
        let mut since = 0;
        for &(limits, at) in self.exact.get(subject).into_iter().chain(prefixes) {
            since = since.max(at);
            if let Some(limits) = limits {
                return Policy { limits, since };
            }
        }
        Policy { since: since.max(plan.since), ..plan }
    }
}
