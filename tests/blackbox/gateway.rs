//! What all routes share: tokens, the envelope, and the API's own description.

use tonic_health::pb::{HealthCheckRequest, health_client::HealthClient};
use tonic_reflection::pb::v1::server_reflection_client::ServerReflectionClient;
use tonic_reflection::pb::v1::{ServerReflectionRequest, server_reflection_request, server_reflection_response};

use crate::support::grpc::RUNTIME;
use crate::support::*;
use crate::throttle::PLANS;

#[test]
fn a_bad_token_is_refused_with_its_cause() {
    let exp = now() + 600;
    for me in [EMBEDDED.user(), EMBEDDED.user().over_grpc()] {
        for (token, naming) in [
            (String::new(), "Bearer"),
            ("nonsense".to_owned(), "JWT"),
            ("eyJhbGciOiJub25lIn0.eyJzdWIiOiJhIiwiZXhwIjo0MTAyNDQ0ODAwfQ.".to_owned(), "JWT"),
            (sign(&json!({"sub": "a", "exp": exp}), &"b".repeat(32)), "key"),
            (sign(&json!({"sub": "a", "exp": now() - 6}), SECRET), "expired"),
            (sign(&json!({"sub": "a", "exp": exp, "nbf": now() + 30}), SECRET), "yet"),
            (sign(&json!({"sub": "a"}), SECRET), "exp"),
            (sign(&json!({"exp": exp}), SECRET), "sub"),
            (sign(&json!({"sub": "a\0", "exp": exp}), SECRET), "NUL"),
            (sign(&json!({"sub": "a".repeat(257), "exp": exp}), SECRET), "256"),
        ] {
            me.with_token(token).throttle("list", "", json!({})).fails(401, "unauthorized", naming);
        }
    }
}

#[test]
fn a_token_from_a_clock_five_seconds_ahead_works() {
    let token = sign(&json!({"sub": "a", "nbf": now() + 5, "exp": now() + 600}), SECRET);
    EMBEDDED.user().with_token(token).get(PLANS).data();
}

#[test]
fn a_token_that_was_accepted_is_refused_once_it_expires() {
    let me = EMBEDDED.user();
    let me = me.with_token(sign(&json!({"sub": me.sub, "exp": now() + 1}), SECRET));
    me.get(PLANS).data();
    until(10, "the token expires", || me.get(PLANS).status == 401);
}

#[test]
fn an_unreadable_request_gets_an_envelope_that_names_the_cause() {
    let me = EMBEDDED.user();
    let check = format!("{PLANS}/{}/check", me.plan(10, 60, json!({})));
    let post =
        |query: &str, body: &[u8]| Answer::from(me.request("POST", &format!("{check}{query}")).body(body.to_vec()));
    for (body, naming) in [
        (&br#"{"subject": "a", "actoin": "b"}"#[..], "actoin"),
        (br#"{"subject": 5}"#, "subject"),
        (br#"{"subject": "a", "subject": "b"}"#, "duplicate"),
        (b"{\"subject\": \"\xff\"}", "JSON"),
        (b"{", "JSON"),
        (br#"["a"]"#, "object"),
    ] {
        post("", body).fails(400, "invalid_value", naming);
    }
    post("?enforce=maybe", br#"{"subject": "a"}"#).fails(400, "invalid_value", "enforce");
    post("", &vec![b' '; (4 << 20) + 1]).fails(413, "payload_too_large", "4 MiB");
    post("?unknown=1", br#"{"subject": "a", "action": null, "cost": 2.0}"#).has(json!({"remaining": 8}));
    me.get(&check).fails(405, "method_not_allowed", "GET");
    me.get("/api/v1/nothing").fails(404, "not_found", "/api/v1/nothing");
    me.get(&format!("{PLANS}/%ff")).fails(400, "invalid_value", "UTF-8");
    me.get(&format!("{PLANS}/a%00")).fails(404, "plan_not_found", "");
}

#[test]
fn openapi_describes_routes_that_exist_with_schemas_that_resolve() {
    let me = EMBEDDED.user();
    let document = me.get("/openapi.json");
    for reference in document.text.split("\"$ref\":\"#").skip(1) {
        let pointer = reference.split('"').next().unwrap();
        assert!(document.body.pointer(pointer).is_some(), "{pointer}");
    }
    let paths = document.body["paths"].as_object().unwrap();
    assert!(paths.contains_key("/api/v1/throttle/plans/{id}/check"));
    for (path, item) in paths {
        for method in item.as_object().unwrap().keys().filter(|key| *key != "parameters") {
            let answer = me.rest(&method.to_uppercase(), &path.replace(['{', '}'], ""), json!({}));
            assert!(answer.status != 405 && !answer.text.contains("no route"), "{method} {path}: {}", answer.text);
        }
    }
    assert!(me.get("/docs/").text.contains("swagger-ui"));
}

#[test]
fn health_and_reflection_need_no_token() {
    let channel = EMBEDDED.user().channel();
    let request = ServerReflectionRequest {
        host: String::new(),
        message_request: Some(server_reflection_request::MessageRequest::ListServices(String::new())),
    };
    RUNTIME.block_on(async {
        let replies = ServerReflectionClient::new(channel.clone())
            .server_reflection_info(futures_util::stream::iter([request]))
            .await;
        let reply = replies.unwrap().into_inner().message().await.unwrap().unwrap().message_response;
        let Some(server_reflection_response::MessageResponse::ListServicesResponse(list)) = reply else {
            panic!("{reply:?}")
        };
        let names: Vec<_> =
            list.service.into_iter().map(|service| service.name).filter(|name| !name.starts_with("grpc.")).collect();
        assert!(names.contains(&"snug.throttle.v1.ThrottleService".to_owned()));
        for service in names {
            let health = HealthClient::new(channel.clone()).check(HealthCheckRequest { service }).await.unwrap();
            assert_eq!(health.get_ref().status().as_str_name(), "SERVING");
        }
    });
}
