//! Takes an event out of usage, quota and budgets. Its key stays used, so that a late retry cannot bring it back.

use snug_runtime::{Error, Result};

use crate::ledger::account::Change;
use crate::ledger::action::Action;
use crate::ledger::draft::Draft;
use crate::ledger::records::Recorded;
use crate::ledger::working_set::Need;
use crate::values::names::{Key, MetricId};
use crate::values::sources::Links;
use crate::values::units::Units;

pub struct Void {
    key: Key,
    /// Any that may have counted it.
    budgets: Vec<MetricId>,
}

#[derive(Debug, PartialEq)]
pub enum Voided {
    /// By this action, or an earlier one.
    Done {
        units: Units,
    },
    NoSuchEvent,
}

impl Void {
    pub fn new(key: Key, links: &Links) -> Self {
        Self { key, budgets: links.budgets.iter().chain(&links.former).copied().collect() }
    }
}

impl Action for Void {
    type Outcome = Voided;

    fn others(&self) -> Vec<MetricId> {
        self.budgets.clone()
    }

    fn needs(&self, _: MetricId) -> Vec<Need> {
        vec![Need::CountedEvent(self.key.clone())]
    }

    fn decide(&self, draft: &mut Draft<'_>) -> Result<Voided> {
        let own = draft.own();
        let account = draft.account(own);
        if account.metric.measure().is_some() {
            return Err(Error::invalid("a budget has no events of its own; void the event on its source"));
        }
        let Some(recorded) = account.events.get(&self.key)? else { return Ok(Voided::NoSuchEvent) };
        draft.count_at(recorded.event.at);
        take_out(draft, own, recorded)?;
        let key = self.key.counted_from(account.id.metric);
        for &budget in &draft.places()[1..] {
            // One that was made after the event has not counted it.
            if let Some(counted) = draft.account(budget).events.get(&key)? {
                take_out(draft, budget, counted)?;
            }
        }
        Ok(Voided::Done { units: recorded.event.units })
    }
}

fn take_out(draft: &mut Draft<'_>, place: usize, recorded: &Recorded) -> Result<()> {
    if recorded.voided {
        return Ok(());
    }
    draft.change(place, Change::Event(Recorded { voided: true, ..recorded.clone() }));
    if draft.account(place).metric.definition.adds_up() {
        draft.each_level(place, |tab| tab.void(recorded.event.units, recorded.funding))?;
    }
    Ok(())
}
