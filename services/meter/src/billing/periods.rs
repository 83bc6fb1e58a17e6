//! Which periods are closed for whom, and where the next one starts.

use snug_api::{Code, Error, Result};
use snug_base::time::Micros;

use super::subscription::Subscriber;
use crate::values::calendar::{Window, rfc3339};
use crate::values::names::{Customer, UserId};
use crate::values::ranges::Ranges;

/// One who gets statements.
pub struct Payer {
    pub user: UserId,
    /// The periods that have rows.
    pub closed: Ranges,
    /// The catalog's, at its last close.
    pub version: Micros,
    /// It had a trial before it was erased.
    pub has_had_trial: bool,
    pub subscriber: Option<Subscriber>,
}

/// A payer's place in the order in which a close for all reaches them.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct PayerKey {
    pub customer: Customer,
    pub user: String,
}

#[derive(Clone)]
pub struct CloseForAll {
    pub period: Window,
    pub start: Start,
    /// The name of the time zone that it was asked for in.
    pub zone: String,
    /// Until it is finished, it has reached only the payers up to this one.
    pub reached: Option<PayerKey>,
}

/// How a close was told its start.
#[derive(Clone, Copy, PartialEq)]
pub enum Start {
    Given = 0,
    /// It leaves time open after the last period.
    AfterGap = 1,
    Omitted = 2,
}

impl From<&UserId> for PayerKey {
    fn from(user: &UserId) -> Self {
        Self { customer: user.customer(), user: user.into() }
    }
}

impl Payer {
    pub fn new(user: UserId) -> Self {
        Self { user, closed: Ranges::default(), version: 0, has_had_trial: false, subscriber: None }
    }

    /// Its periods that have no rows: those for all users in which it had nothing, and no period of its own in the way.
    pub fn empty_periods(&self, closes: &[CloseForAll]) -> impl Iterator<Item = Window> {
        self.reached_by(closes).filter(|&period| !self.closed.overlaps(period))
    }

    /// The periods of the closes for all that have got as far as this payer. None does once it has subscribed.
    pub fn reached_by(&self, closes: &[CloseForAll]) -> impl Iterator<Item = Window> {
        let has_reached = |close: &&CloseForAll| match &self.subscriber {
            Some(subscriber) => subscriber.progress.closed_for_all.overlaps(close.period),
            None => close.reached.as_ref().is_none_or(|last| PayerKey::from(&self.user) <= *last),
        };
        closes.iter().filter(has_reached).map(|close| close.period)
    }

    pub fn all_closed(&self, closes: &[CloseForAll]) -> Ranges {
        self.closed.iter().chain(self.empty_periods(closes)).collect()
    }
}

impl CloseForAll {
    /// A payer's own period in it, given the time that is closed for that payer. `None` if some of that is in the way.
    pub fn period_for(&self, closed: &Ranges) -> Option<Window> {
        let start = match (closed.end(), self.start) {
            (Some(end), Start::Omitted) if end < self.period.end => end,
            (Some(end), Start::Given | Start::Omitted) => end.min(self.period.start),
            (None, _) | (_, Start::AfterGap) => self.period.start,
        };
        Some(Window { start, ..self.period }).filter(|&period| start < period.end && !closed.overlaps(period))
    }
}

/// A close, as it is asked for.
#[derive(Clone, Copy)]
pub struct Asked {
    pub from: Option<Micros>,
    pub to: Micros,
    pub allows_gap: bool,
}

pub enum ChosenPeriod {
    New(Window, Start),
    /// It has been closed.
    Again(Window),
}

impl Asked {
    /// A closed period has to do with it only if it is the first to end after this.
    pub fn meets_from(self) -> Micros {
        self.from.unwrap_or(self.to - 1)
    }

    /// `met` is that period, and `last_end` is the end of the one that ends latest.
    pub fn period(self, met: Option<Window>, last_end: Option<Micros>) -> Result<ChosenPeriod> {
        if let Some(closed) = met.filter(|closed| self.from.is_none() || closed.start < self.to) {
            if closed.end == self.to && self.from.is_none_or(|from| from == closed.start) {
                return Ok(ChosenPeriod::Again(closed));
            }
            let [from, to] = [closed.start, closed.end].map(rfc3339);
            return Err(
                Code::PeriodClosed.because(format!("it overlaps the period from {from} to {to}, which is closed"))
            );
        }
        let (start, how) = match (self.from, last_end) {
            (None, None) => return Err(Error::invalid("from is required, since no period has been closed to follow")),
            (None, Some(end)) => (end, Start::Omitted),
            (Some(from), Some(end)) if from > end && self.allows_gap => (from, Start::AfterGap),
            (Some(from), Some(end)) if from > end => {
                return Err(Code::PeriodGap.because(format!(
                    "the last period ended at {}; leave from out to start there, or set allow_gap to leave that time open",
                    rfc3339(end)
                )));
            }
            (Some(from), _) => (from, Start::Given),
        };
        Ok(ChosenPeriod::New(Window { start, end: self.to }, how))
    }
}
