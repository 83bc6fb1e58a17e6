//! How one account counts: its windows, its limits, and what usage comes to on it.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use snug_base::time::Micros;

use crate::billing::{Paid, Prices, Quote};
use crate::values::amount::Amount;
use crate::values::calendar::{Calendar, DAY, Window, WindowKind};
use crate::values::dimensions::Dimensions;
use crate::values::metric::Metric;
use crate::values::price::StoredPrice;
use crate::values::quota::{AccountTerms, Limits};
use crate::values::units::Units;

pub struct Rules {
    pub metric: Arc<Metric>,
    pub limits: Limits,
    pub has_grants: bool,
    /// It is in no team, or at the top of one.
    is_root: bool,
    /// Oldest first, and the last is in force. Only an account whose grants pay after an allowance has earlier ones.
    eras: Vec<Era>,
}

/// Windows that had one calendar and one hard limit. So a new limit does not change what grants paid in earlier ones.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Era {
    pub from: Micros,
    pub calendar: Calendar,
    hard: Option<Units>,
}

/// It is stored as JSON.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct GrantTotals {
    pub units: Units,
    pub count: u32,
    /// Empty on a wallet, whose grants pay first.
    pub eras: Vec<Era>,
    /// Of all its settlements that are on statements.
    pub settled: Paid,
}

/// What some usage comes to on an account.
pub enum Measured {
    Exactly(Amount),
    /// That depends on the window's other usage.
    InSteps(Quote, Units),
}

impl Rules {
    /// `root` has the terms of its team's root, if it is below one. A new hard limit holds from `limit_set_at`.
    pub fn new(
        metric: Arc<Metric>,
        terms: Option<&AccountTerms>,
        grants: &GrantTotals,
        root: Option<Option<&AccountTerms>>,
        limit_set_at: Micros,
        now: Micros,
    ) -> Self {
        let quota = metric.quota();
        let limits = if root.is_some() { quota.member_limits(terms) } else { quota.limits_for(terms) };
        let calendar = quota.calendar(root.unwrap_or(terms));
        let mut eras = grants.eras.clone();
        if eras.last().is_none_or(|last| last.calendar != calendar || last.hard != limits.hard) {
            let since = |last: &Era| if last.calendar == calendar { limit_set_at.max(last.from).min(now) } else { now };
            let from = eras.last().map_or(0, |last| calendar.window(since(last)).start);
            eras.retain(|era| era.from < from);
            eras.push(Era { from, calendar, hard: limits.hard });
        }
        Self { metric, limits, has_grants: grants.count > 0, is_root: root.is_none(), eras }
    }

    /// What an account that has grants keeps of them.
    pub(super) fn eras_for_grants(&self) -> &[Era] {
        if self.metric.is_wallet() { &[] } else { &self.eras }
    }

    /// Whether any usage can be refused, or raise an alarm.
    pub fn has_limits(&self) -> bool {
        self.metric.quota().enabled && (self.limits.hard.is_some() || self.limits.soft.is_some())
    }

    pub fn window(&self, at: Micros) -> Window {
        self.eras.iter().skip(1).fold(self.era(at).calendar.window(at), |window, era| window.cut(era.from, at))
    }

    /// The starts of the windows within a range.
    pub fn cuts(&self, range: Window) -> impl Iterator<Item = Micros> {
        let next = move |&at: &Micros| Some(self.window(at).end).filter(|&end| end < range.end);
        std::iter::successors(Some(range.start), next)
    }

    /// The most that a window can owe.
    pub fn hard_limit(&self, window: Window) -> Option<Amount> {
        self.era(window.start).hard.map(Amount::from)
    }

    /// From when a balance holds single windows, to serve usage from `at` on.
    pub fn horizon(&self, at: Micros) -> Micros {
        let at = at.max(0);
        self.window(at).bounds().map_or(if self.has_grants { at } else { 0 }, |window| window.start.max(0))
    }

    /// How old usage can be, and still be counted with no recount. Credit ties windows together, so more are kept.
    pub fn keeps(&self, max_event_age: Micros) -> Micros {
        // A hold lasts a week at most.
        if self.has_grants { max_event_age.max(8 * DAY) } else { DAY }
    }

    /// It changes whenever the windows do.
    pub fn fingerprint(&self) -> u32 {
        self.eras.iter().fold(0, |sum, era| sum.rotate_left(1) ^ era.calendar.fingerprint())
    }

    /// Steps count over a window only where that can be the period of a bill.
    pub fn counts_steps(&self) -> bool {
        self.is_root && matches!(self.metric.quota().window_kind, WindowKind::Month | WindowKind::BillingCycle)
    }

    /// `None` if it has no price in the budget's currency.
    pub fn measure(&self, usage: Measurable<'_>) -> Option<Measured> {
        let has_steps = || usage.prices.histories().any(|history| history.has_steps());
        Some(match usage.under(&self.metric)? {
            stepped @ Measured::InSteps(..) if self.counts_steps() && has_steps() => stepped,
            measured => Measured::Exactly(measured.highest()),
        })
    }

    fn era(&self, at: Micros) -> &Era {
        &self.eras[self.eras.partition_point(|era| era.from <= at).max(1) - 1]
    }
}

/// Some units of an account's own metric, or of one of its sources.
#[derive(Clone, Copy)]
pub struct Measurable<'a> {
    pub prices: Prices<'a>,
    pub at: Micros,
    pub units: Units,
    pub dimensions: &'a Dimensions,
    pub price: &'a StoredPrice,
}

impl Measurable<'_> {
    /// What it comes to under its own metric or a budget, before any window's steps are counted. `None` if it has no
    /// price in the budget's currency.
    pub fn under(self, metric: &Metric) -> Option<Measured> {
        let Self { prices, at, units, dimensions, price } = self;
        let currency = metric.measure().and_then(|measure| measure.currency());
        let Some(currency) = currency.filter(|_| prices.metric.id != metric.id && !units.is_zero()) else {
            return Some(Measured::Exactly(units.into()));
        };
        let quote = prices.quote(at, dimensions, price).filter(|quote| quote.currency == *currency)?;
        Some(Measured::InSteps(quote, units))
    }
}

impl Measured {
    /// With steps at their highest `per_unit`.
    pub fn highest(&self) -> Amount {
        match self {
            Self::Exactly(amount) => *amount,
            Self::InSteps(quote, units) => quote.rate.highest().times(*units).0,
        }
    }
}
