//! What depends on time, on a clock that the tests move.

use std::sync::Arc;

use serde_json::{Value, json};
use snug_api::Code;
use snug_api::principal::Principal;
use snug_base::Tasks;
use snug_base::time::{Clock, SECOND};
use snug_proto::throttle::{self as proto, CheckRequest, CheckResponse, RefundRequest, ReleaseRequest, RenewRequest};
use snug_sql::Context;

use crate::plan::{Definition, Plan};
use crate::throttle::Throttle;

fn message<T: serde::de::DeserializeOwned>(fields: Value) -> T {
    serde_json::from_value(fields).unwrap()
}

struct World {
    throttle: Throttle,
    clock: Clock,
    _dir: tempfile::TempDir,
}

impl World {
    /// Has the plan `p` of `me`: 10 tokens, and one more every 6 seconds.
    async fn new() -> Self {
        let dir = tempfile::tempdir().unwrap();
        let clock = Clock::stopped_at(1_800_000_000 * SECOND);
        let settings = Arc::new([("SNUG_DATA_DIR", dir.path())].into_iter().collect());
        let context = Context::open(settings, clock.clone(), Tasks::default()).await;
        let throttle = Throttle::start(&context.unwrap(), None).await.unwrap();
        let limits = Some(proto::Limits { max_requests: 10, window_seconds: 60, ..Default::default() });
        let definition = Definition::new(proto::Plan { limits, ..Default::default() }, &throttle.config).unwrap();
        throttle.plans.create(&Principal::named("me"), "p".into(), definition).await.unwrap();
        Self { throttle, clock, _dir: dir }
    }

    async fn change(&self, fields: Value) {
        let mask = prost_types::FieldMask { paths: fields.as_object().unwrap().keys().cloned().collect() };
        let patch = |plan: &Plan| plan.patched(message(fields), &mask, &self.throttle.config);
        self.throttle.plans.update(&Principal::named("me").into(), "p", patch).await.unwrap();
    }

    async fn check(&self, cost: i64, key: &str) -> CheckResponse {
        let plan_id = "p".into();
        let subject = "a".into();
        let idempotency_key = key.into();
        let request = CheckRequest { plan_id, subject, cost: Some(cost), idempotency_key, ..Default::default() };
        self.throttle.check("me", request).await.unwrap()
    }

    async fn refund(&self, decision: CheckResponse) -> Result<i64, Code> {
        let plan_id = "p".into();
        let subject = "a".into();
        let consume_token = decision.consume_token;
        let refund =
            self.throttle.refund("me", RefundRequest { plan_id, subject, consume_token, ..Default::default() });
        refund.await.map(|refund| refund.cost_refunded).map_err(|error| error.code)
    }
}

#[tokio::test]
async fn a_bucket_refills_evenly_and_waits_round_up() {
    let world = World::new().await;
    assert_eq!(world.check(10, "").await.reset_after_seconds, 60);
    world.clock.advance(6 * SECOND - 1);
    let denial = world.check(1, "").await;
    assert_eq!((denial.allowed, denial.remaining, denial.reset_after_seconds), (false, 0, 1));
    world.clock.advance(1);
    assert!(world.check(1, "").await.allowed);
}

#[tokio::test]
async fn a_token_lasts_for_the_refund_window_that_held_when_it_was_issued() {
    let world = World::new().await;
    let first = world.check(2, "").await;
    let second = world.check(3, "").await;
    world.change(json!({"refund_window_seconds": 600})).await;
    world.clock.advance(60 * SECOND);
    assert_eq!(world.refund(first).await, Ok(2));
    world.clock.advance(2);
    assert_eq!(world.refund(second).await, Err(Code::TokenNotFoundOrExpired));
}

#[tokio::test]
async fn a_key_is_forgotten_after_its_time() {
    let world = World::new().await;
    let first = world.check(1, "k").await;
    world.clock.advance(60 * SECOND);
    assert_eq!(world.check(1, "k").await, CheckResponse { replayed: true, ..first });
    world.clock.advance(1);
    assert!(!world.check(1, "k").await.replayed);
}

