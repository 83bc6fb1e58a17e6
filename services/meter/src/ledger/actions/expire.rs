//! Takes back the units of a reservation that was left. Any number of sweepers may ask.

use snug_runtime::Result;
use snug_runtime::time::Micros;

use crate::ledger::account::{Account, Change, Need};
use crate::ledger::action::{Action, Decision};
use crate::ledger::records::{Reservation, Status};
use crate::values::names::ReservationId;

pub struct Expire {
    pub id: ReservationId,
}

impl Action for Expire {
    type Outcome = ();

    fn needs(&self) -> Vec<Need> {
        vec![Need::Reservation(self.id.clone())]
    }

    fn decide(&self, account: &Account, now: Micros) -> Result<Decision<()>> {
        let Some(reservation) = account.reservations.get(&self.id)? else { return Ok(Decision::unchanged(())) };
        Ok(Decision { outcome: (), changes: as_of(now, account, reservation)?.changes })
    }
}

/// The reservation as it stands at `now`, whether or not a sweeper has been.
pub(super) fn as_of(now: Micros, account: &Account, reservation: &Reservation) -> Result<Decision<Reservation>> {
    if reservation.status != Status::Open || now <= reservation.expires_at {
        return Ok(Decision::unchanged(reservation.clone()));
    }
    let mut budget = account.budget_at(reservation.created_at)?;
    budget.release(reservation.units)?;
    let expired = Reservation { status: Status::Expired, ..reservation.clone() };
    Ok(Decision { outcome: expired.clone(), changes: vec![Change::Reservation(expired), budget.into()] })
}
