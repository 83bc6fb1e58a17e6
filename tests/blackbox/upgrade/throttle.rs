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

#[test]
fn a_plan_remembers_only_its_latest_deleted_overrides() {
    for deployment in [embedded(), on_postgres()] {
        let server = deployment.serve(&[], &[]);
        let me = User::new(&server);
        let plan = me.plan(1, 60, json!({}));
        let limits = json!({"max_requests": 2, "window_seconds": 60});
        for subject in ["live", "deleted"] {
            me.throttle("override", &plan, json!({"subject": subject, "limits": limits})).data();
        }
        run_sql(
            &deployment,
            "UPDATE throttle_overrides SET changed_at = 1 WHERE subject = 'live'; \
             WITH RECURSIVE times (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM times WHERE n < 10000) \
             INSERT INTO throttle_overrides (space, subject, changed_at) \
             SELECT space, 'old' || n, n FROM throttle_plans, times UNION ALL SELECT 7, 'other', 1",
        );
        me.throttle("unoverride", &plan, json!({"subject": "deleted"})).data();
        let oldest = "SELECT subject FROM throttle_overrides WHERE changed_at <= 2 ORDER BY subject";
        assert_eq!(run_sql(&deployment, oldest), "live\nold2\nother");
    }
}
