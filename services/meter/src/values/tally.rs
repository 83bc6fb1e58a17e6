//! Sums of usage, and how a metric's aggregation combines them.

use std::collections::{BTreeMap, HashSet};

use snug_api::{Error, Result};
use snug_base::time::Micros;

use super::dimensions::Dimensions;
use super::event::Rank;
use super::metric::Aggregation;
use super::names::NAMELESS;
use super::price::StoredPrice;
use super::sources::Feeds;
use super::units::{SignedUnits, Units};

/// The usage of one group. A field that was not asked for is empty, or 0.
#[derive(Default)]
pub struct Tally {
    /// The user, or the dimension's value.
    pub key: String,
    /// Who is billed for it.
    pub payer: String,
    /// Whose it is, under a nested `max` or `latest`.
    pub member: String,
    /// The start of the time that it covers.
    pub at: Micros,
    pub price: StoredPrice,
    pub feeds: Feeds,
    pub dimensions: Dimensions,
    /// The value of the metric's `unique_by` dimension.
    pub counted: String,
    pub units: Units,
    pub rank: Rank,
    /// In place of units: those that have reached a closed period since it was billed, less those voided.
    pub late: Option<SignedUnits>,
}

impl Tally {
    /// Whether its key is the id of a member that has been erased.
    pub fn is_nameless(&self) -> bool {
        self.key.contains(NAMELESS)
    }
}

/// Bounds the memory of one reply.
const MAX_UNIQUE_VALUES: usize = 3_000_000;

#[derive(Default)]
pub struct Total {
    units: Units,
    /// By member.
    ranks: BTreeMap<String, Rank>,
    values: HashSet<String>,
}

/// Counts the unique values that one reply keeps in memory.
#[derive(Default)]
pub struct ValueCount(usize);

impl Total {
    pub fn add(&mut self, tally: &Tally, count: &mut ValueCount) -> Result<()> {
        self.units = self.units.plus(tally.units)?;
        if tally.rank != Rank::default() && self.ranks.get(&tally.member) < Some(&tally.rank) {
            count.0 += usize::from(self.ranks.insert(tally.member.clone(), tally.rank.clone()).is_none());
        }
        if !tally.counted.is_empty() && self.values.insert(tally.counted.clone()) {
            count.0 += 1;
        }
        if count.0 > MAX_UNIQUE_VALUES {
            let limit = format!("this needs over {MAX_UNIQUE_VALUES} unique values at once; ask for a shorter range");
            return Err(Error::invalid(limit));
        }
        Ok(())
    }

    pub fn value(&self, aggregation: Aggregation) -> Units {
        match aggregation {
            Aggregation::Sum | Aggregation::Count => self.units,
            Aggregation::Max => self.teams().map(|team| team.units).max().unwrap_or_default(),
            Aggregation::Latest => self.teams().max_by_key(|team| team.rank).map_or(Units::ZERO, |team| team.units),
            Aggregation::UniqueCount => Units::whole(self.values.len() as u64),
        }
    }

    /// A team's figure is the sum of its members' own.
    fn teams(&self) -> impl Iterator<Item = Team<'_>> {
        let mut teams = BTreeMap::<_, Team<'_>>::new();
        for (member, rank) in &self.ranks {
            let team = teams.entry(member.split('/').next()).or_insert(Team { units: Units::ZERO, rank });
            *team = Team { units: [team.units, rank.units()].into_iter().sum(), rank: rank.max(team.rank) };
        }
        teams.into_values()
    }
}

struct Team<'a> {
    units: Units,
    /// The highest among its members.
    rank: &'a Rank,
}
