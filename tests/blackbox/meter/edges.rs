//! What the API reads and says around grants, charges and windows.

use super::*;

everywhere!(
    and on Citus:
    a_key_that_is_used_again_says_whether_its_amount_differs, a_week_starts_on_monday_in_its_zone);

fn a_key_that_is_used_again_says_whether_its_amount_differs(me: &User) {
    let metric = me.metric(json!({"quota": {"hard_limit": 0}}));
    let grant = |units: &str| me.by_admin("grants", &metric, json!({"idempotency_key": "k", "units": units}));
    grant("5").has(json!({"duplicate": false, "differs": null}));
    grant("5.0").has(json!({"duplicate": true, "differs": null}));
    grant("6").has(json!({"duplicate": true, "differs": true, "units": 5}));

    let charge = |amount: &str, currency: &str| {
        let fields = json!({"idempotency_key": "k", "description": "Fee", "amount": amount, "currency": currency});
        me.by_admin("charge", "", fields)
    };
    charge("2.5", "USD").has(json!({"duplicate": false, "differs": null}));
    charge("2.50", "usd").has(json!({"duplicate": true, "differs": null}));
    charge("-2.5", "USD").has(json!({"duplicate": true, "differs": true, "amount": 2.5}));
    charge("2.5", "EUR").has(json!({"differs": true, "currency": "USD"}));
}

fn a_week_starts_on_monday_in_its_zone(me: &User) {
    let metric = me.metric(json!({"quota": {"window": "week", "timezone": "Asia/Tokyo"}}));
    me.meter("get", &metric, json!({})).has(json!({"quota": {"window": "week"}}));
    let budget = me.meter("check", &metric, json!({})).data();
    let [start, end] = ["window_start", "window_end"].map(|edge| budget[edge].as_str().unwrap().parse());
    let [start, end]: [jiff::Timestamp; 2] = [start.unwrap(), end.unwrap()];
    assert_eq!(start.strftime("%A %T").to_string(), "Sunday 15:00:00");
    assert_eq!(end.as_second() - start.as_second(), 7 * 86_400);
}

#[test]
fn a_grants_date_is_midnight_in_the_quotas_zone() {
    let me = EMBEDDED.user().with_scope("admin");
    let zoned = me.metric(json!({"quota": {"hard_limit": 0, "timezone": "America/Los_Angeles"}}));
    let grant = |metric: &str, times: Value| {
        me.by_admin("grants", metric, merged(json!({"idempotency_key": unique("k"), "units": 5}), times))
    };
    grant(&zoned, json!({"effective_at": "2036-07-01", "expires_at": "2037-02-01"}))
        .has(json!({"effective_at": "2036-07-01T07:00:00Z", "expires_at": "2037-02-01T08:00:00Z"}));
    grant(&zoned, json!({"effective_at": "2036-07-01T00:00:00+02:00", "expires_at": "2037-02-01"}))
        .has(json!({"effective_at": "2036-06-30T22:00:00Z"}));
    grant(&me.metric(json!({"quota": {"hard_limit": 0}})), json!({"expires_at": "2037-02-01"}))
        .has(json!({"expires_at": "2037-02-01T00:00:00Z"}));
    for wrong in ["2037-02-30", "9001-01-01", "2037-02", "2037-02-01T00:00:00"] {
        grant(&zoned, json!({"expires_at": wrong})).fails(400, "invalid_value", "expires_at");
    }
    grant(&zoned, json!({"expires_at": "2037-02-01", "colour": 1})).fails(400, "invalid_value", "colour");

    let line = format!("meter grant --metric {zoned} --user ada --units 5 --idempotency-key k --expires-at 2037-02-01");
    EMBEDDED.cli(&me, &line).prints(json!({"expires_at": "2037-02-01T08:00:00Z"}));
}
