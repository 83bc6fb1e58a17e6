//! All that the meter has acknowledged, and what that comes to. It decides nothing, so calls may come in any order.

use std::collections::BTreeMap;

use snug_runtime::time::Micros;

use super::history::{Hundredths, Metric, Usage};
use crate::tests::DAY;

pub const SMALL_TOKEN: Hundredths = 1;
pub const LARGE_TOKEN: Hundredths = 3;
pub const IMAGE: Hundredths = 20;

#[derive(Default)]
pub struct Model {
    pub events: Vec<Event>,
    pub holds: Vec<Hold>,
    pub grants: Vec<Grant>,
    pub charges: BTreeMap<&'static str, Hundredths>,
    pub prices: Vec<Price>,
}

pub struct Event {
    pub user: &'static str,
    pub key: String,
    pub at: Micros,
    pub usage: Usage,
    pub voided: bool,
}

#[derive(Clone)]
pub struct Hold {
    pub id: String,
    pub user: &'static str,
    pub at: Micros,
    pub until: Micros,
    pub events: Vec<Usage>,
    pub settled: bool,
}

#[derive(Clone)]
pub struct Grant {
    pub root: &'static str,
    pub metric: Metric,
    pub key: String,
    pub amount: Hundredths,
}

pub struct Price {
    pub root: Option<&'static str>,
    pub from: Micros,
    pub price: Hundredths,
}

#[derive(Clone, Copy, Default)]
pub struct Count {
    pub used: Hundredths,
    pub reserved: Hundredths,
}

impl Metric {
    pub const WITH_QUOTAS: [Self; 3] = [Self::Images, Self::Spend, Self::Daily];

    pub fn allowance(self, user: &str) -> Hundredths {
        let [root, member] = match self {
            Self::Tokens => unreachable!("it has no quota"),
            Self::Images => [500, 300],
            Self::Spend => [400, 300],
            Self::Daily => [12_000, 9000],
        };
        if user.contains('/') { member } else { root }
    }

    /// A number for the window that holds a time.
    pub fn window(self, at: Micros) -> i64 {
        let date = jiff::tz::Offset::UTC.to_datetime(jiff::Timestamp::from_microsecond(at).unwrap());
        if self == Self::Spend { i64::from(date.year()) * 12 + i64::from(date.month()) } else { at / DAY }
    }
}

fn counts_for(user: &str, level: &str) -> bool {
    format!("{user}/").starts_with(&format!("{level}/"))
}

impl Model {
    fn cost(&self, user: &str, at: Micros, usage: Usage) -> Hundredths {
        let latest = |root| self.prices.iter().rfind(|price| price.root == root && price.from <= at);
        let large = latest(user.split('/').next()).or(latest(None)).map_or(LARGE_TOKEN, |price| price.price);
        let each = match usage {
            Usage { metric: Metric::Images, .. } => IMAGE,
            Usage { large: true, .. } => large,
            Usage { large: false, .. } => SMALL_TOKEN,
        };
        usage.units * each
    }

    fn share(&self, metric: Metric, user: &str, at: Micros, usage: Usage) -> Hundredths {
        match (metric, usage.metric) {
            (Metric::Spend, _) => self.cost(user, at, usage),
            (Metric::Daily | Metric::Tokens, Metric::Tokens) | (Metric::Images, Metric::Images) => usage.units * 100,
            _ => 0,
        }
    }

    /// For a user and those below it, by window.
    pub fn counts(&self, metric: Metric, level: &str, now: Micros) -> BTreeMap<i64, Count> {
        let mut counts = BTreeMap::<_, Count>::new();
        for event in self.events.iter().filter(|event| !event.voided && counts_for(event.user, level)) {
            counts.entry(metric.window(event.at)).or_default().used +=
                self.share(metric, event.user, event.at, event.usage);
        }
        for hold in self.holds.iter().filter(|hold| hold.is_open(now) && counts_for(hold.user, level)) {
            let shares = hold.events.iter().map(|&usage| self.share(metric, hold.user, hold.at, usage));
            counts.entry(metric.window(hold.at)).or_default().reserved += shares.sum::<Hundredths>();
        }
        counts
    }

    pub fn spend(&self, root: &str) -> Hundredths {
        self.counts(Metric::Spend, root, 0).values().map(|count| count.used).sum()
    }
}

impl Hold {
    pub fn is_open(&self, now: Micros) -> bool {
        !self.settled && now <= self.until
    }
}
