//! Holds units in the current window, once for each key.

use snug_runtime::Result;
use snug_runtime::time::Micros;

use super::expire;
use crate::ledger::account::{Account, Change, Need};
use crate::ledger::action::{Action, Decision};
use crate::ledger::budget::Shortfall;
use crate::ledger::records::{Reservation, Status};
use crate::values::names::{Author, Key, ReservationId};
use crate::values::units::Units;

pub struct Reserve {
    pub id: ReservationId,
    pub author: Author,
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
        self.key.iter().flat_map(|key| [key.of(self.author), key.clone()]).map(Need::KeyedReservation).collect()
    }

    fn decide(&self, account: &Account, now: Micros) -> Result<Decision<Reserved>> {
        if let Some(first) = self.first(account)? {
            let Decision { outcome, changes } = expire::as_of(now, account, first)?;
            return Ok(Decision { outcome: Reserved::Done(outcome), changes });
        }
        let mut budget = account.budget_at(now)?;
        if let Some(shortfall) = budget.shortfall(self.units)? {
            let mut refusal = Decision::unchanged(Reserved::OverQuota(shortfall));
            if account.metric.quota().alert_on_reserve {
                budget.raise_hard_limit(shortfall);
                refusal.changes.push(budget.into());
            }
            return Ok(refusal);
        }
        budget.hold(self.units)?;
        let reservation = Reservation {
            id: self.id.clone(),
            key: self.key.as_ref().map(|key| key.of(self.author)),
            by_delegate: self.author == Author::Delegate,
            window: budget.window,
            units: self.units,
            created_at: now,
            expires_at: now + self.ttl,
            status: Status::Open,
            unrecorded: None,
            receipt: None,
        };
        let outcome = Reserved::Done(reservation.clone());
        Ok(Decision { outcome, changes: vec![Change::Reservation(reservation), budget.into()] })
    }
}

impl Reserve {
    /// The reservation that this one repeats.
    fn first<'a>(&self, account: &'a Account) -> Result<Option<&'a Reservation>> {
        let Some(key) = &self.key else { return Ok(None) };
        // 0.1.0 kept every key unmarked.
        let unmarked = account.keyed_reservation(key)?.filter(|first| !first.by_delegate);
        Ok(account.keyed_reservation(&key.of(self.author))?.or(unmarked))
    }
}
