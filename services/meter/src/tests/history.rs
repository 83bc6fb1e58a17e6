//! What can happen to a team and a lone user, under three priced metrics and the two budgets that those feed.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::{collection, option};
use snug_base::time::Micros;

use super::{DAY, HOUR, MINUTE};

pub type User = &'static str;
/// One of whatever there is by then, counted round.
pub type Pick = usize;

pub const USERS: [User; 4] = ["acme", "acme/lab", "acme/lab/bo", "solo"];
pub const ROOTS: [User; 2] = ["acme", "solo"];
/// No time in a history is further back than this.
pub const OLDEST: Micros = 70 * DAY;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Metric {
    /// It feeds both budgets, when it is linked.
    Tokens,
    /// It feeds the wallet, and has a quota and alarms of its own.
    Images,
    /// It feeds the budget of cost, and can have steps.
    Calls,
    Wallet,
    Cost,
}

pub const SOURCES: [Metric; 3] = [Metric::Tokens, Metric::Images, Metric::Calls];
pub const LIMITED: [Metric; 3] = [Metric::Images, Metric::Wallet, Metric::Cost];

#[derive(Clone, Debug)]
pub struct History {
    /// Of each that is [`LIMITED`].
    pub windows: [&'static str; 3],
    pub steps: Vec<Step>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Usage {
    pub user: User,
    pub metric: Metric,
    pub units: i64,
    pub large: bool,
}

/// In whole dollars, so that rounding hides nothing. With steps, the first [`Rate::STEP`] units cost `per_unit`.
#[derive(Clone, Copy, Debug)]
pub struct Rate {
    pub per_unit: i64,
    pub above: Option<Above>,
}

#[derive(Clone, Copy, Debug)]
pub struct Above {
    pub per_unit: i64,
    pub flat: i64,
    pub by_volume: bool,
}

impl Rate {
    pub const STEP: i64 = 10;
    pub const OPENING: Self = Self { per_unit: 1, above: None };
}

#[derive(Clone, Copy, Debug)]
pub enum Act {
    Ingest { usage: Usage, key: u8, age: Micros, overage: bool },
    Void(Pick),
    Reserve { usage: Usage, on_budget: bool, hours: i64 },
    Commit { which: Pick, percent: i64, plain: bool },
    Grant { metric: Metric, user: User, units: i64, age: Option<Micros>, life: Option<Micros>, priority: u8 },
}

#[derive(Clone, Debug)]
pub enum Step {
    /// They share one replica's transaction, in this order.
    Batch {
        acts: Vec<Act>,
        replica: usize,
    },
    /// Events that reach both replicas at once.
    Race(Vec<Usage>),
    VoidGrant(Pick),
    /// `large` has a rule of its own.
    Price {
        metric: Metric,
        root: Option<User>,
        age: Micros,
        rate: Rate,
        large: Option<Rate>,
    },
    DeletePrice(Pick),
    Limit {
        metric: Metric,
        user: User,
        hard: i64,
    },
    Anchor {
        metric: Metric,
        root: User,
        age: Micros,
    },
    Window {
        metric: Metric,
        window: &'static str,
    },
    /// Takes tokens out of a budget, or puts them back.
    Relink(Metric),
    /// Deletes it, and makes it again.
    Remake(Metric),
    Erase(User),
    /// For all, without a root.
    Close {
        root: Option<User>,
        age: Micros,
        gap: Option<Micros>,
    },
    Wait(Micros),
    /// Gives each metric a `retain_days`.
    Drop {
        days: u32,
        stage: DropStage,
    },
    Audit {
        empties_cache: bool,
    },
}

/// The last that a drop gets through.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum DropStage {
    Seal,
    Split,
    Delete,
}

fn any_user() -> impl Strategy<Value = User> {
    prop_oneof![Just("acme"), select(&USERS)]
}

fn any_root() -> impl Strategy<Value = User> {
    select(&["acme", "acme", "acme", "solo"])
}

fn any_window() -> impl Strategy<Value = &'static str> {
    select(&["day", "week", "month", "month", "billing_cycle", "prepaid", "prepaid"])
}

/// Many fall in one quarter hour, and some are a little ahead.
fn any_age() -> impl Strategy<Value = Micros> {
    let hours = |most| (0..most / HOUR).prop_map(|hours: i64| hours * HOUR);
    prop_oneof![3 => Just(0), 1 => -4 * MINUTE..20 * MINUTE, 2 => hours(3 * DAY), 2 => hours(20 * DAY), 1 => hours(OLDEST)]
}

