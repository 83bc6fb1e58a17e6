//! A request that the Rust client admits and settles.

use futures_util::{StreamExt, stream};
use snug_client::proto::admission::Reason;
use snug_client::{Admit, Error, Usage};

use super::*;
use crate::throttle::{FOR_EVER, limits};

/// A quota of 100, and a plan of 1,000 with one slot.
struct Api {
    me: User,
    snug: Snug,
    plan: String,
    metric: String,
    user: String,
    secret: String,
}

impl Api {
    fn new() -> Self {
        let (me, user) = (EMBEDDED.user().with_scope("admin"), unique("acme"));
        let slots = merged(limits(1, 600), json!({"name": "slots", "algorithm": "concurrency"}));
        Self {
            plan: me.plan(1000, FOR_EVER, json!({"extra_limits": [slots]})),
            metric: me.metric(json!({"quota": {"hard_limit": 100}})),
            secret: me.key(json!({"sub": user, "access": "none"})).holder.token,
            snug: client(&me),
            me,
            user,
        }
    }

    fn admit(&self, units: u32) -> Admit {
        self.snug
            .admit_key(&self.secret)
            .plan(&self.plan)
            .cost(100)
            .hold(&self.metric, [Usage::new(&self.metric, units)])
    }

    fn left(&self) -> Value {
        let limits = self.me.throttle("peek", &self.plan, json!({"subject": self.user})).data()["limits"].clone();
        let room = self.me.meter("check", &self.metric, json!({"user_id": self.user})).data()["remaining"].clone();
        json!([limits[0]["remaining"], limits[1]["remaining"], decimal(&room).normalized().to_plain_string()])
    }
}

#[test]
fn a_ticket_is_settled_for_what_was_added_even_if_its_stream_breaks_off() {
    let api = Api::new();
    let mut ticket = wait(api.admit(30)).unwrap();
    assert_eq!((&ticket.user_id, ticket.headers["ratelimit-limit"].as_bytes()), (&api.user, &b"1"[..]));
    assert_eq!(api.left(), json!([900, 0, "70"]));
    ticket.add(Usage::new(&api.metric, 4));
    ticket.cost_used(40);
    wait(ticket.settle()).unwrap();
    assert_eq!(api.left(), json!([960, 1, "96"]));

    let mut ticket = wait(api.admit(30)).unwrap();
    let metric = api.metric.clone();
    let tokens = stream::repeat(()).map(move |()| ticket.add(Usage::new(&metric, 1)));
    wait(tokens.take(7).count());
    until(10, "it is settled", || api.left() == json!([860, 1, "89"]));
}

#[test]
fn a_refused_request_says_why_and_has_taken_nothing() {
    let api = Api::new();
    for (admit, reason) in [
        (api.snug.admit_key(""), Reason::BadKey),
        (api.admit(1).feature("large"), Reason::Feature),
        (api.admit(1).cost(1001), Reason::Rate),
        (api.admit(101), Reason::Budget),
    ] {
        assert!(matches!(wait(admit), Err(Error::NotAdmitted(refusal)) if refusal.reason() == reason), "{reason:?}");
        assert_eq!(api.left(), json!([1000, 1, "100"]));
    }
    assert!(matches!(wait(api.snug.admit_user("")), Err(Error::Invalid(_))));
}

#[test]
fn usage_with_no_hold_is_still_recorded() {
    let api = Api::new();
    let mut ticket = wait(api.snug.admit_user(api.user.as_str())).unwrap();
    ticket.add(Usage::new(&api.metric, 5));
    wait(api.snug.flush()).unwrap();
    assert_eq!(api.left(), json!([1000, 1, "95"]));
}
