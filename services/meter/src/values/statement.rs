//! What was billed.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use snug_base::time::Micros;

use super::amount::Amount;
use super::calendar::Window;
use super::dimensions::Dimensions;
use super::money::{Currency, Money};
use super::names::{Key, MetricId, UserId};
use super::offer::Interval;
use super::rate::Piece;

pub struct Statement {
    pub id: String,
    pub user: UserId,
    /// From 1, for each user.
    pub number: u32,
    /// It is empty if a change of subscription made it.
    pub period: Window,
    pub zone: String,
    pub currency: Currency,
    pub closed_at: Micros,
    pub by: ClosedBy,
    pub lines: Vec<Line>,
    pub payment: Payment,
    /// The id of the one that its user was on at its last instant.
    pub package: Option<String>,
}

/// Whom statements are from. It is stored as JSON.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Sender {
    pub name: String,
    pub address: String,
    pub email: String,
    pub note: String,
}

/// What made a statement, or closed a period.
#[derive(Clone, Copy, PartialEq)]
pub enum ClosedBy {
    CloseForUser = 0,
    CloseForAll = 1,
    Subscription = 2,
}

/// It is stored as JSON.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Payment {
    pub status: PaymentStatus,
    pub reference: String,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PaymentStatus {
    #[default]
    Open,
    Paid,
    Failed,
    Void,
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
    Usage {
        metric: String,
        when: Dimensions,
        units: Amount,
        #[serde(default)]
        rates: Vec<Piece>,
    },
    Credit {
        metric: String,
        #[serde(default)]
        grants: Vec<GrantPayment>,
    },
    Adjustment {
        metric: Option<String>,
        /// What it is for, if not a metric.
        #[serde(default, skip_serializing_if = "String::is_empty")]
        description: String,
        period: Window,
        statement_id: Option<String>,
        units: Amount,
    },
    Charge {
        description: String,
        key: Key,
        at: Option<Micros>,
    },
    Fee {
        package: String,
        seats: u32,
        span: Window,
        price: Option<TermPrice>,
    },
    Minimum,
    Waiver,
    Balance,
}

/// What a whole term costs.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct TermPrice {
    pub fee: Money,
    pub seat_fee: Money,
    pub interval: Interval,
}

/// What one grant paid of a credit line.
#[derive(Clone, Serialize, Deserialize)]
pub struct GrantPayment {
    pub key: Key,
    pub description: String,
    pub amount: Money,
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
    pub state: ChargeState,
}

#[derive(Clone, PartialEq)]
pub enum ChargeState {
    Unbilled,
    /// On the statement with this id.
    Billed(String),
    /// Its key stays used, so that a late retry cannot bring it back.
    Voided,
}

/// One user's period, with all that statements have said of it, adjustments included.
pub struct ClosedPeriod {
    pub user: UserId,
    pub period: Window,
    pub by: ClosedBy,
    /// The ids of its own.
    pub statements: BTreeMap<Currency, String>,
    pub billed: BTreeMap<LineKey, Billed>,
}

/// One item's part of a period, in one currency. An adjustment is for one of these.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct LineKey {
    #[serde(rename = "metric")]
    pub item: Item,
    pub currency: Currency,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Item {
    Minimum,
    Waiver,
    /// Its usage, or for a wallet its credit.
    #[serde(untagged)]
    Metric(MetricId),
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Billed {
    /// Those of its usage, or for a wallet what its grants paid.
    pub units: Amount,
    pub amount: Money,
}

impl From<i64> for ClosedBy {
    fn from(stored: i64) -> Self {
        [Self::CloseForAll, Self::Subscription]
            .into_iter()
            .find(|&by| by as i64 == stored)
            .unwrap_or(Self::CloseForUser)
    }
}

impl Statement {
    /// Of its period, or the very instant of a change of subscription.
    pub fn last_instant(&self) -> Micros {
        self.period.start.max(self.period.end - 1)
    }

    pub fn total(&self) -> Money {
        self.lines.iter().map(|line| line.amount).sum()
    }
}

impl ClosedPeriod {
    /// With nothing billed.
    pub fn new(user: UserId, period: Window, by: ClosedBy) -> Self {
        Self { user, period, by, statements: BTreeMap::new(), billed: BTreeMap::new() }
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
