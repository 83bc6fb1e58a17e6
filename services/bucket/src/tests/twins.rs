//! The script and the in-process store give the same answers.

use snug_base::{Settings, Tasks};
use snug_testkit::RedisServers;
use tokio::runtime::Runtime;

use super::*;
use crate::redis::Redis;
use crate::remote::Remote;
use crate::store::Backend;

struct Twins {
    runtime: Runtime,
    redis: Redis,
    servers: RedisServers,
}

impl Twins {
    fn start() -> Self {
        let runtime = Runtime::new().unwrap();
        let servers = RedisServers::single();
        let settings = servers.settings().into_iter().collect::<Settings>();
        let redis = runtime.block_on(Redis::open(&settings, &Tasks::default())).unwrap().unwrap();
        Self { runtime, redis, servers }
    }

    fn stores(&self, clock: &Clock) -> [Store; 2] {
        [Backend::Local(local(clock).into()), Backend::Remote(Remote::new(self.redis.clone(), clock.clone()))]
            .map(Store)
    }

    fn agree(&self, stores: &[Store; 2], operations: &[Operation]) -> Result<Vec<Outcome>, TestCaseError> {
        let [ours, theirs] = stores.each_ref().map(|store| self.runtime.block_on(store.run_each(operations.to_vec())));
        prop_assert_eq!(&ours, &theirs);
        Ok(ours.into_iter().map(Result::unwrap).collect())
    }
}

/// One of each kind. Two in three windows have the same length, so that they meet on a key with other numbers.
fn any_rules() -> impl Strategy<Value = [Rule; 4]> {
    let window = || (1..12_u32, prop::sample::select(&[5, 5, 8][..])).prop_map(|(max, window)| Limits { max, window });
    let burst = prop::option::of(prop_oneof![1..30_u32, 1..=1_000_000_000_u32]);
    let uneven = (-20 * SECOND..20 * SECOND).prop_map(|at| Calendar([0, 4, 9, 15].map(|n| START + at + n * SECOND)));
    let calendar = prop_oneof![Just(Calendar::EPOCH), uneven];
    ((any_limits(), 0..20 * SECOND, burst), (window(), calendar), window(), window()).prop_map(
        |((limits, since, burst), (fixed, calendar), sliding, slots)| {
            let policy = Policy { limits, since: START + since };
            [
                Rule::TokenBucket { policy, burst: burst.unwrap_or(limits.max) },
                Rule::FixedWindow { policy: Policy { limits: fixed, ..policy }, calendar },
                Rule::SlidingWindow(sliding),
                Rule::Concurrency(slots),
            ]
        },
    )
}

/// A charge id here counts back through those that have been issued.
fn any_action() -> impl Strategy<Value = Action> {
    let amount = || prop_oneof![8 => 1..4_u32, 1 => 1..=1_000_000_000_u32];
    prop_oneof![
        10 => amount().prop_map(Action::Take),
        2 => amount().prop_map(Action::Try),
        6 => (amount(), 0..=60_000_u32).prop_map(|(amount, wait)| Action::Wait(amount, wait)),
        1 => (amount(), 0..=60_000_u32).prop_map(|(amount, wait)| Action::TryWait(amount, wait)),
        1 => amount().prop_map(Action::Force),
        4 => (amount(), 0..5_i64).prop_map(|(amount, back)| Action::Give(amount, back)),
        2 => (0..5_i64).prop_map(Action::Renew),
        2 => (0..4_u32).prop_map(Action::Look),
        1 => Just(Action::Fill),
    ]
}

fn with_charge_id(action: Action, issued: &[ChargeId]) -> Action {
    let charge_id = |back: ChargeId| issued.iter().rev().nth(back as usize).copied().unwrap_or(START);
    match action {
        Action::Give(amount, back) => Action::Give(amount, charge_id(back)),
        Action::Renew(back) => Action::Renew(charge_id(back)),
        other => other,
    }
}

/// A memo's id comes again with other steps, as after a change of plan.
fn any_once(space: Space, id: u128) -> Once {
    match id % 2 {
        0 => Once::memo(STRIPE, space, id, MemoFormat::Records, Micros::from(FOR_EVER) * SECOND),
        _ => Once::marker(STRIPE, space, id, START + 60 * SECOND),
    }
}

