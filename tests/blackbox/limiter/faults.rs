use super::*;

#[test]
fn two_replicas_on_one_cluster_together_admit_exactly_the_limit() {
    let twin_server = CLUSTER.deployment.serve(&[], &[]);
    let me = CLUSTER.user();
    let path = format!("/{}", unique("x"));
    let twin = me.at(&twin_server);
    me.add_rule("endpoints", 40, json!({"endpoint": path}));
    me.assign(100, json!({}));
    until(5, "the twin hears of the tier", || twin.budget("")["limit"] == 100);
    let passed = |path: &str| in_parallel(160, |n| [&me, &twin][n % 2].passes(path, 1)).into_iter().sum::<usize>();
    assert_eq!((passed(&path), passed("/other")), (40, 60));
}

#[test]
fn it_fails_open_and_recovers_when_redis_or_the_service_is_hung_or_down() {
    let mut deployment = with_redis(RedisServers::single());
    let mut limiter = deployment.serve(&["platform-limiter"], &[]);
    let url = limiter.grpc_url();
    let gateway = |env| {
        deployment.serve(&["gateway"], &[("SNUG_PLATFORM_LIMITER_URL", &url), ("RATE_LIMIT_TIMEOUT_MS", ""), env])
    };
    let open = gateway(("RATE_LIMIT_FAIL_OPEN", ""));
    let closed = gateway(("RATE_LIMIT_FAIL_OPEN", "false"));
    let me = User::new(&open);

    let fails_open = || {
        let errors = open.metric("snug_rate_limit_errors_total");
        let answer = me.authorize("/");
        assert_eq!((answer.status, answer.header("ratelimit-limit")), (200, None));
        assert_eq!(open.metric("snug_rate_limit_errors_total"), errors + 1.0);
        me.at(&closed).authorize("/").fails(503, "unavailable", "platform limiter");
    };
    let recovers = || until(10, "metering resumes", || me.authorize("/").header("ratelimit-limit").is_some());
    for process in [&mut deployment.redis.as_mut().unwrap().nodes[0].1, &mut limiter.process] {
        recovers();
        process.signal("STOP");
        fails_open();
        process.signal("CONT");
        recovers();
        process.stop("KILL");
        fails_open();
        process.start_again();
    }
    recovers();
}

#[test]
fn it_can_be_turned_off() {
    let deployment = embedded();
    let server = deployment.serve(&[], &[("RATE_LIMIT_ENABLED", "false"), ("RATE_LIMIT_DEFAULT", "1/1000")]);
    let me = User::new(&server);
    assert_eq!((me.passes("/", 3), me.get(PLANS).header("ratelimit-limit")), (3, None));
    assert_eq!(me.budget("")["bypass"], true);
}
