//! The pages of a list join up to the whole of it, in order.

use super::*;

everywhere!(
    and on Citus:
    events_of_one_time_are_paged_for_a_user_a_team_and_everyone,
    users_are_paged_by_cursor_or_number_with_or_without_a_search,
    metrics_are_paged_in_each_order,
);

/// The things on all pages, and each page's total.
#[track_caller]
fn walk(me: &User, verb: &str, metric: &str, query: &Value) -> (Vec<Value>, Vec<Value>) {
    let (mut things, mut totals, mut cursor) = (Vec::new(), Vec::new(), json!(""));
    while !cursor.is_null() {
        let mut page = me.meter(verb, metric, merged(query.clone(), json!({"cursor": cursor}))).data();
        things.append(page[verb].as_array_mut().unwrap());
        totals.push(page["total"].clone());
        cursor = page["next_cursor"].take();
    }
    (things, totals)
}

fn events_of_one_time_are_paged_for_a_user_a_team_and_everyone(me: &User) {
    let admin = me.with_scope("meter:admin");
    let metric = admin.metric(json!({"nested": true}));
    let mut all = Vec::new();
    for (second, count) in [(0, 2), (1, 1), (2, 7), (3, 1), (4, 1), (5, 3), (6, 2)] {
        for user in ["a", "a!", "a/b", "a/b/c", "a/bc", "a0"] {
            all.extend((0..count).map(|key| (format!("2026-03-01T00:00:0{second}Z"), user, format!("{key}-{second}"))));
        }
    }
    let event = |(at, user, key): &(String, &str, String)| json!({"timestamp": at, "user_id": user, "idempotency_key": key, "units": 1});
    admin.ingest(&metric, all.iter().map(event).collect());
    all.sort_by(|a, b| b.cmp(a));

    let [from, to] = ["2026-03-01T00:00:01Z", "2026-03-01T00:00:06Z"];
    for whom in ["", "a", "a/b", "a0"] {
        let is_listed = |(at, user, _): &&(String, &str, String)| {
            (from..to).contains(&at.as_str())
                && (whom.is_empty() || format!("{user}/").starts_with(&format!("{whom}/")))
        };
        let query = json!({"user_id": whom, "all_users": whom.is_empty(), "from": from, "to": to});
        for (size, key) in [(2, ""), (5, ""), (2, "0-2")] {
            let query = merged(query.clone(), json!({"page_size": size, "idempotency_key": key}));
            let wanted = all.iter().filter(is_listed).filter(|it| key.is_empty() || it.2 == key).map(event).collect();
            assert_holds(&walk(&admin, "events", &metric, &query).0.into(), &wanted);
        }
    }
}

fn users_are_paged_by_cursor_or_number_with_or_without_a_search(me: &User) {
    let admin = me.with_scope("meter:admin");
    let metric = admin.metric(json!({"quota": {"tiers": {"pro": {"hard_limit": 5}}}}));
    admin.ingest(&metric, json!([{"user_id": "without-terms", "units": 1}]));
    for user in ["a", "bé", "c", "dé", "eé"] {
        let terms = if user.len() > 1 { json!({"tier": "pro"}) } else { json!({"hard_limit": 1}) };
        admin.meter(&format!("set {user}"), &metric, terms).data();
    }
    for (query, ids) in [
        (json!({}), &["a", "bé", "c", "dé", "eé"][..]),
        (json!({"sort_order": "desc"}), &["eé", "dé", "c", "bé", "a"]),
        (json!({"q": "É"}), &["bé", "dé", "eé"]),
        (json!({"tier": "pro", "sort_order": "desc"}), &["eé", "dé", "bé"]),
    ] {
        let query = merged(query, json!({"page_size": 2}));
        let wanted: Vec<_> = ids.iter().map(|id| json!({"user_id": id})).collect();
        let (users, totals) = walk(&admin, "users", &metric, &query);
        assert_holds(&users.into(), &json!(wanted));
        assert_eq!(totals, vec![ids.len(); ids.len().div_ceil(2)]);
        let second = json!({"users": wanted[2..ids.len().min(4)], "total": ids.len()});
        admin.meter("users", &metric, merged(query, json!({"page": 2}))).has(second);
    }
}

fn metrics_are_paged_in_each_order(me: &User) {
    let family = unique("family");
    let [b, c, a] = ["b", "c", "a"].map(|end| me.metric(json!({"name": format!("{family}.{end}")})));
    let lists = |sort_by: &str, sort_order: &str, names: [&String; 3]| {
        for (page, names) in (1..).zip(names.chunks(2).chain([&[][..]])) {
            let query =
                json!({"q": family, "sort_by": sort_by, "sort_order": sort_order, "page_size": 2, "page": page});
            let metrics: Vec<_> = names.iter().map(|name| json!({"name": name})).collect();
            me.meter("list", "", query).has(json!({"metrics": metrics, "total": 3}));
        }
    };
    lists("name", "asc", [&a, &b, &c]);
    lists("created_at", "desc", [&a, &c, &b]);
    lists("updated_at", "asc", [&b, &c, &a]);
    me.change(&c, json!({"description": "changed"}));
    lists("updated_at", "asc", [&b, &a, &c]);
}
