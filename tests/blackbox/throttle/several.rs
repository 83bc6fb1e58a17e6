//! Several limits to a plan.

use super::*;

everywhere!(
    they_are_charged_together_and_the_tightest_is_described,
    a_whole_refund_goes_to_all_and_a_part_to_those_that_count_cost,
    a_release_with_a_cost_ends_the_request,
    all_or_nothing_adds_up_what_its_checks_take_from_each,
    a_retry_across_a_change_of_plan_gets_its_own_first_answer,
    a_denial_says_when_to_ask_again,
);

/// 1,000 tokens, 4 calls, and 2 at once.
fn llm(me: &User) -> String {
    me.plan_of(&[
        limit("token_bucket", 1000, json!({"name": "tokens"})),
        limit("sliding_window", 4, json!({"name": "calls", "counts": "calls"})),
        limit("concurrency", 2, json!({"name": "parallel", "window_seconds": 600})),
    ])
}

fn a_denial_says_when_to_ask_again(me: &User) {
    let plan = me.plan_of(&[
        limit("token_bucket", 10, json!({"name": "tokens"})),
        limit("concurrency", 1, json!({"name": "parallel"})),
    ]);
    let spend = |cost| me.spend(&plan, json!({"cost": cost}));
    spend(9).has(json!({"allowed": true, "retry_after_ms": null}));
    spend(1).has(json!({"allowed": false, "retry_after_ms": 1000}));
    spend(11).has(json!({"exceeds_capacity": true, "retry_after_ms": null}));
    // The slot lapses last, but only the wait for a token is certain.
    let wait = spend(2).data()["retry_after_ms"].as_i64().unwrap();
    assert!((FOR_EVER * 99..=FOR_EVER * 100).contains(&wait), "{wait}");
}

fn left(me: &User, plan: &str) -> Vec<i64> {
    let peek = me.throttle("peek", plan, json!({"subject": "user:1"})).data();
    peek["limits"].as_array().unwrap().iter().map(|limit| limit["remaining"].as_i64().unwrap()).collect()
}

fn they_are_charged_together_and_the_tightest_is_described(me: &User) {
    let plan = llm(me);
    me.spend(&plan, json!({"cost": 600})).has(json!({"limit": 1000, "remaining": 400}));
    me.spend(&plan, json!({})).has(json!({"limit": 2, "remaining": 0, "reset_after_seconds": 600}));
    let blocking = |flags: [bool; 3]| flags.map(|blocking| json!({"blocking": blocking}));
    me.spend(&plan, json!({})).has(json!({"allowed": false, "limit": 2, "limits": blocking([false, false, true])}));
    me.spend(&plan, json!({"cost": 500})).has(json!({"limit": 1000, "limits": blocking([true, false, true])}));
    assert_eq!(left(me, &plan), [399, 2, 0]);
    me.throttle("stats", &plan, json!({})).has(json!({"total_allowed": 2, "total_denied": 2}));
}

fn a_whole_refund_goes_to_all_and_a_part_to_those_that_count_cost(me: &User) {
    let plan = llm(me);
    let [whole, part] = [100, 400].map(|cost| me.spend(&plan, json!({"cost": cost})).data());
    me.settle("refund", &plan, &part, json!({"cost": 300})).has(json!({"cost_refunded": 300}));
    assert_eq!(left(me, &plan), [800, 2, 0]);
    me.settle("refund", &plan, &whole, json!({})).has(json!({"cost_refunded": 100}));
    assert_eq!(left(me, &plan), [900, 3, 1]);
    me.settle("release", &plan, &part, json!({"cost": 50})).has(json!({"released": true, "cost_refunded": 0}));
    me.throttle("stats", &plan, json!({})).has(json!({"total_refunded": 2}));
}

fn a_release_with_a_cost_ends_the_request(me: &User) {
    let plan = llm(me);
    for cost in [0, 70] {
        let decision = me.spend(&plan, json!({"cost": 100})).data();
        me.settle("release", &plan, &decision, json!({"cost": 101})).fails(400, "invalid_cost", "from 0 to 100");
        me.settle("release", &plan, &decision, json!({"cost": cost}))
            .has(json!({"released": true, "cost_refunded": cost}));
        me.settle("release", &plan, &decision, json!({"cost": cost}))
            .has(json!({"released": false, "cost_refunded": 0}));
        me.settle("refund", &plan, &decision, json!({})).fails(404, "token_not_found_or_expired", "already");
    }
    assert_eq!(left(me, &plan), [870, 2, 2]);
}

