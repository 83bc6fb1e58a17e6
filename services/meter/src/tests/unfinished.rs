//! What is left between two steps: a hold that has lapsed and is not yet swept, and an erasure that was cut short.

use serde_json::{Value, json};
use snug_proto::meter as proto;

use super::{HOUR, Replicas, admin, message};
use crate::api;
use crate::engine::{Engine, sweeps};
use crate::store::removal;
use crate::store::tables::erasures;
use crate::values::names::UserId;

async fn create(engine: &Engine, name: &str, fields: Value) {
    let metric = Some(proto::Metric { name: name.into(), ..message(fields) });
    api::metrics::create(engine, &admin(), proto::CreateMetricRequest { metric }).await.unwrap();
    engine.clock.advance(1);
}

#[test]
fn a_voided_grant_keeps_what_a_hold_needed_whether_that_is_swept_or_not() {
    let replicas = Replicas::on_sqlite();
    let engine = &replicas.engines[0];
    let admin = &admin();
    replicas.runtime.block_on(async {
        for (name, is_swept) in [("swept", true), ("unswept", false)] {
            create(engine, name, json!({"quota": {"hard_limit": 0}})).await;
            let metric = || name.to_owned();
            let grant = message(json!({"user_id": "admin", "units": 10, "idempotency_key": "only"}));
            api::grants::create(engine, admin, proto::CreateGrantRequest { metric: metric(), ..grant }).await.unwrap();
            let hold = proto::ReserveRequest { metric: metric(), ..message(json!({"units": 10, "ttl_seconds": 60})) };
            let id = api::reservations::reserve(engine, admin, hold).await.unwrap().reservation_id;
            let void = message(json!({"user_id": "admin", "idempotency_key": "only"}));
            api::grants::void(engine, admin, proto::VoidGrantRequest { metric: metric(), ..void }).await.unwrap();

            engine.clock.advance(HOUR);
            if is_swept {
                sweeps::expire_overdue(engine.clone()).await.unwrap();
            }
            let commit = message(json!({"reservation_id": id, "actual_units": 10, "allow_overage": true}));
            api::reservations::commit(engine, admin, proto::CommitRequest { metric: metric(), ..commit })
                .await
                .unwrap();
            let seen = api::check::check(engine, admin, proto::CheckRequest { metric: metric(), ..Default::default() });
            assert_eq!(seen.await.unwrap().hard_limit, "10", "{name}");
        }
    });
}

#[test]
fn an_erasure_that_was_cut_short_goes_on_by_itself() {
    let replicas = Replicas::on_sqlite();
    let engine = &replicas.engines[0];
    replicas.runtime.block_on(async {
        create(engine, "calls", json!({"nested": true})).await;
        let event = json!({"metric": "calls", "user_id": "acme/ada", "units": 3, "idempotency_key": "a"});
        api::ingest::ingest(engine, &admin(), message(json!({"events": [event]}))).await.unwrap();
        removal::begin_erasure(&engine.catalog, &admin(), &UserId::trusted("acme/ada"), None).await.unwrap();

        sweeps::remove_what_is_left(replicas.engines[1].clone()).await.unwrap();
        for (user_id, used) in [("acme/ada", "0"), ("acme", "3")] {
            let request = proto::CheckRequest { metric: "calls".into(), user_id: user_id.into(), ..Default::default() };
            assert_eq!(api::check::check(engine, &admin(), request).await.unwrap().current_usage, used);
        }
        assert_eq!(erasures::all(engine.sql.reader()).await.unwrap(), []);
    });
}

#[test]
fn a_metrics_new_limit_holds_from_its_window_though_an_account_then_lies_idle() {
    let replicas = Replicas::on_sqlite();
    let engine = &replicas.engines[0];
    let admin = &admin();
    replicas.runtime.block_on(async {
        let metric = || "images".to_owned();
        create(engine, &metric(), json!({"quota": {"hard_limit": 10}})).await;
        let grant = message(json!({"user_id": "admin", "units": 20, "idempotency_key": "only"}));
        api::grants::create(engine, admin, proto::CreateGrantRequest { metric: metric(), ..grant }).await.unwrap();
        let events = json!({"events": [{"metric": metric(), "units": 15, "idempotency_key": "a"}]});
        api::ingest::ingest(engine, admin, message(events)).await.unwrap();
        let update = proto::UpdateMetricRequest {
            name: metric(),
            metric: Some(message(json!({"quota": {"hard_limit": 13}}))),
            update_mask: Some(prost_types::FieldMask { paths: vec!["quota".into()] }),
        };
        api::metrics::update(engine, admin, update).await.unwrap();

        engine.clock.advance(40 * 24 * HOUR);
        let list = proto::ListGrantsRequest { metric: metric(), ..Default::default() };
        assert_eq!(api::grants::list(engine, admin, list).await.unwrap().grants[0].spent, "2");
    });
}
