//! Settles a reservation, in the window in which it was made.

use snug_runtime::Result;
use snug_runtime::time::Micros;

use super::expire;
use crate::ledger::account::{Account, Change, Need};
use crate::ledger::action::{Action, Decision};
use crate::ledger::budget::Shortfall;
use crate::ledger::records::{Reservation, Status};
use crate::values::dimensions::Dimensions;
use crate::values::event::Event;
use crate::values::names::ReservationId;
use crate::values::units::Units;

pub struct Commit {
    pub id: ReservationId,
    pub units: Units,
    /// The dimensions of the event to record, if there is to be one.
    pub record: Option<Dimensions>,
    pub allow_overage: bool,
}

#[derive(Debug, PartialEq)]
pub enum Committed {
    Done {
        released: Units,
    },
    NoSuchReservation,
    /// By an earlier commit.
    Settled,
    Expired,
    /// The reservation stays open.
    OverQuota(Shortfall),
}

impl Action for Commit {
    type Outcome = Committed;

    fn needs(&self) -> Vec<Need> {
        let event = self.record.as_ref().map(|_| Need::Event(self.id.event_key()));
        [Need::Reservation(self.id.clone())].into_iter().chain(event).collect()
    }

    fn decide(&self, account: &Account, now: Micros) -> Result<Decision<Committed>> {
        let Some(reservation) = account.reservations.get(&self.id)? else {
            return Ok(Decision::unchanged(Committed::NoSuchReservation));
        };
        let current = expire::as_of(now, account, reservation)?;
        let held = match current.outcome.status {
            Status::Open => reservation.units,
            Status::Expired if self.allow_overage => Units::ZERO,
            Status::Expired => return Ok(Decision { outcome: Committed::Expired, changes: current.changes }),
            Status::Committed => return Ok(Decision::unchanged(Committed::Settled)),
        };

        let mut budget = account.budget(reservation.window)?;
        if reservation.status == Status::Open {
            budget.release(reservation.units)?;
        }
        // What was held always fits, even under a limit that has been lowered since.
        let shortfall = budget.shortfall(self.units)?.filter(|_| self.units > held);
        if let Some(shortfall) = shortfall.filter(|_| !self.allow_overage) {
            return Ok(Decision::unchanged(Committed::OverQuota(shortfall)));
        }
        budget.spend(self.units)?;
        let mut changes = vec![Change::Reservation(Reservation { status: Status::Committed, ..reservation.clone() })];
        if let Some(event) = self.event(account, reservation)? {
            changes.push(Change::Event(account.record(event, budget.window, now)));
            budget.warn();
        }
        if let Some(shortfall) = shortfall {
            budget.raise_hard_limit(shortfall);
        }
        changes.push(budget.into());
        Ok(Decision { outcome: Committed::Done { released: held.above(self.units) }, changes })
    }
}

impl Commit {
    /// The event that is still to be recorded, if any is.
    fn event(&self, account: &Account, reservation: &Reservation) -> Result<Option<Event>> {
        let Some(dimensions) = self.record.clone() else { return Ok(None) };
        let key = self.id.event_key();
        if account.events.get(&key)?.is_some() {
            return Ok(None);
        }
        let at = reservation.created_at;
        Ok(Some(Event { key, at, units: self.units, dimensions, allow_overage: self.allow_overage }))
    }
}