fn all_or_nothing_adds_up_what_its_checks_take_from_each(me: &User) {
    let plan = llm(me);
    let batch = |count: usize| {
        let checks = vec![json!({"plan_id": plan, "subject": "user:1", "cost": 10}); count];
        me.throttle("batch", "", json!({"checks": checks, "all_or_nothing": true}))
    };
    batch(3).has(json!({"allowed": false, "results": [{"blocking": null}, {"blocking": null}, {"blocking": true}]}));
    let both = batch(2).has(json!({"allowed": true}));
    me.settle("refund", &plan, &both["results"][0], json!({})).data();
    assert_eq!(left(me, &plan), [990, 3, 1]);
    me.settle("release", &plan, &both["results"][1], json!({})).has(json!({"released": true}));
}

fn a_retry_across_a_change_of_plan_gets_its_own_first_answer(me: &User) {
    let plan = me.plan(10, FOR_EVER, json!({}));
    let check = |key: &str| json!({"plan_id": plan, "subject": "user:1", "idempotency_key": key});
    let together = |key: &str| {
        let call = json!({"checks": [check(""), check("")], "all_or_nothing": true, "idempotency_key": key});
        me.throttle("batch", "", call).data()
    };
    let extra = json!([limit("fixed_window", 50, json!({"name": "more"}))]);
    for (key, extra_limits) in [("one", extra), ("two", json!([]))] {
        let first = me.spend(&plan, json!({"idempotency_key": key})).data();
        let first_together = together(key);
        me.throttle("update", &plan, json!({"extra_limits": extra_limits})).data();
        let other = json!({"plan_id": plan, "subject": format!("user:1/{key}"), "cost": 4});
        let again = me.throttle("batch", "", json!({"checks": [check(key), other]})).data();
        assert_eq!((&again["results"][0], &again["results"][1]["remaining"]), (&first, &json!(6)));
        assert_eq!(together(key), first_together);
    }
    assert_eq!(me.remaining(&plan, "user:1"), 4);
}

#[test]
fn structured_headers_list_each_by_name_and_grpc_can_ask_for_them() {
    let me = EMBEDDED.user();
    let slots = limit("concurrency", 4, json!({"name": r#"a "b\"#, "window_seconds": 300}));
    let plan = me.plan(10, 60, json!({"extra_limits": [slots], "headers_mode": "structured"}));
    let policy = r#""default";q=10;w=60, "a \"b\\";q=4;w=300"#;
    let state = r#""default";r=9;t=6, "a \"b\\";r=3;t=300"#;
    let answer = me.spend(&plan, json!({}));
    assert_eq!((answer.header("ratelimit-policy"), answer.header("ratelimit")), (Some(policy), Some(state)));

    for me in [me.clone(), me.over_grpc()] {
        let check = |asks| json!({"plan_id": plan, "subject": unique("user"), "with_headers": asks});
        let results = json!([{"headers": {"ratelimit-policy": policy, "ratelimit": state}}, {"headers": null}]);
        me.throttle("batch", "", json!({"checks": [check(true), check(false)]})).has(json!({"results": results}));
    }
}

#[test]
fn in_redis_a_check_is_one_call_and_a_log_takes_room_and_time_for_what_it_holds() {
    let deployment = Deployment::new(BINARY, Some(RedisServers::single()), None);
    let server = deployment.serve(&["throttle"], &[]);
    let me = User::new(&server).over_grpc();
    let redis = deployment.redis.as_ref().unwrap();
    let ask = |words: &[&str]| RedisServers::ask(redis.nodes[0].0, words);
    let log = |name: &str| limit("sliding_window", 1000, json!({"name": name, "window_seconds": 90}));
    let plan = me.plan_of(&["a", "b", "c", "d", "e"].map(log));
    ask(&["config", "resetstat"]);
    (0..3).for_each(|_| _ = me.spend(&plan, json!({})).data());
    assert!(ask(&["info", "commandstats"]).contains("cmdstat_mget:calls=3,"));
    let key = redis.keys().into_iter().find(|key| key.ends_with("::e")).unwrap();
    assert_eq!(ask(&["strlen", &key]), (24 + 3 * 20).to_string());
    assert!((1..=91).contains(&ask(&["ttl", &key]).parse::<i64>().unwrap()));

    let check = |n| json!({"plan_id": plan, "subject": format!("user:{n}"), "idempotency_key": format!("k{n}")});
    me.throttle("batch", "", json!({"checks": (0..1000).map(check).collect::<Vec<_>>()})).has(json!({"allowed": true}));
}
