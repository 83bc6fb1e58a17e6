//! Draws up one user's statements. Each closed period is reckoned again, and what differs from its billing is adjusted.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use snug_runtime::time::Micros;

use super::items::Item;
use crate::values::calendar::Window;
use crate::values::decimal::Figure;
use crate::values::money::Currency;
use crate::values::names::{MetricId, UserId};
use crate::values::statement::{Billed, Charge, Line, LineKey, LineKind, Statement, Sum};

/// What a user's closed periods would come to now.
#[derive(Default)]
pub struct Reckoning {
    pub sums: BTreeMap<LineKey, Sum>,
    /// Credits whose share of the usage is no longer known. They move only by what grants have paid since.
    bereft: BTreeSet<LineKey>,
}

/// All that goes into one user's statements.
#[derive(Default)]
pub struct Payer {
    /// Of the period that is being closed.
    pub items: Vec<Item>,
    pub earlier: Reckoning,
    pub billed: BTreeMap<LineKey, Billed>,
    /// Those that are on no statement yet.
    pub charges: Vec<Charge>,
}

#[derive(Default)]
pub struct Composed {
    pub statements: Vec<Statement>,
    /// The headings that these statements move, as they then stand.
    pub billed: Vec<(UserId, LineKey, Billed)>,
    pub charges: Vec<Charge>,
}

impl Reckoning {
    pub fn add(&mut self, period: Window, items: &[Item]) {
        for item in items {
            let heading = LineKey { period, metric: item.metric, currency: item.currency.clone() };
            self.bereft.extend(item.is_bereft.then(|| heading.clone()));
            let sum = self.sums.entry(heading).or_default();
            *sum = sum.plus(&Sum { units: item.units.clone(), amount: item.line.amount.clone() });
        }
    }

    /// What each heading comes to beyond what it has been billed for.
    pub fn beyond(&self, billed: &BTreeMap<LineKey, Billed>) -> BTreeMap<LineKey, Sum> {
        let mut differences = self.sums.clone();
        for (heading, Billed { sum, .. }) in billed {
            let difference = differences.entry(heading.clone()).or_default();
            *difference = difference.minus(sum);
        }
        for (heading, difference) in differences.iter_mut().filter(|(heading, _)| self.bereft.contains(heading)) {
            difference.amount = Figure(-heading.currency.round(&difference.units.0));
        }
        differences.retain(|_, difference| difference.amount != Figure::default());
        differences
    }

    /// What each heading must count as billed for, so that only `pending` is beyond it.
    pub fn restate(
        self,
        mut billed: BTreeMap<LineKey, Billed>,
        pending: &[(LineKey, Sum)],
    ) -> BTreeMap<LineKey, Billed> {
        billed.values_mut().for_each(|billed| billed.sum = Sum::default());
        for (heading, sum) in self.sums {
            billed.entry(heading).or_default().sum = sum;
        }
        for (heading, due) in pending {
            let sum = &mut billed.entry(heading.clone()).or_default().sum;
            *sum = sum.minus(due);
        }
        billed
    }
}

impl Payer {
    pub fn adjust_nothing(&mut self) {
        self.earlier = Reckoning::default();
        self.billed.clear();
    }
}

impl Composed {
    /// `names` has every metric that still exists. What was billed for any other is left as it is.
    pub fn add(&mut self, user: &UserId, payer: Payer, period: Window, names: &HashMap<MetricId, &str>, now: Micros) {
        let mut sheets = Sheets { user, period, now, by_currency: BTreeMap::new() };
        let mut current = Reckoning::default();
        current.add(period, &payer.items);
        for Item { currency, line, is_bereft, .. } in payer.items {
            if !is_bereft || line.amount != Figure::default() {
                sheets.of(&currency).lines.push(line);
            }
        }
        for (heading, sum) in current.sums {
            let statement_id = sheets.by_currency.get(&heading.currency).map(|statement| statement.id.clone());
            self.billed.push((user.clone(), heading, Billed { sum, statement_id }));
        }

        for (heading, difference) in payer.earlier.beyond(&payer.billed) {
            let Some(&metric) = names.get(&heading.metric) else { continue };
            let alike = |other: &LineKey| other.period == heading.period && other.currency == heading.currency;
            let mut siblings = payer.billed.iter().filter(|(other, _)| alike(other));
            let statement_id = siblings.find_map(|(_, billed)| billed.statement_id.clone());
            let sum = payer.billed.get(&heading).map_or(difference.clone(), |billed| billed.sum.plus(&difference));
            let Sum { units, amount } = difference;
            let kind = LineKind::Adjustment {
                metric: metric.into(),
                period: heading.period,
                statement_id: statement_id.clone(),
                units,
            };
            sheets.of(&heading.currency).lines.push(Line { kind, amount });
            self.billed.push((user.clone(), heading, Billed { sum, statement_id }));
        }

        for charge in payer.charges {
            let statement = sheets.of(&charge.currency);
            let kind = LineKind::Charge { description: charge.description.clone(), key: charge.key.clone() };
            statement.lines.push(Line { kind, amount: Figure(charge.currency.round(&charge.amount)) });
            self.charges.push(Charge { statement_id: Some(statement.id.clone()), ..charge });
        }
        self.statements.extend(sheets.by_currency.into_values());
    }
}

/// A user's statements, each made when it gets its first line.
struct Sheets<'a> {
    user: &'a UserId,
    period: Window,
    now: Micros,
    by_currency: BTreeMap<Currency, Statement>,
}

impl Sheets<'_> {
    fn of(&mut self, currency: &Currency) -> &mut Statement {
        self.by_currency.entry(currency.clone()).or_insert_with(|| Statement {
            id: format!("stmt_{}", uuid::Uuid::new_v4()),
            user: self.user.clone(),
            period: self.period,
            currency: currency.clone(),
            closed_at: self.now,
            lines: Vec::new(),
        })
    }
}
