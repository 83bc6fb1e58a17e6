//! Seeded properties of both stores, on a clock that the tests move.

mod buckets;
mod model;
mod picture;
mod shares;
mod twins;
mod waiting;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use snug_base::time::{Clock, DAY_SECONDS, Micros, SECOND};

use crate::local::Local;
use crate::*;

const START: Micros = 1_800_000_000 * SECOND;
const STRIPE: Stripe = Stripe(7);
/// Redis expires keys by its own clock, so the tests keep them for longer than they run.
const FOR_EVER: u32 = 50 * 366 * DAY_SECONDS;
const REFUNDABLE: Micros = 60 * SECOND;

/// An effect, with what it asks of each limit.
#[derive(Clone, Copy, Debug)]
enum Action {
    Look(u32),
    Take(u32),
    Try(u32),
    /// With the longest wait, in milliseconds.
    Wait(u32, u32),
    TryWait(u32, u32),
    Force(u32),
    Give(u32, ChargeId),
    Renew(ChargeId),
    Fill,
}

fn runner(cases: u32) -> TestRunner {
    TestRunner::new(Config { cases, rng_seed: RngSeed::Fixed(2026), failure_persistence: None, ..Config::default() })
}

fn step(space: Space, who: &str, rules: &[Rule], action: Action) -> Step {
    let charge = |max_wait_ms| Charge { refundable: REFUNDABLE, max_wait_ms };
    let (effect, need, amount) = match action {
        Action::Look(need) => (Effect::Look, need, 0),
        Action::Take(cost) => (Effect::Take(charge(0)), cost, cost),
        Action::Try(cost) => (Effect::Try(charge(0)), cost, cost),
        Action::Wait(cost, max_wait_ms) => (Effect::Take(charge(max_wait_ms)), cost, cost),
        Action::TryWait(cost, max_wait_ms) => (Effect::Try(charge(max_wait_ms)), cost, cost),
        Action::Force(cost) => (Effect::Take(charge(0)), 0, cost),
        Action::Give(amount, charge_id) => (Effect::Give(charge_id), 0, amount),
        Action::Renew(charge_id) => (Effect::Renew(charge_id), 0, 0),
        Action::Fill => (Effect::Fill, 0, 0),
    };
    let claim = |rule: &Rule| {
        let most = if matches!(rule, Rule::Concurrency(_)) { 1 } else { u32::MAX };
        let key = Key::limit(STRIPE, space, who, "", "", rule);
        Claim { key, rule: *rule, need: need.min(most), amount: amount.min(most), idle_seconds: FOR_EVER }
    };
    Step { effect, claims: rules.iter().map(claim).collect(), counted_in: Some(space) }
}

fn operation(space: Space, who: &str, rule: Rule, action: Action) -> Operation {
    Operation::single(STRIPE, step(space, who, &[rule], action))
}

fn local(clock: &Clock) -> Local {
    Local::new(Vec::new(), usize::MAX, clock.clone())
}

fn any_limits() -> impl Strategy<Value = Limits> {
    let max = prop_oneof![4 => 1..20_i64, 1 => 1..=1_000_000_000_i64];
    let window = prop_oneof![4 => 1..100_i64, 1 => 1..=31_622_400_i64];
    (max, window).prop_map(|(max, window)| Limits::new(max, window).unwrap())
}

fn any_pause() -> impl Strategy<Value = Micros> {
    prop_oneof![Just(0), 0..5 * SECOND, 0..5000 * SECOND, -5 * SECOND..0]
}

/// Often whole seconds, so that times meet the ends of windows exactly.
fn short_pause() -> impl Strategy<Value = Micros> {
    prop_oneof![2 => (-3..6_i64).prop_map(|seconds| seconds * SECOND), 1 => -1..2_i64, 1 => -SECOND..3 * SECOND]
}
