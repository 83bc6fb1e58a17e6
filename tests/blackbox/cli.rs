//! The command line.

use crate::support::*;

#[test]
fn each_throttle_verb_works() {
    let me = EMBEDDED.user().with_scope("admin");
    let snug = |line: &str| EMBEDDED.cli(&me, &format!("throttle {line}"));
    snug("create-plan --id calls --max 10 --window 36000 --action a:b:5 --namespace user --tag ai --description 'Agent quota'")
        .prints(json!({"actions": {"a:b": {"cost": 5}}, "subject_namespaces": ["user"]}));
    snug("update-plan --id calls --max 8 --window 36000 --clear tags")
        .prints(json!({"tags": [], "description": "Agent quota"}));
    snug("list-plans -q agent --page-size 5").prints(json!({"total": 1, "page_size": 5}));

    let bucket = "--plan calls --subject 'user:a&b=%/é' --action a:b";
    let token =
        snug(&format!("check {bucket} --idempotency-key k")).prints(json!({"remaining": 3}))["consume_token"].clone();
    snug(&format!("check {bucket}")).prints(json!({"allowed": false}));
    snug(&format!("check {bucket} --enforce hard")).fails(1, "429");
    snug(&format!("peek {bucket}")).prints(json!({"remaining": 3}));
    snug(&format!("refund {bucket} --consume-token {token}")).prints(json!({"cost_refunded": 5}));
    assert_eq!(snug(&format!("check {bucket} --cost 4 --repeat 3")).stdout.matches("{\"allowed\":true").count(), 2);
    snug(&format!("reset {bucket} -f")).prints(json!({"reset": true}));
    snug("stats --plan calls").prints(json!({"total_allowed": 3, "total_denied": 3, "total_refunded": 1}));
    snug("set-override --plan calls --subject 'user:&*' --max 3 --window 60").prints(json!({"subject": "user:&*"}));
    snug("batch-check 'plan=calls subject=user:&1 cost=2 key=b'").prints(json!({"results": [{"remaining": 1}]}));
    snug("delete-override --plan calls --subject 'user:&*' -f").prints(json!({"deleted": true}));
    snug("list-overrides --plan calls").prints(json!({"total": 0}));
    snug("delete-plan --id calls -f").prints(json!({"deleted": true}));
    snug("get-plan --id calls").fails(1, "plan_not_found");
}

#[test]
fn it_names_itself_to_the_server() {
    let url = http_server(|headers, _| (200, json!({"status": 200, "data": headers}).to_string()));
    let deployment = embedded();
    let mut command = deployment.command(&[("SNUG_API_URL", &url), ("SNUG_API_TOKEN", "a")]);
    Ran::from(command.args(["throttle", "get-plan", "--id", "a"]).output().unwrap())
        .prints(json!({"user-agent": snug_base::USER_AGENT}));
}

#[test]
fn a_call_to_a_loopback_address_goes_through_no_proxy() {
    let answers =
        |who: &'static str| http_server(move |_, _| (200, json!({"status": 200, "data": {"who": who}}).to_string()));
    let (snug, proxy, deployment) = (answers("snug"), answers("proxy"), embedded());
    for (url, who) in
        [(&*snug, "snug"), (&snug.replace("127.0.0.1", "localhost"), "snug"), ("http://snug.invalid", "proxy")]
    {
        for name in ["HTTP_PROXY", "all_proxy"] {
            let mut command = deployment.command(&[("SNUG_API_URL", url), ("SNUG_API_TOKEN", "a"), (name, &proxy)]);
            Ran::from(command.args(["throttle", "get-plan", "--id", "a"]).output().unwrap())
                .prints(json!({"who": who}));
        }
    }
}

#[test]
fn a_wrong_call_exits_with_2_and_changes_nothing() {
    let me = EMBEDDED.user();
    me.plan(1, 1, json!({"id": "a"}));
    for (line, naming) in [
        ("throttle update-plan --id a --max 5", "--window"),
        ("throttle update-plan --id a", "nothing to change"),
        ("throttle create-plan --id b --max 1 --window 1 --action go", "NAME:COST"),
        ("throttle delete-plan --id a", "-f"),
        ("token --sub ''", "sub"),
        ("serve everything", "throttle"),
    ] {
        EMBEDDED.cli(&me, line).fails(2, naming);
    }
    me.throttle("list", "", json!({})).has(json!({"total": 1}));
}

#[test]
fn tables_show_users_text_without_obeying_it() {
    let me = EMBEDDED.user();
    me.plan(7, 60, json!({"id": "a", "description": "\u{1b}[2Jwiped"}));
    for line in ["list-plans", "get-plan --id a"] {
        let table = EMBEDDED.cli(&me, &format!("--output table throttle {line}")).stdout;
        assert!(table.contains(r"\u{1b}[2Jwiped") && !table.contains('\u{1b}'), "{table}");
    }
}

#[test]
fn it_says_how_to_get_a_token_and_that_token_works() {
    let me = EMBEDDED.user().with_token(String::new());
    EMBEDDED.cli(&me, "throttle list-plans").fails(1, "export SNUG_API_TOKEN=");
    let token = EMBEDDED.cli(&me, &format!("token --sub {} --ttl 5m", me.sub)).stdout.trim().to_owned();
    EMBEDDED.cli(&me.with_token(token), "throttle list-plans").prints(json!({"total": 0}));
    EMBEDDED
        .cli(&me, &format!("throttle list-plans --api-url http://127.0.0.1:{}", snug_testkit::free_port()))
        .fails(1, "snug serve");
}

#[test]
fn completions_know_the_verbs() {
    for shell in ["bash", "zsh", "fish"] {
        assert!(EMBEDDED.cli(&EMBEDDED.user(), &format!("completions {shell}")).stdout.contains("create-plan"));
    }
}

#[test]
fn names_that_a_url_would_lose_can_be_managed() {
    let shared = Shared::start(embedded());
    let admin = shared.user().with_scope("admin");
    let snug = |line: String| shared.cli(&admin, &line);
    let metric = admin.metric(json!({}));
    let file = shared.deployment.dir.path().join("snug.yaml");
    let apply = |users: String| {
        std::fs::write(&file, format!("users: [{users}]")).unwrap();
        assert!(snug("apply -f snug.yaml --prune".into()).stdout.ends_with("Made 1 change(s).\n"));
    };
    for name in [".", ".."] {
        snug(format!("rate-limit create-user --principal {name} --tier basic")).prints(json!({}));
        snug(format!("rate-limit update-user --principal {name} --bypass")).prints(json!({"principal_id": name}));
        snug(format!("rate-limit get-user --principal {name}")).prints(json!({"bypass": true}));
        snug(format!("rate-limit delete-user --principal {name} -f")).prints(json!({"deleted": true}));

        apply(format!("{{principal_id: '{name}'}}"));
        apply(format!("{{principal_id: '{name}', tier: basic}}"));
        admin.get(&format!("/admin/rate-limits/users/%1F{name}")).has(json!({"principal_id": name, "tier": "basic"}));
        apply(String::new());

        let user = format!("--metric {metric} --user {name}");
        snug(format!("meter set-user {user} --hard-limit 5")).prints(json!({"user_id": name}));
        snug(format!("meter update-user {user} --soft-limit 2")).prints(json!({"user_id": name}));
        snug(format!("meter get-user {user}")).prints(json!({"soft_limit": 2, "hard_limit": 5}));
        snug(format!("meter delete-user {user} -f")).prints(json!({"deleted": true}));
    }
}
