use super::*;

everywhere!(
    each_kind_is_created_read_listed_replaced_and_deleted,
    assignments_and_tiers_stay_consistent,
    a_bad_rule_is_refused,
    each_limit_that_matches_is_explained
);

fn each_kind_is_created_read_listed_replaced_and_deleted(me: &User) {
    let admin = me.with_scope("rate-limit:admin");
    let name = unique("x");
    for (things, key, fields, change) in [
        ("tiers", "name", merged(limits(5, 60), json!({"name": name})), limits(7, 30)),
        ("modules", "module", merged(limits(5, 60), json!({"module": name})), limits(7, 30)),
        (
            "endpoints",
            "id",
            merged(limits(5, 60), json!({"endpoint": format!("/{name}/*")})),
            merged(limits(7, 30), json!({"endpoint": format!("/{name}")})),
        ),
        (
            "users",
            "principal_id",
            json!({"principal_id": name, "tier": "basic"}),
            json!({"bypass": true, "tier": null}),
        ),
    ] {
        me.administer("POST", things, "", fields.clone()).fails(403, "forbidden", "rate-limit:admin");
        let mut made = admin.administer("POST", things, "", fields.clone()).has(fields.clone());
        // Other tests add tiers meanwhile.
        made.as_object_mut().unwrap().remove("ignored_for");
        admin.administer("POST", things, "", fields).fails(409, "already_exists", &name);
        admin
            .administer("GET", things, "", json!({"q": name.to_uppercase(), "page": 0}))
            .has(json!({things: [made], "total": 1, "page": 1}));

        let call = |method, fields| admin.administer(method, things, made[key].as_str().unwrap(), fields);
        call("PUT", change.clone()).has(json!({"created_at": made["created_at"]}));
        call("GET", json!({})).has(change.clone());
        call("DELETE", json!({})).has(json!({"deleted": true}));
        for method in ["GET", "PUT", "DELETE"] {
            call(method, if method == "PUT" { change.clone() } else { json!({}) }).fails(404, "not_found", "");
        }
    }
}

fn assignments_and_tiers_stay_consistent(me: &User) {
    let admin = me.other("admin");
    let tier = me.assign(5, json!({}));
    admin.administer("PUT", "users", &me.sub, json!({"tier": "missing"})).fails(400, "invalid_value", "missing");
    admin.administer("DELETE", "tiers", &tier, json!({})).fails(409, "tier_in_use", &tier);
    assert_eq!(me.passes("/", 2), 2);
    admin.administer("PUT", "tiers", &tier, limits(50, FOR_EVER)).data();
    assert_holds(&me.budget(""), &json!({"limit": 50, "remaining": 3, "tier": tier, "source": "tier"}));
    assert_eq!(me.passes("/", 4), 3);

    admin.administer("DELETE", "users", &me.sub, json!({})).data();
    admin.administer("DELETE", "tiers", &tier, json!({})).data();
    assert_eq!(me.passes("/", 4), 4);
}

fn each_limit_that_matches_is_explained(me: &User) {
    let admin = me.other("rate-limit:admin");
    let root = unique("x");
    let own = |pattern: &str, max| merged(limits(max, FOR_EVER), json!({"endpoint": format!("/{root}/{pattern}")}));
    let tier = me.assign(10, json!({"custom_limits": [own("own/*", 90), own("own/*", 80)]}));
    for (pattern, max) in [("**", 20), ("*/b", 7), ("a/*", 5)] {
        me.add_rule("endpoints", max, json!({"endpoint": format!("/{root}/{pattern}")}));
    }
    let question = |path: &str| json!({"principal_id": me.sub, "endpoint": format!("/{root}/{path}")});
    let explains = |path, wanted: &[(i64, Option<i64>, &str)]| {
        let brief = |&(max, left, _): &(i64, Option<i64>, _)| json!({"max_requests": max, "remaining": left, "charged": left.is_some()});
        let found = admin.resolve(question(path)).has(json!({"limits": wanted.iter().map(brief).collect::<Vec<_>>()}));
        for (limit, (.., reason)) in found["limits"].as_array().unwrap().iter().zip(wanted) {
            assert!(limit["reason"].as_str().unwrap().contains(reason), "{limit}");
        }
        found
    };

    assert_eq!(me.passes(&format!("/{root}/a/b"), 2), 2);
    let wanted = [
        (5, Some(3), "is stricter"),
        (7, Some(5), "is stricter"),
        (10, Some(8), "assigned"),
        (20, None, "no stricter"),
    ];
    assert_holds(&explains("a/b", &wanted)["limits"][2], &json!({"source": "tier", "name": tier}));
    explains(
        "own/c",
        &[
            (80, Some(80), "own limits"),
            (90, Some(90), "own limits"),
            (10, None, "replaces it"),
            (20, None, "replaces it"),
        ],
    );
    me.resolve(question("a")).fails(403, "forbidden", "rate-limit:admin");
    admin.resolve(json!({})).fails(400, "invalid_value", "principal_id");
    admin.resolve(json!({"principal_id": "ip:fd00::1"})).has(json!({"principal_id": "ip:fd00::", "endpoint": "/"}));

    admin.administer("PUT", "users", &me.sub, json!({"bypass": true, "tier": tier})).data();
    assert_eq!(explains("c", &[(10, None, "bypasses"), (20, None, "bypasses")])["bypass"], true);
}

