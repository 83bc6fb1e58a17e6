//! Records an event, once, if it fits.

use snug_runtime::Result;
use snug_runtime::time::Micros;

use crate::ledger::account::{Account, Change, Need};
use crate::ledger::action::{Action, Decision};
use crate::ledger::records::Recorded;
use crate::values::event::Event;

pub struct Ingest {
    pub event: Event,
    pub arrival: Arrival,
    /// It only takes its key.
    pub voided: bool,
}

#[derive(Clone, Copy)]
pub enum Arrival {
    /// A new event may be no older than this.
    Live {
        oldest: Micros,
    },
    Backfill,
}

#[derive(Debug, PartialEq)]
pub enum Ingested {
    Accepted { at: Micros },
    Duplicate { at: Micros, differs: bool },
    TooOld { at: Micros },
    OverQuota,
}

impl Action for Ingest {
    type Outcome = Ingested;

    fn needs(&self) -> Vec<Need> {
        vec![Need::Event(self.event.key.clone()), Need::CounterAt(self.event.at)]
    }

    fn decide(&self, account: &Account, now: Micros) -> Result<Decision<Ingested>> {
        let event = &self.event;
        // This comes first, so that a retry is recognised whatever time or the metric have done since.
        if let Some(first) = account.events.get(&event.key)? {
            let differs = !event.measures_as(&first.event);
            return Ok(Decision::unchanged(Ingested::Duplicate { at: first.event.at, differs }));
        }
        if matches!(self.arrival, Arrival::Live { oldest } if event.at < oldest) {
            return Ok(Decision::unchanged(Ingested::TooOld { at: event.at }));
        }
        account.metric.check_dimensions(&event.dimensions)?;

        let mut budget = account.budget_at(event.at)?;
        let recorded = Recorded { voided: self.voided, ..account.record(event.clone(), budget.window, now) };
        let mut decision =
            Decision { outcome: Ingested::Accepted { at: event.at }, changes: vec![Change::Event(recorded)] };
        if self.voided || !account.metric.definition.adds_up() {
            return Ok(decision);
        }
        let shortfall = budget.shortfall(event.units)?;
        if shortfall.is_none() || event.allow_overage {
            budget.spend(event.units)?;
            budget.warn();
        } else {
            decision = Decision::unchanged(Ingested::OverQuota);
        }
        if let Some(shortfall) = shortfall {
            budget.raise_hard_limit(shortfall);
        }
        if matches!(self.arrival, Arrival::Backfill) && budget.window.range().end <= now {
            budget.hush();
        }
        decision.changes.push(budget.into());
        Ok(decision)
    }
}
