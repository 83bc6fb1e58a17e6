//! Histories that chance seldom finds.

use snug_base::time::Micros;

use super::history::{Above, Act, History, Metric, Rate, Step, Usage};
use super::{DAY, HOUR, MINUTE, Replicas, steps};

const FREE: Rate = Rate { per_unit: 0, above: None };

fn replay(steps: &[Step]) {
    let replicas = Replicas::on_sqlite();
    let history = History { windows: ["month"; 3], steps: steps.into() };
    replicas.runtime.block_on(steps::replay(&replicas.engines, history)).unwrap();
}

fn alone(act: Act) -> Step {
    Step::Batch { acts: vec![act], replica: 0 }
}

fn used(metric: Metric, units: i64, age: Micros) -> Step {
    let usage = Usage { user: "acme", metric, units, large: false };
    alone(Act::Ingest { usage, key: units as u8, age, overage: false })
}

fn granted(metric: Metric, units: i64) -> Step {
    alone(Act::Grant { metric, user: "acme", units, age: Some(60 * DAY), life: None, priority: 50 })
}

#[test]
fn a_close_for_all_bills_a_users_gap_that_it_falls_in() {
    replay(&[
        used(Metric::Tokens, 5, 10 * DAY),
        Step::Close { root: Some("acme"), age: 0, gap: Some(65 * DAY) },
        Step::Close { root: None, age: 8 * DAY, gap: None },
    ]);
}

#[test]
fn an_event_can_be_voided_after_the_only_steps_are_deleted() {
    let rate = Rate { per_unit: 1, above: Some(Above { per_unit: 2, flat: 0, by_volume: false }) };
    replay(&[
        Step::Price { metric: Metric::Calls, root: None, age: -HOUR + MINUTE, rate, large: None },
        used(Metric::Calls, 5, 0),
        Step::DeletePrice(0),
        alone(Act::Void(0)),
    ]);
}

#[test]
fn a_new_limit_holds_from_its_window_though_the_account_then_lies_idle() {
    replay(&[
        granted(Metric::Images, 20),
        used(Metric::Images, 15, 0),
        Step::Limit { metric: Metric::Images, user: "acme", hard: 10 },
        Step::Wait(40 * DAY),
    ]);
}

#[test]
fn a_source_stays_until_the_credit_that_a_void_took_back_is_on_a_statement() {
    replay(&[
        granted(Metric::Wallet, 10),
        used(Metric::Tokens, 10, DAY),
        Step::Close { root: Some("acme"), age: 0, gap: Some(30 * DAY) },
        alone(Act::Void(0)),
        Step::VoidGrant(0),
        Step::Remake(Metric::Tokens),
    ]);
}

#[test]
fn a_correction_frees_credit_on_a_wallet_that_has_lain_idle() {
    replay(&[
        granted(Metric::Wallet, 10),
        used(Metric::Tokens, 10, DAY),
        Step::Close { root: None, age: 0, gap: None },
        Step::Wait(90 * DAY),
        Step::Audit { empties_cache: true },
        Step::Price { metric: Metric::Tokens, root: None, age: 99 * DAY, rate: FREE, large: None },
    ]);
}

#[test]
fn a_correction_opens_no_period_to_the_credit_of_a_wallet_that_it_does_not_feed() {
    let (age, life) = (Some(25 * DAY), Some(10 * DAY));
    replay(&[
        used(Metric::Calls, 1, 20 * DAY),
        used(Metric::Tokens, 9, 20 * DAY),
        Step::Close { root: None, age: 0, gap: None },
        alone(Act::Grant { metric: Metric::Wallet, user: "acme", units: 10, age, life, priority: 50 }),
        used(Metric::Tokens, 4, 5 * DAY),
        Step::Price { metric: Metric::Calls, root: None, age: 30 * DAY, rate: FREE, large: None },
    ]);
}
