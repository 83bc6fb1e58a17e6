//! Settles a reservation, in the windows in which it was made.

use snug_runtime::{Error, Result};

use super::expire;
use super::usage::Usage;
use crate::ledger::account::Change;
use crate::ledger::action::Action;
use crate::ledger::draft::{Draft, Posting, gather};
use crate::ledger::records::{Receipt, Reservation, Settlement, Spread, Status};
use crate::ledger::window_balance::Shortfall;
use crate::ledger::working_set::Need;
use crate::values::dimensions::Dimensions;
use crate::values::event::Event;
use crate::values::names::{Key, MetricId, ReservationId};
use crate::values::units::Units;

pub struct Commit {
    pub id: ReservationId,
    pub spent: Spent,
    /// As [`Key::of`] its author gives it.
    pub key: Option<Key>,
    pub allow_overage: bool,
    /// No one can have known it, so it makes a key for an event whose own has been taken.
    pub nonce: u128,
}

pub enum Spent {
    /// They count against quotas, and are in no report.
    Plain(Units),
    /// One event, on the reservation's own metric.
    Recorded(Units, Dimensions),
    Events(Vec<Usage>),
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
    OverQuota {
        asked: Units,
        shortfall: Shortfall,
    },
}

/// What a commit would count.
#[derive(Default)]
struct Bill {
    events: Vec<(Event, Vec<Posting>)>,
    /// What no event holds.
    unrecorded: Vec<Posting>,
    /// On the reservation's own metric.
    committed: Units,
    event_key: Option<Key>,
}

impl Action for Commit {
    type Outcome = Committed;

    fn others(&self) -> Vec<MetricId> {
        self.listed().iter().map(|usage| usage.metric).collect()
    }

    fn needs(&self, own: MetricId) -> Vec<Need> {
        let mut needs = vec![Need::Reservation(self.id.clone())];
        needs.extend(matches!(self.spent, Spent::Recorded(..)).then(|| Need::Event(own, self.id.event_key())));
        needs.extend(
            self.listed().iter().enumerate().map(|(index, usage)| Need::Event(usage.metric, self.key_of(index))),
        );
        needs
    }

    fn decide(&self, draft: &mut Draft<'_>) -> Result<Committed> {
        let found = draft.account(draft.own()).reservations.get(&self.id)?;
        let Some(reservation) = found.filter(|found| !found.spread.is_part) else {
            return Ok(Committed::NoSuchReservation);
        };
        if let Some(receipt) = reservation.receipt.as_ref().filter(|receipt| Some(&receipt.key) == self.key.as_ref()) {
            return Ok(Committed::Replayed(receipt.settlement.clone()));
        }
        draft.count_at(reservation.created_at);
        let mut held = expire::open_rows(draft, reservation)?;
        match reservation.status_at(draft.now) {
            Status::Open => {}
            Status::Committed => return Ok(Committed::Settled),
            Status::Expired => {
                // If it has lapsed since the last sweep, it holds nothing now.
                expire::end(draft, reservation)?;
                held.clear();
                if !self.allow_overage {
                    return Ok(Committed::Expired);
                }
            }
        }
        let held_on =
            |place: usize| held.iter().find(|(other, _)| *other == place).map_or(Units::ZERO, |(_, row)| row.units);

        let bill = self.bill(draft, reservation)?;
        // What was held always fits, even under a limit that has been lowered since.
        let mut excess = bill.shares()?;
        excess.iter_mut().for_each(|share| share.units = share.units.saturating_sub(held_on(share.place)));
        excess.retain(|share| share.units > Units::ZERO);
        let shortfalls = draft.shortfalls(&excess)?;
        if let Some((_, shortfall)) = shortfalls.first().filter(|_| !self.allow_overage) {
            draft.discard();
            return Ok(Committed::OverQuota { asked: bill.committed, shortfall: shortfall.clone() });
        }
        held.iter().try_for_each(|&(place, row)| draft.release(place, row))?;
        bill.events.iter().try_for_each(|(event, shares)| draft.count_event(event, shares))?;
        bill.unrecorded.iter().try_for_each(|&share| draft.spend(share, self.allow_overage).map(drop))?;
        draft.raise_hard_limits(&shortfalls)?;

        let released = held_on(draft.own()).saturating_sub(bill.committed);
        let settlement = Settlement { committed: bill.committed, released, event: bill.event_key };
        self.close(draft, reservation, &bill.unrecorded, &settlement)?;
        Ok(Committed::Done(settlement))
    }
}

impl Commit {
    fn listed(&self) -> &[Usage] {
        if let Spent::Events(events) = &self.spent { events } else { &[] }
    }

