//! What today's Throttle makes of stored overrides.

use super::OWNER;
use super::call::principal;
use super::fixture::{Fixture, Stores, run_sql};
use crate::support::*;

#[test]
fn an_override_that_format_1_changed_after_format_2_keeps_the_later_change() {
    for stores in Stores::BOTH {
        let deployment = Fixture::of("format-2", stores).restore();
        for (subject, numbers) in [("org:pro", "7, window_seconds = 9"), ("org:own", "NULL, window_seconds = NULL")] {
            let change = format!("SET max_requests = {numbers}, changed_at = changed_at + 1");
            run_sql(&deployment, &format!("UPDATE throttle_overrides {change} WHERE subject = '{subject}'"));
        }
        let server = deployment.serve(&[], &[]);
        let wanted = json!({"subject": "org:pro", "tier": null, "limits": {"max_requests": 7, "window_seconds": 9}});
        principal(&server, OWNER).get("/api/v1/throttle/plans/kinds/overrides").has(json!({"overrides": [wanted]}));
    }
}
