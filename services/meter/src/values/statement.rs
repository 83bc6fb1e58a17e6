//! What was billed.

use bigdecimal::BigDecimal;
use serde::{Deserialize, Serialize};
use snug_runtime::time::Micros;

use super::calendar::Window;
use super::decimal::Figure;
use super::dimensions::Dimensions;
use super::money::Currency;
use super::names::{Key, MetricId, UserId};

pub struct Statement {
    pub id: String,
    pub user: UserId,
    pub period: Window,
    pub currency: Currency,
    pub closed_at: Micros,
    pub lines: Vec<Line>,
}

/// It is stored as JSON.
#[derive(Clone, Serialize, Deserialize)]
pub struct Line {
    pub kind: LineKind,
    /// Rounded to the currency's minor unit.
    pub amount: Figure,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LineKind {
    Usage { metric: String, when: Dimensions, units: Figure },
    Credit { metric: String },
    Adjustment { metric: String, period: Window, statement_id: Option<String>, units: Figure },
    Charge { description: String, key: Key },
}

/// An amount that an admin has put on a user's next statement.
#[derive(Clone)]
pub struct Charge {
    pub user: UserId,
    pub key: Key,
    pub amount: BigDecimal,
    pub currency: Currency,
    pub description: String,
    pub created_at: Micros,
    /// Once it has been billed.
    pub statement_id: Option<String>,
}

/// One metric's part of one period, in one currency. An adjustment is for one of these.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct LineKey {
    pub period: Window,
    pub metric: MetricId,
    pub currency: Currency,
}

/// What a heading comes to, or has been billed for.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Sum {
    pub units: Figure,
    pub amount: Figure,
}

/// All that a user's statements have said under a heading.
#[derive(Clone, Default)]
pub struct Billed {
    pub sum: Sum,
    /// That period's own statement, if it had one.
    pub statement_id: Option<String>,
}

impl Statement {
    pub fn total(&self) -> BigDecimal {
        self.lines.iter().map(|line| &line.amount.0).sum()
    }
}

impl Sum {
    pub fn plus(&self, more: &Self) -> Self {
        Self { units: Figure(&self.units.0 + &more.units.0), amount: Figure(&self.amount.0 + &more.amount.0) }
    }

    pub fn minus(&self, less: &Self) -> Self {
        Self { units: Figure(&self.units.0 - &less.units.0), amount: Figure(&self.amount.0 - &less.amount.0) }
    }
}
