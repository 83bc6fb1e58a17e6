//! One caller cannot hurt another.

mod holding;
mod lists;
mod made_up;
mod raw;
mod store;

use crate::support::*;
use crate::throttle::FOR_EVER;

const EVENTS: &str = "/api/v1/meter/events";

/// A caller that minds its own business.
struct Neighbour {
    me: User,
    plan: String,
    metric: String,
}

impl Neighbour {
    fn of(user: &User) -> Self {
        let me = user.other("admin");
        Self { plan: me.plan(1000, FOR_EVER, json!({})), metric: me.metric(json!({})), me }
    }

    /// With small bodies and with large ones.
    #[track_caller]
    fn is_served(&self) {
        for me in [self.me.clone(), self.me.clone().over_grpc()] {
            me.spend(&self.plan, json!({"subject": "a"})).has(json!({"allowed": true}));
            let event = |_| json!({"metric": self.metric, "units": 1, "idempotency_key": unique(&"k".repeat(200))});
            let events: Vec<_> = (0..200).map(event).collect();
            me.meter("ingest", "", json!({"events": events})).has(json!({"accepted": 200}));
        }
    }
}
