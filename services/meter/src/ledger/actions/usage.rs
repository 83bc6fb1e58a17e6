//! The events in which a reservation is held or settled.

use snug_runtime::{Error, Result};

use crate::ledger::draft::Draft;
use crate::values::dimensions::Dimensions;
use crate::values::names::{Key, MetricId};
use crate::values::units::Units;

pub struct Usage {
    pub metric: MetricId,
    pub units: Units,
    pub dimensions: Dimensions,
    pub key: Option<Key>,
}

impl Usage {
    /// Its account, which must be the reservation's own or that of one of its sources.
    pub(super) fn place(&self, draft: &Draft<'_>) -> Result<usize> {
        let place = draft.place(self.metric)?;
        if place == draft.own() || draft.budgets(place).any(|budget| budget == draft.own()) {
            return Ok(place);
        }
        let [name, own] = [place, draft.own()].map(|place| &draft.account(place).metric.name);
        Err(Error::invalid(format!("an event's metric must be {own:?} or one of its sources, and {name:?} is neither")))
    }
}
