//! What one period's usage comes to, line by line.

use std::collections::BTreeMap;

use super::wallet::{Usage, Wallet};
use crate::values::amount::Amount;
use crate::values::calendar::Window;
use crate::values::dimensions::Dimensions;
use crate::values::money::{Currency, Money};
use crate::values::names::MetricId;
use crate::values::rate::{Piece, Rate};
use crate::values::statement::{Billed, Item, Line, LineKey, LineKind};

/// One metric's usage under one `when` in one currency, however many prices that has had.
pub struct UsageLine<'a> {
    pub key: LineKey,
    name: &'a str,
    when: &'a Dimensions,
    units: Amount,
    pub exact: Money,
    /// One for each rate and step.
    pieces: Vec<(&'a Rate, usize, Piece)>,
    /// Those that can pay for some of it.
    pub wallets: Vec<MetricId>,
}

impl UsageLine<'_> {
    pub fn amount(&self) -> Money {
        self.key.currency.round(self.exact)
    }

    pub fn line(&self) -> Line {
        let (metric, when, units) = (self.name.into(), self.when.clone(), self.units);
        let rates = self.pieces.iter().map(|&(_, _, piece)| piece).collect();
        Line { kind: LineKind::Usage { metric, when, units, rates }, amount: self.amount() }
    }
}

/// What a period's usage lines come to.
pub fn usage_billed(usage: &[Usage<'_>], period: Window) -> BTreeMap<LineKey, Billed> {
    sum_up(&usage_lines(usage, period, &[]))
}

pub fn usage_lines<'a>(usage: &'a [Usage<'_>], period: Window, wallets: &[Wallet<'_>]) -> Vec<UsageLine<'a>> {
    let mut all = Vec::new();
    for Usage { metric, rated, .. } in usage.iter().filter(|usage| usage.range == period) {
        let mut lines = BTreeMap::new();
        for part in &rated.parts {
            let (currency, when, rate) = (&part.quote.currency, &part.quote.when, &part.quote.rate);
            let line = lines.entry((currency, when)).or_insert_with(|| UsageLine {
                key: LineKey { item: Item::Metric(metric.id), currency: currency.clone() },
                name: &metric.name,
                when,
                units: Amount::ZERO,
                exact: Money::ZERO,
                pieces: Vec::new(),
                wallets: Vec::new(),
            });
            line.units += part.units.into();
            line.exact += part.amount;
            line.wallets.extend(wallets.iter().filter(|wallet| wallet.pays_for(part)).map(|wallet| wallet.metric.id));
            rate.each_piece(part.stretch, |step, piece| {
                match line.pieces.iter_mut().find(|known| (known.0, known.1) == (rate, step)) {
                    Some((_, _, known)) => *known = known.and(piece),
                    None => line.pieces.push((rate, step, piece)),
                }
            });
        }
        all.extend(lines.into_values());
    }
    all
}

pub fn sum_up(lines: &[UsageLine<'_>]) -> BTreeMap<LineKey, Billed> {
    let mut sums = BTreeMap::<_, Billed>::new();
    for line in lines {
        let sum = sums.entry(line.key.clone()).or_default();
        *sum = sum.plus(Billed { units: line.units, amount: line.amount() });
    }
    sums
}

/// Of those in one currency.
pub fn total<'a>(billed: impl IntoIterator<Item = (&'a LineKey, &'a Billed)>, currency: &Currency) -> Money {
    billed.into_iter().filter(|(key, _)| key.currency == *currency).map(|(_, billed)| billed.amount).sum()
}
