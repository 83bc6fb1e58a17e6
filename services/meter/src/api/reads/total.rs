//! Combines tallies as a metric's aggregation says.

use std::collections::HashSet;

use snug_runtime::{Error, Result};

use crate::store::usage::Tally;
use crate::values::event::Rank;
use crate::values::metric::Aggregation;
use crate::values::units::Units;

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
