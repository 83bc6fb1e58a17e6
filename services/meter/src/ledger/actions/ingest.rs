//! Records an event, once, if it fits.

use snug_runtime::Result;
use snug_runtime::time::Micros;

use crate::ledger::account::{Account, Change, Need};
use crate::ledger::action::{Action, Decision};
use crate::values::event::Event;

pub struct Ingest {
    pub event: Event,
}

#[derive(Debug, PartialEq)]
pub enum Ingested {
    Accepted { at: Micros },
    Duplicate { at: Micros },
    OverQuota,
}

impl Action for Ingest {
    type Outcome = Ingested;

    fn needs(&self) -> Vec<Need> {
        vec![Need::Event(self.event.key.clone()), Need::CounterAt(self.event.at)]
    }

    fn decide(&self, account: &Account, now: Micros) -> Result<Decision<Ingested>> {
        let event = &self.event;
        if let Some(first) = account.events.get(&event.key)? {
            return Ok(Decision::unchanged(Ingested::Duplicate { at: first.event.at }));
        }
        let window = account.window_at(event.at)?;
        let outcome = Ingested::Accepted { at: event.at };
        let recorded = Change::Event(account.record(event.clone(), window, now));
        if !account.metric.definition.adds_up() {
            return Ok(Decision { outcome, changes: vec![recorded] });
        }

        let mut budget = account.budget(window)?;
        let shortfall = budget.shortfall(event.units)?;
        if let Some(shortfall) = shortfall.filter(|_| !event.allow_overage) {
            budget.raise_hard_limit(shortfall);
            return Ok(Decision { outcome: Ingested::OverQuota, changes: vec![budget.into()] });
        }
        budget.spend(event.units)?;
        budget.warn();
        if let Some(shortfall) = shortfall {
            budget.raise_hard_limit(shortfall);
        }
        Ok(Decision { outcome, changes: vec![recorded, budget.into()] })
    }
}
