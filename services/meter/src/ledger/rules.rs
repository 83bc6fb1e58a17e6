//! How one account counts: its windows, its limits, and what usage comes to on it.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use snug_base::time::Micros;

use crate::billing::{Held, Paid, Prices, Quote, Timeline};
use crate::values::amount::Amount;
use crate::values::calendar::{Calendar, DAY, Window, WindowKind};
use crate::values::dimensions::Dimensions;
use crate::values::event::MAX_LEAD;
use crate::values::metric::Metric;
use crate::values::names::PackageKey;
use crate::values::price::StoredPrice;
use crate::values::quota::{AccountTerms, Limits};
use crate::values::units::Units;

pub struct Rules {
    pub metric: Arc<Metric>,
    pub has_grants: bool,
    /// It is in no team, or at the top of one.
    pub is_root: bool,
    /// Its customer's, if that has ever subscribed.
    pub timeline: Option<Arc<Timeline>>,
    pub now: Micros,
    /// With no package.
    limits: Limits,
    /// Those of its customer's packages whose tiers give it others.
    by_package: Vec<(PackageKey, Limits)>,
    /// On some of those packages, only credit pays its usage.
    is_waivable: bool,
    /// Oldest first, and the last is in force. Only an account whose grants pay after an allowance has earlier ones.
    eras: Vec<Era>,
}

/// What an account's rules follow from, besides its metric.
pub struct Holder<'a> {
    pub terms: Option<&'a AccountTerms>,
    pub grants: &'a GrantTotals,
    /// The terms of its team's root, if it is below one.
    pub root: Option<Option<&'a AccountTerms>>,
    pub timeline: Option<&'a Arc<Timeline>>,
}

