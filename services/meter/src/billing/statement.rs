//! Draws up one payer's statements: the new period's lines, and for each period that has changed, what differs from its
//! billing.

use std::collections::BTreeMap;

use snug_api::Result;

use super::credit::Settlement;
use super::lines::{UsageLine, sum_up, total, usage_lines};
use super::sheets::{Heading, Sheets};
use super::subscription::{CycleTerms, Subscriber};
use super::wallet::{Usage, Wallet};
use crate::values::amount::Amount;
use crate::values::calendar::Window;
use crate::values::catalog::Catalog;
use crate::values::money::Money;
use crate::values::statement::{Billed, Charge, ChargeState, ClosedPeriod, Item, Line, LineKey, LineKind, Statement};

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
    pub subscriber: Option<&'a mut Subscriber>,
}

pub struct Closed {
    pub statements: Vec<Statement>,
    /// The new one first, and then those that had changed.
    pub periods: Vec<ClosedPeriod>,
    /// For each wallet, what replaces those that it had.
    pub settlements: Vec<Vec<Settlement>>,
    pub charges: Vec<Charge>,
}

/// One period, as its usage is now.
struct Worked<'a> {
    lines: Vec<UsageLine<'a>>,
    terms: Option<CycleTerms>,
    /// What the lines fall short of its minimum.
    shortfall: Money,
}

impl Bill<'_> {
    pub fn close(self, catalog: &Catalog, heading: Heading<'_>) -> Result<Closed> {
        let Self { period, changed, usage, wallets, mut charges, subscriber } = self;
        let mut periods: Vec<_> = [period].into_iter().chain(changed).collect();
        let work = |closed: &ClosedPeriod| {
            let terms = subscriber.as_ref().and_then(|subscriber| subscriber.timeline.terms_of(closed.period));
            Worked::new(usage_lines(&usage, closed.period, &wallets), terms, closed, catalog)
        };
        let worked: Vec<_> = periods.iter().map(work).collect();
        let settle = |wallet: &Wallet<'_>| {
            let spans =
                periods.iter().zip(&worked).map(|(closed, worked)| (closed.period, worked.shortfall_on(wallet)));
            wallet.settle(&spans.collect::<Vec<_>>(), &usage)
        };
        let settlements = wallets.iter().map(settle).collect::<Result<Vec<_>>>()?;

        let mut sheets = Sheets::default();
        for (place, (closed, worked)) in periods.iter_mut().zip(&worked).enumerate() {
            let settled = wallets.iter().zip(settlements.iter().map(|settlements| &settlements[place]));
            let credits: Vec<_> =
                settled.filter_map(|(wallet, settlement)| worked.credit(wallet, settlement, closed)).collect();
            let mut now = sum_up(&worked.lines);
            now.extend(worked.of_terms(Item::Minimum, worked.shortfall));
            now.extend(credits.iter().map(|(key, billed, _)| (key.clone(), *billed)));
            if place == 0 {
                closed.billed = now;
                closed.billed.extend(worked.waiver(&closed.billed));
                worked.write(closed, credits, &mut sheets);
            } else {
                let shown = shown(closed.period, &usage);
                adjust(closed, shown, differences(catalog, now, closed), catalog, &mut sheets);
                // It follows from the lines as they have been billed, so their rounding cannot leave a cent.
                let waiver = worked.waiver(&closed.billed).map_or(Money::ZERO, |(_, waiver)| waiver.amount);
                let had =
                    closed.billed.iter().filter(|(key, _)| key.item == Item::Waiver).map(|(_, had)| had.amount).sum();
                adjust(closed, shown, worked.of_terms(Item::Waiver, waiver - had), catalog, &mut sheets);
            }
        }
        for Charge { currency, description, key, amount, created_at, state, .. } in &mut charges {
            let kind = LineKind::Charge { description: description.clone(), key: key.clone(), at: Some(*created_at) };
            sheets.add(currency, Line { kind, amount: currency.round(*amount) });
            *state = ChargeState::Billed(heading.id(currency));
        }

        let statements = match subscriber {
            Some(subscriber) => subscriber.close(sheets, heading),
            None => sheets.into_statements(heading),
        };
        periods[0].statements = statements.iter().map(|made| (made.currency.clone(), made.id.clone())).collect();
        Ok(Closed { statements, periods, settlements, charges })
    }
}

impl<'a> Worked<'a> {
    fn new(lines: Vec<UsageLine<'a>>, terms: Option<CycleTerms>, closed: &ClosedPeriod, catalog: &Catalog) -> Self {
        let shortfall = terms.as_ref().map_or(Money::ZERO, |CycleTerms { currency, minimum, .. }| {
            // The usage of a metric that has been deleted stands as it was billed.
            let deleted = closed.billed.iter().filter(|(key, it)| is_deleted(catalog, key) && it.amount > Money::ZERO);
            (*minimum - total(sum_up(&lines).iter().chain(deleted), currency)).max(Money::ZERO)
        });
        Self { lines, terms, shortfall }
    }

    fn shortfall_on(&self, wallet: &Wallet<'_>) -> Amount {
        let pays = self.terms.as_ref().is_some_and(|terms| terms.wallet == Some(wallet.metric.id));
        if pays { self.shortfall.0 } else { Amount::ZERO }
    }

    /// An amount in the package's currency, unless it is 0.
    fn of_terms(&self, item: Item, amount: Money) -> Option<(LineKey, Billed)> {
        let currency = self.terms.as_ref().filter(|_| amount != Money::ZERO)?.currency.clone();
        Some((LineKey { item, currency }, Billed { units: Amount::ZERO, amount }))
    }

