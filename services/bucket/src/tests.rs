//! Seeded properties of both stores, on a clock that the tests move.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use snug_runtime::redis::Redis;
use snug_runtime::time::{Clock, DAY_SECONDS, Micros, SECOND};
use snug_runtime::{Code, Settings, Tasks};
use snug_testkit::RedisServers;

use crate::local::Local;
use crate::remote::Remote;
use crate::store::Backend;
use crate::*;

const START: Micros = 1_800_000_000 * SECOND;
const STRIPE: Stripe = Stripe(7);
/// Redis expires keys by its own clock, so the tests keep them for longer than they run.
const FOR_EVER: u32 = 50 * 366 * DAY_SECONDS;

fn runner(cases: u32) -> TestRunner {
    TestRunner::new(Config { cases, rng_seed: RngSeed::Fixed(2026), failure_persistence: None, ..Config::default() })
}

fn policy(max: i64, window: i64, since: Micros) -> Policy {
    Policy { limits: Limits::new(max, window).unwrap(), since }
}

fn step(space: Space, who: &str, policy: Policy, effect: Effect) -> Step {
    Step { key: Key::bucket(STRIPE, space, who, ""), policy, effect, idle_seconds: FOR_EVER, counted_in: Some(space) }
}

fn local(clock: &Clock) -> Local {
    Local::new(Vec::new(), usize::MAX, clock.clone())
}

fn run(local: &Local, who: &str, policy: Policy, effect: Effect) -> Outcome {
    local.run(&Operation::single(STRIPE, step(Space(1), who, policy, effect))).unwrap()
}

fn any_limits() -> impl Strategy<Value = Limits> {
    let max = prop_oneof![4 => 1..20_i64, 1 => 1..=1_000_000_000_i64];
    let window = prop_oneof![4 => 1..100_i64, 1 => 1..=31_622_400_i64];
    (max, window).prop_map(|(max, window)| Limits::new(max, window).unwrap())
}

fn any_pause() -> impl Strategy<Value = Micros> {
    prop_oneof![Just(0), 0..5 * SECOND, 0..5000 * SECOND, -5 * SECOND..0]
}

fn any_effect() -> impl Strategy<Value = Effect> {
    let amount = || prop_oneof![5 => 1..8_u32, 1 => 1..=1_000_000_u32];
    prop_oneof![
        6 => amount().prop_map(Effect::Take),
        1 => amount().prop_map(Effect::Try),
        2 => amount().prop_map(Effect::Give),
        1 => Just(Effect::Look),
        1 => Just(Effect::Fill),
    ]
}

#[test]
fn the_script_and_the_in_process_store_agree() {
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let servers = RedisServers::single();
    let redis = runtime.block_on(Redis::open(&servers.settings().into_iter().collect::<Settings>(), &Tasks::default()));
    let redis = redis.unwrap().unwrap();

    // An operation has one of three policies, so that some are stale. A call is several operations.
    let steps = (0..3_usize, prop::collection::vec((0..3_usize, any_effect()), 1..4));
    let once = prop::option::weighted(0.3, (0..4_u128, 0..2_u64, any::<bool>()));
    let calls = prop::collection::vec((any_pause(), prop::collection::vec((steps, once), 1..5)), 1..25);
    let policies = prop::array::uniform3((any_limits(), 0..20 * SECOND));
    let outcome = runner(300).run(&(policies, calls), |(policies, calls)| {
        let clock = Clock::stopped_at(START);
        let space = Space::random();
        let stores = [Backend::Local(local(&clock).into()), Backend::Remote(Remote::new(redis.clone(), clock.clone()))]
            .map(Store);
        let policies = policies.map(|(limits, since)| Policy { limits, since: START + since });
        for (pause, operations) in calls {
            clock.advance(pause);
            let operation = |((n, steps), once): ((usize, Vec<_>), Option<_>)| Operation {
                stripe: STRIPE,
                // A memo belongs to one operation, and so to one number of steps.
                once: once.map(|(id, nonce, ends): (u128, u64, bool)| Once {
                    key: Key::memo(STRIPE, space, id * 100 + u128::from(ends) * 10 + steps.len() as u128),
                    nonce,
                    deadline: ends.then_some(START + 60 * SECOND),
                    keep: Micros::from(FOR_EVER) * SECOND,
                }),
                steps: steps
                    .into_iter()
                    .map(|(who, effect): (usize, _)| step(space, ["a", "b", "c"][who], policies[n], effect))
                    .collect(),
            };
            let operations: Vec<_> = operations.into_iter().map(operation).collect();
            let [ours, theirs] = stores.each_ref().map(|store| runtime.block_on(store.run_each(operations.clone())));
            prop_assert_eq!(ours, theirs);
        }
        let [ours, theirs] = stores.each_ref().map(|store| runtime.block_on(store.counters(space)));
        prop_assert_eq!(ours, theirs);
        Ok(())
    });
    outcome.unwrap();
}

#[derive(Clone, Debug)]
enum Event {
    Pause(Micros),
    Check(u32),
    Refund,
    Change(Limits),
}

