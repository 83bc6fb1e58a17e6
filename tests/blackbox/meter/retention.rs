//! `retain_days`: events go, sums stay, and what would need an event is refused. The model test has the random cases.

use super::*;

const DAY: i64 = 86_400;

/// So many seconds into a quarter hour 100 days ago.
fn old(seconds: i64) -> String {
    static START: std::sync::LazyLock<i64> = std::sync::LazyLock::new(|| (now() / DAY - 100) * DAY + 36_000);
    jiff::Timestamp::from_second(*START + seconds).unwrap().to_string()
}

impl User {
    /// Returns the result.
    fn backfill(&self, metric: &str, key: &str, seconds: i64, units: i64) -> Value {
        let event = json!({"metric": metric, "idempotency_key": key, "timestamp": old(seconds), "units": units});
        self.meter("ingest", "", json!({"events": [event], "backfill": true})).data()["results"][0].clone()
    }

    fn drop_old_events(&self, metric: &str) {
        self.change(metric, json!({"retain_days": 40}));
        let old_ones = json!({"all_users": true, "from": "0", "to": ago(40 * DAY + 900)});
        let is_done = || self.meter("events", metric, old_ones.clone()).data()["events"] == json!([]);
        until(30, "the events are dropped", is_done);
    }

    fn usage_within(&self, metric: &str, from: i64, to: i64) -> Answer {
        self.meter("usage", metric, json!({"from": old(from), "to": old(to), "granularity": "hour"}))
    }
}

fn on_each_database(behaviour: fn(&User)) {
    for deployment in [Some(embedded()), Some(on_postgres()), on_citus()].into_iter().flatten() {
        let server = deployment.serve(&[], &[]);
        behaviour(&User::new(&server).with_scope("admin"));
        assert!(server.metric("snug_meter_dropped_total{kind=\"event\"}") > 0.0);
    }
}

#[test]
fn known_bounds_stay_exact_and_new_ones_are_refused() {
    on_each_database(|me| {
        let calls = me.metric(json!({"price": {"per_unit": 1}, "quota": {"window": "prepaid", "hard_limit": 1000}}));
        let peak = me.metric(json!({"aggregation": "max"}));
        for (seconds, units) in [(10, 16), (100, 8), (200, 4), (300, 2), (400, 1)] {
            for metric in [&calls, &peak] {
                assert_eq!(me.backfill(metric, &format!("k{seconds}"), seconds, units)["status"], "accepted");
            }
        }
        assert_eq!(me.ingest(&calls, json!([100])), "accepted");
        let close = |fields| me.meter("close", "", merged(json!({"user_id": me.sub}), fields));
        close(json!({"from": old(0), "to": old(100)})).has(json!({"statements": [{"total": 16}]}));
        me.meter("price", &calls, json!({"per_unit": 10, "effective_from": old(200)})).data();
        let grant = |key, at| json!({"user_id": me.sub, "units": 1, "idempotency_key": key, "effective_at": old(at)});
        me.meter("grants", &calls, grant("known", 300)).data();
        me.drop_old_events(&calls);
        me.drop_old_events(&peak);

        me.meter("events", &calls, json!({"from": "0"})).has(json!({"events": [{"units": 100}]}));
        me.meter("check", &calls, json!({})).has(json!({"current_usage": 131}));
        for (from, to, total) in
            [(0, 900, 31), (0, 100, 16), (100, 200, 8), (200, 300, 4), (300, 900, 3), (905, 950, 0)]
        {
            me.usage_within(&calls, from, to).has(json!({"total": total}));
        }
        me.usage_within(&calls, 100, 300).has(json!({"buckets": [{"start": old(0), "value": 12}]}));
        me.usage_within(&peak, 100, 900).has(json!({"total": 8}));

        for refused in [
            me.usage_within(&calls, 150, 900),
            me.usage_within(&peak, 0, 200),
            me.meter("top", &calls, json!({"from": old(150)})),
            me.meter("reports", "", json!({"from": old(0), "to": old(150)})),
            me.meter("price", &calls, json!({"per_unit": 2, "effective_from": old(150)})),
            me.meter("price", &calls, json!({"per_unit": 2, "effective_from": old(150), "user_id": me.sub})),
            me.meter("grants", &calls, grant("new", 150)),
            close(json!({"to": old(150)})),
            me.meter("close", "", json!({"all_users": true, "from": old(0), "to": old(150)})),
        ] {
            refused.fails(400, "invalid_value", "retain_days");
        }
        me.meter("void", &calls, json!({"idempotency_key": "k10"})).fails(404, "not_found", "retain_days");
        me.meter("delete", &peak, json!({})).fails(400, "invalid_value", "has usage");

        // A correction from a known bound can be worked out from the sums.
        me.meter("price", &calls, json!({"per_unit": 20, "effective_from": old(200)})).data();
        close(json!({"to": old(900)})).has(json!({"statements": [{"total": 8 + 7 * 20}]}));

        me.change(&calls, json!({"retain_days": null}));
        assert!(me.backfill(&calls, "k10", 10, 16)["msg"].as_str().unwrap().contains("retain_days"));
        assert_eq!(me.ingest(&calls, json!([{"units": 1, "idempotency_key": "k10"}])), "accepted");
    });
}

