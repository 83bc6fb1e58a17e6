//! A customer, and how far its billing has got.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use snug_api::Result;
use snug_base::time::Micros;

use super::change::Change;
use super::fees::Fee;
use super::timeline::Timeline;
use crate::billing::sheets::{Heading, Sheets};
use crate::values::calendar::Window;
use crate::values::catalog::Catalog;
use crate::values::money::{Currency, Money};
use crate::values::names::UserId;
use crate::values::ranges::Ranges;
use crate::values::statement::{ClosedBy, Statement};

pub struct Profile {
    pub user: UserId,
    pub details: Details,
    pub suspended: bool,
    /// Once it has subscribed.
    pub subscriber: Option<Subscriber>,
}

/// It is stored as JSON.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Details {
    pub name: Option<String>,
    pub email: Option<String>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub address: String,
    /// Each value is JSON.
    pub metadata: BTreeMap<String, String>,
}

#[derive(Clone)]
pub struct Subscriber {
    pub timeline: Arc<Timeline>,
    pub progress: Progress,
}

/// It is stored as JSON.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Progress {
    /// The end of its last closed cycle; or of the time before its first, once that is closed; or 0.
    pub closed_until: Micros,
    /// Every fee that starts before this is on a statement.
    fees_until: Micros,
    /// The id of the one that has the last of those.
    pub fee_statement: Option<String>,
    /// Every change before this has been given to the webhook.
    announced_until: Micros,
    /// What brought its last statement in a currency up to 0.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    carried: BTreeMap<Currency, Money>,
    /// What closes for all had covered when it first subscribed. No later one reaches it.
    pub closed_for_all: Ranges,
}

/// What a change has to know of the customer's statements.
pub struct Past {
    pub last_number: u32,
    /// Whether the one with its last fee is void.
    pub is_fee_void: bool,
    /// From before an erasure.
    pub has_had_trial: bool,
    /// The time that is closed for it, and the part of that which closes for all have covered.
    pub closed: Ranges,
    pub closed_for_all: Ranges,
}

impl Profile {
    pub fn new(user: UserId) -> Self {
        Self { user, details: Details::default(), suspended: false, subscriber: None }
    }

    pub fn timeline(&self) -> Option<&Timeline> {
        self.subscriber.as_ref().map(|subscriber| &*subscriber.timeline)
    }

    /// Now, or the time of its last change if a clock is behind that.
    pub fn present(&self, now: Micros) -> Micros {
        self.timeline().map_or(now, |timeline| timeline.changed_at().max(now))
    }

    /// Returns the statements that it makes, or `None` if it changes nothing.
    pub fn change(
        &mut self,
        change: &Change,
        past: Past,
        catalog: &Catalog,
        now: Micros,
    ) -> Result<Option<Vec<Statement>>> {
        let before = self.subscriber.clone();
        let at = before
            .as_ref()
            .map_or(now.max(past.closed.end().map_or(0, |end| end + 1)), |before| before.next_instant(now));
        let Some(timeline) = change.apply(self.timeline(), past.has_had_trial, catalog, at)? else { return Ok(None) };
        let first = || Progress { closed_for_all: past.closed_for_all, ..Progress::default() };
        let progress = before.as_ref().map_or_else(first, |before| before.progress.clone());
        let after = self.subscriber.insert(Subscriber { timeline: Arc::new(timeline), progress });

        let mut fees = after.timeline.fees(Window { start: after.progress.fees_until, end: at });
        let is_void = past.is_fee_void && fees.is_empty();
        let takes_effect = after.timeline.phase(at).is_some_and(|phase| phase.from == at);
        let refund =
            before.filter(|_| takes_effect && change.prorates && !is_void).and_then(|it| it.timeline.refund(at));
        let added: Vec<_> = refund.into_iter().chain(after.timeline.fees(Window { start: at, end: at + 1 })).collect();
        if added.is_empty() {
            return Ok(Some(Vec::new()));
        }
        fees.extend(added);
        let (period, by) = (Window { start: at, end: at }, ClosedBy::Subscription);
        let heading = Heading { user: &self.user, period, zone: "UTC", by, last_number: past.last_number, now: at };
        Ok(Some(after.issue(Sheets::default(), fees, heading)))
    }
}

impl Subscriber {
    /// The end of the period that it closes next.
    pub fn next_end(&self) -> Micros {
        let (start, closed_until) = (self.timeline.start(), self.progress.closed_until);
        if closed_until < start { start } else { self.timeline.cycle(closed_until).span.end }
    }

    /// When it may next have news, since a change that no call makes is always at the end of a cycle.
    pub fn next_turn(&self) -> Micros {
        self.timeline.cycle(self.progress.announced_until - 1).span.end
    }

    /// The times of the changes that have taken effect since it was last asked.
    pub fn take_news(&mut self, now: Micros) -> Vec<Micros> {
        let range = Window { start: self.progress.announced_until, end: now.max(self.timeline.changed_at()) + 1 };
        self.progress.announced_until = range.end.max(range.start);
        self.timeline.spans(range).map(|(span, _)| span.start).filter(|&at| range.contains(at)).collect()
    }

    /// The statements of a close. One of its own also has the fee of a term that began at its end.
    pub fn close(&mut self, sheets: Sheets, heading: Heading<'_>) -> Vec<Statement> {
        let end = heading.period.end;
        if end < self.timeline.start() {
            return self.statements(sheets, heading, heading.now);
        }
        self.progress.closed_until = end;
        let fees = self.timeline.fees(Window { start: self.progress.fees_until, end: end + 1 });
        self.issue(sheets, fees, heading)
    }

    /// `fees` are all that start by the heading's end and have not been billed, with any that is given back.
    fn issue(&mut self, mut sheets: Sheets, fees: Vec<Fee>, heading: Heading<'_>) -> Vec<Statement> {
        self.progress.fees_until = self.progress.fees_until.max(heading.period.end + 1);
        if let Some(last) = fees.iter().rfind(|fee| fee.amount > Money::ZERO) {
            self.progress.fee_statement = Some(heading.id(&last.currency));
        }
        fees.into_iter().for_each(|fee| sheets.add(&fee.currency.clone(), fee.line()));
        self.statements(sheets, heading, heading.period.end)
    }

    /// While it has a package, as of `at`, none totals below 0.
    fn statements(&mut self, mut sheets: Sheets, heading: Heading<'_>, at: Micros) -> Vec<Statement> {
        sheets.carry(&mut self.progress.carried, self.timeline.held(at).map(|held| &held.offer.currency));
        let mut statements = sheets.into_statements(heading);
        for statement in &mut statements {
            statement.package = self.timeline.held(statement.last_instant()).map(|held| held.package.id.clone());
        }
        statements
    }

    /// The time of its next change: after all that has been done, and not the very start of a cycle.
    fn next_instant(&self, now: Micros) -> Micros {
        let Progress { closed_until, fees_until, announced_until, .. } = self.progress;
        let at = [self.timeline.changed_at() + 1, closed_until, fees_until, announced_until]
            .into_iter()
            .fold(now, Micros::max);
        at + Micros::from(self.timeline.cycle(at).span.start == at)
    }
}
