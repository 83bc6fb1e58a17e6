//! No edit is lost: etags, their preconditions, and the programs that send them.

use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use snug_proto::meter::UpdateMetricRequest;
use snug_proto::meter::meter_service_client::MeterServiceClient;

use crate::support::grpc::{answer, message};
use crate::support::proxy::relay;
use crate::support::*;
use crate::throttle::{PLANS, limits};

everywhere!(
    a_plan_and_its_overrides_take_one_edit_of_each_version,
    the_platforms_tiers_rules_and_users_do,
    a_metric_its_prices_and_its_users_terms_do,
    if_match_is_read_as_http_has_it,
    a_quota_keeps_the_fields_that_an_update_does_not_name,
);

/// An admin whom the platform limiter lets be.
pub fn staff(me: &User) -> User {
    let admin = me.with_scope("admin");
    admin.administer("POST", "users", "", json!({"principal_id": me.sub, "bypass": true})).data();
    admin
}

#[track_caller]
fn etag_of(me: &User, answer: &Answer) -> String {
    let etag = answer.data()["etag"].as_str().unwrap().to_owned();
    assert!(!etag.is_empty());
    assert!(me.uses_grpc || answer.header("etag") == Some(&format!("\"{etag}\"")), "{answer:?}");
    etag
}

/// Of several who have read one version, one can write. Returns an editor whose version is out of date.
#[track_caller]
fn one_of_many_wins(me: &User, read: impl Fn() -> Value, write: impl Fn(&User, i64) -> Answer + Sync) -> User {
    let editor = me.with_header("if-match", read()["etag"].as_str().unwrap());
    let (won, lost): (Vec<_>, Vec<_>) =
        in_parallel(4, |place| write(&editor, place as i64 + 11)).into_iter().partition(Answer::is_ok);
    assert_eq!(won.len(), 1, "{won:?} {lost:?}");
    lost.iter().for_each(|answer| answer.fails(412, "precondition_failed", "has changed"));
    assert_eq!(read()["etag"], etag_of(me, &won[0]));
    editor
}

fn a_plan_and_its_overrides_take_one_edit_of_each_version(me: &User) {
    let plan = me.plan(1, 60, json!({}));
    let set = |who: &User, max| who.throttle("override", &plan, json!({"subject": "a", "limits": limits(max, 60)}));
    set(&me.with_header("if-match", "*"), 1).fails(412, "precondition_failed", "does not exist");
    let creator = me.with_header("if-none-match", "*");
    set(&creator, 1).data();
    set(&creator, 2).fails(412, "precondition_failed", "already exists");
    let late = one_of_many_wins(me, || me.throttle("overrides", &plan, json!({})).data()["overrides"][0].clone(), set);
    late.throttle("unoverride", &plan, json!({"subject": "a"})).fails(412, "precondition_failed", "override");

    let listed = || me.throttle("list", "", json!({})).data()["plans"][0].clone();
    let late =
        one_of_many_wins(me, listed, |who, max| who.throttle("update", &plan, json!({"limits": limits(max, 60)})));
    late.throttle("delete", &plan, json!({})).fails(412, "precondition_failed", &plan);
    let current = me.with_header("if-match", &etag_of(me, &me.throttle("get", &plan, json!({}))));
    current.throttle("delete", &plan, json!({})).data();
    current.throttle("delete", &plan, json!({})).fails(404, "plan_not_found", &plan);
}

fn the_platforms_tiers_rules_and_users_do(me: &User) {
    let admin = staff(me);
    let name = unique("thing");
    for (things, key) in
        [("tiers", "name"), ("modules", "module"), ("endpoints", "endpoint"), ("users", "principal_id")]
    {
        let body = |max| match things {
            "users" => json!({key: name, "custom_limits": [merged(limits(max, 60), json!({"endpoint": "/a"}))]}),
            "endpoints" => merged(limits(max, 60), json!({key: format!("/{name}")})),
            _ => merged(limits(max, 60), json!({key: name})),
        };
        let created = admin.administer("POST", things, "", body(1));
        let id = created.data()["id"].as_str().unwrap_or(&name).to_owned();
        assert_eq!(etag_of(me, &admin.administer("GET", things, &id, json!({}))), etag_of(me, &created));
        let listed = || admin.administer("GET", things, "", json!({"q": name})).data()[things][0].clone();
        let late = one_of_many_wins(&admin, listed, |who, max| who.administer("PUT", things, &id, body(max)));
        late.administer("DELETE", things, &id, json!({})).fails(412, "precondition_failed", &id);
        admin.administer("DELETE", things, &id, json!({})).data();
    }
}

