use super::*;

everywhere!(a_batch_decides_each_check_in_order, all_or_nothing_charges_all_or_none, all_or_nothing_is_replayed_whole);

fn item(plan: &str, subject: &str, cost: i64) -> Value {
    json!({"plan_id": plan, "subject": subject, "cost": cost})
}

fn together(me: &User, checks: Value) -> Answer {
    me.throttle("batch", "", json!({"checks": checks, "all_or_nothing": true}))
}

fn a_batch_decides_each_check_in_order(me: &User) {
    let plan = me.plan(10, FOR_EVER, json!({}));
    let keyed = merged(item(&plan, "b", 6), json!({"idempotency_key": "k"}));
    let checks =
        json!([item(&plan, "a", 6), item(&plan, "a", 6), item("missing", "a", 1), item(&plan, "a", 0), keyed, keyed]);
    let yes = json!({"allowed": true, "remaining": 4});
    let no = json!({"allowed": false});
    let results = json!([yes, no, {"error": "plan_not_found"}, {"error": "invalid_cost"}, yes, yes]);
    me.throttle("batch", "", json!({"checks": checks})).has(json!({"allowed": false, "results": results}));
    let many: Vec<_> = (0..1000).map(|n| item(&plan, &n.to_string(), 1)).collect();
    me.throttle("batch", "", json!({"checks": many})).has(json!({"allowed": true}));
}

fn all_or_nothing_charges_all_or_none(me: &User) {
    let requests = me.plan(100, FOR_EVER, json!({}));
    let tokens = me.plan(1000, FOR_EVER, json!({}));
    let call = || together(me, json!([item(&requests, "a/user:7", 1), item(&tokens, "a", 100)]));
    assert_eq!(in_parallel(32, |_| call().data()).iter().filter(|reply| reply["allowed"] == true).count(), 10);
    call().has(json!({"results": [{"allowed": false, "blocking": null, "remaining": 90}, {"blocking": true}]}));
    together(me, json!([item(&requests, "b", 60), item(&requests, "b", 60)])).has(json!({"allowed": false}));
    together(me, json!([item(&requests, "b", 1), item(&requests, "c", 1)])).fails(400, "invalid_value", "first /");
    together(me, json!([item(&requests, "b", 1), item("missing", "b", 1)])).fails(404, "plan_not_found", "missing");
    together(me, vec![item(&requests, "b", 1); 17].into()).fails(400, "invalid_value", "16");
    let shadow = me.plan(1, FOR_EVER, json!({"shadow": true}));
    together(me, json!([item(&requests, "b", 1), item(&shadow, "b", 2)]))
        .has(json!({"allowed": true, "results": [{"remaining": 99}, {"would_deny": true}]}));
}

fn all_or_nothing_is_replayed_whole(me: &User) {
    let plan = me.plan(10, FOR_EVER, json!({}));
    let call = |checks| {
        me.throttle("batch", "", json!({"checks": checks, "all_or_nothing": true, "idempotency_key": "k"})).data()
    };
    let replies = in_parallel(8, |_| call(json!([item(&plan, "a", 1), item(&plan, "a/b", 2)])));
    assert!(replies.iter().chain([&call(json!([item(&plan, "c", 5)]))]).all(|reply| *reply == replies[0]));
    assert_eq!(["a", "a/b", "c"].map(|subject| me.remaining(&plan, subject)), [9, 8, 10]);
}
