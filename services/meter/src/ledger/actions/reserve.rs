//! Holds units in the current windows of a metric and its budgets, once for each key.

use std::collections::BTreeMap;

use snug_api::{Error, Result};
use snug_base::time::Micros;

use super::expire;
use super::usage::{EventUsage, Kind, Writer};
use crate::ledger::account::Reading;
use crate::ledger::action::Action;
use crate::ledger::balance::Column;
use crate::ledger::draft::{Draft, Refuse};
use crate::ledger::reservation::{Holding, Reservation, ReservationKey, Status};
use crate::ledger::window_balance::Shortfall;
use crate::ledger::working_set::WorkingSet;
use crate::values::amount::Amount;
use crate::values::dimensions::Dimensions;
use crate::values::names::{AccountId, AccountKey, Author, Customer, Key, MetricId, ReservationId};
use crate::values::units::{Direction, Units};

#[derive(Clone)]
pub struct Reserve {
    pub account: AccountId,
    pub id: ReservationId,
    pub author: Author,
    pub key: Option<Key>,
    pub wanted: Wanted,
    pub ttl: Micros,
    /// Kept for a repeat.
    pub note: String,
}

#[derive(Clone)]
pub enum Wanted {
    /// Of the reservation's own metric. The dimensions price them.
    Units(Units, Dimensions),
    Events(Vec<EventUsage>),
}

#[derive(Debug, PartialEq)]
pub enum Reserved {
    Done(ReservationId, Reservation),
    /// By the first action with its key, which asked for other units if it `differs`.
    Replayed {
        id: ReservationId,
        first: Reservation,
        differs: bool,
    },
    OverQuota {
        asked: Units,
        shortfall: Shortfall,
    },
    Suspended {
        asked: Units,
    },
}

impl Action for Reserve {
    type Outcome = Reserved;

    fn customer(&self) -> Customer {
        self.account.user.customer()
    }

    fn want(&self, set: &mut WorkingSet) -> Option<()> {
        self.want_first(set)?;
        let reading = Reading::at(set.now);
        let is_read = set.catalog.get(self.account.metric).is_some_and(|metric| metric.counts_cost());
        set.want_account(&self.account, Reading { is_read, ..reading });
        for (metric, _) in self.asked() {
            set.want_counting(&AccountId::new(metric, &self.account.user), None, reading);
        }
        Some(())
    }

    fn decide(&self, draft: &mut Draft<'_>) -> Result<Reserved> {
        let (own, at) = (&self.account, draft.set.now);
        let metric = draft.set.metric(own.metric)?;
        if let Some(first) = self.replay(draft)? {
            return Ok(first);
        }
        let writer = Writer { user: &own.user, author: self.author, at, kind: Kind::Hold };
        let (dimensions, lines) = match &self.wanted {
            Wanted::Units(units, dimensions) => {
                metric.check_user(&own.user)?;
                metric.check_dimensions(dimensions)?;
                (dimensions.clone(), vec![writer.units(draft, own.metric, *units, dimensions)?])
            }
            Wanted::Events(events) => {
                let line = |usage: &EventUsage| {
                    usage.check_metric(draft, own.metric)?;
                    writer.event(draft, usage.metric, usage.units, &usage.dimensions)
                };
                (Dimensions::NONE, events.iter().map(line).collect::<Result<_>>()?)
            }
        };
        let holding = Holding { dimensions, lines, note: self.note.clone() };
        let units = writer.comes_to(draft, own, &holding.lines, Column::Held)?;
        if draft.set.is_suspended(own) {
            return Ok(Reserved::Suspended { asked: units });
        }
        holding.lines.iter().try_for_each(|line| draft.post(&own.user, at, line, Column::Held, Direction::In))?;

        let mut refusals = draft.refusals(at, Refuse::IfOver)?;
        if let Some(first) = refusals.iter().min_by_key(|refusal| refusal.account.metric != own.metric) {
            let shortfall = first.shortfall.clone();
            let alerts = |metric| draft.set.catalog.get(metric).is_some_and(|metric| metric.quota().alert_on_reserve);
            refusals.retain(|refusal| alerts(refusal.account.metric));
            draft.discard();
            draft.raise_hard_limits(&refusals)?;
            return Ok(Reserved::OverQuota { asked: units, shortfall });
        }
        let reservation = Reservation {
            user: own.user.clone(),
            key: self.key.as_ref().map(|key| key.of(self.author)),
            author: self.author,
            units,
            at,
            expires_at: at + self.ttl,
            status: Status::Open,
            holding,
            receipt: None,
        };
        let key = ReservationKey { customer: self.customer(), metric: own.metric, id: self.id.clone() };
        draft.changes.reservation = Some((key, reservation.clone()));
        Ok(Reserved::Done(self.id.clone(), reservation))
    }
}