#[test]
fn the_script_and_the_in_process_store_agree() {
    let twins = Twins::start();
    // An operation has one of three sets of rules, so that some are stale. A call is several operations.
    let kinds = prop::sample::subsequence(vec![0, 1, 2, 3], 0..=4);
    let steps = prop::collection::vec((prop::sample::select(&["a", "a", "b"][..]), kinds, any_action()), 1..3);
    let operations = prop::collection::vec((0..3_usize, steps, prop::option::weighted(0.15, 0..8_u128)), 1..5);
    let calls = prop::collection::vec((prop_oneof![9 => short_pause(), 1 => any_pause()], operations), 1..30);
    let outcome = runner(400).run(&(prop::array::uniform3(any_rules()), calls), |(rules, calls)| {
        let clock = Clock::stopped_at(START);
        let space = Space::random();
        let stores = twins.stores(&clock);
        let mut issued = Vec::new();
        for (pause, operations) in calls {
            clock.advance(pause);
            let operation = |(set, steps, once): (usize, Vec<_>, Option<u128>)| {
                let step = |(who, kinds, action): (_, Vec<usize>, _)| {
                    let rules: Vec<_> = kinds.into_iter().map(|kind| rules[set][kind]).collect();
                    step(space, who, &rules, with_charge_id(action, &issued))
                };
                Operation {
                    stripe: STRIPE,
                    steps: steps.into_iter().map(step).collect(),
                    once: once.map(|id| any_once(space, id)),
                    owner: None,
                }
            };
            let outcomes = twins.agree(&stores, &operations.into_iter().map(operation).collect::<Vec<_>>())?;
            issued.extend(outcomes.iter().filter_map(|outcome| Some(outcome.readings.first()?.stamp + REFUNDABLE)));
            issued.dedup();
        }
        let [ours, theirs] = stores.each_ref().map(|store| twins.runtime.block_on(store.counters(space)));
        prop_assert_eq!(ours, theirs);
        Ok(())
    });
    outcome.unwrap();
}

/// Most of these calls are decided by `plain.lua`, and some are left by it part of the way through.
#[test]
fn they_agree_on_calls_that_only_take_from_single_buckets() {
    let twins = Twins::start();
    let bucket = (any_limits(), 0..2_i64, prop::option::weighted(0.3, 1..30_u32)).prop_map(|(limits, since, burst)| {
        Rule::TokenBucket { policy: Policy { limits, since: START + since }, burst: burst.unwrap_or(limits.max) }
    });
    let action = prop_oneof![30 => (1..4_u32).prop_map(Action::Take), 1 => any_action()];
    let ask = (0..3_usize, prop::bool::weighted(0.03), action, prop::option::weighted(0.2, 0..40_u128));
    let calls = prop::collection::vec((short_pause(), prop::collection::vec(ask, 1..8)), 1..30);
    let outcome = runner(200).run(&(prop::array::uniform3(bucket), calls), |(rules, calls)| {
        let clock = Clock::stopped_at(START);
        let spaces = [Space::random(), Space::random()];
        let stores = twins.stores(&clock);
        for (pause, asks) in calls {
            clock.advance(pause);
            let ask = |(who, has_other_rule, action, once): (usize, bool, _, Option<u128>)| {
                let (space, rule) = (spaces[who % 2], rules[(who + usize::from(has_other_rule)) % 3]);
                Operation {
                    once: once.map(|id| any_once(space, id * 2)),
                    ..operation(space, &who.to_string(), rule, action)
                }
            };
            twins.agree(&stores, &asks.into_iter().map(ask).collect::<Vec<_>>())?;
        }
        for space in spaces {
            let [ours, theirs] = stores.each_ref().map(|store| twins.runtime.block_on(store.counters(space)));
            prop_assert_eq!(ours, theirs);
        }
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn a_stored_pin_that_was_never_decided_is_decided_once() {
    let twins = Twins::start();
    let stores = twins.stores(&Clock::stopped_at(START));
    let bucket = [Rule::bucket(Policy { limits: Limits { max: 5, window: 60 }, since: START })];
    let steps = vec![step(Space(1), "a", &bucket, Action::Try(2)), step(Space(1), "b", &bucket, Action::Try(6))];
    let once = Once::memo(STRIPE, Space(1), 1, MemoFormat::Buckets, 60 * SECOND);
    let keyed = Operation { stripe: STRIPE, steps, once: Some(once), owner: None };
    let outcomes = twins.agree(&stores, &[keyed.clone(), keyed]).unwrap();
    assert_eq!(outcomes[1], Outcome { replayed: true, ..outcomes[0].clone() });
}

#[test]
fn forced_charges_cannot_grow_a_log_without_end() {
    let twins = Twins::start();
    let clock = Clock::stopped_at(START);
    let stores = twins.stores(&clock);
    let window = |action| operation(Space(1), "a", Rule::SlidingWindow(Limits { max: 1000, window: 60 }), action);
    for _ in 0..3 {
        twins.agree(&stores, &vec![window(Action::Force(1)); 900]).unwrap();
        clock.advance(SECOND);
    }
    let denial = twins.agree(&stores, &[window(Action::Take(1))]).unwrap();
    assert_eq!(denial[0].readings[0].blocked, Some(Blocked::Until(START + 61 * SECOND)));
    let key = window(Action::Fill).steps[0].claims[0].key.clone();
    assert_eq!(RedisServers::ask(twins.servers.nodes[0].0, &["strlen", key.as_str()]), (24 + 2000 * 20).to_string());
}
