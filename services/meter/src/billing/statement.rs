//! Draws up one payer's statements: the new period's lines, and for each period that has changed, what differs from its
//! billing.

use std::collections::BTreeMap;

use snug_api::Result;
use snug_base::time::Micros;

use super::credit::Settlement;
use super::wallet::{Usage, Wallet};
use crate::values::amount::Amount;
use crate::values::calendar::Window;
use crate::values::catalog::Catalog;
use crate::values::dimensions::Dimensions;
use crate::values::money::{Currency, Money};
use crate::values::names::MetricId;
use crate::values::statement::{Billed, Charge, ClosedPeriod, Line, LineKey, LineKind, Statement};

/// All that goes into one payer's statements.
pub struct Bill<'a> {
    pub period: ClosedPeriod,
    /// In order of time.
    pub changed: Vec<ClosedPeriod>,
    /// In those periods, and in the open time that the wallets need. In order of the metrics' names.
    pub usage: Vec<Usage<'a>>,
    pub wallets: Vec<Wallet<'a>>,
    /// Those that are on no statement yet.
    pub charges: Vec<Charge>,
}

pub struct Closed {
    pub statements: Vec<Statement>,
    /// The new one first, and then those that had changed.
    pub periods: Vec<ClosedPeriod>,
    /// For each wallet, what replaces those that it had.
    pub settlements: Vec<Vec<Settlement>>,
    pub charges: Vec<Charge>,
}

/// One metric's usage under one `when` in one currency, however many prices that has had.
struct RatedLine<'a> {
    key: LineKey,
    name: &'a str,
    when: &'a Dimensions,
    units: Amount,
    exact: Money,
    /// Those that can pay for some of it.
    wallets: Vec<MetricId>,
}

impl Bill<'_> {
    pub fn close(self, catalog: &Catalog, now: Micros) -> Result<Closed> {
        let Self { mut period, mut changed, usage, wallets, mut charges } = self;
        let spans: Vec<_> = [&period].into_iter().chain(&changed).map(|closed| closed.period).collect();
        let settlements = wallets.iter().map(|wallet| wallet.settle(&spans, &usage)).collect::<Result<Vec<_>>>()?;
        let credits = |place: usize, closed: &ClosedPeriod, lines: &[RatedLine<'_>]| -> Vec<_> {
            let settled = wallets.iter().zip(&settlements);
            settled.filter_map(|(wallet, settlements)| credit(wallet, &settlements[place], closed, lines)).collect()
        };
        let name = |key: &LineKey| catalog.get(key.metric).map(|metric| metric.name.clone());
        let mut sheets = BTreeMap::<Currency, Vec<Line>>::new();
        let mut add =
            |currency: &Currency, kind, amount| sheets.entry(currency.clone()).or_default().push(Line { kind, amount });

        let lines = usage_lines(&usage, period.period, &wallets);
        for line in &lines {
            let kind = LineKind::Usage { metric: line.name.into(), when: line.when.clone(), units: line.units };
            add(&line.key.currency, kind, line.amount());
        }
        let paid = credits(0, &period, &lines);
        for (key, credit) in &paid {
            add(&key.currency, LineKind::Credit { metric: name(key).unwrap_or_default() }, credit.amount);
        }
        period.billed = sum_up(&lines).into_iter().chain(paid).collect();

        for (place, closed) in (1..).zip(&mut changed) {
            let lines = usage_lines(&usage, closed.period, &wallets);
            let now = sum_up(&lines).into_iter().chain(credits(place, closed, &lines)).collect();
            for (key, Billed { units, amount }) in differences(catalog, now, closed) {
                let statement_id = closed.statements.get(&key.currency).cloned();
                let metric = name(&key).unwrap_or_default();
                add(&key.currency, LineKind::Adjustment { metric, period: closed.period, statement_id, units }, amount);
                let billed = closed.billed.entry(key).or_default();
                *billed = billed.plus(Billed { units, amount });
            }
        }
        for Charge { currency, description, key, amount, .. } in &charges {
            add(
                currency,
                LineKind::Charge { description: description.clone(), key: key.clone() },
                currency.round(*amount),
            );
        }

        let ClosedPeriod { user, period: span, for_all, .. } = &period;
        let statement = |(currency, lines)| {
            let id = format!("stmt_{}", uuid::Uuid::new_v4());
            Statement { id, user: user.clone(), period: *span, currency, closed_at: now, for_all: *for_all, lines }
        };
        let statements: Vec<_> = sheets.into_iter().map(statement).collect();
        period.statements = statements.iter().map(|made| (made.currency.clone(), made.id.clone())).collect();
        charges.iter_mut().for_each(|charge| charge.statement_id = period.statements.get(&charge.currency).cloned());
        Ok(Closed { statements, periods: [period].into_iter().chain(changed).collect(), settlements, charges })
    }
}