#[test]
fn retain_days_is_at_least_the_age_at_which_events_are_taken_and_is_in_the_config_file() {
    let deployment = embedded();
    let shared = Shared { server: deployment.serve(&[], &[]), deployment };
    let me = shared.user().with_scope("admin");
    for days in [34, 0, -1] {
        me.meter("create", "", json!({"name": "calls", "retain_days": days})).fails(
            400,
            "invalid_value",
            "retain_days",
        );
    }
    shared.cli(&me, "meter create-metric --name calls --retain-days 35").prints(json!({"retain_days": 35}));
    shared.cli(&me, "meter update-metric --name calls --retain-days 7").fails(1, "METER_MAX_EVENT_AGE_DAYS");
    let (exported, file) = (shared.cli(&me, "export").stdout, shared.deployment.dir.path().join("snug.yaml"));
    shared.cli(&me, "meter update-metric --name calls --clear retain_days").prints(json!({"retain_days": null}));

    std::fs::write(&file, exported.replace("retain_days: 35", "retain_days: 7")).unwrap();
    shared.cli(&me, "apply --file snug.yaml").fails(1, "METER_MAX_EVENT_AGE_DAYS");
    std::fs::write(&file, exported).unwrap();
    assert_eq!(shared.cli(&me, "apply --file snug.yaml").code, 0);
    me.meter("get", "calls", json!({})).has(json!({"retain_days": 35}));
}

#[test]
fn replicas_that_are_killed_while_they_drop_move_no_figure() {
    const USERS: i64 = 600;
    let deployment = on_postgres();
    let mut servers = [(); 2].map(|()| deployment.serve(&["meter"], &[]));
    let me = User::new(&servers[0]).over_grpc().with_scope("admin");
    let calls = me.metric(json!({"price": {"per_unit": 1}}));
    for second in 0..30 {
        let event = |user| {
            let (user, key) = (format!("user-{user}"), second.to_string());
            json!({"metric": calls, "user_id": user, "idempotency_key": key, "timestamp": old(second), "units": 1})
        };
        let events: Vec<_> = (0..USERS).map(event).collect();
        me.meter("ingest", "", json!({"events": events, "backfill": true})).has(json!({"accepted": USERS}));
    }
    me.meter("close", "", json!({"all_users": true, "from": old(0), "to": old(7)})).has(json!({"total": USERS}));

    me.change(&calls, json!({"retain_days": 40}));
    let left = || deployment.postgres.as_ref().unwrap().sql("SELECT count(*) FROM meter_events");
    let mut kills = 0;
    until(120, "the events are dropped", || {
        // A replica begins as it starts, so each round gets a little further.
        std::thread::sleep(std::time::Duration::from_millis(20 * kills));
        let server = &mut servers[kills as usize % 2];
        server.process.stop("KILL");
        server.start_again();
        kills += 1;
        let usage = json!({"all_users": true, "from": old(7), "to": old(900)});
        me.at(server).meter("usage", &calls, usage).has(json!({"total": 23 * USERS}));
        left() == "0"
    });
}

#[test]
fn an_erasure_that_meets_a_drop_leaves_no_event() {
    let deployment = on_postgres();
    let server = deployment.serve(&["meter"], &[]);
    let (me, postgres) = (User::new(&server).over_grpc().with_scope("admin"), deployment.postgres.as_ref().unwrap());
    let calls = me.metric(json!({}));
    // More than one step takes.
    for _ in 0..6 {
        me.ingest(&calls, json!(vec![1; 1000]));
    }
    let drop_some = "DO $$ BEGIN DELETE FROM meter_events WHERE random() < 0.01; \
        FOR n IN 1..3000 LOOP EXIT WHEN EXISTS (SELECT FROM pg_locks WHERE NOT granted); PERFORM pg_sleep(0.01); END LOOP; END $$";
    std::thread::scope(|scope| {
        scope.spawn(|| postgres.sql(drop_some));
        let sleeping = "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'";
        until(30, "the drop is under way", || postgres.sql(sleeping) == "1");
        until(30, "it is erased", || me.meter("erase", "", json!({"user_id": me.sub})).is_ok());
    });
    assert_eq!(postgres.sql("SELECT count(*) FROM meter_events"), "0");
}
