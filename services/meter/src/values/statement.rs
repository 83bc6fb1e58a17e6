//! What was billed.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use snug_base::time::Micros;

use super::amount::Amount;
use super::calendar::Window;
use super::dimensions::Dimensions;
use super::money::{Currency, Money};
use super::names::{Key, MetricId, UserId};

pub struct Statement {
    pub id: String,
    pub user: UserId,
    pub period: Window,
    pub currency: Currency,
    pub closed_at: Micros,
    /// A close for all users made it.
    pub for_all: bool,
    pub lines: Vec<Line>,
}

/// It is stored as JSON.
#[derive(Clone, Serialize, Deserialize)]
pub struct Line {
    pub kind: LineKind,
    /// Rounded to the currency's minor unit.
    pub amount: Money,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LineKind {
    Usage { metric: String, when: Dimensions, units: Amount },
    Credit { metric: String },
    Adjustment { metric: String, period: Window, statement_id: Option<String>, units: Amount },
    Charge { description: String, key: Key },
}

/// An amount that an admin has put on a user's next statement.
#[derive(Clone)]
pub struct Charge {
    pub user: UserId,
    pub key: Key,
    pub amount: Money,
    pub currency: Currency,
    pub description: String,
    pub created_at: Micros,
    /// Once it has been billed.
    pub statement_id: Option<String>,
}

/// One user's period, with all that statements have said of it, adjustments included.
pub struct ClosedPeriod {
    pub user: UserId,
    pub period: Window,
    pub for_all: bool,
    /// The ids of its own.
    pub statements: BTreeMap<Currency, String>,
    pub billed: BTreeMap<LineKey, Billed>,
}

/// One metric's part of a period, in one currency. An adjustment is for one of these.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct LineKey {
    pub metric: MetricId,
    pub currency: Currency,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Billed {
    /// Those of its usage, or for a wallet what its grants paid.
    pub units: Amount,
    pub amount: Money,
}

impl Statement {
    pub fn total(&self) -> Money {
        self.lines.iter().map(|line| line.amount).sum()
    }
}

impl ClosedPeriod {
    /// With nothing billed.
    pub fn new(user: UserId, period: Window, for_all: bool) -> Self {
        Self { user, period, for_all, statements: BTreeMap::new(), billed: BTreeMap::new() }
    }
}

impl Billed {
    pub fn plus(self, more: Self) -> Self {
        Self { units: self.units + more.units, amount: self.amount + more.amount }
    }

    pub fn minus(self, less: Self) -> Self {
        Self { units: self.units - less.units, amount: self.amount - less.amount }
    }
}
