//! Statements that can be checked, numbered and sent, a subscriber's or not.

use super::*;

impl Shop {
    fn close(&self, from: &str, to: &str) -> Answer {
        self.admin.meter("close", "", json!({"user_id": self.acme, "from": from, "to": to, "timezone": "Europe/Oslo"}))
    }

    fn charge(&self, key: &str, fields: Value) -> Answer {
        let charge = json!({"user_id": self.acme, "amount": 3, "description": "Setup", "idempotency_key": key});
        self.backend.meter("charge", "", merged(charge, fields))
    }
}

#[test]
fn a_usage_line_has_a_rate_for_each_price_and_step() {
    for shop in shops() {
        let steps = |price| json!([{"up_to": 10, "per_unit": 0}, {"up_to": 20, "per_unit": price, "flat": 4}, {"per_unit": 0.005}]);
        let calls = shop.admin.metric(json!({"price": {"steps": steps(1), "currency": "EUR"}}));
        shop.admin.meter("price", &calls, json!({"steps": steps(2), "effective_from": "2024-01-20T00:00:00Z"})).data();
        let event =
            |units, day| json!({"user_id": shop.acme, "units": units, "timestamp": format!("2024-01-{day}T00:00:00Z")});
        shop.backend.ingest(&calls, json!([event(15, 10), event(6, 25)]));
        let rates = json!([
            {"units": 10, "per_unit": 0, "amount": 0},
            {"units": 5, "per_unit": 1, "flat": 4, "amount": 9},
            {"units": 5, "per_unit": 2, "flat": null, "amount": 10},
            {"units": 1, "per_unit": 0.005, "amount": 0.005},
        ]);
        let wanted = json!({"number": 1, "timezone": "Europe/Oslo", "lines": [{"amount": 19.01, "rates": rates}]});
        shop.close("2024-01-01", "2024-02-01").has(json!({"statements": [wanted]}));
        shop.charge("a", json!({})).has(json!({"currency": "EUR"}));
    }
}

#[test]
fn a_charge_can_be_taken_back_until_it_is_on_a_statement() {
    for shop in shops() {
        let void = |key| shop.call("POST", "charges/void", json!({"user_id": shop.acme, "idempotency_key": key}));
        let kept = shop.charge("kept", json!({})).has(json!({"currency": "USD"}));
        shop.charge("mistake", json!({"amount": 300})).data();
        (0..2).for_each(|_| _ = void("mistake").has(json!({"voided": true, "charge": {"amount": 300}})));
        shop.charge("mistake", json!({"amount": 300})).has(json!({"duplicate": true, "voided": true}));
        let wanted = json!({"statements": [{"total": 3, "lines": [{"from": kept["created_at"]}]}]});
        let id = shop.close("2024-01-01", "2024-02-01").has(wanted)["statements"][0]["id"].as_str().unwrap().to_owned();
        void("kept").fails(409, "period_closed", &id);
        void("other").fails(404, "not_found", "other");

        let path = format!("/api/v1/meter/statements/{id}");
        let payment = json!({"payment": {"status": "failed", "reference": "in_1"}});
        shop.backend.with_scope("meter:delegate").rest("PATCH", &path, payment.clone()).fails(
            403,
            "forbidden",
            "meter:customers",
        );
        shop.backend.rest("PATCH", &path, json!({"payment": {}})).fails(400, "invalid_value", "payment.status");
        shop.backend.rest("PATCH", &path, json!({"total": 0})).fails(400, "invalid_value", "total");
        shop.backend.rest("PATCH", &path, payment.clone()).data();
        shop.backend.get(&path).has(merged(payment, json!({"total": 3})));
    }
}

#[test]
fn a_period_has_the_same_id_in_any_database() {
    let acme = unique("acme");
    let ids = shops().map(|shop| {
        let shop = Shop { acme: acme.clone(), ..shop };
        shop.charge("a", json!({})).data();
        shop.charge("b", json!({"currency": "EUR"})).data();
        let made = shop.close("2024-01-01", "2024-02-01").has(json!({"statements": [{"number": 1}, {"number": 2}]}));
        [0, 1].map(|place| made["statements"][place]["id"].clone())
    });
    assert!(ids[0] == ids[1] && ids[0][0] != ids[0][1], "{ids:?}");
}
