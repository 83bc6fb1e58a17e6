//! The part of one account that a transaction needs, and what it changed.

use std::sync::Arc;

use snug_runtime::time::Micros;
use snug_runtime::{Error, Result};

use super::budget::{Budget, Tripped};
use super::loaded::Loaded;
use super::records::{Counter, Grant, Recorded, Reservation};
use crate::values::calendar::Window;
use crate::values::event::{Event, Rank};
use crate::values::metric::Metric;
use crate::values::names::{AccountId, Key, ReservationId, UserId};
use crate::values::quota::Standing;

/// How many windows are worth searching.
const KNOWN_WINDOWS: usize = 8;

pub struct Account {
    pub id: AccountId,
    pub metric: Arc<Metric>,
    pub standing: Loaded<(), Standing>,
    pub counters: Loaded<Window, Counter>,
    pub events: Loaded<Key, Recorded>,
    pub reservations: Loaded<ReservationId, Reservation>,
    pub reservation_ids: Loaded<Key, ReservationId>,
    pub grants: Loaded<Key, Grant>,
    /// Those of this transaction, in order.
    pub tripped: Vec<Tripped>,
    /// Keeps a transaction's events in order, though they share one `now`.
    events_written: Micros,
}

/// Something that an action reads. Every action may read the standing, and the counter of the present.
pub enum Need {
    Event(Key),
    /// An event, and the counter that it is in.
    CountedEvent(Key),
    /// A reservation, and the counter that it is in.
    Reservation(ReservationId),
    /// The same, by its key.
    KeyedReservation(Key),
    Grant(Key),
    CounterAt(Micros),
}

pub enum Change {
    Standing(Standing),
    Counter { window: Window, counter: Counter, tripped: Vec<Tripped> },
    Event(Recorded),
    Reservation(Reservation),
    Grant(Grant),
}

impl From<Budget<'_>> for Change {
    fn from(budget: Budget<'_>) -> Self {
        Self::Counter { window: budget.window, counter: budget.counter, tripped: budget.tripped }
    }
}

impl Account {
    pub fn new(metric: Arc<Metric>, user: UserId) -> Self {
        let mut standing = Loaded::default();
        standing.want(());
        Self {
            id: AccountId { metric: metric.id, user },
            metric,
            standing,
            counters: Loaded::default(),
            events: Loaded::default(),
            reservations: Loaded::default(),
            reservation_ids: Loaded::default(),
            grants: Loaded::default(),
            tripped: Vec::new(),
            events_written: 0,
        }
    }

    /// The first of two rounds of loading: what is found by a key.
    pub fn want_records(&mut self, needs: &[Need]) {
        for need in needs {
            match need {
                Need::Event(key) | Need::CountedEvent(key) => self.events.want(key.clone()),
                Need::Reservation(id) => self.reservations.want(id.clone()),
                Need::KeyedReservation(key) => self.reservation_ids.want(key.clone()),
                Need::Grant(key) => self.grants.want(key.clone()),
                Need::CounterAt(_) => {}
            }
        }
    }

    /// The second: the counters, whose windows depend on the standing and the records.
    pub fn want_counters(&mut self, needs: &[Need], now: Micros) -> Result<()> {
        let mut times = vec![now];
        times.extend(self.reservations.values().map(|reservation| reservation.created_at));
        for need in needs {
            match need {
                Need::CounterAt(at) => times.push(*at),
                Need::CountedEvent(key) => times.extend(self.events.get(key)?.map(|recorded| recorded.event.at)),
                Need::Event(_) | Need::Reservation(_) | Need::KeyedReservation(_) | Need::Grant(_) => {}
            }
        }
        for at in times {
            self.counters.want(self.window_at(at)?);
        }
        Ok(())
    }

    pub fn standing(&self) -> Result<&Standing> {
        static PLAIN: Standing = Standing::PLAIN;
        Ok(self.standing.get(&())?.unwrap_or(&PLAIN))
    }

    pub fn window_at(&self, at: Micros) -> Result<Window> {
        let standing = self.standing()?;
        // Most times fall in a window that is known already, and the calendar is slow.
        let known = self.counters.keys().take(KNOWN_WINDOWS).find(|window| window.range().contains(&at));
        Ok(known.copied().unwrap_or_else(|| self.metric.quota().window(at, standing)))
    }

    /// Whatever counts, counts in the window that holds its time under today's calendar.
    pub(super) fn budget_at(&self, at: Micros) -> Result<Budget<'_>> {
        self.budget(self.window_at(at)?)
    }

    pub fn budget(&self, window: Window) -> Result<Budget<'_>> {
        let counter = self.counters.get(&window)?.cloned().unwrap_or_default();
        Budget::new(self.metric.quota(), self.standing()?, window, counter)
    }

    pub(super) fn keyed_reservation(&self, key: &Key) -> Result<Option<&Reservation>> {
        let Some(id) = self.reservation_ids.get(key)? else { return Ok(None) };
        self.reservations.get(id)?.map(Some).ok_or_else(|| Error::internal(format_args!("{id} has only its key")))
    }

    /// The event as it is to be kept.
    pub(super) fn record(&self, event: Event, window: Window, now: Micros) -> Recorded {
        let rank = Rank::of(&event, self.metric.definition.aggregation, now + self.events_written);
        let price = self.metric.price_at(event.at).cloned();
        Recorded { event, window, price, rank, voided: false }
    }

    /// The only way in which an account changes. It cannot fail.
    pub(super) fn post(&mut self, change: Change) {
        match change {
            Change::Standing(standing) => self.standing.put((), standing),
            Change::Counter { window, counter, tripped } => {
                // A flood of refusals then writes nothing.
                if !matches!(self.counters.get(&window), Ok(Some(known)) if *known == counter) {
                    self.counters.put(window, counter);
                }
                self.tripped.extend(tripped);
            }
            Change::Event(recorded) => {
                self.events_written += 1;
                self.events.put(recorded.event.key.clone(), recorded);
            }
            Change::Reservation(reservation) => {
                if let Some(key) = &reservation.key {
                    self.reservation_ids.put(key.clone(), reservation.id.clone());
                }
                self.reservations.put(reservation.id.clone(), reservation);
            }
            Change::Grant(grant) => self.grants.put(grant.key.clone(), grant),
        }
    }
}
