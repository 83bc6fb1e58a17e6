//! Retention as time passes: what the histories, whose holds never get that old, leave out.

use serde_json::{Value, json};
use snug_api::Result;
use snug_proto::meter as proto;
use snug_testkit::Env;

use super::{DAY, HOUR, MINUTE, Replicas, admin, mask, message, needs_dropped_events, rfc3339, with_short_memory};
use crate::api;
use crate::engine::Engine;
use crate::engine::retention::{self, Cleared};
use crate::store::tables::reservations;

/// Has the metric `calls`, which keeps its events for two days, and starts 7 minutes into a quarter hour.
fn run(test: impl AsyncFnOnce(&Engine)) {
    let replicas = Replicas::open(with_short_memory(Env::new()), ());
    let engine = &replicas.engines[0];
    engine.clock.advance(7 * MINUTE);
    replicas.runtime.block_on(async {
        let quota = json!({"window": "billing_cycle", "hard_limit": 100});
        let metric = Some(message(json!({"name": "calls", "retain_days": 2, "quota": quota})));
        api::metrics::create(engine, &admin(), proto::CreateMetricRequest { metric }).await.unwrap();
        test(engine).await;
    });
}

async fn drop_after(engine: &Engine, time: i64) {
    engine.clock.advance(time);
    retention::drop_overdue(engine, HOUR, &mut Cleared::new()).await.unwrap();
}

async fn ingest(engine: &Engine, units: i64) {
    let event = json!({"metric": "calls", "units": units, "idempotency_key": units.to_string()});
    assert_eq!(api::ingest::ingest(engine, &admin(), message(json!({"events": [event]}))).await.unwrap().accepted, 1);
}

async fn hold(engine: &Engine) -> String {
    let request =
        proto::ReserveRequest { metric: "calls".into(), ..message(json!({"units": 10, "ttl_seconds": 604_800})) };
    api::reservations::reserve(engine, &admin(), request).await.unwrap().reservation_id
}

async fn commit(engine: &Engine, id: &str, fields: Value) {
    let request = proto::CommitRequest { metric: "calls".into(), reservation_id: id.into(), ..message(fields) };
    api::reservations::commit(engine, &admin(), request).await.unwrap();
}

async fn usage(engine: &Engine, range: Value) -> Result<String> {
    let request = proto::GetUsageRequest { metric: "calls".into(), ..message(range) };
    Ok(api::reads::usage(engine, &admin(), request).await?.total)
}

async fn used(engine: &Engine) -> String {
    let request = proto::CheckRequest { metric: "calls".into(), ..Default::default() };
    api::check::check(engine, &admin(), request).await.unwrap().current_usage
}

async fn anchor(engine: &Engine, at: i64) -> Result<()> {
    let (user, update_mask) = (Some(message(json!({"billing_anchor": rfc3339(at)}))), mask("billing_anchor"));
    let request = proto::UpdateUserRequest { metric: "calls".into(), user_id: "admin".into(), user, update_mask };
    api::users::update(engine, &admin(), request).await.map(drop)
}

#[test]
fn a_hold_that_outlives_its_time_is_committed_on_its_own_side_of_a_bound() {
    run(async |engine| {
        ingest(engine, 1).await;
        engine.clock.advance(MINUTE);
        let bound = engine.clock.now();
        anchor(engine, bound).await.unwrap();
        engine.clock.advance(MINUTE);
        let (ended, open) = (hold(engine).await, hold(engine).await);
        commit(engine, &ended, json!({"actual_units": 2})).await;

        drop_after(engine, 3 * DAY).await;
        let ids = || async {
            use sea_orm::EntityTrait;
            Vec::from_iter(
                reservations::Entity::find().all(engine.sql.reader()).await.unwrap().into_iter().map(|it| it.id),
            )
        };
        assert_eq!(ids().await, [open.as_str()]);
        commit(engine, &open, json!({"actual_units": 4, "record_usage": true})).await;
        drop_after(engine, DAY).await;
        assert!(ids().await.is_empty());
        assert_eq!(usage(engine, json!({"to": rfc3339(bound)})).await.unwrap(), "1");
        assert_eq!(usage(engine, json!({"from": rfc3339(bound)})).await.unwrap(), "4");

        // To move the anchor and back has the balance counted from the sums.
        anchor(engine, bound - DAY).await.unwrap();
        assert_eq!(used(engine).await, "7");
        anchor(engine, bound).await.unwrap();
        assert_eq!(used(engine).await, "6");
        assert!(needs_dropped_events(&anchor(engine, bound + 1).await.unwrap_err()));
    });
}

#[test]
fn a_default_from_moves_to_its_quarter_hour() {
    run(async |engine| {
        ingest(engine, 3).await;
        drop_after(engine, 30 * DAY + MINUTE).await;
        assert_eq!(usage(engine, json!({})).await.unwrap(), "3");
        let given = json!({"from": rfc3339(engine.clock.now() - 30 * DAY)});
        assert!(needs_dropped_events(&usage(engine, given).await.unwrap_err()));
    });
}

#[test]
fn a_replica_that_has_not_heard_of_a_drop_reads_the_same_figure() {
    let replicas = Replicas::open(with_short_memory(Env::new()), ());
    let [first, second] = &replicas.engines;
    replicas.runtime.block_on(async {
        let metric = Some(message(json!({"name": "calls", "retain_days": 2})));
        api::metrics::create(first, &admin(), proto::CreateMetricRequest { metric }).await.unwrap();
        first.clock.advance(MINUTE);
        let range = json!({"from": rfc3339(first.clock.now())});
        let price = Some(message(json!({"per_unit": 1, "effective_from": range["from"]})));
        api::prices::create(first, &admin(), proto::CreatePriceRequest { metric: "calls".into(), price })
            .await
            .unwrap();
        ingest(first, 3).await;
        second.catalog.fresh().await.unwrap();
        drop_after(first, 3 * DAY).await;
        assert_eq!(usage(second, range).await.unwrap(), "3");
    });
}

#[test]
fn a_cycle_on_one_metric_can_be_closed_for_all() {
    run(async |engine| {
        let metric = Some(message(json!({"name": "storage", "retain_days": 2, "price": {"per_unit": 1}})));
        api::metrics::create(engine, &admin(), proto::CreateMetricRequest { metric }).await.unwrap();
        let start = engine.clock.now() + MINUTE;
        anchor(engine, start).await.unwrap();
        for units in [1, 2] {
            let events =
                json!({"events": [{"metric": "storage", "units": units, "idempotency_key": units.to_string()}]});
            api::ingest::ingest(engine, &admin(), message(events)).await.unwrap();
            engine.clock.advance(2 * MINUTE);
        }
        drop_after(engine, 3 * DAY).await;
        let report = api::reads::report(engine, &admin(), message(json!({"from": rfc3339(start)}))).await.unwrap();
        assert_eq!(report.rows[0].units, "2");
    });
}

#[test]
fn a_price_cannot_divide_plain_commits_that_are_dropped() {
    run(async |engine| {
        let id = hold(engine).await;
        commit(engine, &id, json!({"actual_units": 2})).await;
        let price = Some(message(json!({"per_unit": 1, "effective_from": rfc3339(engine.clock.now() - MINUTE)})));
        drop_after(engine, 3 * DAY).await;
        let set =
            api::prices::create(engine, &admin(), proto::CreatePriceRequest { metric: "calls".into(), price }).await;
        assert!(needs_dropped_events(&set.unwrap_err()));
    });
}
