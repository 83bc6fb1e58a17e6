//! Records an event, once, if it fits everywhere.

use snug_runtime::Result;
use snug_runtime::time::Micros;

use crate::ledger::account::Change;
use crate::ledger::action::Action;
use crate::ledger::draft::Draft;
use crate::ledger::records::Recorded;
use crate::ledger::window_balance::Blocker;
use crate::ledger::working_set::Need;
use crate::values::event::Event;
use crate::values::names::MetricId;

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
    OverQuota(Option<Blocker>),
}

impl Action for Ingest {
    type Outcome = Ingested;

    fn needs(&self, own: MetricId) -> Vec<Need> {
        vec![Need::Event(own, self.event.key.clone()), Need::CounterAt(self.event.at)]
    }

    fn decide(&self, draft: &mut Draft<'_>) -> Result<Ingested> {
        let event = &self.event;
        let own = draft.own();
        let account = draft.account(own);
        // This comes first, so that a retry is recognised whatever time or the metric have done since.
        if let Some(first) = account.events.get(&event.key)? {
            return Ok(Ingested::Duplicate { at: first.event.at, differs: !event.measures_as(&first.event) });
        }
        if matches!(self.arrival, Arrival::Live { oldest } if event.at < oldest) {
            return Ok(Ingested::TooOld { at: event.at });
        }
        draft.count_at(event.at);
        draft.check_event(own, &event.dimensions)?;
        if self.voided || !account.metric.definition.adds_up() {
            let recorded = Recorded { voided: self.voided, ..draft.record(own, event.clone())? };
            draft.change(own, Change::Event(recorded));
            return Ok(Ingested::Accepted { at: event.at });
        }

        let shares = draft.shares(own, event.units, &event.dimensions)?;
        let shortfalls = draft.shortfalls(&shares)?;
        let refusal = shortfalls.first().filter(|_| !event.allow_overage);
        match refusal {
            None => draft.count_event(event, &shares)?,
            Some(_) => draft.discard(),
        }
        draft.raise_hard_limits(&shortfalls)?;
        if matches!(self.arrival, Arrival::Backfill) {
            draft.hush_the_past();
        }
        Ok(refusal.map_or(Ingested::Accepted { at: event.at }, |(_, first)| Ingested::OverQuota(first.blocker.clone())))
    }
}