    fn key_of(&self, index: usize) -> Key {
        self.listed()[index].key.clone().unwrap_or_else(|| self.id.event_key().numbered(index))
    }

    fn bill(&self, draft: &Draft<'_>, reservation: &Reservation) -> Result<Bill> {
        let own = draft.own();
        let event = |key, units, dimensions| Event {
            key,
            at: reservation.created_at,
            units,
            dimensions,
            allow_overage: self.allow_overage,
        };
        let mut bill = Bill::default();
        match &self.spent {
            Spent::Plain(units) => {
                bill.committed = *units;
                bill.unrecorded = draft.shares(own, *units, &reservation.spread.dimensions)?;
                let mut metrics = bill.unrecorded.iter().map(|share| &draft.account(share.place).metric);
                if let Some(wallet) = metrics.find(|metric| metric.is_wallet() && *units > Units::ZERO) {
                    let why = format!(
                        "the wallet {:?} is billed from events, so this needs events or record_usage",
                        wallet.name
                    );
                    return Err(Error::invalid(why));
                }
            }
            Spent::Recorded(units, dimensions) => {
                let event = event(self.id.event_key(), *units, dimensions.over(&reservation.spread.dimensions));
                bill.event_key = Some(bill.add_surely(draft, own, event, self.nonce)?);
            }
            Spent::Events(events) => {
                for (index, usage) in events.iter().enumerate() {
                    let place = usage.place(draft)?;
                    let event = event(self.key_of(index), usage.units, usage.dimensions.clone());
                    if usage.key.is_none() {
                        bill.add_surely(draft, place, event, self.nonce)?;
                    } else if draft.account(place).events.get(&event.key)?.is_none() && !bill.has(place, &event.key) {
                        bill.add(draft, place, event)?;
                    }
                }
            }
        }
        Ok(bill)
    }

    /// Each row says what it counted with no event, so that a counter can be counted again.
    fn close(
        &self,
        draft: &mut Draft<'_>,
        reservation: &Reservation,
        unrecorded: &[Posting],
        settled: &Settlement,
    ) -> Result<()> {
        for &place in draft.places() {
            let units = unrecorded.iter().find(|share| share.place == place).map_or(Units::ZERO, |share| share.units);
            let row = match draft.account(place).reservations.get(&self.id)? {
                Some(row) => row.clone(),
                None if units == Units::ZERO => continue,
                None => Reservation {
                    key: None,
                    spread: Spread { is_part: true, ..Spread::default() },
                    ..reservation.clone()
                },
            };
            let key = self.key.clone().filter(|_| place == draft.own());
            let receipt = key.map(|key| Receipt { key, settlement: settled.clone() });
            let row = Reservation { status: Status::Committed, unrecorded: Some(units), receipt, ..row };
            draft.change(place, Change::Reservation(row));
        }
        Ok(())
    }
}

impl Bill {
    fn has(&self, place: usize, key: &Key) -> bool {
        self.events.iter().any(|(event, shares)| shares[0].place == place && event.key == *key)
    }

    fn add(&mut self, draft: &Draft<'_>, place: usize, event: Event) -> Result<()> {
        let shares = self.measure(draft, place, &event)?;
        self.events.push((event, shares));
        Ok(())
    }

    /// For an event whose key Snug made, and anyone could foresee. It is left out only if this very usage was ingested under
    /// that key. Returns the key that holds it.
    fn add_surely(&mut self, draft: &Draft<'_>, place: usize, mut event: Event, nonce: u128) -> Result<Key> {
        let other = draft.account(place).events.get(&event.key)?;
        if other.is_some_and(|other| !other.voided && other.event.at >= event.at && other.event.measures_as(&event)) {
            return self.measure(draft, place, &event).map(|_| event.key);
        }
        if other.is_some() || self.has(place, &event.key) {
            event.key = event.key.numbered(format_args!("{nonce:032x}"));
        }
        let key = event.key.clone();
        self.add(draft, place, event).map(|()| key)
    }

    /// Counts an event towards what is committed, and returns its shares.
    fn measure(&mut self, draft: &Draft<'_>, place: usize, event: &Event) -> Result<Vec<Posting>> {
        draft.check_event(place, &event.dimensions)?;
        let shares = draft.shares(place, event.units, &event.dimensions)?;
        let own = shares.iter().filter(|share| share.place == draft.own()).map(|share| share.units).sum();
        self.committed = self.committed.plus(own)?;
        Ok(shares)
    }

    /// One for each account.
    fn shares(&self) -> Result<Vec<Posting>> {
        let mut all = self.unrecorded.clone();
        self.events.iter().flat_map(|(_, shares)| shares).try_for_each(|&share| gather(&mut all, share))?;
        Ok(all)
    }
}
