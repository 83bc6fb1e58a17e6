//! Sums of usage, and how a metric's aggregation combines them.

use std::collections::HashSet;

use snug_runtime::time::Micros;
use snug_runtime::{Error, Result};

use super::dimensions::Dimensions;
use super::event::Rank;
use super::metric::Aggregation;
use super::price::Price;
use super::units::Units;

/// The usage of one group. A field that was not asked for is empty, or 0.
pub struct Tally {
    /// The user, or the dimension's value.
    pub key: String,
    pub bucket: Micros,
    pub price: Option<Price>,
    pub dimensions: Dimensions,
    /// The value of the metric's `unique_by` dimension.
    pub counted: String,
    pub units: Units,
    pub rank: Rank,
}

/// Bounds the memory of one reply.
const MAX_UNIQUE_VALUES: usize = 3_000_000;

#[derive(Default)]
pub struct Total {
    units: Units,
    rank: Rank,
    values: HashSet<String>,
}

/// Counts the unique values that one reply holds on to.
#[derive(Default)]
pub struct Held(usize);

impl Total {
    pub fn add(&mut self, tally: &Tally, held: &mut Held) -> Result<()> {
        self.units = self.units.plus(tally.units)?;
        if tally.rank > self.rank {
            self.rank.clone_from(&tally.rank);
        }
        if !tally.counted.is_empty() && self.values.insert(tally.counted.clone()) {
            held.0 += 1;
        }
        if held.0 > MAX_UNIQUE_VALUES {
            let limit = format!("this needs over {MAX_UNIQUE_VALUES} unique values at once; ask for a shorter range");
            return Err(Error::invalid(limit));
        }
        Ok(())
    }

    pub fn value(&self, aggregation: Aggregation) -> Units {
        match aggregation {
            Aggregation::Sum | Aggregation::Count => self.units,
            Aggregation::Max | Aggregation::Latest => self.rank.units(),
            Aggregation::UniqueCount => Units::whole(self.values.len() as u64),
        }
    }
}
