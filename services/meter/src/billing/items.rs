//! What one period comes to for one user, rounded as a statement has it.

use std::collections::BTreeMap;

use bigdecimal::{BigDecimal, Zero};

use super::rating::{Rated, RatedLine};
use crate::values::decimal::Figure;
use crate::values::metric::Metric;
use crate::values::money::Currency;
use crate::values::names::MetricId;
use crate::values::statement::{Line, LineKind};

pub struct Item {
    pub metric: MetricId,
    pub currency: Currency,
    pub line: Line,
    /// Those of its usage, or for a credit exactly what grants paid.
    pub units: Figure,
    /// It is a credit, and some of what its wallet counted has no line, as when a source has been deleted.
    pub is_bereft: bool,
    /// Its amount before rounding.
    exact: BigDecimal,
}

/// What a wallet counted in the period, and how much of that its grants paid.
#[derive(Default)]
pub struct WalletUse {
    pub cost_by_source: BTreeMap<String, BigDecimal>,
    pub paid: BigDecimal,
}

pub fn items(usage: Vec<(&Metric, Rated)>, wallets: &[(&Metric, WalletUse)]) -> Vec<Item> {
    let mut items: Vec<_> = usage.into_iter().flat_map(|(metric, rated)| usage_items(metric, rated)).collect();
    let credits: Vec<_> = wallets.iter().filter_map(|(wallet, used)| credit(wallet, used, &items)).collect();
    items.extend(credits);
    items
}

/// One for each currency and `when`, however many prices that has had.
fn usage_items(metric: &Metric, rated: Rated) -> impl Iterator<Item = Item> {
    let mut sums = BTreeMap::<_, (BigDecimal, BigDecimal)>::new();
    for RatedLine { when, currency, units, amount, .. } in rated.lines {
        let (all_units, exact) = sums.entry((currency.for_billing(), when)).or_default();
        *all_units += units.to_decimal();
        *exact += amount;
    }
    sums.into_iter().map(|((currency, when), (units, exact))| {
        let units = Figure(units);
        let kind = LineKind::Usage { metric: metric.name.clone(), when, units: units.clone() };
        let line = Line { kind, amount: Figure(currency.round(&exact)) };
        Item { metric: metric.id, currency, line, units, is_bereft: false, exact }
    })
}

/// The paid share of the rounded usage, so that what was paid in full comes to nothing.
fn credit(wallet: &Metric, WalletUse { cost_by_source, paid }: &WalletUse, items: &[Item]) -> Option<Item> {
    let currency = wallet.measure()?.currency().filter(|_| !paid.is_zero())?.for_billing();
    let [mut rounded, mut exact_usage, mut cost, mut unlisted] = <[BigDecimal; 4]>::default();
    for (source, counted) in cost_by_source {
        let lines: Vec<_> = items.iter().filter(|item| item.is_usage_of(source) && item.currency == currency).collect();
        *(if lines.is_empty() { &mut unlisted } else { &mut cost }) += counted;
        rounded += lines.iter().map(|item| &item.line.amount.0).sum::<BigDecimal>();
        exact_usage += lines.iter().map(|item| &item.exact).sum::<BigDecimal>();
    }
    // The wallet rounds each event's cost up, and knows nothing of those that came before it.
    let whole = exact_usage.max(cost);
    let share = paid.clone().clamp(BigDecimal::zero(), whole.clone());
    let scaled = if whole.is_zero() { whole } else { rounded * &share / whole };
    // What paid for usage with no line is given up with that usage. Any more belongs to a period nearby.
    let stray = paid - share;
    let given_up = stray.clone().clamp(BigDecimal::zero(), unlisted.clone());
    let exact = -(scaled + stray - given_up);
    let line = Line { kind: LineKind::Credit { metric: wallet.name.clone() }, amount: Figure(currency.round(&exact)) };
    Some(Item { metric: wallet.id, currency, line, units: Figure(paid.clone()), is_bereft: !unlisted.is_zero(), exact })
}

impl Item {
    fn is_usage_of(&self, name: &str) -> bool {
        matches!(&self.line.kind, LineKind::Usage { metric, .. } if metric == name)
    }
}
