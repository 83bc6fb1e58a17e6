//! The prices of a metric, or of one of its users, over time. It is stored as JSON.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use snug_api::{Error, Result};
use snug_base::time::Micros;

use super::revisions::Revisions;
use super::tariff::Tariff;

/// Of prices, rules and steps together, since a history is held whole.
const MAX_ENTRIES: usize = 200_000;
/// Of the names and values in its rules.
const MAX_TEXT_BYTES: usize = 16 << 20;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct PriceHistory {
    /// It has no start, and so covers the events that arrive after it, whatever their time.
    opening: Option<Tariff>,
    /// Oldest first.
    versions: Vec<Version>,
    /// From when its first change holds, a correction of the past aside. An event before that has the price that was
    /// stored with it, unless a correction covers it.
    stored_until: Option<Micros>,
    /// From then, an event that a change leaves with no price keeps the one that was stored with it.
    pub keeps_from: Micros,
    pub revisions: Revisions,
}

#[derive(Clone, Serialize, Deserialize)]
struct Version {
    from: Micros,
    tariff: Option<Tariff>,
}

/// One of a history's prices.
#[derive(Clone, Copy)]
pub struct Dated<'a> {
    /// `None` for the opening price.
    pub from: Option<Micros>,
    /// `None` where a price was removed.
    pub tariff: Option<&'a Tariff>,
}

impl PriceHistory {
    pub fn opening_with(tariff: Option<Tariff>) -> Self {
        Self { opening: tariff, ..Self::default() }
    }

    /// One that is worked out and never stored, from prices in order of time.
    pub fn of<'a>(prices: impl Iterator<Item = (Micros, Option<&'a Tariff>)>) -> Self {
        let mut versions: Vec<_> = prices.map(|(from, tariff)| Version { from, tariff: tariff.cloned() }).collect();
        versions.dedup_by(|next, last| next.tariff.is_none() && last.tariff.is_none());
        versions.drain(..usize::from(versions.first().is_some_and(|first| first.tariff.is_none())));
        Self { versions, ..Self::default() }
    }

    /// Oldest first.
    pub fn all(&self) -> impl DoubleEndedIterator<Item = Dated<'_>> {
        let opening = self.opening.as_ref().map(|tariff| Dated { from: None, tariff: Some(tariff) });
        opening.into_iter().chain(self.versions.iter().map(Version::dated))
    }

    pub fn at(&self, at: Micros) -> Dated<'_> {
        let begun = &self.versions[..self.versions.partition_point(|version| version.from <= at)];
        begun.last().map_or(Dated { from: None, tariff: self.opening.as_ref() }, Version::dated)
    }

    /// The one in force at `now`, and those to come.
    pub fn ahead(&self, now: Micros) -> impl Iterator<Item = Dated<'_>> {
        [self.at(now)].into_iter().chain(self.all().filter(move |dated| dated.from > Some(now)))
    }

    pub fn is_as_stored(&self, at: Micros) -> bool {
        self.is_before_changes(at) && self.at(at).from.is_none()
    }

    /// What to store with an event. It leaves a correction out, so that deleting that leaves no trace.
    pub fn to_store(&self, at: Micros) -> Option<&Tariff> {
        if self.is_before_changes(at) { self.opening.as_ref() } else { self.at(at).tariff }
    }

    /// The times at which an event may come to be priced in another way.
    pub fn cuts(&self) -> impl Iterator<Item = Micros> {
        self.versions.iter().map(|version| version.from).chain(self.stored_until).chain([self.keeps_from])
    }

    /// Those that an earlier history lacks.
    pub fn cuts_beyond(&self, earlier: &Self) -> Vec<Micros> {
        let known: HashSet<_> = earlier.cuts().collect();
        self.cuts().filter(|cut| !known.contains(cut)).collect()
    }

    pub fn has_rules(&self) -> bool {
        self.tariffs().any(Tariff::has_rules)
    }

    pub fn has_steps(&self) -> bool {
        self.tariffs().any(Tariff::has_steps)
    }

    /// Roughly, in memory.
    pub fn bytes(&self) -> usize {
        self.tariffs().map(|tariff| 100 * tariff.entries() + tariff.text_bytes()).sum()
    }

    fn tariffs(&self) -> impl Iterator<Item = &Tariff> {
        self.all().filter_map(|dated| dated.tariff)
    }

    /// Sets a price from now, and returns its start. The first of all is the opening price.
    pub fn set_now(&mut self, now: Micros, tariff: Option<Tariff>) -> Result<Option<Micros>> {
        if self.opening.is_some() || self.stored_until.is_some() {
            return self.set(now, tariff, now).map(|()| Some(now));
        }
        self.opening = tariff;
        self.touch(now);
        self.revisions.note(now, now);
        Ok(None)
    }

    /// It replaces one for the same instant.
    pub fn set(&mut self, from: Micros, tariff: Option<Tariff>, now: Micros) -> Result<()> {
        self.versions.retain(|version| version.from != from);
        let place = self.versions.partition_point(|version| version.from < from);
        self.versions.insert(place, Version { from, tariff });
        self.touch(from.max(now));
        self.revisions.note(now, from);
        let entries: usize = self.all().map(|dated| dated.tariff.map_or(1, Tariff::entries)).sum();
        if entries > MAX_ENTRIES || self.tariffs().map(Tariff::text_bytes).sum::<usize>() > MAX_TEXT_BYTES {
            return Err(Error::invalid(format!(
                "a history holds at most {MAX_ENTRIES} prices, rules and steps, and {} MiB of conditions; \
                 delete a price that is not needed",
                MAX_TEXT_BYTES >> 20
            )));
        }
        Ok(())
    }

    /// Returns whether there was one. The price before it takes its time over.
    pub fn remove(&mut self, from: Option<Micros>, now: Micros) -> bool {
        let before = self.all().count();
        self.versions.retain(|version| Some(version.from) != from);
        if from.is_none() && self.opening.take().is_some() {
            self.touch(0);
        }
        self.revisions.note(now, from.unwrap_or(0));
        self.all().count() < before
    }

    fn is_before_changes(&self, at: Micros) -> bool {
        self.stored_until.is_none_or(|until| at < until)
    }

    fn touch(&mut self, at: Micros) {
        self.stored_until = Some(self.stored_until.map_or(at, |until| until.min(at)));
    }
}

impl Version {
    fn dated(&self) -> Dated<'_> {
        Dated { from: Some(self.from), tariff: self.tariff.as_ref() }
    }
}
