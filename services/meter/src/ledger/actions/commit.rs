//! Settles a reservation, in the window in which it was made.

use snug_runtime::Result;
use snug_runtime::time::Micros;

use super::expire;
use crate::ledger::account::{Account, Change, Need};
use crate::ledger::action::{Action, Decision};
use crate::ledger::budget::Shortfall;
use crate::ledger::records::{Receipt, Reservation, Settlement, Status};
use crate::values::dimensions::Dimensions;
use crate::values::event::Event;
use crate::values::names::{Key, ReservationId};
use crate::values::units::Units;

pub struct Commit {
    pub id: ReservationId,
    pub units: Units,
    /// As [`Key::of`] its author gives it.
    pub key: Option<Key>,
    pub record: Option<Usage>,
    pub allow_overage: bool,
}

/// What a commit needs to be an event too.
pub struct Usage {
    pub dimensions: Dimensions,
    /// For when another event has the reservation's id as its key.
    pub spare_key: Key,
}

#[derive(Debug, PartialEq)]
pub enum Committed {
    Done(Settlement),
    /// The answer to the first commit with this key.
    Replayed(Settlement),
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
        if let Some(receipt) = reservation.receipt.as_ref().filter(|receipt| Some(&receipt.key) == self.key.as_ref()) {
            return Ok(Decision::unchanged(Committed::Replayed(receipt.settlement.clone())));
        }
        if let Some(usage) = &self.record {
            account.metric.check_dimensions(&usage.dimensions)?;
        }
        let current = expire::as_of(now, account, reservation)?;
        let held = match current.outcome.status {
            Status::Open => reservation.units,
            Status::Expired if self.allow_overage => Units::ZERO,
            Status::Expired => return Ok(Decision { outcome: Committed::Expired, changes: current.changes }),
            Status::Committed => return Ok(Decision::unchanged(Committed::Settled)),
        };

        let mut budget = account.budget_at(reservation.created_at)?;
        if reservation.status == Status::Open {
            // If it has lapsed since the last sweep, it holds nothing now.
            budget.release(reservation.units.minus(held)?)?;
        }
        let evidence = self.evidence(account, reservation)?;
        let uncounted = if matches!(evidence, Evidence::Ingested(_)) { Units::ZERO } else { self.units };
        // What was held always fits, even under a limit that has been lowered since.
        let excess = uncounted.above(held);
        let shortfall = budget.shortfall(excess)?.filter(|_| excess > Units::ZERO);
        if let Some(shortfall) = shortfall.filter(|_| !self.allow_overage) {
            return Ok(Decision::unchanged(Committed::OverQuota(shortfall)));
        }
        budget.release(held)?;
        budget.spend(uncounted)?;

        let mut settlement = Settlement { committed: self.units, released: held.above(self.units), event: None };
        let mut unrecorded = uncounted;
        let mut changes = Vec::new();
        match evidence {
            Evidence::Unwanted => {}
            Evidence::Ingested(key) => settlement.event = Some(key),
            Evidence::New(event) => {
                settlement.event = Some(event.key.clone());
                unrecorded = Units::ZERO;
                changes.push(Change::Event(account.record(event, budget.window, now)));
                budget.warn();
            }
        }
        if let Some(shortfall) = shortfall {
            budget.raise_hard_limit(shortfall);
        }
        changes.push(budget.into());
        changes.push(Change::Reservation(Reservation {
            status: Status::Committed,
            unrecorded: Some(unrecorded),
            receipt: self.key.clone().map(|key| Receipt { key, settlement: settlement.clone() }),
            ..reservation.clone()
        }));
        Ok(Decision { outcome: Committed::Done(settlement), changes })
    }
}

/// The event that holds a commit's usage.
enum Evidence {
    Unwanted,
    /// This very usage was ingested under the reservation's id, and so has been counted.
    Ingested(Key),
    New(Event),
}

impl Commit {
    fn evidence(&self, account: &Account, reservation: &Reservation) -> Result<Evidence> {
        let Some(usage) = &self.record else { return Ok(Evidence::Unwanted) };
        let event = Event {
            key: self.id.event_key(),
            at: reservation.created_at,
            units: self.units,
            dimensions: usage.dimensions.clone(),
            allow_overage: self.allow_overage,
        };
        Ok(match account.events.get(&event.key)? {
            None => Evidence::New(event),
            Some(other) if !other.voided && other.event.at >= event.at && other.event.measures_as(&event) => {
                Evidence::Ingested(event.key)
            }
            Some(_) => Evidence::New(Event { key: usage.spare_key.clone(), ..event }),
        })
    }
}
