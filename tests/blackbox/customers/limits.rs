//! Rate limits that follow subscriptions.

use super::*;
use crate::throttle::limits;

impl Shop {
    /// It allows 20 a minute, or 600 on the tier `pro`.
    fn plan(&self) -> String {
        self.backend.plan(20, 60, json!({"customer_prefix": "org:", "tiers": {"pro": {"limits": limits(600, 60)}}}))
    }

    fn spend(&self, plan: &str, member: &str) -> Answer {
        self.backend.spend(plan, json!({"subject": format!("org:{}{member}", self.acme)}))
    }

    #[track_caller]
    fn comes_to(&self, plan: &str, field: &str, wanted: Value) {
        let subject = json!({"subject": format!("org:{}", self.acme)});
        until(10, "the plan follows", || self.backend.throttle("peek", plan, subject.clone()).data()[field] == wanted);
    }
}

#[test]
fn a_subject_may_name_its_customer_in_percent_encoding() {
    let mut shop = Shop::open(&EMBEDDED.user());
    shop.acme += "%20%2A%C3%A9%2541";
    shop.subscribe(&shop.pro, json!({})).data();
    shop.comes_to(&shop.plan(), "limit", json!(600));
}

#[test]
fn a_plan_follows_the_package_its_edits_and_a_suspension() {
    for shop in shops() {
        let plan = shop.plan();
        shop.spend(&plan, "/ada").has(json!({"limit": 20}));
        shop.subscribe(&shop.pro, json!({})).data();
        shop.comes_to(&plan, "limit", json!(600));
        shop.spend(&plan, "/ada").has(json!({"limit": 600}));
        shop.backend.spend(&plan, json!({"subject": shop.acme})).has(json!({"limit": 20}));
        let own = json!({"subject": format!("org:{}/bob", shop.acme), "limits": limits(3, 60)});
        shop.backend.rest("PUT", &format!("/api/v1/throttle/plans/{plan}/overrides"), own).data();
        shop.spend(&plan, "/bob").has(json!({"limit": 3}));

        shop.call("PATCH", &format!("packages/{}", shop.pro), json!({"tier": "other"})).data();
        shop.comes_to(&plan, "limit", json!(20));
        shop.spend(&plan, "/ada").has(json!({"limit": 20}));
        shop.customer("PATCH", "", json!({"suspended": true})).data();
        shop.comes_to(&plan, "remaining", json!(0));
        let denial = json!({"allowed": false, "reason": "suspended", "remaining": 0, "exceeds_capacity": null});
        shop.spend(&plan, "/bob").has(denial);
        shop.admin.meter("erase", "", json!({"user_id": shop.acme})).data();
        shop.comes_to(&plan, "remaining", json!(20));
    }
}

#[test]
fn only_a_delegate_can_make_a_plan_follow_subscriptions() {
    let me = EMBEDDED.user();
    let (plan, delegate) = (me.plan(1, 1, json!({})), me.with_scope("meter:delegate"));
    let edit = |who: &User, fields| who.rest("PATCH", &format!("/api/v1/throttle/plans/{plan}"), fields);
    edit(&me, json!({"customer_prefix": ""})).fails(403, "forbidden", "meter:delegate");
    edit(&delegate, json!({"customer_prefix": ""})).has(json!({"customer_prefix": ""}));
    edit(&me, json!({"description": "kept"})).has(json!({"customer_prefix": ""}));
    edit(&me, json!({"customer_prefix": "org:"})).fails(403, "forbidden", "meter:delegate");
    edit(&me, json!({"customer_prefix": null})).has(json!({"customer_prefix": null}));
}

#[test]
fn the_last_known_tier_holds_while_sql_is_down() {
    let mut deployment = with_redis(RedisServers::single());
    let server = deployment.serve(&[], &[]);
    let shop = Shop::open(&User::new(&server));
    let plan = shop.plan();
    let other = Shop { acme: "unseen".into(), ..Shop::open(&User::new(&server)) };
    [&shop, &other].iter().for_each(|shop| _ = shop.subscribe(&shop.pro, json!({})).data());
    shop.comes_to(&plan, "limit", json!(600));
    let unseen = || shop.backend.spend(&plan, json!({"subject": "org:unseen"})).data()["limit"].clone();
    let postgres = deployment.postgres.as_mut().unwrap();
    postgres.process.stop("QUIT");
    shop.spend(&plan, "").has(json!({"allowed": true, "limit": 600}));
    assert_eq!(unseen(), 20);
    postgres.start_again();
    until(30, "it is looked up", || unseen() == 600);
}

#[test]
fn a_package_gives_its_platform_tier_unless_one_is_assigned() {
    let deployment = embedded();
    let server = deployment.serve(&[], &[]);
    let me = User::new(&server);
    let shop = Shop { acme: me.sub.clone(), ..Shop::open(&me) };
    for (name, max) in [("gold", 7000), ("silver", 5000)] {
        let tier = json!({"name": name, "max_requests": max, "window_seconds": 60});
        shop.admin.rest("POST", "/admin/rate-limits/tiers", tier).data();
    }
    let comes_to = |tier: Value| until(10, "the tier", || me.get("/api/v1/rate-limits/me").body["tier"] == tier);
    let package = shop.package(json!({"platform_tier": "gold"}));
    shop.subscribe(&package, json!({})).data();
    comes_to(json!("gold"));
    shop.call("PATCH", &format!("packages/{package}"), json!({"platform_tier": null})).data();
    comes_to(Value::Null);
    shop.call("PATCH", &format!("packages/{package}"), json!({"platform_tier": "gold"})).data();
    comes_to(json!("gold"));
    shop.admin.rest("POST", "/admin/rate-limits/users", json!({"principal_id": me.sub, "tier": "silver"})).data();
    comes_to(json!("silver"));
}
