//! Settles a reservation, at the time when it was made.

use snug_api::{Error, Result};

use super::expire;
use super::usage::{EventUsage, Kind, Writer, take_out};
use crate::ledger::account::Reading;
use crate::ledger::action::Action;
use crate::ledger::balance::Column;
use crate::ledger::draft::{Draft, Refuse};
use crate::ledger::reservation::{CommitAnswer, Receipt, Reservation, ReservationKey, Status, UsageLine};
use crate::ledger::window_balance::Shortfall;
use crate::ledger::working_set::WorkingSet;
use crate::values::dimensions::Dimensions;
use crate::values::event::{Event, Recorded};
use crate::values::names::{AccountId, AccountKey, Author, Customer, Key, MetricId, UserId};
use crate::values::units::Units;

pub struct Commit {
    pub reservation: ReservationKey,
    /// `None` for a delegate. A user can commit only its own.
    pub by_user: Option<UserId>,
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
    Events(Vec<EventUsage>),
}

#[derive(Debug, PartialEq)]
pub enum Committed {
    Done(CommitAnswer),
    /// The answer to the first commit with this key.
    Replayed(CommitAnswer),
    NoSuchReservation,
    /// A delegate made it, and a user asks.
    NotTheUsers,
    /// By an earlier commit.
    Settled,
    Expired,
    /// The reservation stays open.
    OverQuota {
        user: UserId,
        asked: Units,
        shortfall: Shortfall,
    },
}

/// What a commit counts.
#[derive(Default)]
struct Plan {
    new: Vec<(AccountKey, Event, UsageLine)>,
    /// With those that had been ingested already.
    lines: Vec<UsageLine>,
    /// The user's own events whose keys a delegate takes.
    replaced: Vec<(AccountId, Recorded)>,
}

impl Action for Commit {
    type Outcome = Committed;

    fn customer(&self) -> Customer {
        self.reservation.customer
    }

    fn want(&self, set: &mut WorkingSet) -> Option<()> {
        let Some(Reservation { user, at, .. }) = set.want_reservation(&self.reservation)? else { return Some(()) };
        let own = AccountId::new(self.reservation.metric, &user);
        let is_read = set.catalog.get(own.metric).is_some_and(|metric| metric.counts_cost());
        set.want_account(&own, Reading { is_read, ..Reading::at(at) });
        set.want_counting(&own, None, Reading::at(at));
        let mut is_loaded = true;
        for (metric, key) in self.keys() {
            let account = AccountId::new(metric, &user);
            set.want_counting(&account, None, Reading::at(at));
            is_loaded &= set.want_event(AccountKey { account, key }, |first| first.author != self.author()).is_some();
        }
        is_loaded.then_some(())
    }

    fn decide(&self, draft: &mut Draft<'_>) -> Result<Committed> {
        draft.set.metric(self.reservation.metric)?;
        let found = draft.set.reservations.get(&self.reservation)?;
        let Some(reservation) = found.filter(|found| self.by_user.as_ref().is_none_or(|user| *user == found.user))
        else {
            return Ok(Committed::NoSuchReservation);
        };
        if let Some(receipt) = reservation.receipt.as_ref().filter(|receipt| Some(&receipt.key) == self.key.as_ref()) {
            return Ok(Committed::Replayed(receipt.answer.clone()));
        }
        if reservation.author == Author::Delegate && self.author() == Author::User {
            return Ok(Committed::NotTheUsers);
        }
        let held = match reservation.status_at(draft.set.now) {
            Status::Open => reservation.units,
            Status::Committed => return Ok(Committed::Settled),
            Status::Expired if self.allow_overage => Units::ZERO,
            Status::Expired => {
                return expire::if_overdue(draft, &self.reservation, reservation).map(|()| Committed::Expired);
            }
        };

        let Reservation { user, at, holding, .. } = reservation;
        let own = AccountId::new(self.reservation.metric, user);
        let writer = Writer { user, author: self.author(), at: *at, kind: Kind::Commit(&holding.lines) };
        let (Plan { new, lines, replaced }, event) = self.plan(draft, writer, &holding.dimensions)?;
        let committed = writer.comes_to(draft, &own, &lines, Column::Used)?;
        replaced.iter().try_for_each(|(account, recorded)| take_out(draft, account, recorded))?;
        draft.rebase();
        expire::release(draft, reservation)?;
        new.into_iter().try_for_each(|(key, event, line)| writer.record(draft, key, event, line, false))?;

        // So what was held always fits, even under a limit that has been lowered since.
        let refusals = draft.refusals(*at, Refuse::OnlyIfRaised)?;
        let first = refusals.iter().min_by_key(|refusal| refusal.account.metric != own.metric);
        if let Some(first) = first.filter(|_| !self.allow_overage) {
            draft.discard();
            return Ok(Committed::OverQuota {
                user: user.clone(),
                asked: committed,
                shortfall: first.shortfall.clone(),
            });
        }
        if !matches!(self.spent, Spent::Plain(_)) {
            draft.warn(*at)?;
        }
        draft.raise_hard_limits(&refusals)?;

        let answer = CommitAnswer { committed, released: held.saturating_sub(committed), event };
        let receipt = self.key.clone().map(|key| Receipt { key, answer: answer.clone() });
        let ended = Reservation { status: Status::Committed, receipt, ..reservation.clone() };
        draft.changes.reservation = Some((self.reservation.clone(), ended));
        Ok(Committed::Done(answer))
    }
}

