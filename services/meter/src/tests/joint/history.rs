//! What can happen to two teams, under two metrics and the two budgets that those feed.

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::{collection, option, sample};
use snug_runtime::time::Micros;

use crate::tests::{DAY, HOUR, MINUTE};

/// Of a dollar or of a unit. No price has a fraction of one, so rounding hides nothing.
pub type Hundredths = i64;

pub const USERS: [&str; 5] = ["acme", "acme/ada", "acme/lab", "acme/lab/bo", "solo"];
pub const ROOTS: [&str; 2] = ["acme", "solo"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Metric {
    /// Priced by model.
    Tokens,
    Images,
    /// A monthly wallet over both.
    Spend,
    /// A daily budget of tokens.
    Daily,
}

#[derive(Clone, Copy, Debug)]
pub struct Usage {
    pub metric: Metric,
    pub units: i64,
    pub large: bool,
}

#[derive(Clone, Debug)]
pub enum Act {
    Ingest {
        user: &'static str,
        key: u8,
        usage: Usage,
        age: Micros,
    },
    Void(Index),
    /// On the wallet.
    Reserve {
        user: &'static str,
        events: Vec<Usage>,
        hours: i64,
    },
    /// For this share of what was held.
    Commit {
        which: Index,
        percent: i64,
    },
    Grant {
        root: &'static str,
        metric: Metric,
        amount: Hundredths,
        delay: Micros,
        life: Option<Micros>,
        priority: u8,
    },
    VoidGrant(Index),
    Charge {
        root: &'static str,
        amount: Hundredths,
    },
}

#[derive(Clone, Debug)]
pub enum Step {
    /// They race, on both replicas. So may both replicas' closing of all the time since the last close.
    Race {
        acts: Vec<Act>,
        closing: Option<Closing>,
    },
    /// An event that meets no other, and so must be taken if and only if `check` allows it.
    Alone {
        user: &'static str,
        usage: Usage,
    },
    /// Of a large model's token from now on, for all or for one root.
    Price {
        root: Option<&'static str>,
        price: Hundredths,
    },
    Wait(Micros),
}

#[derive(Clone, Copy, Debug)]
pub enum Closing {
    ForAll,
    OneByOne,
}

fn any_usage() -> impl Strategy<Value = Usage> {
    prop_oneof![
        3 => (1..40_i64, any::<bool>()).prop_map(|(units, large)| Usage { metric: Metric::Tokens, units, large }),
        1 => (1..3_i64).prop_map(|units| Usage { metric: Metric::Images, units, large: false }),
    ]
}

fn any_act() -> impl Strategy<Value = Act> {
    let user = || sample::select(&USERS);
    let root = || sample::select(&ROOTS);
    let age = prop_oneof![4 => Just(0), 1 => 0..2 * DAY, 1 => 0..30 * DAY];
    let budget = sample::select(&[Metric::Spend, Metric::Spend, Metric::Daily]);
    let times = (prop_oneof![4 => Just(0), 1 => 0..2 * DAY], option::of(HOUR..20 * DAY));
    prop_oneof![
        10 => (user(), 0..60_u8, any_usage(), age).prop_map(|(user, key, usage, age)| Act::Ingest { user, key, usage, age }),
        3 => any::<Index>().prop_map(Act::Void),
        4 => (user(), collection::vec(any_usage(), 1..3), 1..168_i64)
            .prop_map(|(user, events, hours)| Act::Reserve { user, events, hours }),
        3 => (any::<Index>(), 0..150_i64).prop_map(|(which, percent)| Act::Commit { which, percent }),
        3 => (root(), budget, 1..200_i64, times, 49..52_u8).prop_map(|(root, metric, size, (delay, life), priority)| {
            let amount = if metric == Metric::Spend { size } else { size * 25 };
            Act::Grant { root, metric, amount, delay, life, priority }
        }),
        1 => any::<Index>().prop_map(Act::VoidGrant),
        1 => (root(), -100..100_i64).prop_map(|(root, amount)| Act::Charge { root, amount }),
    ]
}

pub fn any_history() -> impl Strategy<Value = Vec<Step>> {
    let closing = option::weighted(0.2, sample::select(&[Closing::ForAll, Closing::OneByOne]));
    let step = prop_oneof![
        10 => (collection::vec(any_act(), 1..10), closing).prop_map(|(acts, closing)| Step::Race { acts, closing }),
        3 => (sample::select(&USERS), any_usage()).prop_map(|(user, usage)| Step::Alone { user, usage }),
        1 => (option::of(sample::select(&ROOTS)), 0..6_i64).prop_map(|(root, price)| Step::Price { root, price }),
        4 => prop_oneof![0..5 * MINUTE, 0..DAY, 0..20 * DAY].prop_map(Step::Wait),
    ];
    collection::vec(step, 8..24)
}
