//! What a token bucket promises.

use snug_api::Code;

use super::*;

fn policy(max: i64, window: i64, since: Micros) -> Policy {
    Policy { limits: Limits::new(max, window).unwrap(), since }
}

fn run(local: &Local, who: &str, policy: Policy, action: Action) -> Outcome {
    local.run(&operation(Space(1), who, Rule::bucket(policy), action)).unwrap()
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
        run(&store, "a", policy, Action::Fill);
        for event in events {
            match event {
                Event::Pause(pause) => {
                    clock.advance(pause);
                    let elapsed = (clock.now() - latest).max(0);
                    latest += elapsed;
                    slack += elapsed as f64 / 1e6 * f64::from(policy.limits.max) / f64::from(policy.limits.window);
                    // The store hears of each high-water mark, as it would from any other caller.
                    run(&store, "a", policy, Action::Give(0, 0));
                }
                Event::Check(cost) if run(&store, "a", policy, Action::Take(cost)).applied => {
                    slack -= f64::from(cost);
                    charges.push(cost);
                }
                Event::Check(cost) => {
                    prop_assert!(slack < f64::from(cost) + 1e-4, "denied {cost} with {slack} to spare")
                }
                Event::Refund => {
                    let cost = charges.pop().unwrap_or(0);
                    run(&store, "a", policy, Action::Give(cost, 0));
                    slack += f64::from(cost);
                }
                Event::Change(limits) => {
                    policy = Policy { limits, since: latest };
                    run(&store, "a", policy, Action::Look(0));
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
        run(&store, "a", policy, Action::Take(limits.max));
        clock.advance(pause);
        let wait = run(&store, "a", policy, Action::Look(cost)).readings[0].blocked;
        let wait = if let Some(Blocked::Until(time)) = wait { time - clock.now() } else { 0 };
        if wait > 2 {
            clock.advance(wait - 3);
            prop_assert!(!run(&store, "a", policy, Action::Take(cost)).applied);
            clock.advance(3 - wait);
        }
        clock.advance(wait);
        prop_assert!(run(&store, "a", policy, Action::Take(cost)).applied);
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
    run(&store, "a", old, Action::Take(10));
    clock.advance(5 * SECOND);
    let remaining = |policy| run(&store, "a", policy, Action::Look(0)).readings[0].remaining;
    assert_eq!((remaining(new), remaining(old)), (2 + 30, 2 + 30));
}

#[test]
fn charges_in_one_microsecond_have_different_stamps_even_through_a_reset() {
    let store = local(&Clock::stopped_at(START));
    let policy = policy(10, 10, START);
    let stamps = [Action::Take(1), Action::Fill, Action::Take(1)]
        .map(|effect| run(&store, "a", policy, effect).readings[0].stamp);
    assert_eq!(stamps, [START, START, START + 1]);
}

#[test]
fn a_full_store_refuses_newcomers_and_forgets_only_buckets_that_have_refilled() {
    let clock = Clock::stopped_at(START);
    let policy = policy(10, 10, START);
    let store = Local::new(Vec::new(), 2, clock.clone());
    let take = |who, cost| store.run(&operation(Space(1), who, Rule::bucket(policy), Action::Take(cost)));
    assert!(take("heavy", 9).is_ok() && take("light", 1).is_ok());
    assert_eq!(take("new", 1).unwrap_err().code, Code::Unavailable);
    clock.advance(SECOND);
    store.tidy();
    assert!(take("new", 1).is_ok());
    assert_eq!(take("heavy", 1).unwrap().readings[0].remaining, 1);
}

#[tokio::test]
async fn an_idle_bucket_outlives_its_window_and_a_sweep_can_keep_it_longer() {
    let clock = Clock::stopped_at(START);
    let store = local(&clock);
    let short = policy(10, 10, START);
    let long = policy(10, 1000, START + 1);
    let run = |space, policy, effect| {
        let mut operation = operation(space, "a", Rule::bucket(policy), effect);
        operation.steps[0].claims[0].idle_seconds = 1;
        store.run(&operation).unwrap().readings[0].remaining
    };
    assert_eq!((run(Space(1), short, Action::Take(10)), run(Space(2), short, Action::Take(10))), (0, 0));
    let mut sweeps = Sweeps::default();
    ["b", "ab", "ab*", "b*"].into_iter().for_each(|other| sweeps.keep(Space(1), other, 1000));
    sweeps.keep(Space(2), "*", 20);
    sweeps.keep(Space(2), "a", 1000);
    store.sweep(&sweeps).await;
    clock.advance(9 * SECOND);
    assert_eq!(run(Space(1), short, Action::Look(0)), 9);
    clock.advance(91 * SECOND);
    assert_eq!((run(Space(1), long, Action::Look(0)), run(Space(2), long, Action::Look(0))), (10, 1));
}

#[test]
fn a_burst_is_the_capacity_and_the_rate_stays() {
    let clock = Clock::stopped_at(START);
    let store = local(&clock);
    let run = |burst, since, action| {
        let rule = Rule::TokenBucket { policy: policy(60, 60, since), burst };
        store.run(&operation(Space(1), "a", rule, action)).unwrap().readings[0]
    };
    assert_eq!(run(2, START, Action::Take(3)).blocked, Some(Blocked::Forever));
    assert_eq!(run(2, START, Action::Take(2)).clear_at, START + 2 * SECOND);
    clock.advance(50 * SECOND);
    let raised = run(500, clock.now(), Action::Look(3));
    assert_eq!((raised.remaining, raised.blocked), (2, Some(Blocked::Until(clock.now() + SECOND))));
}

#[test]
fn a_debt_is_at_most_a_years_refill_and_is_kept_until_it_is_paid() {
    let clock = Clock::stopped_at(START);
    let store = local(&clock);
    let run = |action| {
        let mut operation = operation(Space(1), "a", Rule::bucket(policy(10, 10, START)), action);
        operation.steps[0].claims[0].idle_seconds = 0;
        store.run(&operation).unwrap()
    };
    let year = 366 * Micros::from(DAY_SECONDS) * SECOND;
    assert!(run(Action::Force(1_000_000_000)).applied && run(Action::Force(1)).applied);
    clock.advance(year);
    store.tidy();
    assert_eq!(run(Action::Take(1)).readings[0].blocked, Some(Blocked::Until(START + year + SECOND)));
}