#[tokio::test]
async fn a_slot_outlasts_its_refund_and_lapses_unless_it_is_renewed() {
    let world = World::new().await;
    world.change(json!({"extra_limits": [{"name": "n", "algorithm": "concurrency", "max_requests": 2, "window_seconds": 100}]})).await;
    let kept = world.check(1, "").await;
    let left = world.check(1, "").await;
    assert_eq!(kept.slot_expires_at, snug_proto::timestamp(world.clock.now() + 100 * SECOND));
    let renew = async |decision: &CheckResponse| {
        let request = json!({"subject": "a", "consume_token": decision.consume_token});
        let renewal = world.throttle.renew("me", RenewRequest { plan_id: "p".into(), ..message(request) }).await;
        renewal.map(|renewal| renewal.expires_at).map_err(|error| error.code)
    };
    world.clock.advance(100 * SECOND - 1);
    assert_eq!(renew(&kept).await, Ok(snug_proto::timestamp(world.clock.now() + 100 * SECOND)));
    world.clock.advance(1);
    assert_eq!(renew(&left).await, Err(Code::TokenNotFoundOrExpired));
    let request = message(json!({"subject": "a", "consume_token": kept.consume_token, "cost": 1}));
    let release = world.throttle.release("me", ReleaseRequest { plan_id: "p".into(), ..request }).await.unwrap();
    assert_eq!((release.released, release.cost_refunded), (true, 0));
}

#[tokio::test]
async fn a_refund_lets_the_next_window_pass_no_more_whatever_the_refund_window_becomes() {
    for refund_window_seconds in [1, 60, 600] {
        let world = World::new().await;
        world.change(json!({"limits": {"algorithm": "fixed_window", "max_requests": 3, "window_seconds": 10}})).await;
        let earlier = world.check(3, "").await;
        world.change(json!({"refund_window_seconds": refund_window_seconds})).await;
        world.clock.advance(10 * SECOND);
        assert!(world.check(3, "").await.allowed);
        assert_eq!(world.refund(earlier).await, Ok(3));
        assert!(!world.check(1, "").await.allowed);
    }
}

#[tokio::test]
async fn a_zones_day_is_an_hour_short_when_its_clocks_go_forward() {
    let world = World::new().await;
    let day =
        json!({"algorithm": "fixed_window", "max_requests": 1, "window_seconds": 86_400, "timezone": "Europe/Paris"});
    world.change(json!({"limits": day})).await;
    let midnight = "2027-03-27T23:00Z".parse::<jiff::Timestamp>().unwrap().as_microsecond();
    world.clock.advance(midnight - 1 - world.clock.now());
    assert_eq!(world.check(1, "").await.reset_after_seconds, 1);
    world.clock.advance(1);
    let first = world.check(1, "").await;
    assert_eq!((first.allowed, first.reset_after_seconds), (true, 23 * 3600));
}

#[tokio::test]
async fn activity_is_by_the_minute_and_reaches_back_as_far_as_is_asked() {
    let world = World::new().await;
    for (pause_minutes, costs) in [(0, [10, 1]), (90, [1, 1]), (1350, [11, 11])] {
        world.clock.advance(pause_minutes * 60 * SECOND);
        for cost in costs {
            world.check(cost, "").await;
        }
        world.throttle.activity.flush().await;
    }
    let space = world.throttle.plans.get("me", "p").await.unwrap().space;
    let series = async |minutes| {
        let series = world.throttle.activity.overview(space, minutes).await.unwrap().series;
        series.iter().map(|minute| (minute.allowed, minute.denied)).collect::<Vec<_>>()
    };
    assert_eq!(series(None).await, [(0, 2)]);
    assert_eq!(series(Some(1439)).await, [(2, 0), (0, 2)]);
    assert_eq!(series(Some(1440)).await, [(1, 1), (2, 0), (0, 2)]);
    let denials = world.throttle.activity.denials(space, Some(1440), "a").await.unwrap().denials;
    assert_eq!(denials.iter().map(|denial| denial.count).collect::<Vec<_>>(), [1, 2]);
}
