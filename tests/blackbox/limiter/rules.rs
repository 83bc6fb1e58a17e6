//! Rules that cannot be lifted by accident.

use super::*;

everywhere!(
    every_rule_that_is_stricter_than_the_tier_applies,
    eight_apply_at_most,
    custom_limits_on_one_pattern_each_keep_a_bucket,
    a_rule_says_where_it_does_nothing_and_can_be_made_to_hold,
    a_path_meets_a_rule_however_a_server_might_read_it,
    a_rule_can_name_methods,
    preflights_have_a_bucket_of_their_own,
);

fn limit_on(endpoint: &str, max: i64, window: i64) -> Value {
    merged(limits(max, window), json!({"endpoint": endpoint}))
}

fn every_rule_that_is_stricter_than_the_tier_applies(me: &User) {
    let root = format!("/{}", unique("x"));
    let login = format!("{root}/login");
    me.add_rule("endpoints", 5, json!({"endpoint": format!("{root}/**")}));
    me.add_rule("endpoints", 3, limit_on(&login, 3, FOR_EVER / 10));
    assert_eq!(me.passes(&format!("{root}/a"), 1), 1);
    assert_holds(&me.budget(&login), &json!({"limit": 3, "remaining": 3, "rule": login}));
    assert_eq!(me.passes(&login, 5), 3);
    assert_holds(&me.budget(&root), &json!({"limit": 5, "remaining": 1}));
    me.authorize(&login).fails(429, "rate_limited", &login);
}

fn eight_apply_at_most(me: &User) {
    let root = unique("x");
    let path = format!("/{root}/a/a/a/a/a/a/a/a/a/a");
    // The one that allows the most has the lowest rate.
    let all: Vec<_> = (1..=10)
        .map(|max| {
            limit_on(&format!("/{root}{}/**", "/a".repeat(max)), max as i64, if max == 10 { FOR_EVER } else { 600 })
        })
        .collect();
    let charged = || {
        let found = me.other("admin").resolve(json!({"principal_id": me.sub, "endpoint": path})).data();
        let limits = found["limits"].as_array().unwrap().iter().filter(|limit| limit["charged"] == true);
        limits.filter_map(|limit| limit["max_requests"].as_i64()).filter(|&max| max <= 10).collect::<Vec<_>>()
    };
    all.iter().for_each(|rule| _ = me.add_rule("endpoints", 1, rule.clone()));
    assert_eq!(charged(), [10, 1, 2, 3, 4, 5, 6, 7]);
    me.assign(99, json!({"custom_limits": all[1..]}));
    assert_eq!(charged(), [10, 2, 3, 4, 5, 6, 7, 8]);
    assert_eq!(me.passes(&path, 3), 2);
}

fn custom_limits_on_one_pattern_each_keep_a_bucket(me: &User) {
    let brief = limit_on("/a", 3, FOR_EVER / 100);
    let long = limit_on("/a", 50, FOR_EVER);
    let replace =
        |own: Value| me.other("admin").administer("PUT", "users", &me.sub, json!({"custom_limits": own})).data();
    me.assign(1, json!({"custom_limits": [brief]}));
    assert_eq!(me.passes("/a", 1), 1);
    replace(json!([long, brief, long]));
    assert_eq!(me.passes("/a", 4), 2);
    assert_holds(&me.budget("/a"), &json!({"limit": 3, "remaining": 0, "source": "custom_limit"}));
    replace(json!([long]));
    assert_holds(&me.budget("/a"), &json!({"limit": 50, "remaining": 48}));
}

