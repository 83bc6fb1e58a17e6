//! Holds units in the current window, once for each key.

use snug_runtime::Result;
use snug_runtime::time::Micros;

use super::expire;
use crate::ledger::account::{Account, Change, Need};
use crate::ledger::action::{Action, Decision};
use crate::ledger::budget::Shortfall;
use crate::ledger::records::{Reservation, Status};
use crate::values::names::{Key, ReservationId};
use crate::values::units::Units;

pub struct Reserve {
    pub id: ReservationId,
    pub key: Option<Key>,
    pub units: Units,
    pub ttl: Micros,
}

#[derive(Debug, PartialEq)]
pub enum Reserved {
    /// By this action, or by the first with its key.
    Done(Reservation),
    OverQuota(Shortfall),
}

impl Action for Reserve {
    type Outcome = Reserved;

    fn needs(&self) -> Vec<Need> {
        self.key.iter().cloned().map(Need::KeyedReservation).collect()
    }

    fn decide(&self, account: &Account, now: Micros) -> Result<Decision<Reserved>> {
        if let Some(key) = &self.key
            && let Some(first) = account.keyed_reservation(key)?
        {
            let Decision { outcome, changes } = expire::as_of(now, account, first)?;
            return Ok(Decision { outcome: Reserved::Done(outcome), changes });
        }
        let mut budget = account.budget(account.window_at(now)?)?;
        if let Some(shortfall) = budget.shortfall(self.units)? {
            return Ok(Decision::unchanged(Reserved::OverQuota(shortfall)));
        }
        budget.hold(self.units)?;
        let reservation = Reservation {
            id: self.id.clone(),
            key: self.key.clone(),
            window: budget.window,
            units: self.units,
            created_at: now,
            expires_at: now + self.ttl,
            status: Status::Open,
        };
        let outcome = Reserved::Done(reservation.clone());
        Ok(Decision { outcome, changes: vec![Change::Reservation(reservation), budget.into()] })
    }
}