#[test]
fn the_default_tier_does_and_a_deleted_user_is_no_edit_of_it() {
    let shared = Shared::start(embedded());
    let admin = staff(&shared.user());
    let read = || admin.administer("GET", "default", "", json!({})).data();
    one_of_many_wins(&admin, read, |who, max| who.administer("PUT", "default", "", limits(max * 100, 1)));
    let before = read();
    admin.administer("DELETE", "users", &admin.sub, json!({})).data();
    assert_eq!(read(), before);
}

fn a_metric_its_prices_and_its_users_terms_do(me: &User) {
    let admin = staff(me);
    let metric = me.metric(json!({"quota": {"hard_limit": 1}}));
    let call = |who: &User, verb: &str, fields| who.meter(verb, &metric, fields);
    call(&admin.with_header("if-none-match", "*"), "set ada", json!({"hard_limit": 2})).data();
    for verb in ["set ada", "patch ada"] {
        let listed = || call(&admin, "users", json!({})).data()["users"][0].clone();
        let write = |who: &User, max| call(who, verb, json!({"hard_limit": max * verb.len() as i64}));
        call(&one_of_many_wins(&admin, listed, write), "unset ada", json!({})).fails(412, "precondition_failed", "ada");
    }

    let read = || call(&admin, "get", json!({})).data();
    let late = one_of_many_wins(&admin, read, |who, max| call(who, "update", json!({"quota": {"hard_limit": max}})));
    call(&late, "delete", json!({"force": true})).fails(412, "precondition_failed", &metric);
    for user in [json!(null), json!("ada")] {
        let price = |amount| json!({"per_unit": amount, "effective_from": "2140-01-01T00:00:00Z", "user_id": user});
        let late = one_of_many_wins(&admin, read, |who, amount| call(who, "price", price(amount)));
        let listed = call(&admin, "prices", json!({"user_id": user.as_str().unwrap_or_default()}));
        assert_eq!(read()["etag"], etag_of(me, &listed));
        let unprice = format!("unprice {}", listed.data()["prices"][0]["id"].as_str().unwrap());
        call(&late, &unprice, json!({})).fails(412, "precondition_failed", &metric);
        let deleted = call(&admin.with_header("if-match", &etag_of(me, &listed)), &unprice, json!({}));
        assert_eq!(read()["etag"], etag_of(me, &deleted));
    }
}

fn if_match_is_read_as_http_has_it(me: &User) {
    let plan = me.plan(1, 60, json!({}));
    for (lines, is_met) in [
        (&["\"TAG\""][..], true),
        (&["*"], true),
        (&["\"old\", W/\"older\",\"TAG\""], true),
        (&["\"old\"", "\"TAG\""], true),
        (&[], true),
        (&["W/\"TAG\""], false),
        (&[""], false),
    ] {
        let etag = etag_of(me, &me.throttle("get", &plan, json!({})));
        let editor = lines.iter().fold(me.clone(), |me, line| me.with_header("if-match", &line.replace("TAG", &etag)));
        let updated = editor.throttle("update", &plan, json!({"description": "new", "etag": "ignored"}));
        assert_eq!(updated.status, if is_met { 200 } else { 412 }, "{lines:?}: {}", updated.text);
        assert_eq!(etag_of(me, &me.throttle("get", &plan, json!({}))) != etag, is_met);
    }
}

#[test]
fn a_precondition_that_is_too_long_is_refused() {
    let me = EMBEDDED.user().with_header("if-match", &"a".repeat(5000));
    me.throttle("delete", "any", json!({})).fails(400, "invalid_value", "4 KiB");
}

fn a_quota_keeps_the_fields_that_an_update_does_not_name(me: &User) {
    let metric = me.metric(json!({"quota": {"hard_limit": 10, "window": "day"}}));
    let update = |quota| me.other("admin").meter("update", &metric, json!({"quota": quota}));
    update(json!({"soft_limit": 8})).has(json!({"quota": {"soft_limit": 8, "hard_limit": 10, "window": "day"}}));
    assert_eq!(me.ingest(&metric, json!([11])), "rejected_quota");
    update(json!({"hard_limit": null})).has(json!({"quota": {"soft_limit": 8, "hard_limit": null}}));
    assert_eq!(me.ingest(&metric, json!([11])), "accepted");
    update(json!(null)).has(json!({"quota": null}));
}

#[test]
fn a_mask_of_the_whole_quota_replaces_it() {
    let admin = EMBEDDED.user().with_scope("admin");
    let request = UpdateMetricRequest {
        name: admin.metric(json!({"quota": {"hard_limit": 10}})),
        metric: message(json!({"quota": {"soft_limit": 8}})),
        update_mask: Some(prost_types::FieldMask { paths: vec!["quota".into()] }),
    };
    answer(MeterServiceClient::new(admin.channel()).update_metric(admin.asks(request)))
        .has(json!({"quota": {"soft_limit": 8, "hard_limit": null}}));
}

