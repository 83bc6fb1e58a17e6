//! Takes back the units of a reservation that was left. Any number of sweepers may ask.

use snug_api::Result;

use crate::ledger::action::Action;
use crate::ledger::balance::Column;
use crate::ledger::draft::Draft;
use crate::ledger::reservation::{Reservation, ReservationKey, Status};
use crate::ledger::working_set::WorkingSet;
use crate::values::names::Customer;
use crate::values::units::Direction;

pub struct Expire(pub ReservationKey);

impl Action for Expire {
    type Outcome = ();

    fn customer(&self) -> Customer {
        self.0.customer
    }

    fn want(&self, set: &mut WorkingSet) -> Option<()> {
        set.want_reservation(&self.0).map(drop)
    }

    fn decide(&self, draft: &mut Draft<'_>) -> Result<()> {
        draft.set.reservations.get(&self.0)?.map_or(Ok(()), |reservation| if_overdue(draft, &self.0, reservation))
    }
}

pub(super) fn if_overdue(draft: &mut Draft<'_>, key: &ReservationKey, reservation: &Reservation) -> Result<()> {
    let status = reservation.status_at(draft.set.now);
    if status != reservation.status {
        release(draft, reservation)?;
        draft.changes.reservation = Some((key.clone(), Reservation { status, ..reservation.clone() }));
    }
    Ok(())
}

pub(super) fn release(
    draft: &mut Draft<'_>,
    Reservation { user, at, holding, status, .. }: &Reservation,
) -> Result<()> {
    let mut lines = holding.lines.iter().filter(|_| *status == Status::Open);
    lines.try_for_each(|line| draft.post(user, *at, line, Column::Held, Direction::Out))
}
