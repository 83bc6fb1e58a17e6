//! What happens with no call, as the database's clock is moved.

use std::collections::BTreeSet;
use std::sync::mpsc;
use std::time::Duration;

use super::*;
use crate::meter::webhook::KEY;
use crate::throttle::limits;

const DAY: u64 = 86_400;

#[test]
fn replicas_that_are_killed_while_cycles_close_make_each_statement_once() {
    const CUSTOMERS: usize = 300;
    const CYCLES: usize = 3;
    let mut deployment = on_postgres();
    let gateway = deployment.serve(&[], &[]);
    let shop = Shop::open(&User::new(&gateway));
    in_parallel(CUSTOMERS, |number| {
        shop.call("PUT", &format!("customers/c{number}/subscription"), json!({"package": shop.pro})).data();
        shop.backend.ingest(&shop.tokens, json!([{"user_id": format!("c{number}/ada"), "units": 35}]))
    });
    drop(gateway);
    deployment.postgres.as_mut().unwrap().set_clock_ahead(95 * DAY);

    let sql = |select: &str| deployment.postgres.as_ref().unwrap().sql(select);
    let made = || sql("SELECT count(*) FROM meter_statements").parse::<usize>().unwrap();
    let mut replicas = [(); 2].map(|()| deployment.serve(&["meter"], &[]));
    let mut kills = 0;
    while made() < CUSTOMERS * (1 + CYCLES) {
        // A replica is killed as it waits to write, with its statements inserted and not committed.
        let table = deployment.postgres.as_ref().unwrap().hold("LOCK meter_periods IN SHARE MODE");
        until(60, "a close waits", || {
            made() == CUSTOMERS * (1 + CYCLES) || sql("SELECT count(*) FROM pg_locks WHERE NOT granted") != "0"
        });
        replicas.iter_mut().for_each(|replica| _ = replica.process.stop("KILL"));
        drop(table);
        let before = made();
        replicas.iter_mut().for_each(Server::start_again);
        kills += 1;
        let wanted = if kills < 3 { before + 1 } else { CUSTOMERS * (1 + CYCLES) };
        until(120, "more are closed", || made() >= wanted.min(CUSTOMERS * (1 + CYCLES)));
    }
    assert!(kills >= 2, "it was killed {kills} times");

    let reader = shop.backend.at(&replicas[0]).over_grpc();
    for number in 0..CUSTOMERS {
        let listed = reader.meter("statements", "", json!({"user_id": format!("c{number}")})).data();
        let wanted =
            [(4, 20), (3, 20), (2, 35), (1, 20)].map(|(number, total)| json!({"number": number, "total": total}));
        assert_holds(&listed["statements"], &json!(wanted));
    }
}

#[test]
fn a_trials_end_reaches_the_webhook_and_the_rate_limit_by_itself() {
    let (sender, posts) = mpsc::channel();
    let url = http_server(move |_, body| {
        let _ = sender.send(parse_exactly(str::from_utf8(&body).unwrap()).unwrap());
        (200, String::new())
    });
    let mut deployment = on_postgres();
    let server = deployment.serve(&[], &[("METER_WEBHOOK_URL", &url), ("METER_WEBHOOK_SECRET", KEY)]);
    let next = || posts.recv_timeout(Duration::from_secs(60)).unwrap();
    let shop = Shop::open(&User::new(&server));
    let trial = shop.package(json!({"trial": {"days": 14, "then": shop.pro}}));
    let plan = shop.backend.plan(20, 60, json!({"customer_prefix": "", "tiers": {"pro": {"limits": limits(600, 60)}}}));
    let limit = || shop.backend.spend(&plan, json!({"subject": shop.acme})).data()["limit"].clone();
    let news = |package: &str| json!({"type": "meter.subscription", "data": {"id": shop.acme, "subscription": {"package": package}}});
    shop.subscribe(&trial, json!({})).data();
    assert_holds(&next(), &news(&trial));
    assert_eq!(limit(), 20);

    deployment.postgres.as_mut().unwrap().set_clock_ahead(14 * DAY + 60);
    assert_holds(&next(), &news(&shop.pro));
    assert_eq!(limit(), 600);
    shop.backend.meter("statements", "", json!({"user_id": shop.acme})).has(json!({"total": 0}));
    deployment.postgres.as_mut().unwrap().set_clock_ahead(15 * DAY);
    assert_holds(
        &next(),
        &json!({"type": "meter.statement", "data": {"lines": [{"kind": "fee", "package": shop.pro}]}}),
    );
}

#[test]
fn closes_for_all_stop_at_the_first_subscription_and_leave_nothing_out() {
    let mut deployment = on_postgres();
    let server = deployment.serve(&[], &[]);
    let shop = Shop::open(&User::new(&server));
    let use_ago = |units: u32, seconds| {
        shop.use_tokens(&[json!({"units": units, "timestamp": ago(seconds), "allow_overage": true})])
    };
    let close_all = |period| shop.admin.meter("close", "", merged(json!({"all_users": true}), period));
    use_ago(1, 5000);
    close_all(json!({"from": ago(9000), "to": ago(4000)})).has(json!({"total": 1}));
    use_ago(2, 3000);
    shop.subscribe(&shop.pro, json!({})).data();
    close_all(json!({"to": ago(2000)})).has(json!({"total": 0, "skipped": []}));
    use_ago(4, 5000);

    deployment.postgres.as_mut().unwrap().set_clock_ahead(DAY);
    let listed = || shop.backend.meter("statements", "", json!({"user_id": shop.acme}));
    until(60, "the time before it closes", || listed().is_ok() && listed().data()["total"] == 3);
    let lines = json!([{"kind": "usage", "amount": 2}, {"kind": "adjustment", "amount": 4}]);
    let all =
        listed().has(json!({"statements": [{"lines": lines}, {"total": 20}, {"total": 1}]}))["statements"].clone();
    let bounds = [&all[0]["from"], &all[2]["to"], &all[0]["to"], &all[1]["from"]].map(Value::to_string);
    assert_eq!(BTreeSet::from(bounds).len(), 2, "the periods meet");
}

#[test]
fn usage_from_long_before_a_first_subscription_is_billed_when_it_is_backfilled() {
    let deployment = on_postgres();
    let server = deployment.serve(&[], &[("METER_CLOSE_DELAY_SECONDS", "0")]);
    let shop = Shop::open(&User::new(&server));
    shop.subscribe(&shop.pro, json!({})).data();
    let closed = || deployment.postgres.as_ref().unwrap().sql("SELECT count(*) FROM meter_periods");
    until(60, "the time before it closes", || closed() == "1");
    let event = json!({"metric": shop.tokens, "user_id": shop.acme, "units": 9, "idempotency_key": "old"});
    let event = merged(event, json!({"timestamp": ago(60 * DAY as i64), "allow_overage": true}));
    shop.call("POST", "events", json!({"backfill": true, "events": [event]})).has(json!({"accepted": 1}));
    let lines = json!([{"kind": "adjustment", "amount": 9}, {"kind": "fee", "amount": 20}]);
    shop.customer("GET", "/upcoming", json!({})).has(json!({"statements": [{"lines": lines, "total": 29}]}));
}