    /// What usage comes to beyond its credit, taken off.
    fn waiver(&self, billed: &BTreeMap<LineKey, Billed>) -> Option<(LineKey, Billed)> {
        let terms = self.terms.as_ref().filter(|terms| terms.waives_usage)?;
        let overage = total(billed.iter().filter(|(key, _)| matches!(key.item, Item::Metric(_))), &terms.currency);
        self.of_terms(Item::Waiver, -overage.max(Money::ZERO))
    }

    /// What grants paid, rounded, and no more than the lines that they pay for. If they paid for all of those, it equals them.
    fn credit(
        &self,
        wallet: &Wallet<'_>,
        settlement: &Settlement,
        closed: &ClosedPeriod,
    ) -> Option<(LineKey, Billed, LineKind)> {
        let paid = Money(settlement.total().paid);
        let currency = wallet.metric.measure()?.currency().filter(|_| paid > Money::ZERO)?;
        let lines = self.lines.iter().filter(|line| line.wallets.contains(&wallet.metric.id));
        // The lines of a source that has been deleted stand as they were billed.
        let deleted = || settlement.costs.iter().filter(|cost| !wallet.metric.links.has(cost.source));
        let billed =
            closed.billed.iter().filter(|(key, _)| deleted().any(|cost| key.item == Item::Metric(cost.source)));
        let minimum = Money(settlement.minimum);
        let payable = lines.clone().map(UsageLine::amount).sum::<Money>() + total(billed, currency) + minimum;
        let exact =
            lines.map(|line| line.exact).chain(deleted().map(|cost| Money(cost.amount))).sum::<Money>() + minimum;
        let amount = if paid == exact { payable } else { currency.round(paid).min(payable) };
        let key = LineKey { item: Item::Metric(wallet.metric.id), currency: currency.clone() };
        let kind = LineKind::Credit { metric: wallet.metric.name.clone(), grants: wallet.payers(settlement) };
        Some((key, Billed { units: paid.0, amount: -amount }, kind))
    }

    /// The lines of a period that is closed for the first time.
    fn write(&self, closed: &ClosedPeriod, credits: Vec<(LineKey, Billed, LineKind)>, sheets: &mut Sheets) {
        let of = |item, kind: LineKind| {
            closed.billed.iter().find(|(key, _)| key.item == item).map(|(key, billed)| (key.clone(), *billed, kind))
        };
        self.lines.iter().for_each(|line| sheets.add(&line.key.currency, line.line()));
        let (minimum, waiver) = (of(Item::Minimum, LineKind::Minimum), of(Item::Waiver, LineKind::Waiver));
        for (key, Billed { amount, .. }, kind) in minimum.into_iter().chain(credits).chain(waiver) {
            sheets.add(&key.currency, Line { kind, amount });
        }
    }
}

/// The time before a first subscription has no start of its own, and is shown from its first day with usage.
fn shown(period: Window, usage: &[Usage<'_>]) -> Window {
    let parts = usage.iter().filter(|usage| usage.range == period && period.start == 0).flat_map(|it| &it.rated.parts);
    Window { start: parts.map(|part| part.at).min().unwrap_or(period.start), ..period }
}

fn adjust(
    closed: &mut ClosedPeriod,
    period: Window,
    differences: impl IntoIterator<Item = (LineKey, Billed)>,
    catalog: &Catalog,
    sheets: &mut Sheets,
) {
    for (key, difference @ Billed { units, amount }) in differences {
        let (metric, description) = match key.item {
            Item::Metric(id) => (catalog.get(id).map(|metric| metric.name.clone()), String::new()),
            Item::Minimum => (None, "minimum".into()),
            Item::Waiver => (None, "waiver".into()),
        };
        let statement_id = closed.statements.get(&key.currency).cloned();
        let kind = LineKind::Adjustment { metric, description, period, statement_id, units };
        sheets.add(&key.currency, Line { kind, amount });
        let billed = closed.billed.entry(key).or_default();
        *billed = billed.plus(difference);
    }
}

fn is_deleted(catalog: &Catalog, key: &LineKey) -> bool {
    matches!(key.item, Item::Metric(id) if catalog.get(id).is_none())
}

/// What a period comes to beyond its billing, its waiver aside. What was billed for a metric that has been deleted stands.
fn differences(
    catalog: &Catalog,
    mut now: BTreeMap<LineKey, Billed>,
    closed: &ClosedPeriod,
) -> BTreeMap<LineKey, Billed> {
    for (key, &billed) in closed.billed.iter().filter(|(key, _)| key.item != Item::Waiver) {
        let sum = now.entry(key.clone()).or_default();
        *sum = sum.minus(billed);
    }
    now.retain(|key, difference| difference.amount != Money::ZERO && !is_deleted(catalog, key));
    // A credit line does not move by its rounding alone.
    let is_credit =
        |key: &LineKey| matches!(key.item, Item::Metric(id) if catalog.get(id).is_some_and(|it| it.is_wallet()));
    let has_usage_moved = !now.keys().all(is_credit);
    now.retain(|key, difference| {
        let paid = closed.billed.get(key).map_or(Amount::ZERO, |billed| billed.units);
        has_usage_moved || key.currency.round(Money(paid)) != key.currency.round(Money(paid + difference.units))
    });
    now
}