/// The bound holds over every stretch of the history, not only from its start, so idle time cannot hide a burst.
#[test]
fn no_history_admits_more_than_capacity_plus_refill_plus_refunds() {
    let event = prop_oneof![
        3 => any_pause().prop_map(Event::Pause),
        8 => (1..6_u32).prop_map(Event::Check),
        1 => Just(Event::Refund),
        1 => any_limits().prop_map(Event::Change),
    ];
    let outcome = runner(1000).run(&(any_limits(), prop::collection::vec(event, 1..150)), |(limits, events)| {
        let clock = Clock::stopped_at(START);
        let store = local(&clock);
        let mut policy = Policy { limits, since: START };
        let mut latest = START;
        // The least, over all stretches that end now, of what the bound allows less what was admitted.
        let mut slack = f64::from(limits.max);
        let mut charges = Vec::new();
        run(&store, "a", policy, Effect::Fill);
        for event in events {
            match event {
                Event::Pause(pause) => {
                    clock.advance(pause);
                    let elapsed = (clock.now() - latest).max(0);
                    latest += elapsed;
                    slack += elapsed as f64 / 1e6 * f64::from(policy.limits.max) / f64::from(policy.limits.window);
                    // The store hears of each high-water mark, as it would from any other caller.
                    run(&store, "a", policy, Effect::Give(0));
                }
                Event::Check(cost) if run(&store, "a", policy, Effect::Take(cost)).applied => {
                    slack -= f64::from(cost);
                    charges.push(cost);
                }
                Event::Check(cost) => {
                    prop_assert!(slack < f64::from(cost) + 1e-4, "denied {cost} with {slack} to spare")
                }
                Event::Refund => {
                    let cost = charges.pop().unwrap_or(0);
                    run(&store, "a", policy, Effect::Give(cost));
                    slack += f64::from(cost);
                }
                Event::Change(limits) => {
                    policy = Policy { limits, since: latest };
                    run(&store, "a", policy, Effect::Look);
                }
            }
            slack = slack.min(policy.limits.max.into());
            prop_assert!(slack > -1e-4, "overshot by {}", -slack);
        }
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn a_client_that_waits_as_told_is_let_in_and_no_sooner() {
    let outcome = runner(3000).run(&(any_limits(), 0.0..1.0_f64, 0..5 * SECOND), |(limits, share, pause)| {
        let clock = Clock::stopped_at(START);
        let policy = Policy { limits, since: START };
        let store = local(&clock);
        let cost = 1 + (share * f64::from(limits.max)) as u32;
        run(&store, "a", policy, Effect::Take(limits.max));
        clock.advance(pause);
        let wait = run(&store, "a", policy, Effect::Look).readings[0].level.holds_at(cost).unwrap() - clock.now();
        if wait > 2 {
            clock.advance(wait - 3);
            prop_assert!(!run(&store, "a", policy, Effect::Take(cost)).applied);
            clock.advance(3 - wait);
        }
        clock.advance(wait);
        prop_assert!(run(&store, "a", policy, Effect::Take(cost)).applied);
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn time_refills_at_the_rate_that_held_and_a_stale_caller_cuts_nothing() {
    let clock = Clock::stopped_at(START);
    let store = local(&clock);
    let old = policy(10, 10, START);
    let new = policy(100, 10, START + 2 * SECOND);
    run(&store, "a", old, Effect::Take(10));
    clock.advance(5 * SECOND);
    let remaining = |policy| run(&store, "a", policy, Effect::Look).readings[0].level.remaining();
    assert_eq!((remaining(new), remaining(old)), (2 + 30, 2 + 30));
}

#[test]
fn charges_in_one_microsecond_have_different_stamps_even_through_a_reset() {
    let store = local(&Clock::stopped_at(START));
    let policy = policy(10, 10, START);
    let stamps = [Effect::Take(1), Effect::Fill, Effect::Take(1)]
        .map(|effect| run(&store, "a", policy, effect).readings[0].level.stamp);
    assert_eq!(stamps, [START, START, START + 1]);
}

#[test]
fn a_full_store_refuses_newcomers_and_forgets_only_buckets_that_have_refilled() {
    let clock = Clock::stopped_at(START);
    let policy = policy(10, 10, START);
    let store = Local::new(Vec::new(), 2, clock.clone());
    let take = |who, cost| store.run(&Operation::single(STRIPE, step(Space(1), who, policy, Effect::Take(cost))));
    assert!(take("heavy", 9).is_ok() && take("light", 1).is_ok());
    assert_eq!(take("new", 1).unwrap_err().code, Code::Unavailable);
    clock.advance(SECOND);
    store.tidy();
    assert!(take("new", 1).is_ok());
    assert_eq!(take("heavy", 1).unwrap().readings[0].level.remaining(), 1);
}

#[test]
fn an_idle_bucket_outlives_its_window_and_a_sweep_can_keep_it_longer() {
    let clock = Clock::stopped_at(START);
    let store = local(&clock);
    let short = policy(10, 10, START);
    let long = policy(10, 1000, START + 1);
    let run = |space, policy, effect| {
        let step = Step { idle_seconds: 1, ..step(space, "a", policy, effect) };
        store.run(&Operation::single(STRIPE, step)).unwrap().readings[0].level.remaining()
    };
    assert_eq!((run(Space(1), short, Effect::Take(10)), run(Space(2), short, Effect::Take(10))), (0, 0));
    store.sweep(&[(Space(2), Sweep::Keep { seconds: 1000 })].into());
    clock.advance(9 * SECOND);
    assert_eq!(run(Space(1), short, Effect::Look), 9);
    clock.advance(91 * SECOND);
    assert_eq!((run(Space(1), long, Effect::Look), run(Space(2), long, Effect::Look)), (10, 1));
}
