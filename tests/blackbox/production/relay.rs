//! Calls that a gateway sends together.

use futures_util::{StreamExt, stream};
use prost::Message;
use snug_proto::relay::relay_service_client::RelayServiceClient;
use snug_proto::relay::{Call, MAX_CALLS, MAX_UNANSWERED, RelayRequest};
use snug_proto::throttle::{CheckRequest, CheckResponse};
use tonic::Code;

use super::*;
use crate::support::grpc::RUNTIME;
use crate::throttle::limits;

const CHECK: &str = "snug.throttle.v1.ThrottleService/Check";
const AUTHORIZE: &str = "/api/v1/rate-limits/authorize";

#[test]
fn through_a_busy_gateway_each_caller_gets_its_own_answer() {
    let deployment = with_redis(RedisServers::cluster(0));
    let (_services, gateway) = split(&deployment, 2, &[("RATE_LIMIT_TIMEOUT_MS", "1500")]);
    let [small, large] = [10, 25].map(|max| {
        let owner = User::new(&gateway);
        owner.plan(max, FOR_EVER, json!({"id": "api"}));
        owner
    });
    let forger = small.with_token("made-up".into());
    let stranger = small.other("");
    let callers = [&small, &large, &forger, &stranger];
    let answers = in_parallel(160, |n| callers[n % 4].spend("api", json!({})));
    let of = |caller: usize| answers.iter().skip(caller).step_by(4);

    for (caller, max) in [(0, 10), (1, 25)] {
        let allowed = of(caller).filter(|answer| answer.is_ok() && answer.data()["allowed"] == true);
        let mut left: Vec<_> = allowed.map(|answer| answer.data()["remaining"].as_i64().unwrap()).collect();
        left.sort_unstable();
        assert_eq!(left, Vec::from_iter(0..max));
    }
    of(2).for_each(|answer| answer.fails(401, "unauthorized", ""));
    of(3).for_each(|answer| answer.fails(404, "plan_not_found", "api"));
}

#[test]
fn a_relayed_call_waits_for_no_other_and_has_its_own_token_and_deadline() {
    let deployment = with_redis(RedisServers::single());
    let server = deployment.serve(&["throttle"], &[]);
    let me = User::new(&server).over_grpc();
    let plan = me.plan(5, FOR_EVER, json!({}));
    me.spend(&plan, json!({})).data();
    let _lock = deployment.postgres.as_ref().unwrap().hold("LOCK TABLE throttle_plans");

    let call = |plan_id: &str, authorization| Call {
        message: CheckRequest { plan_id: plan_id.into(), subject: "user:1".into(), ..Default::default() }
            .encode_to_vec()
            .into(),
        authorization,
        timeout_millis: 600,
        ..Default::default()
    };
    let garbled = Call { message: vec![0xff].into(), ..call(&plan, Some(0)) };
    let calls =
        vec![call("not-cached", Some(0)), call(&plan, Some(0)), call(&plan, None), call(&plan, Some(7)), garbled];
    let request = RelayRequest {
        method: CHECK.into(),
        authorizations: vec![format!("Bearer {}", me.token).into()],
        calls,
        sent_at_millis: 0,
    };
    let mut client = RelayServiceClient::new(me.channel());
    RUNTIME.block_on(async {
        let mut replies = client.relay(stream::iter([request.clone()])).await.unwrap().into_inner();
        let mut answers = Vec::new();
        while let Some(answer) = replies.message().await.unwrap() {
            answers.push(answer);
        }
        assert_eq!(answers.last().unwrap().call, 0);
        answers.sort_by_key(|answer| answer.call);
        let codes: Vec<Code> =
            answers.iter().map(|answer| answer.failure.as_ref().map_or(0, |it| it.code).into()).collect();
        assert_eq!(
            codes,
            [Code::Unavailable, Code::Ok, Code::Unauthenticated, Code::Unauthenticated, Code::InvalidArgument]
        );
        assert_eq!(CheckResponse::decode(answers[1].message.clone()).unwrap().remaining, 3);

        let too_many = RelayRequest { calls: vec![call(&plan, Some(0)); 65], ..request.clone() };
        let other_method = RelayRequest { method: CHECK.replace("Check", "DeletePlan"), ..request };
        for (request, code) in [(too_many, Code::InvalidArgument), (other_method, Code::Unimplemented)] {
            let mut replies = client.relay(stream::iter([request])).await.unwrap().into_inner();
            assert_eq!(replies.message().await.unwrap_err().code(), code);
        }
    });
    me.spend(&plan, json!({})).has(json!({"remaining": 2}));
}

