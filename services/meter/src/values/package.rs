//! Packages, each with all of its versions. One is stored as JSON.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use snug_api::{Code, Error, Etag, Result, text};
use snug_base::time::Micros;

use super::names::PackageKey;
use super::offer::Offer;

/// Of versions, migrations and prices' entries together, since a package is held whole.
const MAX_ENTRIES: usize = 200_000;
const ENTRIES_IN_A_VERSION: usize = 100;

#[derive(Clone, Serialize, Deserialize)]
pub struct Package {
    pub key: PackageKey,
    pub id: String,
    pub perks: Perks,
    /// Oldest first, and never empty.
    pub versions: Vec<Arc<Version>>,
    /// Oldest first.
    pub migrations: Vec<Migration>,
    pub updated_at: Micros,
    /// It was deleted. No call finds it, but the cycles that were on it can still be worked out.
    pub is_retired: bool,
}

/// What holds for all subscribers, whatever their version.
#[derive(Clone, Serialize, Deserialize)]
pub struct Perks {
    pub name: String,
    pub tier: Option<Arc<str>>,
    pub platform_tier: Option<Arc<str>>,
    /// Each value is JSON.
    pub features: BTreeMap<String, String>,
}

#[derive(Serialize, Deserialize)]
pub struct Version {
    /// From 1.
    pub number: u32,
    pub created_at: Micros,
    pub offer: Offer,
}

/// Whoever is on the package `at` that time moves to `version` at the end of its term.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Migration {
    pub at: Micros,
    pub version: u32,
}

/// A package as an admin writes it.
pub struct NewPackage {
    pub id: String,
    pub perks: Perks,
    pub offer: Offer,
}

/// Every package, as of one moment.
#[derive(Clone, Default)]
pub struct Packages {
    /// The time of the last change to any.
    pub version: Micros,
    by_key: BTreeMap<PackageKey, Arc<Package>>,
}

pub fn check_id(id: &str) -> Result<()> {
    text::slug("a package's id", id)
}

impl Perks {
    /// Whether a feature is there, and is neither false nor 0.
    pub fn has(&self, feature: &str) -> bool {
        self.features.get(feature).is_some_and(|json| json != "false" && json.parse() != Ok(0.0_f64))
    }
}

impl Package {
    pub fn new(NewPackage { id, perks, offer }: NewPackage, now: Micros) -> Result<Self> {
        let versions = vec![Arc::new(Version { number: 1, created_at: now, offer })];
        let (key, migrations) = (PackageKey(now), Vec::new());
        Self { key, id, perks, versions, migrations, updated_at: now, is_retired: false }.bounded()
    }

    /// A new offer is the next version.
    pub fn edited(&self, NewPackage { perks, offer, .. }: NewPackage, now: Micros) -> Result<Self> {
        let mut package = Self { perks, updated_at: now, ..self.clone() };
        if offer != self.latest().offer {
            package.versions.push(Arc::new(Version { number: self.latest().number + 1, created_at: now, offer }));
        }
        package.bounded()
    }

    pub fn migrated(&self, now: Micros) -> Result<Self> {
        let mut package = Self { updated_at: now, ..self.clone() };
        package.migrations.push(Migration { at: now, version: self.latest().number });
        package.bounded()
    }

    pub fn latest(&self) -> &Version {
        self.versions.last().expect("a package has a version")
    }

    pub fn version(&self, number: u32) -> Option<&Version> {
        self.versions.get(number.checked_sub(1)? as usize).map(|version| &**version)
    }

    /// The last time at which what its subscribers are due to be on may have changed.
    pub fn revised_at(&self) -> Micros {
        self.migrations.last().map_or(0, |last| last.at).max(self.latest().created_at)
    }

    pub fn etag(&self) -> Etag {
        Etag::of(&self.updated_at)
    }

    fn bounded(self) -> Result<Self> {
        let prices = self.versions.iter().flat_map(|version| &version.offer.prices).map(|it| it.tariff.entries());
        if prices.sum::<usize>() + self.versions.len() * ENTRIES_IN_A_VERSION + self.migrations.len() > MAX_ENTRIES {
            return Err(Error::invalid(format!(
                "a package's versions hold at most {MAX_ENTRIES} prices, rules and steps, and each counts as \
                 {ENTRIES_IN_A_VERSION} itself; make a new package"
            )));
        }
        Ok(self)
    }
}

impl Packages {
    /// Adds a package, or replaces the one with its key.
    pub fn put(&mut self, package: Package) {
        self.version = self.version.max(package.updated_at);
        self.by_key.insert(package.key, Arc::new(package));
    }

    pub fn get(&self, key: PackageKey) -> Option<&Package> {
        self.by_key.get(&key).map(|package| &**package)
    }

    pub fn named(&self, id: &str) -> Result<&Package> {
        let found = self.live().find(|package| package.id == id);
        found.ok_or_else(|| Code::PackageNotFound.because(format!("there is no package {id:?}")))
    }

    /// Oldest first, and with the retired ones.
    pub fn all(&self) -> impl Iterator<Item = &Package> {
        self.by_key.values().map(|package| &**package)
    }

    /// Those that callers can see.
    pub fn live(&self) -> impl Iterator<Item = &Package> {
        self.all().filter(|package| !package.is_retired)
    }

    /// Whether there has never been one, so that no one has ever subscribed.
    pub fn is_empty(&self) -> bool {
        self.by_key.is_empty()
    }

    /// Whether any version has an offer for which this holds.
    pub fn any_offer(&self, holds: impl Fn(&Offer) -> bool) -> bool {
        self.all().flat_map(|package| &package.versions).any(|version| holds(&version.offer))
    }
}