impl Commit {
    fn author(&self) -> Author {
        if self.by_user.is_some() { Author::User } else { Author::Delegate }
    }

    /// Those of its events, in order.
    fn keys(&self) -> Vec<(MetricId, Key)> {
        let own = self.reservation.id.event_key();
        let of = |(index, usage): (usize, &EventUsage)| {
            (usage.metric, usage.key.clone().unwrap_or_else(|| own.numbered(index)))
        };
        match &self.spent {
            Spent::Plain(_) => Vec::new(),
            Spent::Recorded(..) => vec![(self.reservation.metric, own.clone())],
            Spent::Events(events) => events.iter().enumerate().map(of).collect(),
        }
    }

    /// Also returns the key of the event that `record_usage` made.
    fn plan(&self, draft: &mut Draft<'_>, writer: Writer<'_>, inherited: &Dimensions) -> Result<(Plan, Option<Key>)> {
        let (own, key) = (self.reservation.metric, self.reservation.id.event_key());
        let event =
            |key, units, dimensions| Event { key, at: writer.at, units, dimensions, allow_overage: self.allow_overage };
        let mut plan = Plan::default();
        match &self.spent {
            Spent::Plain(units) if units.is_zero() => {}
            Spent::Plain(units) => {
                let line = writer.units(draft, own, *units, inherited)?;
                if let Some(wallet) = draft.set.catalog.counting(own, &line.feeds, writer.at).find(|it| it.is_wallet())
                {
                    let name = &wallet.name;
                    let why =
                        format!("the wallet {name:?} is billed from events, so this needs events or record_usage");
                    return Err(Error::invalid(why));
                }
                let account = AccountId::new(own.of_commits(), writer.user);
                plan.lines.push(line.clone());
                plan.new.push((AccountKey::new(&account, &key), event(key, *units, inherited.clone()), line));
            }
            Spent::Recorded(units, dimensions) => {
                let key =
                    plan.add(draft, writer, own, event(key, *units, dimensions.over(inherited)), Some(self.nonce))?;
                return Ok((plan, Some(key)));
            }
            Spent::Events(events) => {
                for (usage, (metric, key)) in events.iter().zip(self.keys()) {
                    usage.check_metric(draft, own)?;
                    let nonce = usage.key.is_none().then_some(self.nonce);
                    plan.add(draft, writer, metric, event(key, usage.units, usage.dimensions.clone()), nonce)?;
                }
            }
        }
        Ok((plan, None))
    }
}

impl Plan {
    /// Returns the key that holds the usage. There is a `nonce` if Snug made the key, which anyone could foresee. Such an
    /// event is left out only if this very usage was ingested under that key.
    fn add(
        &mut self,
        draft: &mut Draft<'_>,
        writer: Writer<'_>,
        metric: MetricId,
        mut event: Event,
        nonce: Option<u128>,
    ) -> Result<Key> {
        let mut key = AccountKey::new(&AccountId::new(metric, writer.user), &event.key);
        let is_planned = self.new.iter().any(|(other, ..)| *other == key);
        let mut first = draft.set.events.get(&key)?;
        if let Some(own) = first.filter(|first| writer.outranks(first) && !is_planned) {
            if own.is(&event, false) {
                draft.changes.events.push((key.clone(), Recorded { author: writer.author, ..own.clone() }));
            } else {
                self.replaced.push((key.account.clone(), own.clone()));
                first = None;
            }
        }
        let is_taken = is_planned || first.is_some();
        if is_taken && nonce.is_none() {
            return Ok(event.key);
        }
        let line = writer.event(draft, metric, event.units, &event.dimensions)?;
        self.lines.push(line.clone());
        if first.is_some_and(|first| !first.voided && first.event.at >= event.at && first.event.measures_as(&event)) {
            return Ok(event.key);
        }
        if let Some(nonce) = nonce.filter(|_| is_taken) {
            event.key = event.key.numbered(format_args!("{nonce:032x}"));
            key.key = event.key.clone();
        }
        self.new.push((key.clone(), event, line));
        Ok(key.key)
    }
}
