//! Combines tallies as a metric's aggregation says.

use std::collections::HashSet;

use snug_proto::meter::Aggregation;
use snug_runtime::{Error, Result};

use crate::amount::Amount;
use crate::event::units_of_rank;
use crate::store::Tally;

/// Bounds the memory of one reply.
const MAX_UNIQUE_VALUES: usize = 3_000_000;

#[derive(Default)]
pub struct Total {
    units: Amount,
    rank: String,
    values: HashSet<String>,
}

/// Counts the unique values that one reply holds on to.
#[derive(Default)]
pub struct Held(usize);

impl Total {
    pub fn add(&mut self, tally: &Tally, held: &mut Held) -> Result<()> {
        self.units = self.units + tally.units;
        if tally.rank > self.rank {
            self.rank.clone_from(&tally.rank);
        }
        if !tally.unique.is_empty() && self.values.insert(tally.unique.clone()) {
            held.0 += 1;
        }
        if held.0 > MAX_UNIQUE_VALUES {
            return Err(Error::invalid(format!(
                "this needs over {MAX_UNIQUE_VALUES} unique values at once; ask for a shorter range"
            )));
        }
        Ok(())
    }

    pub fn value(&self, aggregation: Aggregation) -> Amount {
        match aggregation {
            Aggregation::Max | Aggregation::Latest => units_of_rank(&self.rank),
            Aggregation::UniqueCount => Amount::whole(self.values.len() as i64),
            _ => self.units,
        }
    }
}
