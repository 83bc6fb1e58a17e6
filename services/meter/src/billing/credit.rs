//! An account's grants, and what closes have frozen of their use. Each part is stored as JSON.

use std::ops::{Add, Sub};

use serde::{Deserialize, Serialize};
use snug_base::time::Micros;

use crate::values::amount::Amount;
use crate::values::calendar::Window;
use crate::values::grant::{Grant, GrantNumber};
use crate::values::metric::Metric;
use crate::values::names::MetricId;

/// What can pay for some costs.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Credit {
    /// In the order in which they pay.
    pub grants: Vec<GrantBalance>,
    /// In order of time. The costs hold all that is timed within each.
    pub settlements: Vec<Settlement>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct GrantBalance {
    pub number: GrantNumber,
    pub covers: Window,
    /// Before this it pays after all others.
    pub effective_at: Micros,
    /// With the draws of every settlement taken out.
    pub left: Amount,
}

/// How the cost of a span was paid, when that was last frozen.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settlement {
    pub span: Window,
    /// Oldest first. Together they are its cost.
    pub rises: Vec<Rise>,
    /// They stand in for a source that is deleted.
    pub costs: Vec<SourceCost>,
    /// The part of its cost that is its cycle's minimum, at its last instant.
    #[serde(default, skip_serializing_if = "Amount::is_zero")]
    pub minimum: Amount,
    /// Set where an upgrade froze it, and no statement has: grants from this one on pay as if it were open.
    pub open_to: Option<GrantNumber>,
    /// A price within it has been corrected since.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_revised: bool,
}

/// What one close added to a span's cost.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Rise {
    pub money: Amount,
    pub draws: Vec<Draw>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Draw {
    pub grant: GrantNumber,
    pub amount: Amount,
    /// The times that it can pay for. A void of its grant does not change them.
    pub covers: Window,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct SourceCost {
    pub source: MetricId,
    pub at: Micros,
    pub amount: Amount,
}

/// A cost, and the part of it that credit paid.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Paid {
    pub cost: Amount,
    pub paid: Amount,
}

impl Credit {
    pub fn new(grants: &[Grant], mut settlements: Vec<Settlement>) -> Self {
        let mut grants: Vec<_> = grants.iter().collect();
        grants.sort_by_key(|grant| grant.precedence());
        settlements.sort_by_key(|settlement| settlement.span);
        let balance = |grant: &Grant| GrantBalance {
            number: grant.number,
            covers: grant.covers(),
            effective_at: grant.effective_at(),
            left: grant.capacity() - grant.settled,
        };
        Self { grants: grants.into_iter().map(balance).collect(), settlements }
    }

    pub fn is_empty(&self) -> bool {
        self.grants.is_empty() && self.settlements.is_empty()
    }

    /// What its settlements have of a wallet's sources that have been deleted.
    pub fn costs_of_deleted<'a>(&'a self, wallet: &'a Metric) -> impl Iterator<Item = SourceCost> {
        let costs = self.settlements.iter().flat_map(|settlement| &settlement.costs);
        costs.filter(|cost| !wallet.links.has(cost.source)).copied()
    }

    /// The times at which what pays can change. No cost may span one.
    pub fn cuts(&self) -> impl Iterator<Item = Micros> {
        let spans = self.settlements.iter().flat_map(|it| it.draws().map(|draw| draw.covers).chain([it.span]));
        let edges = spans.chain(self.grants.iter().map(|grant| grant.covers)).flat_map(|span| [span.start, span.end]);
        edges.chain(self.grants.iter().map(|grant| grant.effective_at))
    }
}

impl Settlement {
    /// With nothing billed.
    pub fn new(span: Window) -> Self {
        Self { span, rises: Vec::new(), costs: Vec::new(), minimum: Amount::ZERO, open_to: None, is_revised: false }
    }

    pub fn draws(&self) -> impl Iterator<Item = &Draw> {
        self.rises.iter().flat_map(|rise| &rise.draws)
    }

    pub fn total(&self) -> Paid {
        let paid = self.draws().map(|draw| draw.amount).sum();
        Paid { cost: self.rises.iter().map(|rise| rise.money).sum::<Amount>() + paid, paid }
    }

    /// What is left of each rise once its cost is no more than `cost`. A fall undoes the latest first, money before credit.
    pub(super) fn after_fall(&self, cost: Amount) -> Vec<Paid> {
        let mut rest = cost;
        let keep = |rise: &Rise| {
            let credit: Amount = rise.draws.iter().map(|draw| draw.amount).sum();
            let cost = rest.min(rise.money + credit);
            rest -= cost;
            Paid { cost, paid: credit.min(cost) }
        };
        self.rises.iter().map(keep).collect()
    }
}

impl Paid {
    pub fn owed(self) -> Amount {
        self.cost - self.paid
    }
}

impl Add for Paid {
    type Output = Self;

    fn add(self, more: Self) -> Self {
        Self { cost: self.cost + more.cost, paid: self.paid + more.paid }
    }
}

impl Sub for Paid {
    type Output = Self;

    fn sub(self, less: Self) -> Self {
        Self { cost: self.cost - less.cost, paid: self.paid - less.paid }
    }
}
