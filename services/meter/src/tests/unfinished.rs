//! What is left between two steps: a hold that has lapsed and is not yet swept, and an erasure that was cut short.

use serde_json::{Value, json};
use snug_proto::meter as proto;

use super::{HOUR, Replicas, admin, message};
use crate::api;
use crate::engine::{Engine, sweeps};
use crate::store::tables::erasures::{self, Erasure};
use crate::values::names::UserId;

async fn create(engine: &Engine, name: &str, fields: Value) {
    let metric = Some(proto::Metric { name: name.into(), ..message(fields) });
    api::metrics::create(engine, &admin(), proto::CreateMetricRequest { metric }).await.unwrap();
    engine.clock.advance(1);
}

#[test]
fn a_lapsed_hold_has_no_claim_on_a_voided_grant_whether_it_is_swept_or_not() {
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
            assert_eq!(seen.await.unwrap().hard_limit, "0", "{name}");
        }
    });
}

#[test]
fn an_erasure_ends_those_below_it_that_were_cut_short() {
    let replicas = Replicas::on_sqlite();
    let engine = &replicas.engines[0];
    replicas.runtime.block_on(async {
        for user in ["acme/ada", "acme2/ada"] {
            let stalled = Erasure { user: UserId::trusted(user.into()), pending: Vec::new() };
            erasures::add(engine.sql.writer(), &stalled).await.unwrap();
        }
        api::users::erase(engine, &admin(), message(json!({"user_id": "acme"}))).await.unwrap();
        let left = erasures::all(engine.sql.reader()).await.unwrap();
        assert_eq!(left.iter().map(|erasure| erasure.user.as_ref()).collect::<Vec<_>>(), ["acme2/ada"]);
    });
}
