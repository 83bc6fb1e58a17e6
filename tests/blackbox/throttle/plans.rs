use super::*;

everywhere!(
    a_plan_is_stored_with_its_defaults,
    ids_are_slugs_and_unique_for_an_owner,
    a_bad_plan_is_refused_with_its_cause,
    someone_elses_plan_is_not_found_even_by_an_admin,
    an_update_replaces_only_the_fields_that_it_names,
    a_plan_made_again_starts_empty,
    listing_searches_filters_sorts_and_pages,
    the_plan_limit_holds_under_a_race,
);

fn a_plan_is_stored_with_its_defaults(me: &User) {
    let fields = json!({"description": "é 'q' \"100%\"\n", "actions": {"go": {"cost": 5}}, "tags": ["ai"]});
    let stored = me.throttle("get", &me.plan(10, 60, fields.clone()), json!({})).has(fields);
    let defaults = json!({"enforcement": "soft", "headers_mode": "both", "refund_window_seconds": 60, "owner": me.sub});
    assert_holds(&stored, &defaults);
    assert!(stored["created_at"].as_str().unwrap().ends_with('Z') && stored["created_at"] == stored["updated_at"]);
}

fn ids_are_slugs_and_unique_for_an_owner(me: &User) {
    let create = |user: &User, id: &str| user.throttle("create", "", json!({"id": id, "limits": limits(1, 1)}));
    for bad in ["", "-a", "Bad_Id", "a b", "é", &"a".repeat(65)] {
        create(me, bad).fails(400, "invalid_plan_id", "64");
    }
    create(me, "api").data();
    create(me, "api").fails(409, "plan_already_exists", "api");
    create(&me.other(""), "api").data();
}

fn a_bad_plan_is_refused_with_its_cause(me: &User) {
    let many: serde_json::Map<_, _> = (0..51).map(|n| (format!("a{n}"), json!({}))).collect();
    for (fields, code, naming) in [
        (json!({"limits": null}), "invalid_value", "limits"),
        (json!({"limits": {"max_requests": 5}}), "invalid_value", "window_seconds"),
        (json!({"limits": limits(0, 1)}), "invalid_value", "max_requests"),
        (json!({"limits": limits(1_000_000_001, 1)}), "invalid_value", "1000000000"),
        (json!({"limits": limits(1, 31_622_401)}), "invalid_value", "31622400"),
        (json!({"description": "a\0"}), "invalid_value", "NUL"),
        (json!({"description": "a".repeat(1025)}), "invalid_value", "1024"),
        (json!({"tags": ["a\tb"]}), "invalid_value", "control"),
        (json!({"subject_namespaces": ["user:"]}), "invalid_value", "colon"),
        (json!({"refund_window_seconds": 86_401}), "invalid_value", "86400"),
        (json!({"actions": many}), "invalid_value", "50"),
        (json!({"actions": {"go": {"cost": 10_001}}}), "invalid_cost", "go"),
    ] {
        me.throttle("create", "", merged(json!({"id": "a", "limits": limits(1, 1)}), fields)).fails(400, code, naming);
    }
    me.throttle("list", "", json!({})).has(json!({"total": 0}));
}

fn someone_elses_plan_is_not_found_even_by_an_admin(me: &User) {
    let plan = me.plan(10, 60, json!({}));
    let admin = me.other("admin");
    for verb in ["get", "update", "delete", "stats"] {
        admin.throttle(verb, &plan, json!({})).fails(404, "plan_not_found", &plan);
    }
    for verb in ["check", "peek", "refund", "reset"] {
        admin.throttle(verb, &plan, json!({"subject": "a"})).fails(404, "plan_not_found", &plan);
    }
}

fn an_update_replaces_only_the_fields_that_it_names(me: &User) {
    let plan = me.plan(10, 60, json!({"description": "kept", "tags": ["a"], "enforcement": "hard"}));
    let update = |fields| me.throttle("update", &plan, fields);
    let wanted = json!({"description": "kept", "tags": [], "enforcement": "soft", "limits": limits(20, 60)});
    let updated = update(json!({"tags": [], "enforcement": null, "limits": limits(20, 60)})).has(wanted.clone());
    assert_ne!(updated["updated_at"], updated["created_at"]);
    update(json!({"description": "lost", "limits": {"max_requests": 5}})).fails(400, "invalid_value", "window_seconds");
    update(json!({"id": "other"})).fails(400, "invalid_value", "id");
    update(me.throttle("get", &plan, json!({})).has(wanted.clone())).has(wanted);
}

fn a_plan_made_again_starts_empty(me: &User) {
    let plan = me.plan(10, FOR_EVER, json!({}));
    let token = me.spend(&plan, json!({"cost": 9, "idempotency_key": "k"})).data()["consume_token"].clone();
    me.throttle("delete", &plan, json!({})).has(json!({"deleted": true}));
    me.spend(&plan, json!({})).fails(404, "plan_not_found", "");
    me.plan(10, FOR_EVER, json!({"id": plan}));
    me.throttle("refund", &plan, json!({"subject": "user:1", "consume_token": token})).fails(
        404,
        "token_not_found_or_expired",
        "",
    );
    me.spend(&plan, json!({"idempotency_key": "k"})).has(json!({"remaining": 9}));
    me.throttle("stats", &plan, json!({})).has(json!({"total_checks": 1}));
}

fn listing_searches_filters_sorts_and_pages(me: &User) {
    me.plan(1, 1, json!({"id": "b", "description": "Agent call quota", "tags": ["ai"]}));
    me.plan(1, 1, json!({"id": "c", "description": "ÉTÉ"}));
    me.plan(1, 1, json!({"id": "a", "description": "100% of trades", "tags": ["aim"]}));
    me.throttle("update", "c", json!({"tags": ["x"]})).data();
    for (query, wanted) in [
        (json!({"filter": "id:a"}), "acb"),
        (json!({"tag": "ai"}), "b"),
        (json!({"q": "QUOTA agent"}), "b"),
        (json!({"q": "été"}), "c"),
        (json!({"q": "%"}), "a"),
        (json!({"q": "_"}), ""),
        (json!({"sort_by": "updated_at"}), "cab"),
        (json!({"sort_by": "id", "sort_order": "desc", "page": 2, "page_size": 2}), "a"),
    ] {
        let page = me.throttle("list", "", query.clone()).data();
        let ids: String = page["plans"].as_array().unwrap().iter().map(|plan| plan["id"].as_str().unwrap()).collect();
        assert_eq!(ids, wanted, "{query}");
    }
    me.throttle("list", "", json!({"page_size": 500})).has(json!({"total": 3, "page": 1, "page_size": 100}));
    me.throttle("list", "", json!({"page": 0})).fails(400, "invalid_value", "page");
    me.throttle("list", "", json!({"sort_by": "owner"})).fails(400, "invalid_value", "created_at");
}

fn the_plan_limit_holds_under_a_race(me: &User) {
    let answers =
        in_parallel(112, |n| me.throttle("create", "", json!({"id": format!("p{n}"), "limits": limits(1, 1)})));
    let refused: Vec<_> = answers.iter().filter(|answer| !answer.is_ok()).collect();
    refused.iter().for_each(|answer| answer.fails(400, "plan_limit_exceeded", "100"));
    assert_eq!(refused.len(), 12);
}