/// Windows that had one calendar and one hard limit. So a new limit does not change what grants paid in earlier ones.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Era {
    pub from: Micros,
    pub calendar: Calendar,
    hard: Option<Units>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    hard_by_package: Vec<(PackageKey, Option<Units>)>,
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
    /// A new hard limit holds from `limit_set_at`.
    pub fn new(metric: Arc<Metric>, holder: Holder<'_>, limit_set_at: Micros, now: Micros) -> Self {
        let (Holder { terms, grants, root, timeline }, quota) = (holder, metric.quota());
        let limits_under = |tier: Option<&str>| match root {
            Some(root) => quota.member_limits(terms, root, tier),
            None => quota.limits_for(terms, tier),
        };
        let (limits, versions) = (limits_under(None), || timeline.into_iter().flat_map(|timeline| timeline.versions()));
        let by_package =
            versions().map(|Held { package, .. }| (package.key, limits_under(package.perks.tier.as_deref())));
        let mut by_package: Vec<_> = by_package.filter(|(_, own)| *own != limits).collect();
        by_package.dedup();
        let is_root = root.is_none();
        let is_waivable = metric.is_wallet() && is_root && versions().any(|it| it.offer.waives_usage);

        let calendar = quota.calendar(root.unwrap_or(terms));
        let hard_by_package: Vec<_> = by_package.iter().map(|(package, limits)| (*package, limits.hard)).collect();
        let mut eras = grants.eras.clone();
        let is_same = |last: &Era| (last.hard, &last.hard_by_package) == (limits.hard, &hard_by_package);
        if eras.last().is_none_or(|last| last.calendar != calendar || !is_same(last)) {
            let since = |last: &Era| if last.calendar == calendar { limit_set_at.max(last.from).min(now) } else { now };
            let from = eras.last().map_or(0, |last| window(&calendar, timeline, since(last)).start);
            eras.retain(|era| era.from < from);
            eras.push(Era { from, calendar, hard: limits.hard, hard_by_package });
        }
        let has_grants = grants.count > 0 || (is_root && timeline.is_some_and(|it| it.has_credit(metric.id)));
        Self { metric, has_grants, is_root, timeline: timeline.cloned(), now, limits, by_package, is_waivable, eras }
    }

    /// What an account that has grants keeps of them.
    pub(super) fn eras_for_grants(&self) -> &[Era] {
        if self.metric.is_wallet() { &[] } else { &self.eras }
    }

    /// Whether any usage can be refused, or raise an alarm.
    pub fn has_limits(&self) -> bool {
        let quota = self.metric.quota();
        let mut limits = [self.limits].into_iter().chain(self.by_package.iter().map(|(_, limits)| *limits));
        let has_any = limits.any(|limits| limits != Limits::default()) || (self.is_root && quota.alert_on_credit_spent);
        (quota.enabled && has_any) || (self.is_waivable && (quota.enabled || self.metric.definition.quota.is_none()))
    }

    pub fn window(&self, at: Micros) -> Window {
        let whole = window(&self.era(at).calendar, self.timeline.as_ref(), at);
        self.eras.iter().skip(1).fold(whole, |window, era| window.cut(era.from, at))
    }

    /// The time around `at` in its window that has one allowance. So a new package changes nothing that grants have paid.
    pub fn stretch(&self, window: Window, at: Micros) -> Window {
        let timeline = self.timeline.as_ref().filter(|_| self.has_grants && !self.metric.is_wallet());
        let phases = timeline.into_iter().flat_map(|timeline| timeline.spans(Window { start: at, end: at + 1 }));
        let cuts = phases.flat_map(|(span, _)| [span.start, span.end]).chain(timeline.map(|timeline| timeline.start()));
        cuts.fold(window, |window, cut| window.cut(cut, at))
    }

    /// The starts of those within a range.
    pub fn cuts(&self, range: Window) -> impl Iterator<Item = Micros> {
        let next = move |&at: &Micros| Some(self.stretch(self.window(at), at).end).filter(|&end| end < range.end);
        std::iter::successors(Some(range.start), next)
    }

    /// The most that a window can owe, as usage at a time finds it. That meets the package which held then.
    pub fn hard_limit(&self, window: Window, at: Micros) -> Option<Amount> {
        let (era, held) = (self.era(window.start), self.held(window, at));
        if self.is_waivable && held.is_some_and(|held| held.offer.waives_usage) {
            return Some(Amount::ZERO);
        }
        of_package(&era.hard_by_package, held).unwrap_or(era.hard).map(Amount::from)
    }

    pub fn soft_limit(&self, window: Window, at: Micros) -> Option<Units> {
        of_package(&self.by_package, self.held(window, at)).unwrap_or(self.limits).soft
    }

    /// A window that the time is not in goes by the last package that it has had.
    fn held(&self, window: Window, at: Micros) -> Option<Held<'_>> {
        self.timeline.as_ref()?.held(if window.contains(at) {
            at
        } else {
            self.now.min(window.end - 1).max(window.start)
        })
    }

    /// Its customer's timeline, if that gives this account credit or a minimum to pay.
    pub fn renewing(&self) -> Option<&Timeline> {
        let id = self.metric.id;
        self.timeline
            .as_deref()
            .filter(|it| self.is_root && self.has_grants && (it.has_credit(id) || it.has_minimum_on(id)))
    }

    /// A balance that is counted now has the credit of every cycle that an event can be timed in, and the minimum of
    /// each that has ended. From this time on it would lack one.
    pub fn renews_at(&self) -> Option<Micros> {
        let timeline = self.renewing()?;
        let next_minimum = timeline.has_minimum_on(self.metric.id).then(|| timeline.cycle(self.now).span.end);
        Some(next_minimum.into_iter().fold(timeline.cycle(self.now + MAX_LEAD).span.end - MAX_LEAD, Micros::min))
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

/// A subscriber's cycles are its billing cycles, whatever a calendar's anchor or zone.
fn window(calendar: &Calendar, timeline: Option<&Arc<Timeline>>, at: Micros) -> Window {
    match timeline.filter(|_| calendar.window_kind == WindowKind::BillingCycle) {
        Some(timeline) if at >= timeline.start() => timeline.cycle(at).span,
        Some(timeline) => calendar.window(at).cut(timeline.start(), at),
        None => calendar.window(at),
    }
}

fn of_package<T: Copy>(by_package: &[(PackageKey, T)], held: Option<Held<'_>>) -> Option<T> {
    let key = held?.package.key;
    by_package.iter().find(|(package, _)| *package == key).map(|(_, value)| *value)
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
