//! Who changed what.

use super::*;
use crate::throttle::limits;

fn entries(admin: &User, fields: Value) -> Vec<Value> {
    let (mut entries, mut fields) = (Vec::new(), merged(json!({"page_size": 7}), fields));
    loop {
        let page = admin.rest("GET", "/api/v1/audit", fields.clone()).data();
        entries.extend(page["entries"].as_array().unwrap().clone());
        if page["next_cursor"].is_null() {
            entries.reverse();
            return entries;
        }
        fields["cursor"] = page["next_cursor"].clone();
    }
}

#[test]
fn each_change_has_one_entry_and_a_repeat_a_dry_run_or_a_failure_has_none() {
    for shop in shops_with_citus() {
        let (editor, user) = (shop.admin.other("admin"), json!({"user_id": shop.acme}));
        let key = editor.key(json!({"scopes": ["admin"], "bypass": true}));
        let shop = Shop { admin: key.holder.clone(), backend: key.holder.clone(), ..shop };
        let (me, of_user) = (&shop.admin, |fields| merged(user.clone(), fields));
        let keyed = of_user(json!({"idempotency_key": "k"}));
        shop.subscribe(&shop.pro, json!({"dry_run": true})).data();
        shop.subscribe("absent", json!({})).fails(404, "package_not_found", "");
        let statement = shop.subscribe(&shop.pro, json!({})).data()["statements"][0]["id"].as_str().unwrap().to_owned();
        shop.use_tokens(&[of_user(json!({"units": 1, "idempotency_key": "k"}))]);
        let price = json!({"per_unit": "0.123456789012345678", "effective_from": "2099-01-01T00:00:00Z"});
        for _ in 0..2 {
            shop.subscribe(&shop.pro, json!({})).data();
            shop.customer("PATCH", "", json!({"name": "Acme", "suspended": true})).data();
            shop.call("PATCH", &format!("statements/{statement}"), json!({"payment": {"status": "paid"}})).data();
            me.meter("grants", &shop.spend, merged(keyed.clone(), json!({"units": 5}))).data();
            shop.call("POST", &format!("metrics/{}/grants/void", shop.spend), keyed.clone()).data();
            me.meter("charge", "", merged(keyed.clone(), json!({"amount": 3, "description": "Setup"}))).data();
            shop.call("POST", "charges/void", keyed.clone()).data();
            shop.call("POST", &format!("metrics/{}/void", shop.tokens), keyed.clone()).data();
            shop.call("PUT", &format!("metrics/{}/users/{}", shop.spend, shop.acme), json!({"hard_limit": 9})).data();
            me.meter("price", &shop.tokens, of_user(price.clone())).data();
            me.meter("price", &shop.tokens, price.clone()).data();
        }
        shop.call("PATCH", &format!("packages/{}", shop.pro), json!({"fee": 25})).data();
        let link = shop.customer("POST", "/portal", json!({})).data();

        let about = |what, before, after| json!({"what": what, "user_id": shop.acme, "key_id": key.id, "before": before, "after": after});
        let exact = json!({"per_unit": parse_exactly("0.123456789012345678").unwrap()});
        let wanted = [
            json!({"what": "key", "id": key.id, "key_id": null, "before": null}),
            about("meter subscription", json!(null), json!({"package": shop.pro})),
            about("meter customer", json!({"name": null}), json!({"name": "Acme"})),
            about("meter suspension", json!(false), json!(true)),
            about("meter payment", json!({"status": "open"}), json!({"status": "paid"})),
            about("meter grant", json!(null), json!({"units": 5})),
            about("meter grant", json!({"remaining": "5"}), json!(null)),
            about("meter charge", json!(null), json!({"amount": 3})),
            about("meter charge", json!({"amount": 3}), json!(null)),
            about("meter event", json!({"units": "1"}), json!(null)),
            about("meter user", json!(null), json!({"hard_limit": 9})),
            about("meter price", json!(null), exact.clone()),
            json!({"what": "meter price", "id": shop.tokens, "user_id": null, "before": {"per_unit": 1}, "after": exact}),
            json!({"what": "meter package", "id": shop.pro, "before": {"fee": 20}, "after": {"fee": 25}}),
            about("key", json!(null), json!({"id": link["key_id"], "access": "read"})),
        ];
        let mine = || entries(&editor, json!({"who": editor.sub}));
        let listed = Value::from(mine());
        assert_holds(&listed, &json!(wanted));
        let secret = link["url"].as_str().unwrap().split_once('#').unwrap().1;
        assert!(!listed.to_string().contains(secret) && !listed.to_string().contains(&me.token));
        assert_eq!(entries(&editor, user.clone()).len(), 12);
        assert_eq!(entries(&editor, json!({"what": "meter price", "id": shop.tokens})).len(), 2);
        assert_eq!(entries(&editor, json!({"who": editor.sub, "from": listed[13]["at"]})).len(), 2);
        assert_eq!(entries(&editor, json!({"who": editor.sub, "to": listed[13]["at"]})).len(), 13);

        // An erasure blanks what is about its user, and never what that user did.
        shop.call("PATCH", &format!("customers/{}-2", shop.acme), json!({"name": "Kept"})).data();
        let member = format!("metrics/{}/users/{}%2Fada", shop.spend, shop.acme);
        shop.call("PUT", &member, json!({"hard_limit": 1})).data();
        let apart = format!("metrics/{}/users/{}%2Fbo", shop.admin.other("admin").metric(json!({})), shop.acme);
        shop.call("PUT", &apart, json!({"hard_limit": 1})).data();
        shop.call("POST", "erase", user).data();
        until(5, "its link ends", || me.with_token(secret.into()).get("/api/v1/caller").status == 401);
        shop.call("POST", "erase", json!({"user_id": editor.sub})).data();
        let left = mine();
        let named: Vec<_> = left.iter().filter(|entry| entry["id"] != "").map(|entry| entry["what"].clone()).collect();
        assert_eq!(
            (left.len(), named),
            (20, ["key", "meter price", "meter package", "meter customer", "meter user"].map(Value::from).into())
        );
        assert!(
            left.iter().all(|it| it["id"] != "" || [&it["before"], &it["after"], &it["user_id"]] == [&Value::Null; 3])
        );
    }
}

