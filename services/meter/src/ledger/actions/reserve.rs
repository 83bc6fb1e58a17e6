//! Holds units in the current windows of a metric and its budgets, once for each key.

use snug_runtime::Result;
use snug_runtime::time::Micros;

use super::expire;
use super::usage::Usage;
use crate::ledger::account::{Account, Change};
use crate::ledger::action::Action;
use crate::ledger::draft::{Draft, Posting, gather};
use crate::ledger::records::{Reservation, Spread, Status};
use crate::ledger::window_balance::Shortfall;
use crate::ledger::working_set::Need;
use crate::values::dimensions::Dimensions;
use crate::values::names::{Author, Key, MetricId, ReservationId};
use crate::values::units::Units;

pub struct Reserve {
    pub id: ReservationId,
    pub author: Author,
    pub key: Option<Key>,
    pub wanted: Wanted,
    pub ttl: Micros,
}

pub enum Wanted {
    /// Of the reservation's own metric. The dimensions price them.
    Units(Units, Dimensions),
    Events(Vec<Usage>),
}

#[derive(Debug, PartialEq)]
pub enum Reserved {
    Done(Reservation),
    /// By the first action with its key, which asked for other units if it `differs`.
    Replayed {
        first: Reservation,
        differs: bool,
    },
    OverQuota {
        asked: Units,
        shortfall: Shortfall,
    },
}

impl Action for Reserve {
    type Outcome = Reserved;

    fn others(&self) -> Vec<MetricId> {
        match &self.wanted {
            Wanted::Units(..) => Vec::new(),
            Wanted::Events(events) => events.iter().map(|usage| usage.metric).collect(),
        }
    }

    fn needs(&self, _: MetricId) -> Vec<Need> {
        self.key.iter().flat_map(|key| [key.of(self.author), key.clone()]).map(Need::KeyedReservation).collect()
    }

    fn decide(&self, draft: &mut Draft<'_>) -> Result<Reserved> {
        let shares = self.shares(draft);
        if let Some(first) = self.first(draft.account(draft.own()))? {
            let status = first.status_at(draft.now);
            if status != first.status {
                expire::end(draft, first)?;
            }
            let differs = shares.is_ok_and(|shares| shares[0].units != first.units);
            return Ok(Reserved::Replayed { first: Reservation { status, ..first.clone() }, differs });
        }
        let shares = shares?;
        let mut shortfalls = draft.shortfalls(&shares)?;
        if let Some((_, shortfall)) = shortfalls.first().cloned() {
            shortfalls.retain(|&(level, _)| draft.account(level).metric.quota().alert_on_reserve);
            draft.discard();
            draft.raise_hard_limits(&shortfalls)?;
            return Ok(Reserved::OverQuota { asked: shares[0].units, shortfall });
        }

        let mut parts = Vec::new();
        for &share in &shares[1..] {
            let row = self.hold(draft, share, Spread { is_part: true, ..Spread::default() })?;
            parts.push(draft.account(share.place).id.metric);
            draft.change(share.place, Change::Reservation(row));
        }
        let dimensions =
            if let Wanted::Units(_, dimensions) = &self.wanted { dimensions.clone() } else { Default::default() };
        let row = self.hold(draft, shares[0], Spread { dimensions, parts, ..Spread::default() })?;
        let reservation = Reservation { key: self.key.as_ref().map(|key| key.of(self.author)), ..row };
        draft.change(draft.own(), Change::Reservation(reservation.clone()));
        Ok(Reserved::Done(reservation))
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

    /// One for each account that it would hold on, its own first.
    fn shares(&self, draft: &Draft<'_>) -> Result<Vec<Posting>> {
        let own = draft.own();
        match &self.wanted {
            Wanted::Units(units, dimensions) => {
                let Account { metric, id, .. } = draft.account(own);
                metric.check_user(&id.user)?;
                metric.check_dimensions(dimensions)?;
                draft.shares(own, *units, dimensions)
            }
            Wanted::Events(events) => {
                let mut shares = vec![Posting { place: own, units: Units::ZERO }];
                for usage @ Usage { units, dimensions, .. } in events {
                    let place = usage.place(draft)?;
                    draft.check_event(place, dimensions)?;
                    for share in draft.shares(place, *units, dimensions)? {
                        gather(&mut shares, share)?;
                    }
                }
                Ok(shares)
            }
        }
    }

    fn hold(&self, draft: &mut Draft<'_>, share: Posting, spread: Spread) -> Result<Reservation> {
        Ok(Reservation {
            id: self.id.clone(),
            key: None,
            by_delegate: self.author == Author::Delegate,
            window: draft.tab(share.place)?.window,
            units: share.units,
            created_at: draft.now,
            expires_at: draft.now + self.ttl,
            status: Status::Open,
            unrecorded: None,
            receipt: None,
            spread: Spread { earmarks: draft.hold(share)?, ..spread },
        })
    }
}
