//! What an import refuses, having changed nothing.

use super::*;

fn list() -> Value {
    json!({"m": plain("1e-6", "2e-6"), "local": plain("0", "0")})
}

#[test]
fn a_metric_that_lacks_dimensions_is_told_the_command_that_adds_them() {
    let tokens = Tokens::new(json!({"dimensions": ["my team", "model"]}));
    let ran = tokens.import(&list(), "");
    ran.fails(1, r#"["kind", "service", "prompt"]"#);
    let fix = ran.stderr.split('`').nth(1).unwrap().strip_prefix("snug ").unwrap();
    EMBEDDED.cli(&tokens.me, fix).prints(json!({"dimensions": ["my team", "model", "kind", "service", "prompt"]}));
    tokens.import(&list(), "").prints(json!({"written": true}));
    Tokens { metric: unique("absent"), ..tokens }.import(&list(), "").fails(1, "snug meter create-metric");
}

#[test]
fn a_metric_in_another_currency_or_that_sums_no_tokens_is_refused() {
    let euros = Tokens::new(json!({"price": {"per_unit": 1, "currency": "EUR"}}));
    euros.import(&list(), "").fails(1, "is priced in EUR");
    euros.me.change(&euros.metric, json!({"price": null}));
    euros.import(&list(), "--dry-run").fails(1, "is priced in EUR");
    Tokens::new(json!({"aggregation": "count"})).import(&list(), "").fails(1, "must sum");
}

#[test]
fn a_wrong_option_or_file_is_named() {
    let tokens = Tokens::new(json!({}));
    for (options, code, naming) in [
        ("--markup 1.2", 2, "20% charges 1.2 times"),
        ("--markup -100%", 2, "0 or more"),
        ("--model '['", 2, "--model"),
        ("--model m --model 'x*'", 1, r#"no model matches "x*""#),
        ("--provider acme", 1, r#"no provider "acme""#),
        ("--model local --prune", 1, "--allow-free"),
    ] {
        tokens.import(&list(), options).fails(code, naming);
    }
    for (text, naming) in
        [("", "empty"), ("[1]", "LiteLLM's list"), ("404: Not Found", "LiteLLM's list"), ("{\"m\": {", "line 1")]
    {
        tokens.import_bytes(text, "").fails(1, naming);
    }
    assert_eq!(tokens.history()["prices"], json!([]));
    Tokens { me: EMBEDDED.user(), ..tokens }.import(&list(), "").fails(1, "meter:admin");
}

#[test]
fn only_a_call_that_can_hold_a_list_takes_a_larger_body() {
    for me in [EMBEDDED.user(), EMBEDDED.user().over_grpc()].map(|me| me.with_scope("admin")) {
        let metric = me.metric(json!({}));
        let long = "x".repeat(5 << 20);
        me.meter("price", &metric, json!({"per_unit": 1, "currency": long})).fails(400, "invalid_value", "currency");
        assert_eq!(me.meter("check", &metric, json!({"user_id": long})).body["error"], "payload_too_large");
    }
}
