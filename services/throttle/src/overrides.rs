//! Limits that replace a plan's for one subject, or for all that share a prefix.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use snug_api::list::Listing;
use snug_api::{Code, Error, Etag, ListCache, Result, text};
use snug_base::ByPattern;
use snug_base::time::Micros;
use snug_proto::throttle as proto;

use crate::limit::LimitSet;
use crate::subject::check_subject;

pub const MAX_TIER_BYTES: usize = 64;
/// For a plan. As many deleted ones are remembered.
pub const MAX_OVERRIDES: usize = 10_000;

/// What an override puts in place of the plan's limits.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Choice {
    Limits(LimitSet),
    Tier(Arc<str>),
}

/// A choice in its column.
#[derive(Serialize, Deserialize)]
pub struct StoredChoice {
    pub choice: Choice,
}

#[derive(Clone)]
pub struct Entry {
    /// `None` if it has been deleted.
    pub choice: Option<Choice>,
    pub changed_at: Micros,
}

#[derive(Clone, Default)]
pub struct Overrides {
    entries: ByPattern<Entry>,
    /// Of the subjects.
    list_cache: ListCache<Arc<str>>,
    live_count: usize,
    pub latest: Micros,
}

/// An override that is not deleted.
pub struct Live<'a> {
    subject: String,
    choice: &'a Choice,
    changed_at: Micros,
}

impl Live<'_> {
    pub fn etag(&self) -> Etag {
        Etag::of(&self.changed_at)
    }

    pub fn message(&self) -> proto::Override {
        proto::Override { etag: self.etag().into(), ..self.choice.message(&self.subject) }
    }
}

pub fn check_pattern(pattern: &str) -> Result<()> {
    let checked =
        if pattern == "*" { Ok(()) } else { check_subject("subject", pattern.strip_suffix('*').unwrap_or(pattern)) };
    checked.map_err(|error| Code::InvalidSubject.because(error.message))
}

impl Choice {
    /// Checks the whole message, but not that its plan has the tier.
    pub fn new(message: proto::Override) -> Result<Self> {
        check_pattern(&message.subject)?;
        if message.tier.is_empty() {
            return LimitSet::new(message.limits, message.extra_limits).map(Self::Limits);
        }
        if message.limits.is_some() || !message.extra_limits.is_empty() {
            return Err(Error::invalid("give a tier, or limits and extra_limits, but not both"));
        }
        text::name("tier", &message.tier, MAX_TIER_BYTES)?;
        Ok(Self::Tier(message.tier.into()))
    }

    pub fn message(&self, subject: &str) -> proto::Override {
        let named = proto::Override { subject: subject.to_owned(), ..Default::default() };
        match self {
            Self::Tier(tier) => proto::Override { tier: tier.to_string(), ..named },
            Self::Limits(limits) => {
                let proto::Tier { limits, extra_limits } = limits.into();
                proto::Override { limits, extra_limits, ..named }
            }
        }
    }
}

impl Overrides {
    pub fn set(&mut self, pattern: &str, entry: Entry) {
        self.latest = self.latest.max(entry.changed_at);
        let was_live = self.entries.get(pattern).is_some_and(|old| old.choice.is_some());
        self.live_count = self.live_count + usize::from(entry.choice.is_some()) - usize::from(was_live);
        self.entries.insert(pattern, entry);
        self.list_cache = ListCache::default();
    }

    pub fn len(&self) -> usize {
        self.entries.count()
    }

    pub fn get(&self, pattern: &str) -> Option<Live<'_>> {
        let Entry { choice, changed_at } = self.entries.get(pattern)?;
        Some(Live { choice: choice.as_ref()?, subject: pattern.to_owned(), changed_at: *changed_at })
    }

    /// Whether a plan with these tiers can have an override set, or with `None` deleted.
    pub fn check_change(
        &self,
        subject: &str,
        choice: Option<&Choice>,
        tiers: &BTreeMap<String, LimitSet>,
    ) -> Result<()> {
        match (self.get(subject), choice) {
            (None, None) => Err(Code::NotFound.because(format!("the plan has no override for {subject:?}"))),
            (None, _) if self.live_count >= MAX_OVERRIDES => {
                Err(Error::invalid(format!("a plan may have at most {MAX_OVERRIDES} overrides")))
            }
            (_, Some(Choice::Tier(name))) if !tiers.contains_key(&**name) => {
                Err(Error::invalid(format!("the plan has no tier {name:?}; its tiers are {:?}", tiers.keys())))
            }
            _ => Ok(()),
        }
    }

    /// Refuses the removal of tiers if an override is on one.
    pub fn check_unused(&self, tiers: &[&str]) -> Result<()> {
        match tiers.iter().find_map(|name| Some((name, self.on_tier(name)?))) {
            Some((name, subject)) => Err(Code::TierInUse
                .because(format!("the tier {name:?} is in use, as by the override for {subject:?}; move those first"))),
            None => Ok(()),
        }
    }

    /// The subject of an override that is on this tier, if any is.
    fn on_tier(&self, name: &str) -> Option<String> {
        self.live()
            .filter(|live| matches!(live.choice, Choice::Tier(tier) if **tier == *name))
            .map(|live| live.subject)
            .min()
    }

    /// A page of those that are not deleted, and their number.
    pub fn list(&self, listing: &Listing) -> (Vec<proto::Override>, i64) {
        let (subjects, total) = self.list_cache.page(listing, || {
            let mut matches: Vec<_> = self.live().filter(|live| listing.matches(&live.subject)).collect();
            matches.sort_unstable_by(|a, b| {
                if listing.sort_by == "subject" { a.subject.cmp(&b.subject) } else { a.changed_at.cmp(&b.changed_at) }
            });
            matches.into_iter().map(|live| live.subject.into()).collect()
        });
        (subjects.iter().filter_map(|subject| Some(self.get(subject)?.message())).collect(), total)
    }

    fn live(&self) -> impl Iterator<Item = Live<'_>> {
        self.entries.iter().filter_map(|(subject, entry)| {
            Some(Live { choice: entry.choice.as_ref()?, subject, changed_at: entry.changed_at })
        })
    }

    /// The choice of the closest match, and the time of the last change to it or to any closer one.
    pub fn closest(&self, subject: &str) -> (Option<&Choice>, Micros) {
        let mut since = 0;
        for Entry { choice, changed_at } in self.entries.matching(subject) {
            since = since.max(*changed_at);
            if choice.is_some() {
                return (choice.as_ref(), since);
            }
        }
        (None, since)
    }
}