impl Reserve {
    /// Asks for all that [`Self::replay`] reads.
    pub(super) fn want_first(&self, set: &mut WorkingSet) -> Option<()> {
        let found: Vec<_> = self.keys().map(|key| set.reservation_keys.want(key).map(Option::<&_>::cloned)).collect();
        found.into_iter().try_for_each(|first| first?.map_or(Some(()), |first| set.want_reservation(&first).map(drop)))
    }

    /// `None` unless it repeats one.
    pub(super) fn replay(&self, draft: &mut Draft<'_>) -> Result<Option<Reserved>> {
        let Some((key, first)) = self.first(draft.set)? else { return Ok(None) };
        expire::if_overdue(draft, key, first)?;
        let differs = self.differs_from(first, draft.set);
        let first = Reservation { status: first.status_at(draft.set.now), ..first.clone() };
        Ok(Some(Reserved::Replayed { id: key.id.clone(), first, differs }))
    }

    /// Its key as it is kept, and as format 1 kept a user's.
    fn keys(&self) -> impl Iterator<Item = AccountKey> {
        let unmarked = self.key.clone().filter(|_| self.author == Author::User);
        let keys = self.key.iter().map(|key| key.of(self.author)).chain(unmarked);
        keys.map(|key| AccountKey { account: self.account.clone(), key })
    }

    /// The reservation that this one repeats.
    fn first<'a>(&self, set: &'a WorkingSet) -> Result<Option<(&'a ReservationKey, &'a Reservation)>> {
        for key in self.keys() {
            let Some(id) = set.reservation_keys.get(&key)? else { continue };
            let first = set.reservations.get(id)?.ok_or_else(|| Error::internal("a reservation has only its key"))?;
            if self.author == Author::Delegate || first.author == Author::User {
                return Ok(Some((id, first)));
            }
        }
        Ok(None)
    }

    /// What it asks of its own metric. Events on a budget's sources count as nothing.
    pub(super) fn own_units(&self) -> Units {
        self.asked().into_iter().filter(|(metric, _)| *metric == self.account.metric).map(|(_, units)| units).sum()
    }

    fn asked(&self) -> Vec<(MetricId, Units)> {
        match &self.wanted {
            Wanted::Units(units, _) => vec![(self.account.metric, *units)],
            Wanted::Events(events) => events.iter().map(|usage| (usage.metric, usage.units)).collect(),
        }
    }

    fn differs_from(&self, first: &Reservation, set: &WorkingSet) -> bool {
        let mut beyond = BTreeMap::<_, Amount>::new();
        self.asked().into_iter().for_each(|(metric, units)| *beyond.entry(metric).or_default() += units.into());
        for line in &first.holding.lines {
            // An upgrade gives a hold a line for each of its budgets too.
            let is_budget = set.catalog.get(line.metric).is_some_and(|metric| metric.measure().is_some());
            if !is_budget || beyond.contains_key(&line.metric) {
                *beyond.entry(line.metric).or_default() -= line.units.into();
            }
        }
        !beyond.values().all(Amount::is_zero)
    }
}
