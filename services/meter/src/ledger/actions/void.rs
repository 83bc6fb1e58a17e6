//! Takes an event out of usage, quota and budgets. Its key stays used, so that a late retry cannot bring it back.

use snug_api::{Error, Result};

use super::usage::take_out;
use crate::ledger::action::Action;
use crate::ledger::draft::Draft;
use crate::ledger::working_set::WorkingSet;
use crate::values::event::Recorded;
use crate::values::names::{AccountKey, Customer};
use crate::values::retention::Horizon;
use crate::values::units::Units;

pub struct Void(pub AccountKey);

#[derive(Debug, PartialEq)]
pub enum Voided {
    /// By this action, or an earlier one.
    Done { units: Units },
    /// Or it is from before this.
    NoSuchEvent(Horizon),
}

impl Action for Void {
    type Outcome = Voided;

    fn customer(&self) -> Customer {
        self.0.account.user.customer()
    }

    fn want(&self, set: &mut WorkingSet) -> Option<()> {
        set.want_event(self.0.clone(), |found| !found.voided)
    }

    fn decide(&self, draft: &mut Draft<'_>) -> Result<Voided> {
        let metric = draft.set.metric(self.0.account.metric)?;
        if metric.measure().is_some() {
            return Err(Error::invalid("a budget has no events of its own; void the event on its source"));
        }
        let kept = draft.set.events.get(&self.0)?.filter(|found| !metric.horizon.has_sealed(found.event.at));
        let Some(recorded) = kept else { return Ok(Voided::NoSuchEvent(metric.horizon)) };
        if !recorded.voided {
            take_out(draft, &self.0.account, recorded)?;
            draft.changes.events.push((self.0.clone(), Recorded { voided: true, ..recorded.clone() }));
        }
        Ok(Voided::Done { units: recorded.event.units })
    }
}
