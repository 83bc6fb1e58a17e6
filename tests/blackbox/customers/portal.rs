//! A customer's overview, and the link that lets it see that.

use super::*;

const OVERVIEW: &str = "/api/v1/meter/overview";

impl Shop {
    /// Whoever follows a new link.
    fn visitor(&self, fields: Value) -> User {
        let link = self.customer("POST", "/portal", fields);
        assert_eq!(link.status, 201, "{}", link.text);
        self.admin.with_token(link.data()["url"].as_str().unwrap().split_once('#').unwrap().1.into())
    }
}

#[test]
fn an_overview_has_the_figures_that_each_of_their_own_routes_has() {
    for shop in shops_with_citus() {
        let overview = |user: &str| shop.backend.rest("GET", OVERVIEW, json!({"user_id": user}));
        overview(&shop.acme).fails(404, "not_found", &shop.acme);
        shop.subscribe(&shop.pro, json!({})).data();
        let credit = json!({"metric": shop.spend, "credit_remaining": 20, "check": {"remaining": 70}});
        overview(&shop.acme).has(json!({"budgets": [credit]}));

        let seats = shop.admin.metric(json!({"name": unique("zz"), "aggregation": "max"}));
        shop.backend.ingest(&seats, json!([{"user_id": shop.acme, "units": 7}, {"user_id": shop.acme, "units": 3}]));
        let grant = json!({"user_id": shop.acme, "units": 5, "idempotency_key": "later", "effective_at": ago(-9000)});
        shop.backend.meter("grants", &shop.spend, grant).data();
        shop.use_tokens(&[json!({"units": 12.5})]);
        shop.call("PATCH", &format!("packages/{}", shop.pro), json!({"fee": 30})).data();
        let seen = overview(&shop.acme).has(json!({"package": {"version": 1, "fee": 20}, "statements": {"total": 1}}));
        assert_eq!(seen["customer"], shop.customer("GET", "", json!({})).data());
        assert_eq!(seen["upcoming"], shop.customer("GET", "/upcoming", json!({})).data()["statements"]);
        let budget =
            |metric: &str| seen["budgets"].as_array().unwrap().iter().find(|it| it["metric"] == metric).unwrap();
        assert_eq!(budget(&shop.spend)["check"], shop.check(&shop.spend).data());
        let grants = json!([{"status": "pending"}, {"remaining": 7.5}]);
        assert_holds(budget(&shop.spend), &json!({"currency": "USD", "credit_remaining": 7.5, "grants": grants}));
        assert_holds(budget(&shop.tokens), &json!({"feeds": [shop.spend], "credit_remaining": null, "currency": null}));
        assert_holds(budget(&seats), &json!({"check": {"current_usage": 7}}));

        let member = overview(&format!("{}/ada", shop.acme)).has(json!({"customer": null, "upcoming": []}));
        assert_holds(&member["budgets"][0], &json!({"check": {"current_usage": 12.5}}));
        let (calls, apart) = (shop.admin.metric(json!({"price": {"per_unit": 1}})), format!("{}/bo", shop.acme));
        shop.backend.ingest(&calls, json!([{"user_id": apart, "units": 7}]));
        overview(&apart).has(json!({"billed_to": apart, "upcoming": [{"total": 7}]}));
        shop.use_tokens(&[json!({"units": 57.5})]);
        let spent = json!({"check": {"blocked_by": {"metric": shop.spend, "user_id": shop.acme}}});
        overview(&format!("{}/ada", shop.acme)).has(json!({"budgets": [spent, spent]}));
        shop.admin.other("").rest("GET", OVERVIEW, json!({"user_id": shop.acme})).fails(
            403,
            "forbidden",
            "meter:delegate",
        );
    }
}