fn a_rule_says_where_it_does_nothing_and_can_be_made_to_hold(me: &User) {
    let admin = me.other("admin");
    let tier = me.assign(50, json!({}));
    for (things, key) in [("modules", "module"), ("endpoints", "id")] {
        let name = unique("x");
        let path = format!("/api/v1/{name}");
        let named = if things == "modules" { json!({"module": name}) } else { json!({"endpoint": path}) };
        let fields = merged(limits(2, FOR_EVER / 100), named);
        let rule = me.add_rule(things, 2, fields.clone());
        let listed = admin.administer("GET", things, "", json!({"q": name})).data();
        for shown in [&rule, &listed[things][0]] {
            let ignoring = shown["ignored_for"].as_array().unwrap();
            assert!(ignoring.contains(&json!(tier)) && !ignoring.contains(&json!("default")), "{shown}");
        }
        assert_eq!(me.passes(&path, 3), 3);

        let firm = merged(fields, json!({"always": true, "ignored_for": ["x"]}));
        admin
            .administer("PUT", things, rule[key].as_str().unwrap(), firm)
            .has(json!({"always": true, "ignored_for": []}));
        assert_eq!(me.passes(&path, 3), 2);
        for exempt in [json!({"bypass": true}), json!({"custom_limits": [limit_on(&path, 9, 60)]})] {
            let other = me.other("");
            other.assign(1, exempt);
            assert_eq!(other.passes(&path, 3), 3);
        }
    }
}

fn a_path_meets_a_rule_however_a_server_might_read_it(me: &User) {
    let root = format!("/{}", unique("x"));
    me.add_rule("endpoints", 1, json!({"endpoint": format!("{root}/*/login")}));
    me.add_rule("endpoints", 9, json!({"endpoint": format!("{root}/*/LOGIN")}));
    me.assign(99, json!({"custom_limits": [limit_on(&format!("{root}/free/**"), 99, 60)]}));
    assert_eq!(me.passes(&format!("{root}/a/login"), 2), 1);
    let deep = format!("/a{}{}/login", "/%2F;.".repeat(4000), "/..".repeat(4000));
    for path in ["/a/Login", "/a/login;x=1", "/a%2Fb/login", "/a%2Flogin", "/FREE/login", "/free;/login", &deep] {
        assert_eq!(me.passes(&format!("{root}{path}"), 1), 0, "{path}");
    }
    // One reading of each meets the custom limit, and another the rule.
    for path in ["/free/..%2Fa%2Flogin", "/free/..;/a/login", "/free/%2e%2e%3B/a/login", "/a/../free/login"] {
        assert_eq!(me.passes(&format!("{root}{path}"), 1), 0, "{path}");
    }
    assert_eq!(me.passes(&format!("{root}/free/login"), 2), 2);
    assert_eq!(me.passes(&format!("{root}/free/login;v=1.0"), 2), 2);
    assert_holds(&me.budget(&format!("{root}/a/LOGIN")), &json!({"limit": 1}));
}

fn a_rule_can_name_methods(me: &User) {
    let admin = me.other("admin");
    let path = format!("/{}", unique("x"));
    me.add_rule("endpoints", 2, json!({"endpoint": format!("PUT,PATCH {path}")}));
    me.add_rule("endpoints", 1, json!({"endpoint": format!("GET {path}")}));
    me.assign(99, json!({"custom_limits": [limit_on(&format!("DELETE {path}"), 3, FOR_EVER)]}));
    for (method, passes) in [("POST", 4), ("PUT", 2), ("patch", 0), ("HEAD", 1), ("GET", 0), ("DELETE", 3), ("BREW", 4)]
    {
        assert_eq!((0..4).filter(|_| me.is_admitted(method, &path, false)).count(), passes, "{method}");
    }
    assert_eq!(me.budget(&path)["limit"], 1);
    assert_eq!(me.budget_for("PUT", &path)["limit"], 2);
    let ask = |method| admin.resolve(json!({"principal_id": me.sub, "endpoint": path, "method": method}));
    ask("POST").has(json!({"limits": [{"source": "tier"}]}));
    ask("PUT").has(json!({"limits": [{"max_requests": 2}, {"source": "tier"}]}));
    ask("PUT,PATCH").fails(400, "invalid_value", "method");

    let create = |methods| admin.administer("POST", "endpoints", "", limit_on(&format!("{methods} {path}"), 1, 1));
    create("PATCH, PUT").fails(409, "already_exists", "PUT,PATCH");
    create("PSOT").fails(400, "invalid_value", "PSOT");
}

fn preflights_have_a_bucket_of_their_own(me: &User) {
    let path = format!("/{}", unique("x"));
    me.add_rule("endpoints", 1, json!({"endpoint": path}));
    me.assign(3, json!({}));
    assert_eq!((0..5).filter(|_| me.is_admitted("OPTIONS", &path, true)).count(), 3);
    assert_eq!(me.budget("")["remaining"], 3);
    assert!(me.is_admitted("OPTIONS", &path, false) && !me.is_admitted("POST", &path, true));
}

