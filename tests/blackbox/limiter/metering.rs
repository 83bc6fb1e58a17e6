use super::*;

everywhere!(
    a_bypass_beats_everything,
    a_custom_limit_is_the_only_bucket_charged,
    a_denial_by_either_bucket_charges_neither
);

fn a_bypass_beats_everything(me: &User) {
    me.assign(1, json!({"bypass": true, "custom_limits": [merged(limits(1, FOR_EVER), json!({"endpoint": "/a"}))]}));
    assert_eq!((me.passes("/a", 3), &me.budget("/a")["bypass"]), (3, &json!(true)));
    assert_eq!(me.get(PLANS).header("ratelimit-limit"), None);
}

fn a_custom_limit_is_the_only_bucket_charged(me: &User) {
    let path = format!("/{}", unique("x"));
    me.add_rule("endpoints", 1, json!({"endpoint": path}));
    me.assign(2, json!({"custom_limits": [merged(limits(5, FOR_EVER), json!({"endpoint": path}))]}));
    assert_eq!(me.passes(&path, 7), 5);
    assert_holds(&me.budget(&path), &json!({"remaining": 0, "source": "custom_limit", "rule": path}));
    assert_eq!(me.budget("")["remaining"], 2);
}

fn a_denial_by_either_bucket_charges_neither(me: &User) {
    let [one, two] = [(); 2].map(|()| {
        format!("/api/v1/{}", me.add_rule("modules", 2, json!({"module": unique("m")}))["module"].as_str().unwrap())
    });
    me.assign(5, json!({}));
    assert_eq!(me.passes(&format!("{one}/a"), 1) + me.passes(&format!("/{one}/./%62?x"), 4), 2);
    assert_eq!(me.passes("/other", 4), 3);
    assert_eq!(me.passes(&two, 1), 0);
    assert_holds(&me.budget(&two), &json!({"limit": 2, "remaining": 2, "endpoint_override_active": true}));
}

#[test]
fn every_reply_carries_the_budget_until_it_runs_out() {
    let me = EMBEDDED.user();
    let tier = me.assign(4, json!({}));
    let plan = me.plan(10, 60, json!({"headers_mode": "legacy"}));
    assert_eq!(me.spend(&plan, json!({})).header("ratelimit-limit"), None, "a decision keeps its plan's headers");
    for path in [ME, "/docs/", "/openapi.json"] {
        assert_eq!(me.get(path).header("ratelimit-limit"), None);
    }
    for (path, remaining) in [("/api/v1/nothing", "1"), ("/admin/rate-limits/tiers", "0")] {
        let answer = me.get(path);
        assert_eq!(
            (answer.header("ratelimit-limit"), answer.header("ratelimit-remaining")),
            (Some("4"), Some(remaining))
        );
    }

    let denial = me.spend(&plan, json!({}));
    denial.fails(429, "rate_limited", &tier);
    denial.fails(429, "rate_limited", ME);
    let [wait, reset] =
        ["retry-after", "ratelimit-reset"].map(|name| denial.header(name).unwrap().parse::<i64>().unwrap());
    assert!((wait - FOR_EVER / 4).abs() < 30 && (reset - now() - wait).abs() < 5, "{denial:?}");
    me.over_grpc().throttle("stats", &plan, json!({})).has(json!({"total_checks": 1}));
}

#[test]
fn headers_describe_the_bucket_with_fewer_requests_left() {
    let me = EMBEDDED.user();
    let path = format!("/{}", unique("x"));
    me.add_rule("endpoints", 3, json!({"endpoint": path}));
    me.assign(5, json!({}));
    assert_eq!(me.authorize(&path).header("ratelimit-limit"), Some("3"));
    me.passes("/other", 3);
    assert_eq!(me.authorize(&path).header("ratelimit-limit"), Some("5"));
}

#[test]
fn authorize_takes_any_method_and_either_header_but_not_two_paths() {
    let me = EMBEDDED.user();
    me.assign(3, json!({}));
    let ask = |method, query: &str| {
        me.request(method, &format!("{AUTHORIZE}{query}")).header("x-original-uri", &b"/\xff"[..])
    };
    Answer::from(ask("DELETE", "")).has(json!({"allowed": true}));
    Answer::from(ask("POST", "").header("x-forwarded-uri", "/b")).fails(400, "invalid_value", "X-Original-URI");
    Answer::from(ask("GET", "?deny_status=200")).fails(400, "invalid_value", "deny_status");
    let denial = Answer::from(ask("GET", "?deny_status=403"));
    assert!(denial.status == 403 && denial.header("retry-after").is_some(), "{denial:?}");
}

#[test]
fn anonymous_callers_are_metered_by_the_last_untrusted_address() {
    let stranger = EMBEDDED.user().with_token("bad".into());
    let from = |path, forwarded: &str| Answer::from(stranger.request("GET", path).header("x-forwarded-for", forwarded));
    for (forwarded, wanted) in [
        ("198.51.100.9, 203.0.113.7, 127.0.0.2", "ip:203.0.113.7"),
        ("::ffff:203.0.113.7", "ip:203.0.113.7"),
        ("203.0.113.7:5000", "ip:203.0.113.7"),
        ("::ffff:203.0.113.7:5000", "ip:203.0.113.7"),
        ("[2001:db8::1]", "ip:2001:db8::"),
        ("[2001:db8::1]:5000", "ip:2001:db8::"),
        ("fe80::1%eth0", "ip:fe80::"),
        ("[fe80::1%25eth0]:5000", "ip:fe80::"),
        ("2001:db8:0:1:a:b:c:d", "ip:2001:db8:0:1::"),
        ("203.0.113.7, nonsense, 127.0.0.3", "ip:127.0.0.3"),
    ] {
        assert_eq!(from(ME, forwarded).body["principal_id"], wanted);
    }
    let lookalike = User { sub: "ip:192.0.2.77".into(), ..stranger.clone() }.with_scope("");
    lookalike.assign(2, json!({}));
    assert_eq!(lookalike.passes("/", 3), 3);
    assert_eq!([(); 3].map(|()| from(PLANS, "192.0.2.77").status), [401, 401, 429]);
}

#[test]
fn only_a_trusted_proxy_names_the_client() {
    for (trusted, named_passes, warnings) in [("127.0.0.1", 2, 0), ("10.0.0.0/8", 3, 1)] {
        let deployment = embedded();
        let server = deployment
            .serve(&[], &[("RATE_LIMIT_TRUSTED_PROXIES", trusted), ("RATE_LIMIT_PRINCIPAL_HEADER", "X-User")]);
        let me = User::new(&server);
        me.assign(2, json!({}));
        let proxy = me.with_token(String::new());
        let ask = |path| {
            Answer::from(proxy.request("GET", path).header("x-user", &me.sub).header("x-forwarded-for", "192.0.2.1"))
        };
        assert_eq!((0..3).filter(|_| ask(AUTHORIZE).is_ok()).count(), named_passes);
        assert_eq!(ask(PLANS).status, 401, "the header counts only for authorize");
        assert_eq!(server.process.log().matches("X-Forwarded-For").count(), warnings);
    }
}