fn any_usage(metrics: &'static [Metric]) -> impl Strategy<Value = Usage> {
    (any_user(), select(metrics), 0..12_i64, any::<bool>()).prop_map(|(user, metric, units, large)| Usage {
        user,
        metric,
        units,
        large,
    })
}

fn any_rate() -> impl Strategy<Value = Rate> {
    let above = (0..4_i64, select(&[0, 0, 7]), any::<bool>());
    let above = above.prop_map(|(per_unit, flat, by_volume)| Above { per_unit, flat, by_volume });
    (0..4_i64, option::weighted(0.8, above)).prop_map(|(per_unit, above)| Rate { per_unit, above })
}

fn any_act() -> impl Strategy<Value = Act> {
    let granted = prop_oneof![3 => (Just(Metric::Wallet), any_root()), 1 => (select(&LIMITED), any_root())];
    let granted = prop_oneof![8 => granted, 1 => (Just(Metric::Images), any_user())];
    let times = (option::of(prop_oneof![4 => any_age(), 1 => -5 * DAY..0]), option::of(HOUR..40 * DAY));
    prop_oneof![
        10 => (any_usage(&SOURCES), any::<u8>(), any_age(), prop::bool::weighted(0.2))
            .prop_map(|(usage, key, age, overage)| Act::Ingest { usage, key: key % 12, age, overage }),
        3 => any::<Pick>().prop_map(Act::Void),
        2 => (any_usage(&SOURCES), any::<bool>(), 1..168_i64)
            .prop_map(|(usage, on_budget, hours)| Act::Reserve { usage, on_budget, hours }),
        2 => (any::<Pick>(), 0..200_i64, any::<bool>())
            .prop_map(|(which, percent, plain)| Act::Commit { which, percent, plain }),
        3 => (granted, 1..25_i64, times, 49..52_u8).prop_map(|((metric, user), units, (age, life), priority)| {
            Act::Grant { metric, user, units, age, life, priority }
        }),
    ]
}

fn any_price() -> impl Strategy<Value = Step> {
    let rates = (any_rate(), option::of(any_rate()));
    (select(&SOURCES), option::of(any_root()), any_age(), rates).prop_map(|(metric, root, age, (rate, large))| {
        // A wallet's sources have no steps.
        let fit = |rate: Rate| Rate { above: rate.above.filter(|_| metric == Metric::Calls), ..rate };
        Step::Price { metric, root, age, rate: fit(rate), large: large.map(fit) }
    })
}

pub fn any_history() -> impl Strategy<Value = History> {
    let change = prop_oneof![
        3 => any::<Pick>().prop_map(Step::VoidGrant),
        6 => any_price(),
        2 => any::<Pick>().prop_map(Step::DeletePrice),
        2 => (select(&LIMITED), any_user(), 0..60_i64).prop_map(|(metric, user, hard)| Step::Limit { metric, user, hard }),
        1 => (select(&LIMITED), any_root(), any_age()).prop_map(|(metric, root, age)| Step::Anchor { metric, root, age }),
        1 => (select(&LIMITED[..2]), any_window()).prop_map(|(metric, window)| Step::Window { metric, window }),
        2 => select(&LIMITED[1..]).prop_map(Step::Relink),
        1 => select(&[Metric::Tokens, Metric::Wallet]).prop_map(Step::Remake),
        1 => select(&USERS).prop_map(Step::Erase),
    ];
    let step = prop_oneof![
        12 => (collection::vec(any_act(), 1..8), 0..2_usize).prop_map(|(acts, replica)| Step::Batch { acts, replica }),
        1 => collection::vec(any_usage(&[Metric::Tokens, Metric::Calls]), 2..8).prop_map(Step::Race),
        8 => change,
        4 => (option::of(any_root()), any_age(), option::weighted(0.2, HOUR..10 * DAY))
            .prop_map(|(root, age, gap)| Step::Close { root, age: age.max(0), gap }),
        5 => prop_oneof![0..HOUR, 0..DAY, 0..12 * DAY, 0..12 * DAY, 0..90 * DAY].prop_map(Step::Wait),
        // A hold lasts a week at most, so the twin can always be told of its commit.
        2 => (select(&[8, 8, 20]), select(&[DropStage::Seal, DropStage::Split, DropStage::Delete, DropStage::Delete]))
            .prop_map(|(days, stage)| Step::Drop { days, stage }),
        3 => any::<bool>().prop_map(|empties_cache| Step::Audit { empties_cache }),
    ];
    ([any_window(), any_window(), any_window()], collection::vec(step, 0..60))
        .prop_map(|(windows, steps)| History { windows, steps })
}