impl RatedLine<'_> {
    fn amount(&self) -> Money {
        self.key.currency.round(self.exact)
    }
}

/// What a period's usage lines come to.
pub fn usage_billed(usage: &[Usage<'_>], period: Window) -> BTreeMap<LineKey, Billed> {
    sum_up(&usage_lines(usage, period, &[]))
}

fn usage_lines<'a>(usage: &'a [Usage<'_>], period: Window, wallets: &[Wallet<'_>]) -> Vec<RatedLine<'a>> {
    let mut all = Vec::new();
    for Usage { metric, rated, .. } in usage.iter().filter(|usage| usage.range == period) {
        let mut lines = BTreeMap::new();
        for part in &rated.parts {
            let (currency, when) = (&part.quote.currency, &part.quote.when);
            let line = lines.entry((currency, when)).or_insert_with(|| RatedLine {
                key: LineKey { metric: metric.id, currency: currency.clone() },
                name: &metric.name,
                when,
                units: Amount::ZERO,
                exact: Money::ZERO,
                wallets: Vec::new(),
            });
            line.units += part.units.into();
            line.exact += part.amount;
            line.wallets.extend(wallets.iter().filter(|wallet| wallet.pays_for(part)).map(|wallet| wallet.metric.id));
        }
        all.extend(lines.into_values());
    }
    all
}

fn sum_up(lines: &[RatedLine<'_>]) -> BTreeMap<LineKey, Billed> {
    let mut sums = BTreeMap::<_, Billed>::new();
    for line in lines {
        let sum = sums.entry(line.key.clone()).or_default();
        *sum = sum.plus(Billed { units: line.units, amount: line.amount() });
    }
    sums
}

/// What grants paid, rounded, and no more than the lines that they pay for. If they paid for all of those, it equals them.
fn credit(
    wallet: &Wallet<'_>,
    settlement: &Settlement,
    closed: &ClosedPeriod,
    lines: &[RatedLine<'_>],
) -> Option<(LineKey, Billed)> {
    let paid = Money(settlement.total().paid);
    let currency = wallet.metric.measure()?.currency().filter(|_| paid > Money::ZERO)?;
    let lines = lines.iter().filter(|line| line.wallets.contains(&wallet.metric.id));
    // The lines of a source that has been deleted stand as they were billed.
    let deleted = || settlement.costs.iter().filter(|cost| !wallet.metric.links.has(cost.source));
    let is_deleted = |key: &LineKey| key.currency == *currency && deleted().any(|cost| cost.source == key.metric);
    let billed = closed.billed.iter().filter(|(key, _)| is_deleted(key)).map(|(_, billed)| billed.amount);
    let payable: Money = lines.clone().map(RatedLine::amount).chain(billed).sum();
    let exact: Money = lines.map(|line| line.exact).chain(deleted().map(|cost| Money(cost.amount))).sum();
    let amount = if paid == exact { payable } else { currency.round(paid).min(payable) };
    Some((LineKey { metric: wallet.metric.id, currency: currency.clone() }, Billed { units: paid.0, amount: -amount }))
}

/// What a period comes to beyond its billing. What was billed for a metric that has been deleted stands.
fn differences(
    catalog: &Catalog,
    mut now: BTreeMap<LineKey, Billed>,
    closed: &ClosedPeriod,
) -> BTreeMap<LineKey, Billed> {
    for (key, &billed) in &closed.billed {
        let sum = now.entry(key.clone()).or_default();
        *sum = sum.minus(billed);
    }
    now.retain(|key, difference| difference.amount != Money::ZERO && catalog.get(key.metric).is_some());
    // A credit line does not move by its rounding alone.
    let is_credit = |key: &LineKey| catalog.get(key.metric).is_some_and(|metric| metric.is_wallet());
    let has_usage_moved = !now.keys().all(is_credit);
    now.retain(|key, difference| {
        let paid = closed.billed.get(key).map_or(Amount::ZERO, |billed| billed.units);
        has_usage_moved || key.currency.round(Money(paid)) != key.currency.round(Money(paid + difference.units))
    });
    now
}