#[test]
fn only_authorize_believes_a_method_header() {
    let me = EMBEDDED.user();
    let path = format!("/api/v1/{}", unique("x"));
    me.add_rule("endpoints", 1, json!({"endpoint": format!("POST {path}")}));
    let direct = |method| me.request(method, &path).header("x-forwarded-method", "GET");
    assert_eq!(["POST", "POST", "GET"].map(|method| Answer::from(direct(method)).status), [404, 429, 404]);

    let ask = |method| me.request(method, AUTHORIZE).header("x-forwarded-uri", &path);
    let original = || ask("GET").header("x-original-method", "POST");
    assert_eq!([ask("GET"), ask("POST"), original()].map(|ask| Answer::from(ask).status), [200, 429, 429]);
    Answer::from(original().header("x-forwarded-method", "GET")).fails(400, "invalid_value", "X-Original-Method");
}

#[test]
fn the_cli_says_where_a_rule_does_nothing_and_keeps_always() {
    let shared = Shared::start(embedded());
    let admin = shared.user().with_scope("admin");
    let snug = |line: &str| shared.cli(&admin, line);
    let made = snug("rate-limit create-module --module m --max 500 --window 60");
    assert!(made.stderr.contains("basic. --always"), "{made:?}");
    for (options, always) in [("--always", json!(true)), ("", json!(true)), ("--always=false", Value::Null)] {
        let ran = snug(&format!("rate-limit update-module --module m --max 600 --window 60 {options}"));
        assert_eq!(ran.stderr.is_empty(), ran.prints(json!({"always": always}))["ignored_for"] == json!([]));
    }

    snug("rate-limit create-endpoint --endpoint 'POST /a' --max 1 --window 9999 --always").prints(json!({}));
    snug("rate-limit authorize -e /a --method POST").prints(json!({"allowed": true}));
    snug("rate-limit me -e /a --method POST").prints(json!({"remaining": 0}));
    snug("rate-limit resolve --principal p -e /a --method POST").prints(json!({"limits": [{"name": "POST /a"}, {}]}));

    let exported = snug("export").stdout;
    assert!(exported.contains("always: true") && !exported.contains("ignored_for"), "{exported}");
    let apply = |text: &str| {
        std::fs::write(shared.deployment.dir.path().join("snug.yaml"), text).unwrap();
        snug("apply -f snug.yaml")
    };
    assert_eq!(apply(&exported).stdout, "No changes.\n");
    let loosened = apply("endpoints: [{endpoint: POST /a, max_requests: 1000000000, window_seconds: 1}]");
    assert!(loosened.stdout.contains("always: true -> null"), "{loosened:?}");
    assert!(loosened.stderr.contains("basic, default, enterprise, premium"), "{loosened:?}");
}

#[test]
fn replicas_that_write_together_store_each_pattern_once() {
    let twin_server = CLUSTER.deployment.serve(&["platform-limiter"], &[]);
    let admin = CLUSTER.user().over_grpc().with_scope("admin");
    let twin = admin.at(&twin_server);
    let root = unique("x");
    let rule = |name: usize| limit_on(&format!("/{root}/{name}"), 1, 1);
    let create = |at: &User, name| at.administer("POST", "endpoints", "", rule(name));
    for name in 0..4 {
        let made = in_parallel(4, |n| create([&admin, &twin][n % 2], name).status);
        assert_eq!(made.iter().filter(|&&status| status == 409).count(), 3, "{made:?}");
    }

    let moved = create(&admin, 4).data();
    create(&twin, 4).fails(409, "already_exists", &root);
    admin.administer("PUT", "endpoints", moved["id"].as_str().unwrap(), rule(5)).data();
    create(&twin, 4).data();
    // Too many for the twin to follow one by one.
    (6..50).for_each(|name| _ = create(&admin, name).data());
    for name in [4, 5, 6, 49] {
        create(&twin, name).fails(409, "already_exists", &root);
    }
}
