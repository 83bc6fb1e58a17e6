//! What one version of a package bills and gives. It is stored as JSON.

use serde::{Deserialize, Serialize};

use super::money::{Currency, Money};
use super::names::{MetricId, PackageKey};
use super::tariff::Tariff;
use super::units::Units;

pub const MAX_ROLLOVER_CYCLES: u32 = 12;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Offer {
    pub currency: Currency,
    pub fee: Money,
    pub seat_fee: Money,
    pub interval: Interval,
    pub credits: Vec<CycleCredit>,
    pub prices: Vec<PackagePrice>,
    pub minimum: Option<Minimum>,
    pub waives_usage: bool,
    pub trial: Option<Trial>,
}

/// A term's length, in cycles.
#[derive(Clone, Copy, PartialEq, PartialOrd, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Interval {
    Month = 1,
    Year = 12,
}

/// Something that an offer names. Another that is later made under that name is not it.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Named<Id> {
    pub name: String,
    pub id: Id,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct CycleCredit {
    pub metric: Named<MetricId>,
    pub units: Units,
    pub per_seat: bool,
    pub rollover_cycles: u32,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct PackagePrice {
    pub metric: Named<MetricId>,
    pub tariff: Tariff,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Minimum {
    pub amount: Money,
    pub wallet: Option<Named<MetricId>>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Trial {
    pub days: u32,
    pub then: Option<Named<PackageKey>>,
}

impl Offer {
    /// For one term.
    pub fn fee_for(&self, seats: u32) -> Money {
        self.fee + self.seat_fee.times(seats)
    }

    /// A term's fee and minimums.
    pub fn worth(&self, seats: u32) -> Money {
        self.fee_for(seats) + self.minimum.as_ref().map_or(Money::ZERO, |it| it.amount.times(self.interval as u32))
    }

    pub fn price(&self, metric: MetricId) -> Option<&Tariff> {
        self.prices.iter().find(|price| price.metric.id == metric).map(|price| &price.tariff)
    }

    pub fn has_credit(&self, metric: MetricId) -> bool {
        self.credits.iter().any(|credit| credit.metric.id == metric)
    }

    /// The one that pays its minimum.
    pub fn wallet(&self) -> Option<MetricId> {
        Some(self.minimum.as_ref()?.wallet.as_ref()?.id)
    }

    /// The package that follows it, if it is a trial.
    pub fn then(&self) -> Option<&Named<PackageKey>> {
        self.trial.as_ref()?.then.as_ref()
    }

    pub fn metrics(&self) -> impl Iterator<Item = &Named<MetricId>> {
        let (credited, priced) = (self.credits.iter().map(|it| &it.metric), self.prices.iter().map(|it| &it.metric));
        credited.chain(priced).chain(self.minimum.iter().flat_map(|it| &it.wallet))
    }
}