#[test]
fn a_link_reads_its_own_customer_and_changes_nothing() {
    for shop in shops_with_citus() {
        shop.customer("POST", "/portal", json!({})).fails(404, "not_found", &shop.acme);
        shop.subscribe(&shop.pro, json!({})).data();
        let other = Shop::open(&shop.admin);
        let theirs = other.subscribe(&other.pro, json!({})).data()["statements"][0]["id"].as_str().unwrap().to_owned();

        let visitor = shop.visitor(json!({}));
        shop.customer("PATCH", "", json!({"metadata": {"risk": "high"}})).data();
        visitor.get(OVERVIEW).has(json!({"customer": {"id": shop.acme}, "refusals": null}));
        for path in [OVERVIEW, &format!("/api/v1/meter/customers/{}", shop.acme)] {
            let answer = visitor.get(path);
            assert!(answer.is_ok() && !answer.text.contains("risk"), "{}", answer.text);
        }
        visitor.get("/api/v1/caller").has(json!({"principal_id": shop.acme, "scopes": [], "access": "read"}));
        visitor.get(&format!("{OVERVIEW}?user_id={}", other.acme)).fails(403, "forbidden", "meter:delegate");
        visitor.get(&format!("/api/v1/meter/statements/{theirs}")).fails(404, "not_found", "no statement");
        visitor.get("/api/v1/meter/customers").fails(403, "forbidden", "meter:delegate");
        let event = json!({"events": [{"metric": shop.tokens, "units": 1, "idempotency_key": "a"}]});
        visitor.rest("POST", "/api/v1/meter/events", event).fails(403, "forbidden", "access");
        let again = format!("/api/v1/meter/customers/{}/portal", shop.acme);
        visitor.rest("POST", &again, json!({})).fails(403, "forbidden", "");
        for seconds in [0, 604_801] {
            shop.customer("POST", "/portal", json!({"ttl_seconds": seconds})).fails(
                400,
                "invalid_value",
                "ttl_seconds",
            );
        }
    }
}

#[test]
fn a_link_lapses_with_its_maker_at_the_latest_and_is_then_forgotten() {
    let shop = Shop::open(&EMBEDDED.user());
    shop.customer("PATCH", "", json!({"name": "Acme"})).data();
    let maker = shop.admin.key(json!({"scopes": ["meter:customers"], "expires_at": ago(-600)}));
    let end = shop.admin.keys("get", json!({"id": maker.id})).data()["expires_at"].clone();
    let path = format!("/api/v1/meter/customers/{}/portal", shop.acme);
    let link = maker.holder.rest("POST", &path, json!({})).has(json!({"expires_at": end}));
    shop.admin.keys("revoke", json!({"id": link["key_id"]})).data();

    let visitor = shop.visitor(json!({"ttl_seconds": 2}));
    until(10, "it lapses", || visitor.get(OVERVIEW).status == 401);
    let links = || shop.admin.get(&format!("/api/v1/keys?sub={}", shop.acme)).data()["total"].clone();
    let _next = shop.visitor(json!({}));
    assert_eq!(links(), 2);
}

#[test]
fn a_link_starts_with_the_public_url_or_else_the_requests_host() {
    let deployment = embedded();
    let server = deployment.serve(&[], &[("SNUG_PUBLIC_URL", "https://example.com/billing/")]);
    let url = |me: &User, header: (&'static str, &str)| {
        let admin = me.with_scope("admin").with_header(header.0, header.1);
        admin.rest("PATCH", "/api/v1/meter/customers/acme", json!({"name": "Acme"})).data();
        let link = admin.rest("POST", "/api/v1/meter/customers/acme/portal", json!({})).data();
        link["url"].as_str().unwrap().split_once("#snug_").unwrap().0.to_owned()
    };
    assert_eq!(url(&User::new(&server), ("host", "other.example")), "https://example.com/billing/portal/");
    assert_eq!(url(&EMBEDDED.user(), ("host", "other.example:81")), "http://other.example:81/portal/");
    assert!(url(&EMBEDDED.user(), ("x-forwarded-proto", "https")).starts_with("https://127.0.0.1:"));
}
