//! Takes an event out of usage and quota. Its key stays used, so that a late retry cannot bring it back.

use snug_runtime::Result;
use snug_runtime::time::Micros;

use crate::ledger::account::{Account, Change, Need};
use crate::ledger::action::{Action, Decision};
use crate::ledger::records::Recorded;
use crate::values::names::Key;
use crate::values::units::Units;

pub struct Void {
    pub key: Key,
}

#[derive(Debug, PartialEq)]
pub enum Voided {
    /// By this action, or an earlier one.
    Done {
        units: Units,
    },
    NoSuchEvent,
}

impl Action for Void {
    type Outcome = Voided;

    fn needs(&self) -> Vec<Need> {
        vec![Need::CountedEvent(self.key.clone())]
    }

    fn decide(&self, account: &Account, _: Micros) -> Result<Decision<Voided>> {
        let Some(recorded) = account.events.get(&self.key)? else {
            return Ok(Decision::unchanged(Voided::NoSuchEvent));
        };
        let outcome = Voided::Done { units: recorded.event.units };
        if recorded.voided {
            return Ok(Decision::unchanged(outcome));
        }
        let mut changes = vec![Change::Event(Recorded { voided: true, ..recorded.clone() })];
        if account.metric.definition.adds_up() {
            let mut budget = account.budget_at(recorded.event.at)?;
            budget.give_back(recorded.event.units)?;
            changes.push(budget.into());
        }
        Ok(Decision { outcome, changes })
    }
}