#[test]
fn a_plans_contents_are_shown_only_to_its_owner() {
    for me in [EMBEDDED.user(), CLUSTER.user()] {
        let (owner, other) = (me.with_scope("admin"), me.other("admin"));
        let plan = owner.plan(10, 60, json!({}));
        owner.rest("PATCH", &format!("/api/v1/throttle/plans/{plan}"), json!({"limits": limits(20, 60)})).data();
        owner.assign(5, json!({}));
        let edit =
            json!({"id": plan, "before": {"limits": {"max_requests": 10}}, "after": {"limits": {"max_requests": 20}}});
        assert_holds(&entries(&owner, json!({"id": plan}))[1], &edit);
        let hidden = json!({"what": "throttle plan", "who": me.sub, "before": null, "after": null});
        assert_holds(&entries(&other, json!({"id": plan})).into(), &json!([hidden, hidden]));
        let assigned = entries(&other, json!({"what": "rate-limit user", "id": me.sub}));
        assert_holds(
            &assigned.into(),
            &json!([{"before": null, "after": {"principal_id": me.sub, "custom_limits": []}}]),
        );
    }
}

#[test]
fn a_long_list_of_rules_is_cut_down_to_those_that_changed() {
    let admin = EMBEDDED.user().with_scope("admin");
    let rule = |number: i32, price: i32| json!({"when": {"model": format!("m{number}")}, "per_unit": price});
    let price = |last| json!({"price": {"rules": (0..500).map(|number| rule(number, 1)).chain([rule(500, last)]).collect::<Vec<_>>()}});
    let metric = admin.metric(merged(json!({"dimensions": ["model"]}), price(1)));
    admin.rest("PATCH", &format!("/api/v1/meter/metrics/{metric}"), price(2)).data();
    let side = |price| json!({"price": {"rules": [rule(500, price)]}});
    let listed = EMBEDDED.cli(&admin, &format!("audit --id {metric}"));
    listed.prints(json!({"entries": [{"abridged": true, "before": side(1), "after": side(2)}, {"abridged": true}]}));
}

#[test]
fn a_change_that_cannot_be_audited_is_not_made() {
    let deployment = on_postgres();
    let server = deployment.serve(&[], &[]);
    let shop = Shop::open(&User::new(&server));
    let sql = |statement| deployment.postgres.as_ref().unwrap().sql(statement);
    sql("ALTER TABLE audit_entries ADD CONSTRAINT never CHECK (false) NOT VALID");
    let answers = [
        shop.subscribe(&shop.pro, json!({})),
        shop.admin.meter("grants", &shop.spend, json!({"user_id": shop.acme, "units": 5, "idempotency_key": "k"})),
        shop.admin.meter("price", &shop.tokens, json!({"per_unit": 2})),
        shop.admin.keys("create", json!({"name": "a"})),
        shop.admin.rest("POST", "/api/v1/throttle/plans", json!({"id": "a", "limits": limits(1, 1)})),
    ];
    assert_eq!(answers.map(|answer| answer.status), [500; 5]);
    let tables = ["meter_profiles", "meter_grants", "auth_keys", "throttle_plans"];
    assert_eq!(
        tables.map(|table| deployment.postgres.as_ref().unwrap().sql(&format!("SELECT count(*) FROM {table}"))),
        ["0"; 4]
    );
    shop.call("GET", &format!("metrics/{}", shop.tokens), json!({})).has(json!({"price": {"per_unit": 1}}));
}
