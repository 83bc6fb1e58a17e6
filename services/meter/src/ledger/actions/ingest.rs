//! Records an event, once, if it fits everywhere.

use snug_api::Result;
use snug_base::time::Micros;

use super::usage::{Kind, Writer, take_out};
use crate::ledger::account::Reading;
use crate::ledger::action::Action;
use crate::ledger::draft::{Draft, Refuse};
use crate::ledger::working_set::WorkingSet;
use crate::values::calendar::rfc3339;
use crate::values::event::{Event, Recorded};
use crate::values::metric::Metric;
use crate::values::names::{AccountId, AccountKey, Author, Customer};
use crate::values::refusal::Blocker;

pub struct Ingest {
    pub account: AccountId,
    pub author: Author,
    pub event: Event,
    pub arrival: Arrival,
    /// It only takes its key.
    pub voided: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Arrival {
    Live,
    /// It can be of any age.
    Backfill,
}

#[derive(Debug, PartialEq)]
pub enum Ingested {
    Accepted { at: Micros },
    Duplicate { at: Micros, differs: bool },
    TooOld { at: Micros },
    OverQuota(Option<Blocker>),
    Suspended,
}

impl Action for Ingest {
    type Outcome = Ingested;

    fn customer(&self) -> Customer {
        self.account.user.customer()
    }

    fn want(&self, set: &mut WorkingSet) -> Option<()> {
        set.want_event(self.key(), |first| self.writer().outranks(first))?;
        let is_sealed = set.catalog.get(self.account.metric).is_some_and(|it| it.horizon.has_sealed(self.event.at));
        if !is_sealed && !self.is_too_old(set) {
            set.want_counting(&self.account, None, Reading::at(self.event.at));
        }
        Some(())
    }

    fn decide(&self, draft: &mut Draft<'_>) -> Result<Ingested> {
        let Self { account, event, voided, .. } = self;
        let (writer, key, at) = (self.writer(), self.key(), event.at);
        let Metric { name, horizon, .. } = &**draft.set.metric(account.metric)?;
        if horizon.has_sealed(at) {
            return Err(horizon.refusal(name, &format!("timestamp {} is too old", rfc3339(at))));
        }
        // This comes next, so that a retry is recognised whatever time or the metric have done since.
        let first = draft.set.events.get(&key)?;
        match first {
            Some(first) if !writer.outranks(first) => {
                return Ok(Ingested::Duplicate { at: first.event.at, differs: !event.measures_as(&first.event) });
            }
            Some(first) if first.is(event, *voided) => {
                draft.changes.events.push((key, Recorded { author: self.author, ..first.clone() }));
                return Ok(Ingested::Duplicate { at, differs: false });
            }
            _ if self.is_too_old(draft.set) => return Ok(Ingested::TooOld { at }),
            _ => {}
        }
        let line = writer.event(draft, account.metric, event.units, &event.dimensions)?;
        if draft.set.is_suspended(account) && !event.allow_overage && !voided {
            return Ok(Ingested::Suspended);
        }
        if let Some(replaced) = first {
            take_out(draft, account, replaced)?;
            draft.rebase();
        }
        writer.record(draft, key, event.clone(), line, *voided)?;

        let refusals = draft.refusals(at, Refuse::IfOver)?;
        let refusal = refusals.first().filter(|_| !event.allow_overage);
        match refusal {
            None => draft.warn(at)?,
            Some(_) => draft.discard(),
        }
        draft.raise_hard_limits(&refusals)?;
        for alarm in draft.changes.new_alarms.iter_mut().filter(|_| self.arrival == Arrival::Backfill) {
            alarm.quiet = alarm.breach.window.end <= draft.set.now;
        }
        Ok(refusal.map_or(Ingested::Accepted { at }, |first| Ingested::OverQuota(first.shortfall.blocker.clone())))
    }
}

impl Ingest {
    fn key(&self) -> AccountKey {
        AccountKey::new(&self.account, &self.event.key)
    }

    fn writer(&self) -> Writer<'_> {
        Writer { user: &self.account.user, author: self.author, at: self.event.at, kind: Kind::Event }
    }

    fn is_too_old(&self, set: &WorkingSet) -> bool {
        self.arrival == Arrival::Live && self.event.at < set.now - set.max_event_age
    }
}
