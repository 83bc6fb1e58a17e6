//! A page costs what it holds, and shows each change.

use crate::support::*;
use crate::throttle::{FOR_EVER, PLANS, limits};

/// Every row but the first page's is one that cannot be read, so a list that reads any other fails.
#[test]
fn a_page_of_plans_or_keys_reads_only_its_own_rows() {
    let deployment = on_postgres();
    let server = deployment.serve(&[], &[]);
    let postgres = deployment.postgres.as_ref().unwrap();
    let me = User::new(&server).with_scope("keys:admin");
    let plan = me.plan(1, FOR_EVER, json!({"id": "a", "description": "Wanted", "tags": ["Kept"]}));
    let key = me.key(json!({"name": "a wanted key"}));
    let sub = &me.sub;
    postgres.sql(&format!(
        "INSERT INTO throttle_plans SELECT '{sub}', 'p' || n, n, '', 'damaged', n, n, n FROM generate_series(1, 1000) AS n; \
         ALTER TABLE auth_keys ALTER scopes DROP NOT NULL; \
         INSERT INTO auth_keys (id, digest, hint, name, sub, owner, access, created_by, created_at, changed_at) \
         SELECT n, '', '', 'k' || n, '', '', 1, '{sub}', n, 0 FROM generate_series(1, 1000) AS n"
    ));
    for (path, things, id, sort_keys) in [
        (PLANS, "plans", json!(plan), ["id", "created_at", "updated_at"]),
        ("/api/v1/keys", "keys", key.id, ["name", "created_at", "last_used_at"]),
    ] {
        for sort_by in sort_keys {
            let page = me.rest("GET", path, json!({"sort_by": sort_by, "page_size": 1}));
            page.has(json!({"total": 1001, things: [{"id": id}]}));
        }
        me.rest("GET", path, json!({"q": "WANTED"})).has(json!({"total": 1}));
        assert!(!me.get(path).is_ok());
    }
    me.rest("GET", PLANS, json!({"tag": "Kept"})).has(json!({"total": 1}));
}

#[test]
fn a_plan_is_found_by_words_that_its_stored_form_escapes() {
    for me in [EMBEDDED.user(), CLUSTER.user()] {
        me.plan(1, FOR_EVER, json!({"description": r#"Say "hi" to C:\new"#, "tags": [r#"a"b"#]}));
        for (query, total) in
            [(json!({"q": r#""HI" c:\new"#}), 1), (json!({"tag": r#"a"b"#}), 1), (json!({"q": "tags"}), 0)]
        {
            me.rest("GET", PLANS, query).has(json!({"total": total}));
        }
    }
}

#[test]
fn a_list_that_was_read_before_shows_each_change() {
    let admin = EMBEDDED.user().with_scope("admin");
    let name = unique("listed");
    let overrides = format!("{PLANS}/{}/overrides", admin.plan(1, FOR_EVER, json!({})));
    let (tiers, users) = ("/admin/rate-limits/tiers", "/admin/rate-limits/users");
    let lists = [(tiers, false), (users, false), (users, true), (overrides.as_str(), false)];
    let totals = || {
        lists
            .map(|(path, bypass)| admin.rest("GET", path, json!({"q": name, "bypass": bypass})).data()["total"].clone())
    };
    assert_eq!(totals(), [0; 4]);
    admin.rest("POST", tiers, merged(limits(1, 1), json!({"name": name}))).data();
    admin.rest("POST", users, json!({"principal_id": name, "bypass": true})).data();
    admin.rest("PUT", &overrides, json!({"subject": name, "limits": limits(1, 1)})).data();
    assert_eq!(totals(), [1; 4]);
    for path in [format!("{tiers}/{name}"), format!("{users}/{name}"), format!("{overrides}?subject={name}")] {
        Answer::from(admin.request("DELETE", &path)).data();
    }
    assert_eq!(totals(), [0; 4]);
}
