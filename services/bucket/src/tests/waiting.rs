//! What waiting in line promises.

use super::*;

fn bucket(max: u32, window: u32) -> Rule {
    Rule::bucket(Policy { limits: Limits { max, window }, since: START })
}

/// A charge of `cost` to the first bucket, and of 1 to the second.
fn tokens_and_calls([tokens, calls]: [Rule; 2], cost: u32, max_wait_ms: u32) -> Operation {
    let mut both = step(Space(1), "tokens", &[tokens], Action::Wait(cost, max_wait_ms));
    both.claims.extend(step(Space(1), "calls", &[calls], Action::Take(1)).claims);
    Operation::single(STRIPE, both)
}

fn turn(outcome: &Outcome) -> Option<Micros> {
    outcome.applied.then(|| outcome.readings[0].entry_ends_at.unwrap_or(outcome.now))
}

#[test]
fn turns_are_in_order_and_keep_to_the_rate_of_every_bucket() {
    let limits = || (1..20_u32, 1..20_u32);
    let asks = prop::collection::vec((prop_oneof![3 => Just(0), 1 => 0..3 * SECOND], 1..20_u32, 0..=60_000_u32), 1..80);
    let outcome = runner(500).run(&([limits(), limits()], asks), |(limits, asks)| {
        let clock = Clock::stopped_at(START);
        let store = local(&clock);
        let rules = limits.map(|(max, window)| bucket(max, window));
        // What a provider with the same limits holds, which sees each call at its turn.
        let mut provider = limits.map(|(max, _)| f64::from(max));
        let mut last = START;
        for (pause, cost, max_wait_ms) in asks {
            clock.advance(pause);
            let Some(turn) = turn(&store.run(&tokens_and_calls(rules, cost, max_wait_ms)).unwrap()) else { continue };
            prop_assert!(turn >= last && turn <= clock.now() + Micros::from(max_wait_ms) * 1000);
            for ((held, (max, window)), taken) in provider.iter_mut().zip(limits).zip([cost, 1]) {
                let refill = (turn - last) as f64 / 1e6 * f64::from(max) / f64::from(window);
                *held = (*held + refill).min(max.into()) - f64::from(taken);
                prop_assert!(*held > -1e-6, "{held} at {turn}");
            }
            let is_earliest = turn == clock.now() || provider.iter().any(|&held| held < 1e-3);
            prop_assert!(is_earliest, "{provider:?} to spare at {turn}");
            last = turn;
        }
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn a_wait_may_be_just_as_long_as_was_asked_and_one_that_is_longer_spends_nothing() {
    let store = local(&Clock::stopped_at(START));
    let ask = |max_wait_ms| store.run(&operation(Space(1), "a", bucket(1, 10), Action::Wait(1, max_wait_ms))).unwrap();
    let turns = [0, 9_999, 10_000, 19_999, 20_000].map(|max_wait_ms| turn(&ask(max_wait_ms)).map(|turn| turn - START));
    assert_eq!(turns, [Some(0), None, Some(10 * SECOND), None, Some(20 * SECOND)]);
}

#[test]
fn one_subjects_wait_does_not_hold_up_a_bucket_that_it_shares() {
    let store = local(&Clock::stopped_at(START));
    let ask = |who| {
        let own_and_shared = [(who, bucket(1, 60)), ("all", bucket(1000, 1))];
        let steps = own_and_shared.map(|(who, rule)| step(Space(1), who, &[rule], Action::Wait(1, 60_000))).into();
        store.run(&Operation { stripe: STRIPE, steps, once: None, owner: None }).unwrap()
    };
    let seen = ["a", "a", "b"].map(ask).map(|outcome| (turn(&outcome).unwrap() - START, outcome.readings[1].remaining));
    assert_eq!(seen, [(0, 999), (60 * SECOND, 998), (0, 997)]);
}

#[test]
fn the_time_for_a_refund_starts_at_the_turn() {
    let store = local(&Clock::stopped_at(START));
    let ask = || store.run(&operation(Space(1), "a", bucket(1, 50), Action::Wait(1, 60_000))).unwrap();
    assert_eq!([ask(), ask()].map(|outcome| outcome.readings[0].stamp - START), [0, 50 * SECOND]);
}