fn a_bad_rule_is_refused(me: &User) {
    let admin = me.with_scope("admin");
    let root = unique("x");
    for (things, fields, naming) in [
        ("tiers", json!({"name": "a/b"}), "a/b"),
        ("tiers", json!({"name": "a", "max_requests": 0}), "max_requests"),
        ("modules", json!({"module": ".."}), ".."),
        ("endpoints", json!({"endpoint": "api/x"}), "starts with /"),
        ("endpoints", json!({"endpoint": "/a/**/b"}), "last"),
    ] {
        admin.administer("POST", things, "", merged(limits(1, 1), fields)).fails(400, "invalid_value", naming);
    }
    admin.administer("PUT", "tiers", "basic", merged(limits(1, 1), json!({"name": "b"}))).fails(
        400,
        "invalid_value",
        "renamed",
    );
    admin.administer("POST", "users", "", json!({"principal_id": "ip:10.0.0.0/8"})).fails(
        400,
        "invalid_value",
        "address",
    );
    me.add_rule("endpoints", 1, json!({"endpoint": format!("/{root}/*")}));
    let respelled = merged(limits(1, 1), json!({"endpoint": format!("/{root}//{{id}}/")}));
    admin.administer("POST", "endpoints", "", respelled).fails(409, "already_exists", &root);
}

#[test]
fn tiers_are_seeded_once_and_a_stored_default_beats_the_setting() {
    let deployment = embedded();
    let mut server = deployment.serve(&[], &[("RATE_LIMIT_DEFAULT", ""), ("RATE_LIMIT_SEED_TIERS", "a=1/2, b=3/4")]);
    let admin = User::new(&server).with_scope("admin");
    admin.get("/api/v1/admin/rate-limits/default").has(limits(100, 60));
    admin.administer("PUT", "default", "", limits(200, 30)).has(limits(200, 30));
    admin.administer("DELETE", "tiers", "a", json!({})).data();
    server.process.stop("TERM");
    server.start_again();
    admin.administer("GET", "tiers", "", json!({})).has(json!({"tiers": [{"name": "b", "max_requests": 3}]}));
    assert_holds(&admin.budget(""), &json!({"limit": 200, "window_seconds": 30, "endpoint": "/"}));
}

#[test]
fn clearing_the_cache_picks_up_a_change_made_in_sql() {
    let me = CLUSTER.user();
    let tier = me.assign(5, json!({}));
    CLUSTER
        .deployment
        .postgres
        .as_ref()
        .unwrap()
        .sql(&format!("UPDATE platform_limiter_rules SET max_requests = 9 WHERE id = '{tier}'"));
    me.other("admin").administer("POST", "cache/clear", "", json!({})).has(json!({"cleared": true}));
    assert_eq!(me.budget("")["limit"], 9);
}

#[test]
fn each_rate_limit_verb_works() {
    let admin = EMBEDDED.user().with_scope("admin");
    let name = unique("x");
    let snug = |line: &str| EMBEDDED.cli(&admin, &format!("rate-limit {line}"));
    let id =
        snug(&format!("create-endpoint --endpoint '/{name}/*' --max 1 --window 9999")).prints(json!({}))["id"].clone();
    snug(&format!("create-tier --name {name} --max 1 --window 60")).prints(json!({}));
    snug(&format!("create-module --module {name} --max 1 --window 60")).prints(json!({}));
    snug(&format!("create-user --principal 'a/{name} é' --tier basic --custom-limit /a=b=5/60"))
        .prints(json!({"custom_limits": [{"endpoint": "/a=b"}]}));
    snug(&format!("authorize -e /{name}/1")).prints(json!({"allowed": true}));
    snug(&format!("authorize -e /{name}/2")).fails(1, "rate_limited");
    snug(&format!("me -e /{name}/3")).prints(json!({"remaining": 0, "endpoint_override_active": true}));
    snug(&format!("resolve --principal {} -e /{name}/3", admin.sub)).prints(json!({"limits": [{"remaining": 0}, {}]}));
    for (kind, key, change, wanted) in [
        ("tier", format!("--name {name}"), "--max 2 --window 3", limits(2, 3)),
        ("module", format!("--module {name}"), "--max 2 --window 3", limits(2, 3)),
        (
            "endpoint",
            format!("--id {id}"),
            "--max 2 --window 3",
            json!({"max_requests": 2, "endpoint": format!("/{name}/*")}),
        ),
        ("user", format!("--principal 'a/{name} é'"), "--bypass", json!({"bypass": true, "custom_limits": []})),
    ] {
        snug(&format!("update-{kind} {key} {change}")).prints(json!({}));
        snug(&format!("get-{kind} {key}")).prints(wanted);
        snug(&format!("delete-{kind} {key} -f")).prints(json!({"deleted": true}));
        snug(&format!("list-{kind}s -q {name}")).prints(json!({"total": 0}));
    }
    snug("update-default --max 1000000000 --window 1").prints(json!({}));
    snug("get-default").prints(limits(1_000_000_000, 1));
    snug("clear-cache").prints(json!({"cleared": true}));
}