#[test]
fn a_service_that_was_paused_does_not_charge_for_calls_that_have_failed() {
    let deployment = with_redis(RedisServers::single());
    let (mut services, gateway) = split(&deployment, 1, &[]);
    let me = User::new(&gateway);
    let plan = me.plan(100, FOR_EVER, json!({}));
    (0..5).for_each(|_| _ = me.spend(&plan, json!({})).data());
    services[0][0].process.signal("STOP");
    me.spend(&plan, json!({})).fails(503, "unavailable", "");
    services[0][0].process.signal("CONT");
    me.spend(&plan, json!({})).has(json!({"remaining": 94}));
}

#[test]
fn a_stream_has_a_bound_and_is_asked_to_close_when_its_service_stops() {
    let deployment = with_redis(RedisServers::single());
    let mut server = deployment.serve(&["throttle"], &[]);
    let me = User::new(&server).over_grpc();
    let plan = me.plan(5, FOR_EVER, json!({}));
    me.spend(&plan, json!({})).data();
    let lock = deployment.postgres.as_ref().unwrap().hold("LOCK TABLE throttle_plans");
    let request = |plan_id: &str, count| {
        let message =
            CheckRequest { plan_id: plan_id.into(), subject: "a".into(), ..Default::default() }.encode_to_vec();
        let call = Call { message: message.into(), authorization: Some(0), timeout_millis: 600, ..Default::default() };
        let authorizations = vec![format!("Bearer {}", me.token).into()];
        RelayRequest { method: CHECK.into(), authorizations, calls: vec![call; count], sent_at_millis: u32::MAX }
    };
    let mut requests = vec![request("not-cached", MAX_CALLS); MAX_UNANSWERED / MAX_CALLS];
    requests.push(request(&plan, 1));
    let (close, closed) = tokio::sync::oneshot::channel::<()>();
    let mut client = RelayServiceClient::new(me.channel());
    let mut replies =
        RUNTIME.block_on(client.relay(stream::iter(requests).chain(stream::pending()).take_until(closed)));
    let mut next = || RUNTIME.block_on(replies.as_mut().unwrap().get_mut().message()).unwrap();

    let answers: Vec<_> = (0..=MAX_UNANSWERED).map(|_| next().unwrap()).collect();
    let quick = answers.iter().position(|answer| answer.failure.is_none()).unwrap();
    assert!(quick > 0 && answers[quick].call as usize == MAX_UNANSWERED);
    drop(lock);
    server.process.signal("TERM");
    assert!(next().unwrap().closing);
    drop(close);
    assert_eq!(next(), None);
}

#[test]
fn a_gateway_reuses_a_bypass_or_a_denial_but_not_past_a_change() {
    let deployment = with_redis(RedisServers::single());
    let (services, gateway) = split(&deployment, 1, &[("RATE_LIMIT_TIMEOUT_MS", "1500")]);
    let me = User::new(&gateway);
    let admin = me.other("rate-limit:admin");
    let tier = me.assign(1, json!({"custom_limits": [merged(limits(1000, 1), json!({"endpoint": "/own"}))]}));
    let ask = |who: &User, path| Answer::from(who.request("GET", AUTHORIZE).header("x-forwarded-uri", path));
    let is_reused = |status, answer| {
        let reused = || gateway.metric(&format!("snug_rate_limit_reused_total{{answer=\"{answer}\"}}"));
        let before = reused();
        until(10, "an answer is reused", || {
            (0..3).for_each(|_| assert_eq!(ask(&me, "/").status, status));
            reused() > before
        });
    };
    let assignment = |bypass| json!({"principal_id": me.sub, "tier": tier, "bypass": bypass});

    assert_eq!(ask(&me, "/").status, 200);
    is_reused(429, "denied");
    assert_eq!([ask(&me, "/own").status, ask(&me.other(""), "/").status, ask(&me, "/").status], [200, 200, 429]);
    admin.administer("PUT", "users", &me.sub, assignment(true)).data();
    is_reused(200, "bypass");
    assert!(ask(&me.other(""), "/").header("ratelimit-limit").is_some());

    // This change does not go through the gateway.
    admin.at(&services[1][0]).over_grpc().administer("PUT", "users", &me.sub, assignment(false)).data();
    until(2, "the bypass ends", || ask(&me, "/").status == 429);
}
