//! Who was refused, when, and by what.

use bigdecimal::ToPrimitive;

use super::*;

impl Shop {
    fn refusals(&self, fields: Value) -> Answer {
        self.backend.rest("GET", "/api/v1/meter/refusals", merged(json!({"user_id": self.acme}), fields))
    }

    /// Waits for that many, and sums them across minutes. Each line is a user's last part, a reason, a count and the largest.
    fn refused(&self, total: i64) -> Vec<String> {
        let listed = || self.refusals(json!({})).data()["refusals"].as_array().unwrap().clone();
        let count = |it: &Value| it["count"].as_i64().unwrap();
        until(10, "they are written", || listed().iter().map(count).sum::<i64>() >= total);
        let mut sums = std::collections::BTreeMap::<_, (i64, bigdecimal::BigDecimal)>::new();
        for it in listed() {
            let name = |field: &Value| {
                let names = [(&self.acme, "acme"), (&self.tokens, "tokens"), (&self.spend, "spend")];
                names
                    .iter()
                    .fold(field.as_str().unwrap_or("-").to_owned(), |text, (own, short)| text.replace(*own, short))
            };
            let by = &it["blocked_by"];
            let key = [&it["user_id"], &it["metric"], &it["reason"], &by["metric"], &by["user_id"]].map(name).join(" ");
            let sum = sums.entry(key).or_default();
            *sum = (sum.0 + count(&it), sum.1.clone().max(decimal(&it["largest"])));
        }
        sums.into_iter()
            .map(|(key, (count, largest))| format!("{key}: {count}, up to {}", largest.to_i64().unwrap()))
            .collect()
    }
}

#[test]
fn every_kind_of_call_that_is_refused_is_counted_with_its_cause() {
    for shop in shops_with_citus() {
        shop.subscribe(&shop.pro, json!({})).data();
        let (ada, bo) = (format!("{}/ada", shop.acme), format!("{}/bo", shop.acme));
        let tokens = |units| json!([{"metric": shop.tokens, "units": units}]);
        let admit = |fields| shop.backend.rest("POST", "/api/v1/admit", merged(json!({"user_id": bo}), fields));
        assert_eq!(
            shop.use_tokens(&[json!({"units": 71}), json!({"units": 900}), json!({"units": 80})])
                .matches("quota")
                .count(),
            3
        );
        shop.backend.meter("reserve", &shop.spend, json!({"user_id": ada, "events": tokens(99)})).fails(
            429,
            "quota_exceeded",
            "",
        );
        let hold = shop.backend.meter("reserve", &shop.spend, json!({"user_id": ada, "events": tokens(1)})).data();
        let commit = json!({"reservation_id": hold["reservation_id"], "events": tokens(500)});
        shop.backend.meter("commit", &shop.spend, commit).fails(429, "quota_exceeded", "");
        admit(json!({"metric": shop.spend, "events": tokens(75)})).has(json!({"reason": "budget"}));
        // None of these is a refusal.
        shop.backend
            .meter("check", &shop.tokens, json!({"user_id": ada, "planned_units": 999}))
            .has(json!({"allowed": false}));
        admit(json!({"feature": "absent"})).has(json!({"reason": "feature"}));
        shop.use_tokens(&[json!({"units": 200, "allow_overage": true})]);

        shop.customer("PATCH", "", json!({"suspended": true})).data();
        shop.use_tokens(&[json!({"units": 3})]);
        admit(json!({"metric": shop.spend, "events": tokens(4)})).has(json!({"reason": "suspended"}));
        admit(json!({})).has(json!({"reason": "suspended"}));
        let wanted = [
            "acme/ada spend budget spend acme: 2, up to 500",
            "acme/ada tokens budget spend acme: 3, up to 900",
            "acme/ada tokens suspended - -: 1, up to 3",
            "acme/bo - suspended - -: 1, up to 0",
            "acme/bo spend budget spend acme: 1, up to 75",
            "acme/bo spend suspended - -: 1, up to 4",
        ];
        assert_eq!(shop.refused(9), wanted);

        let all = shop.refusals(json!({})).data()["refusals"].as_array().unwrap().clone();
        let (mut paged, mut cursor) = (Vec::new(), json!(""));
        while !cursor.is_null() {
            let page = shop.refusals(json!({"page_size": 2, "cursor": cursor})).data();
            paged.extend(page["refusals"].as_array().unwrap().clone());
            cursor = page["next_cursor"].clone();
        }
        assert_eq!(paged, all);
        let of_bo = shop.refusals(json!({"user_id": bo})).data();
        assert!(of_bo["refusals"].as_array().unwrap().iter().all(|it| it["user_id"] == bo.as_str()));
        shop.refusals(json!({"user_id": &shop.acme[..8]})).has(json!({"refusals": []}));
        shop.refusals(json!({"to": ago(120)})).has(json!({"refusals": []}));
        shop.refusals(json!({"from": ago(-120)})).has(json!({"refusals": []}));

        shop.call("POST", "erase", json!({"user_id": ada})).data();
        assert_eq!(shop.refused(3), wanted[3..]);
        shop.use_tokens(&[json!({"units": 3})]);
        shop.call("POST", "erase", json!({"user_id": shop.acme})).data();
        shop.refusals(json!({})).has(json!({"refusals": []}));
    }
}

#[test]
fn replicas_add_up_their_refusals_lose_none_as_they_stop_and_keep_them_for_35_days() {
    let mut deployment = with_redis(RedisServers::single());
    let mut replicas = [(); 2].map(|()| deployment.serve(&[], &[]));
    let shop = Shop::open(&User::new(&replicas[0]));
    for (replica, units) in replicas.iter().zip([9, 7]) {
        let events = vec![json!({"user_id": shop.acme, "units": units}); 500];
        shop.backend.at(replica).ingest(&shop.tokens, events.into());
    }
    // They are written without their customer's lock, for which events would then wait.
    let held = deployment.postgres.as_ref().unwrap().hold("SELECT FROM meter_customers FOR UPDATE");
    assert!(replicas[1].process.stop("TERM").success());
    assert_eq!(shop.refused(1000), ["acme tokens budget spend acme: 1000, up to 9"]);
    drop(held);
    let rows = deployment.postgres.as_ref().unwrap().sql("SELECT count(*) FROM meter_refusals");
    assert!(["1", "2"].contains(&&*rows), "{rows} rows");

    deployment.postgres.as_mut().unwrap().set_clock_ahead(36 * 86_400);
    until(30, "they are too old", || shop.refusals(json!({})).body["data"]["refusals"] == json!([]));
    let later = deployment.serve(&["meter"], &[]);
    until(30, "they are dropped", || {
        deployment.postgres.as_ref().unwrap().sql("SELECT count(*) FROM meter_refusals") == "0"
    });
    drop(later);
}

#[test]
fn what_another_replica_had_counted_of_an_erased_user_does_not_stay() {
    let deployment = with_redis(RedisServers::single());
    let replicas = [(); 2].map(|()| deployment.serve(&[], &[]));
    let shop = Shop::open(&User::new(&replicas[0]));
    let refuse =
        |user: &str| shop.backend.at(&replicas[1]).ingest(&shop.tokens, json!([{"user_id": user, "units": 1}]));
    refuse(&shop.acme);
    shop.call("POST", "erase", json!({"user_id": shop.acme})).data();
    refuse("kept");
    let users = || deployment.postgres.as_ref().unwrap().sql("SELECT string_agg(user_id, ' ') FROM meter_refusals");
    until(30, "only the other's are left", || users() == "kept");
}