/// Runs the CLI through a proxy that lets `other` go just ahead of the first request that starts with `line`.
fn overtaken(
    me: &User,
    command: &str,
    line: &'static str,
    other: impl FnOnce(&User) -> Answer + Send + 'static,
) -> Ran {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let command = format!("{command} --api-url http://{}", listener.local_addr().unwrap());
    let (other, who) = (Arc::new(Mutex::new(Some(other))), me.clone());
    let waiting = other.clone();
    std::thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let server = TcpStream::connect(("127.0.0.1", who.http)).unwrap();
            let (other, who) = (other.clone(), who.clone());
            relay(&client, &server, move |request| {
                let other = other.lock().unwrap().take_if(|_| request.starts_with(line.as_bytes()));
                other.is_none_or(|other| other(&who).is_ok())
            });
            relay(&server, &client, |_| true);
        }
    });
    let ran = EMBEDDED.cli(me, &command);
    assert!(waiting.lock().unwrap().is_none(), "{ran:?}");
    ran
}

#[test]
fn a_verb_puts_its_change_on_top_of_one_that_overtook_it() {
    let me = staff(&EMBEDDED.user());
    let (plan, metric, module) = (me.plan(1, 60, json!({})), me.metric(json!({"quota": {}})), unique("module"));
    let tier = json!({"limits": limits(5, 60)});
    let (id, change) = (plan.clone(), json!({"tiers": {"theirs": tier}}));
    let command = format!("throttle update-plan --id {plan} --tier 'mine max=5 window=60'");
    overtaken(&me, &command, "PATCH", move |who| who.throttle("update", &id, change))
        .prints(json!({"tiers": {"mine": tier, "theirs": tier}}));

    let (name, change) = (metric.clone(), json!({"quota": {"tiers": {"theirs": {"hard_limit": 2}}}}));
    let command = format!("meter update-metric --name {metric} --tier mine=1");
    overtaken(&me, &command, "PATCH", move |who| who.meter("update", &name, change))
        .prints(json!({"quota": {"tiers": {"mine": {"hard_limit": 1}, "theirs": {"hard_limit": 2}}}}));

    let command = format!("meter set-user --metric {metric} --user ada --hard-limit 3");
    let ran = overtaken(&me, &command, "PUT", move |who| who.meter("set ada", &metric, json!({"tier": "theirs"})));
    ran.fails(0, "dropped tier (theirs)");

    me.administer("POST", "modules", "", merged(limits(1, 60), json!({"module": module}))).data();
    let command = format!("rate-limit update-module --module {module} --max 7 --window 60");
    let change = merged(limits(1, 60), json!({"always": true}));
    overtaken(&me, &command, "PUT", move |who| who.administer("PUT", "modules", &module, change))
        .prints(json!({"max_requests": 7, "always": true}));
}

#[test]
fn an_import_of_prices_keeps_a_rule_that_overtook_it() {
    let me = staff(&EMBEDDED.user());
    let metric = me.metric(json!({"dimensions": ["model", "kind", "service", "prompt"]}));
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, json!({"mine": {"input_cost_per_token": 1, "output_cost_per_token": 1}}).to_string())
        .unwrap();
    let rules = ["theirs", "mine"].map(|model| json!({"when": {"model": model}, "per_unit": 1}));
    let (name, change) = (metric.clone(), json!({"rules": [rules[0]]}));
    let command = format!("meter import-prices --metric {metric} --file {}", file.path().display());
    overtaken(&me, &command, "POST", move |who| who.meter("price", &name, change)).prints(json!({"added": 1}));
    me.meter("get", &metric, json!({})).has(json!({"price": {"rules": rules}}));
}

#[test]
fn apply_stops_at_a_change_that_overtook_it_and_undoes_its_own() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let wanted = json!({
        "plans": [{"id": "new", "limits": limits(1, 60)}, {"id": "old", "limits": limits(2, 60)}],
        "overrides": [{"plan": "old", "subject": "a", "limits": limits(2, 60)}],
    });
    std::fs::write(&file, wanted.to_string()).unwrap();
    let theirs = json!({"limits": limits(9, 60)});
    let their_override = merged(theirs.clone(), json!({"subject": "a"}));
    for (line, verb, change, overrides, max) in
        [("PATCH", "update", theirs.clone(), json!([]), 9), ("PUT", "override", their_override, json!([theirs]), 1)]
    {
        let me = EMBEDDED.user();
        me.plan(1, 60, json!({"id": "old"}));
        let command = format!("apply -f {}", file.path().display());
        let ran = overtaken(&me, &command, line, move |who| who.throttle(verb, "old", change));
        ran.fails(1, "the changes before it were undone: precondition_failed");
        me.get(PLANS).has(json!({"plans": [{"id": "old", "limits": limits(max, 60)}]}));
        me.throttle("overrides", "old", json!({})).has(json!({"overrides": overrides}));
    }
}
