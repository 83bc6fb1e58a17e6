//! The part of one account that a transaction needs, and what it changed.

use std::sync::Arc;

use snug_runtime::time::Micros;
use snug_runtime::{Error, Result};

use super::alarms::Tripped;
use super::loaded::Loaded;
use super::owed::Payment;
use super::records::{Counter, Recorded, Reservation};
use crate::values::calendar::Window;
use crate::values::grant::Grant;
use crate::values::history::PriceHistory;
use crate::values::metric::Metric;
use crate::values::names::{AccountId, Key, ReservationId, UserId};
use crate::values::quota::AccountTerms;

/// How many windows are worth searching.
const KNOWN_WINDOWS: usize = 8;

pub struct Account {
    pub id: AccountId,
    pub metric: Arc<Metric>,
    /// The place in the book of the account above it, in a team.
    pub(super) parent: Option<usize>,
    /// That of its team's root, or else its own.
    pub(super) root: usize,
    pub standing: Loaded<(), AccountTerms>,
    pub prices: Loaded<(), PriceHistory>,
    pub counters: Loaded<Window, Counter>,
    pub events: Loaded<Key, Recorded>,
    pub reservations: Loaded<ReservationId, Reservation>,
    pub reservation_ids: Loaded<Key, ReservationId>,
    pub grants: Loaded<Key, Grant>,
    pub grants_wanted: GrantsWanted,
    /// Those of this transaction, in order.
    pub tripped: Vec<Tripped>,
    pub payments: Vec<Payment>,
    /// Keeps a transaction's events and grants in order, though they share one `now`.
    pub(super) written: i64,
}

/// Which grants an account needs besides those that it wants by key.
#[derive(Clone, Copy, PartialEq)]
pub enum GrantsWanted {
    /// Those that can still pay, or that a hold has a part of.
    Open,
    /// Also those that a void could give back to.
    Drawn,
}

pub enum Change {
    AccountTerms(AccountTerms),
    Prices(PriceHistory),
    Counter { window: Window, counter: Counter, tripped: Vec<Tripped> },
    Event(Recorded),
    Reservation(Reservation),
    Grant(Grant),
    Payment(Payment),
}

impl Account {
    pub(super) fn new(metric: Arc<Metric>, user: UserId, parent: Option<usize>, root: usize) -> Self {
        let mut standing = Loaded::default();
        standing.want(());
        Self {
            id: AccountId { metric: metric.id, user },
            metric,
            parent,
            root,
            standing,
            prices: Loaded::default(),
            counters: Loaded::default(),
            events: Loaded::default(),
            reservations: Loaded::default(),
            reservation_ids: Loaded::default(),
            grants: Loaded::default(),
            grants_wanted: GrantsWanted::Open,
            tripped: Vec::new(),
            payments: Vec::new(),
            written: 0,
        }
    }

    pub fn standing(&self) -> Result<&AccountTerms> {
        static PLAIN: AccountTerms = AccountTerms::PLAIN;
        Ok(self.standing.get(&())?.unwrap_or(&PLAIN))
    }

    /// `root` is the standing of its team's root, whose anchor holds for everyone.
    pub(super) fn window_at(&self, at: Micros, root: &AccountTerms) -> Window {
        // Most times fall in a window that is known already, and the calendar is slow.
        let known = self.counters.keys().take(KNOWN_WINDOWS).find(|window| window.range().contains(&at));
        known.copied().unwrap_or_else(|| self.metric.quota().window(at, root))
    }

    pub(super) fn keyed_reservation(&self, key: &Key) -> Result<Option<&Reservation>> {
        let Some(id) = self.reservation_ids.get(key)? else { return Ok(None) };
        self.reservations.get(id)?.map(Some).ok_or_else(|| Error::internal(format_args!("{id} has only its key")))
    }

    /// The only way in which an account changes. It cannot fail.
    pub(super) fn post(&mut self, change: Change) {
        match change {
            Change::AccountTerms(standing) => self.standing.put((), standing),
            Change::Prices(prices) => self.prices.put((), prices),
            Change::Counter { window, counter, tripped } => {
                // A flood of refusals then writes nothing.
                if !matches!(self.counters.get(&window), Ok(Some(known)) if *known == counter) {
                    self.counters.put(window, counter);
                }
                self.tripped.extend(tripped);
            }
            Change::Event(recorded) => {
                self.written += 1;
                self.events.put(recorded.event.key.clone(), recorded);
            }
            Change::Reservation(reservation) => {
                if let Some(key) = &reservation.key {
                    self.reservation_ids.put(key.clone(), reservation.id.clone());
                }
                self.reservations.put(reservation.id.clone(), reservation);
            }
            Change::Grant(grant) => {
                self.written += 1;
                self.grants.put(grant.key.clone(), grant);
            }
            Change::Payment(payment) => self.payments.push(payment),
        }
    }
}
