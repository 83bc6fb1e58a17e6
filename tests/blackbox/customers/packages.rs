//! Describing what is sold.

use snug_proto::meter::meter_service_client::MeterServiceClient;
use snug_proto::meter::{CreatePackageRequest, Package, SubscribeRequest};

use super::*;
use crate::support::grpc::answer;

#[test]
fn a_package_that_could_not_be_billed_is_refused_and_is_not_made() {
    for shop in shops() {
        let Shop { tokens, spend, pro, .. } = &shop;
        let trial = shop.package(json!({"trial": {"days": 7}}));
        let steps = json!([{"up_to": 5, "per_unit": 0}, {"per_unit": 1}]);
        for (fields, status, code, naming) in [
            (json!({"id": "Pro!"}), 400, "invalid_value", "a package's id"),
            (json!({"id": pro}), 409, "already_exists", "already exists"),
            (json!({"fee": -1}), 400, "invalid_value", "fee"),
            (json!({"credits": [{"metric": tokens, "units": 5}]}), 400, "invalid_value", "a first step of 0"),
            (json!({"credits": [{"metric": "nothing", "units": 5}]}), 400, "invalid_value", "credits[0]"),
            (
                json!({"credits": [{"metric": spend, "units": 5, "rollover_cycles": 13}]}),
                400,
                "invalid_value",
                "rollover",
            ),
            (json!({"trial": {"days": 7, "then": trial}}), 400, "invalid_value", "cannot lead to one"),
            (
                json!({"id": "itself", "trial": {"days": 7, "then": "itself"}}),
                400,
                "invalid_value",
                "cannot lead to one",
            ),
            (json!({"trial": {"days": 7, "then": "nothing"}}), 404, "package_not_found", "trial.then"),
            (json!({"trial": {"days": 0}}), 400, "invalid_value", "trial.days"),
            (json!({"fee": 1, "trial": {"days": 7}}), 400, "invalid_value", "a trial has no fee"),
            (json!({"currency": "EUR", "minimum": {"amount": 5, "wallet": spend}}), 400, "invalid_value", "EUR"),
            (json!({"currency": "EUR", "prices": {tokens: {"per_unit": 1}}}), 400, "invalid_value", "a price in USD"),
            (json!({"prices": {tokens: {"steps": steps}}}), 400, "invalid_value", "no steps"),
            (json!({"prices": {tokens: {"factor": 0.5, "per_unit": 1}}}), 400, "invalid_value", "factor"),
            (json!({"features": {"models": ["a"]}}), 400, "invalid_value", "features.models"),
        ] {
            let fields = merged(json!({"id": unique("bad")}), fields);
            shop.call("POST", "packages", fields.clone()).fails(status, code, naming);
            let made = shop.call("GET", "packages", json!({"q": fields["id"]})).data()["total"].clone();
            assert_eq!(made, i32::from(status == 409), "{fields}");
        }
        let discounted = json!({"name": unique("m"), "price": {"factor": 0.5}});
        shop.admin.meter("create", "", discounted).fails(400, "invalid_value", "no price comes after");
    }
}

#[test]
fn only_what_is_billed_makes_a_version() {
    for shop in shops() {
        let path = format!("packages/{}", shop.pro);
        let features = json!({"sso": true, "projects": 10, "support": "email"});
        let first = shop.call("PATCH", &path, json!({"name": "Pro", "features": features, "fee": "20.00"}));
        let first = first.has(json!({"version": 1, "name": "Pro", "features": features, "interval": "month"}));
        shop.subscribe(&shop.pro, json!({})).has(json!({"features": features}));
        shop.call("PATCH", &path, json!({"fee": 25})).has(json!({"version": 2, "name": "Pro"}));
        let stale = shop.admin.with_header("if-match", first["etag"].as_str().unwrap());
        stale.rest("PATCH", &format!("/api/v1/meter/{path}"), json!({"fee": 1})).fails(412, "precondition_failed", "");
        shop.subscribe(&shop.pro, json!({})).has(json!({"subscription": {"version": 1}, "statements": []}));
        shop.subscribe(&shop.pro, json!({"version": 3})).fails(400, "invalid_value", "1 to 2");
    }
}

#[test]
fn what_a_subscriber_needs_cannot_be_taken_away() {
    for shop in shops() {
        let calls = shop.admin.metric(json!({"quota": {"hard_limit": 0}}));
        let basic = shop.package(json!({"credits": [{"metric": calls, "units": 5}]}));
        let (path, trial) = (format!("packages/{basic}"), shop.package(json!({"trial": {"days": 7, "then": basic}})));
        shop.call("DELETE", &path, json!({})).fails(409, "package_in_use", &trial);
        shop.call("PATCH", &path, json!({"trial": {"days": 3}})).fails(400, "invalid_value", &trial);
        shop.call("DELETE", &format!("packages/{trial}"), json!({})).data();
        shop.admin.meter("price", &calls, json!({"per_unit": 1})).fails(409, "metric_in_use", &basic);

        // Only an earlier version names it, and only a pending change names that.
        shop.subscribe(&shop.pro, json!({})).data();
        shop.subscribe(&basic, json!({})).has(json!({"subscription": {"pending": {"package": basic}}}));
        shop.call("PATCH", &path, json!({"credits": []})).has(json!({"version": 2}));
        shop.admin.meter("delete", &calls, json!({})).fails(409, "metric_in_use", &basic);
        shop.call("DELETE", &path, json!({})).fails(409, "package_in_use", "due to be");
        shop.customer("DELETE", "/subscription", json!({"when": "now"})).data();
        shop.admin.meter("delete", &calls, json!({})).data();
        for id in [&basic, &shop.pro] {
            shop.call("DELETE", &format!("packages/{id}"), json!({})).has(json!({"deleted": true}));
        }
        shop.call("GET", &path, json!({})).fails(404, "package_not_found", &basic);
        shop.customer("GET", "", json!({})).has(json!({"subscription": null, "history": [{"package": shop.pro}]}));
    }
}

#[test]
fn over_grpc_a_feature_is_written_as_json() {
    let shop = Shop::open(&EMBEDDED.user());
    let (id, mut client) = (unique("package"), MeterServiceClient::new(shop.admin.channel()));
    let mut create = |value: &str| {
        let package = Package {
            id: id.clone(),
            fee: "5".into(),
            features: [("a".into(), value.into())].into(),
            ..Default::default()
        };
        answer(client.create_package(shop.admin.asks(CreatePackageRequest { package: Some(package) })))
    };
    create("email").fails(400, "invalid_value", "needs its quotes");
    create(r#""email""#).data();
    let request = SubscribeRequest { id: shop.acme.clone(), package: id, ..Default::default() };
    answer(client.subscribe(shop.backend.asks(request)))
        .has(json!({"features": {"a": "email"}, "statements": [{"total": 5}]}));
}
