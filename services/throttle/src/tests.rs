//! What depends on time, on a clock that the tests move.

use std::sync::Arc;

use snug_proto::throttle::{self as proto, CheckRequest, CheckResponse, RefundRequest};
use snug_runtime::auth::{Principal, SecretSource};
use snug_runtime::time::{Clock, SECOND};
use snug_runtime::{Code, Context, Tasks};

use crate::plan::Definition;
use crate::throttle::Throttle;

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
        let context = Context::open(settings, SecretSource::SettingsOrGenerated, clock.clone(), Tasks::default()).await;
        let throttle = Throttle::start(&context.unwrap()).await.unwrap();
        let limits = Some(proto::Limits { max_requests: 10, window_seconds: 60 });
        let definition = Definition::new(proto::Plan { limits, ..Default::default() }, &throttle.config).unwrap();
        throttle.plans.create(&Principal::named("me"), "p".into(), definition).await.unwrap();
        Self { throttle, clock, _dir: dir }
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
    let longer = |plan: &crate::plan::Plan| Ok(Definition { refund_window_seconds: 600, ..plan.definition.clone() });
    world.throttle.plans.update(&Principal::named("me"), "p", longer).await.unwrap();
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
