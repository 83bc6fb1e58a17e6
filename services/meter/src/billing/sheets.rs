//! Gathers one payer's lines by currency, and makes a statement of each.

use std::collections::BTreeMap;

use snug_base::time::Micros;

use crate::values::calendar::Window;
use crate::values::money::{Currency, Money};
use crate::values::names::{UserId, derived_id};
use crate::values::statement::{ClosedBy, Line, LineKind, Payment, Statement};

#[derive(Default)]
pub struct Sheets(BTreeMap<Currency, Vec<Line>>);

/// What the statements that are made together have in common.
#[derive(Clone, Copy)]
pub struct Heading<'a> {
    pub user: &'a UserId,
    pub period: Window,
    pub zone: &'a str,
    pub by: ClosedBy,
    /// Of the user's statements so far.
    pub last_number: u32,
    pub now: Micros,
}

impl Heading<'_> {
    /// A period that is closed again after a restore has the same.
    pub fn id(&self, currency: &Currency) -> String {
        let [from, to] = [self.period.start, self.period.end].map(|at| at.to_string());
        derived_id("stmt", &[self.user.as_ref(), &from, &to, currency.name()])
    }
}

impl Sheets {
    pub fn add(&mut self, currency: &Currency, line: Line) {
        self.0.entry(currency.clone()).or_default().push(line);
    }

    /// Takes off what was `carried`, and carries on what would take the total in the `kept` currency below 0.
    pub fn carry(&mut self, carried: &mut BTreeMap<Currency, Money>, kept: Option<&Currency>) {
        let balance = |amount| Line { kind: LineKind::Balance, amount };
        // A statement is not made only to carry it on.
        let waits = kept.filter(|&kept| !self.0.contains_key(kept));
        for (currency, amount) in carried.extract_if(.., |currency, _| Some(currency) != waits) {
            self.add(&currency, balance(-amount));
        }
        let Some((currency, lines)) = kept.and_then(|kept| Some((kept, self.0.get_mut(kept)?))) else { return };
        let total: Money = lines.iter().map(|line| line.amount).sum();
        if total < Money::ZERO {
            lines.push(balance(-total));
            carried.insert(currency.clone(), -total);
        }
    }

    pub fn into_statements(self, heading: Heading<'_>) -> Vec<Statement> {
        let Heading { user, period, zone, by, last_number, now } = heading;
        let statement = |(number, (currency, lines))| Statement {
            id: heading.id(&currency),
            user: user.clone(),
            number,
            period,
            zone: zone.to_owned(),
            currency,
            closed_at: now,
            by,
            lines,
            payment: Payment::default(),
            package: None,
        };
        (last_number + 1..).zip(self.0).map(statement).collect()
    }
}
