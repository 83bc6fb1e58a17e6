//! Finds the keys with the most usage.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use snug_api::{Result, text};

use crate::values::metric::Aggregation;
use crate::values::tally::{Tally, Total, ValueCount};
use crate::values::units::Units;

/// Tallies come in order of key, so only the leaders and one running total are held.
pub struct Ranking {
    aggregation: Aggregation,
    limit: usize,
    leaders: BTreeSet<(Reverse<Units>, String)>,
    running: Option<Running>,
}

#[derive(Default)]
struct Running {
    key: String,
    total: Total,
    count: ValueCount,
}

pub struct Leader {
    pub key: String,
    pub total: Units,
}

impl Ranking {
    pub fn new(aggregation: Aggregation, limit: i64) -> Result<Self> {
        let limit = text::number("limit", limit, 1..=1000)? as usize;
        Ok(Self { aggregation, limit, leaders: BTreeSet::new(), running: None })
    }

    /// Highest first.
    pub fn leaders(mut self) -> impl Iterator<Item = Leader> {
        self.close_running();
        self.leaders.into_iter().map(|(Reverse(total), key)| Leader { key, total })
    }

    pub fn add(&mut self, tally: &Tally) -> Result<()> {
        if self.running.as_ref().is_some_and(|running| running.key != tally.key) {
            self.close_running();
        }
        let running = self.running.get_or_insert_with(|| Running { key: tally.key.clone(), ..Running::default() });
        running.total.add(tally, &mut running.count)
    }

    fn close_running(&mut self) {
        if let Some(Running { key, total, .. }) = self.running.take() {
            self.leaders.insert((Reverse(total.value(self.aggregation)), key));
        }
        if self.leaders.len() > self.limit {
            self.leaders.pop_last();
        }
    }
}
