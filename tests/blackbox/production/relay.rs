//! Calls that a gateway sends together.

use prost::Message;
use snug_proto::relay::relay_service_client::RelayServiceClient;
use snug_proto::relay::{Call, RelayRequest};
use snug_proto::throttle::{CheckRequest, CheckResponse};
use tonic::Code;

use super::*;
use crate::support::grpc::RUNTIME;

const CHECK: &str = "snug.throttle.v1.ThrottleService/Check";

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
    let request =
        RelayRequest { method: CHECK.into(), authorizations: vec![format!("Bearer {}", me.token).into()], calls };
    let mut client = RelayServiceClient::new(me.channel());
    RUNTIME.block_on(async {
        let mut stream = client.relay(request.clone()).await.unwrap().into_inner();
        let mut answers = Vec::new();
        while let Some(answer) = stream.message().await.unwrap() {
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
        assert_eq!(client.relay(too_many).await.unwrap_err().code(), Code::InvalidArgument);
        let other_method = RelayRequest { method: CHECK.replace("Check", "DeletePlan"), ..request };
        assert_eq!(client.relay(other_method).await.unwrap_err().code(), Code::Unimplemented);
    });
    me.spend(&plan, json!({})).has(json!({"remaining": 2}));
}
