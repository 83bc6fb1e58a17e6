//! Takes back the units of a reservation that was left. Any number of sweepers may ask.

use snug_runtime::Result;

use crate::ledger::account::Change;
use crate::ledger::action::Action;
use crate::ledger::draft::Draft;
use crate::ledger::records::{Reservation, Status};
use crate::ledger::working_set::Need;
use crate::values::names::{MetricId, ReservationId};

pub struct Expire {
    pub id: ReservationId,
    /// Whatever its time, as when its user is erased.
    pub at_once: bool,
}

impl Action for Expire {
    type Outcome = ();

    fn needs(&self, _: MetricId) -> Vec<Need> {
        vec![Need::Reservation(self.id.clone())]
    }

    fn decide(&self, draft: &mut Draft<'_>) -> Result<()> {
        let Some(reservation) = draft.account(draft.own()).reservations.get(&self.id)? else { return Ok(()) };
        if self.at_once || reservation.status_at(draft.now) == Status::Expired {
            end(draft, reservation)?;
        }
        Ok(())
    }
}

/// A reservation's rows that are still open, each with its account's place.
pub(super) fn open_rows<'a>(draft: &Draft<'a>, reservation: &Reservation) -> Result<Vec<(usize, &'a Reservation)>> {
    let is_held =
        |place: usize| place == draft.own() || reservation.spread.parts.contains(&draft.account(place).id.metric);
    let mut rows = Vec::new();
    for place in draft.places().iter().copied().filter(|&place| is_held(place)) {
        let row = draft.account(place).reservations.get(&reservation.id)?;
        rows.extend(row.filter(|row| row.status == Status::Open).map(|row| (place, row)));
    }
    Ok(rows)
}

pub(super) fn end(draft: &mut Draft<'_>, reservation: &Reservation) -> Result<()> {
    draft.count_at(reservation.created_at);
    for (place, row) in open_rows(draft, reservation)? {
        draft.each_level(place, |tab| tab.lapse(row.units, &row.spread.earmarks))?;
        draft.change(place, Change::Reservation(Reservation { status: Status::Expired, ..row.clone() }));
    }
    Ok(())
}
