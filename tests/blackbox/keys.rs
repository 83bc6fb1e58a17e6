//! API keys, and their client.

use prost_reflect::DescriptorPool;
use snug_proto::keys::RevokeKeyRequest;
use snug_proto::keys::key_service_client::KeyServiceClient;
use snug_proto::options;

use crate::support::grpc::{answer, message};
use crate::support::*;
use crate::throttle::{FOR_EVER, PLANS};

const KEYS: &str = "/api/v1/keys";

/// A key, and a caller who uses it.
pub struct Key {
    pub id: Value,
    pub holder: User,
}

impl User {
    pub fn keys(&self, verb: &str, fields: Value) -> Answer {
        let path = format!("{KEYS}/{}", fields["id"].as_str().unwrap_or_default());
        let mut client = KeyServiceClient::new(self.channel());
        match (verb, self.uses_grpc) {
            ("create", false) => self.rest("POST", KEYS, fields),
            ("list", false) => self.rest("GET", KEYS, fields),
            ("get", false) => self.get(&path),
            ("revoke", false) => self.rest("DELETE", &path, fields),
            ("create", true) => answer(client.create_key(self.asks(message(fields)))),
            ("list", true) => answer(client.list_keys(self.asks(message(fields)))),
            ("get", true) => answer(client.get_key(self.asks(message(fields)))),
            ("revoke", true) => {
                let request = RevokeKeyRequest { id: fields["id"].as_str().unwrap().into(), ..message(fields) };
                answer(client.revoke_key(self.asks(request)))
            }
            _ => panic!("keys have no verb {verb}"),
        }
    }

    #[track_caller]
    pub fn key(&self, fields: Value) -> Key {
        let made = self.keys("create", merged(json!({"name": "a key"}), fields)).data();
        Key { id: made["id"].clone(), holder: self.with_token(made["secret"].as_str().unwrap().into()) }
    }

    pub fn asks_as_envoy(&self, plan: &str) -> Result<(), tonic::Code> {
        self.envoy(plan, vec![Default::default()], 1).map(drop)
    }
}

fn a_key_acts_as_its_maker_until_it_is_revoked(me: &User) {
    let maker = me.with_scope("keys:admin");
    let plan = me.plan(10, FOR_EVER, json!({}));
    let Key { id, holder } = maker.key(json!({}));
    let read = || maker.keys("get", json!({"id": id}));
    let hint = format!("snug_...{}", &holder.token[holder.token.len() - 4..]);
    read().has(
        json!({"sub": me.sub, "access": "full", "scopes": [], "hint": hint, "secret": null, "last_used_at": null}),
    );

    holder.spend(&plan, json!({})).has(json!({"remaining": 9}));
    holder.keys("list", json!({})).fails(403, "forbidden", "keys:admin");
    until(10, "its use is noted", || read().data()["last_used_at"].is_string());
    me.other("keys:admin").keys("revoke", json!({"id": id})).fails(404, "not_found", "no key");
    maker.keys("revoke", json!({"id": id})).has(json!({"revoked": true}));
    holder.spend(&plan, json!({})).fails(401, "unauthorized", "revoked");

    let revoked_at = read().data()["revoked_at"].clone();
    maker.keys("revoke", json!({"id": id})).has(json!({"revoked": true}));
    assert!(revoked_at.is_string() && read().data()["revoked_at"] == revoked_at);
}

fn no_one_gives_more_than_they_have(me: &User) {
    let maker = me.with_scope("keys:admin meter:admin");
    let create = |fields| maker.keys("create", merged(json!({"name": "a"}), fields));
    create(json!({"scopes": ["admin"]})).fails(403, "forbidden", "admin scope");
    create(json!({"scopes": ["meter:delegate admin"]})).fails(400, "invalid_value", "one word");
    create(json!({"sub": "another"})).fails(403, "forbidden", "admin scope");
    create(json!({"expires_at": ago(1)})).fails(400, "invalid_value", "passed");
    create(json!({"name": ""})).fails(400, "invalid_value", "name");
    maker.keys("list", json!({})).has(json!({"total": 0}));
    create(json!({"scopes": ["meter:delegate"], "sub": me.sub})).has(json!({"scopes": ["meter:delegate"]}));
}

fn a_key_for_a_customer_has_its_usage_and_never_its_plans(customer: &User) {
    let plan = customer.plan(10, FOR_EVER, json!({}));
    let metric = customer.metric(json!({}));
    customer.ingest(&metric, json!([7]));
    let admin = customer.other("admin");
    let plain = admin.key(json!({"sub": customer.sub})).holder;
    plain.meter("usage", &metric, json!({})).has(json!({"total": 7}));
    plain.meter("usage", &metric, json!({"user_id": admin.sub})).fails(403, "forbidden", "meter:delegate");

    let strong = admin.key(json!({"sub": customer.sub, "scopes": ["admin"]})).holder;
    let offspring = strong.key(json!({})).holder;
    for holder in [plain, strong, offspring] {
        holder.spend(&plan, json!({})).fails(404, "plan_not_found", &plan);
        holder.throttle("list", "", json!({})).has(json!({"total": 0}));
        let own = json!({"id": "own", "limits": {"max_requests": 1, "window_seconds": 1}});
        holder.throttle("create", "", own).fails(403, "forbidden", "no plans");
    }
}

fn access_holds_whatever_the_scopes(me: &User) {
    let plan = me.plan(10, FOR_EVER, json!({}));
    let metric = me.metric(json!({}));
    let key = |access| me.with_scope("admin").key(json!({"access": access, "scopes": ["admin"]})).holder;
    let [reader, application] = ["read", "use"].map(key);
    reader.meter("check", &metric, json!({})).has(json!({"allowed": true}));
    reader.spend(&plan, json!({})).fails(403, "forbidden", "use access");
    reader.meter("reserve", &metric, json!({"units": 1})).fails(403, "forbidden", "use access");
    assert_eq!(reader.asks_as_envoy(&plan), Err(tonic::Code::PermissionDenied));
    assert_eq!(reader.remaining(&plan, "user:1"), 10);

    application.spend(&plan, json!({})).has(json!({"allowed": true}));
    assert_eq!(application.ingest(&metric, json!([1])), "accepted");
    assert_eq!(application.asks_as_envoy(&plan), Ok(()));
    application.throttle("delete", &plan, json!({})).fails(403, "forbidden", "full access");
    application.keys("create", json!({"name": "a"})).fails(403, "forbidden", "full access");
}

fn a_key_takes_its_offspring_with_it(me: &User) {
    let maker = me.with_scope("keys:admin");
    let until_tomorrow = json!({"scopes": ["keys:admin"], "expires_at": ago(-86_400)});
    let parent = maker.key(until_tomorrow.clone());
    let child = parent.holder.key(until_tomorrow.clone());
    let grandchild = child.holder.key(until_tomorrow);
    let sibling = maker.key(json!({"scopes": ["keys:admin"]}));
    for expires_at in [json!(null), json!(ago(-86_500))] {
        let wish = json!({"name": "a", "expires_at": expires_at});
        child.holder.keys("create", wish).fails(403, "forbidden", "outlives");
    }
    maker.keys("revoke", json!({"id": parent.id})).data();
    for key in [parent, child, grandchild] {
        key.holder.keys("list", json!({})).fails(401, "unauthorized", "revoked");
    }
    sibling.holder.keys("list", json!({})).has(json!({"total": 4}));
}

fn only_a_key_from_a_rate_limit_admin_has_a_bypass(me: &User) {
    let create =
        |scope, fields| me.with_scope(scope).keys("create", merged(json!({"name": "a", "access": "use"}), fields));
    create("keys:admin", json!({"bypass": true})).fails(403, "forbidden", "rate-limit:admin");
    for (scope, fields, bypass) in [
        ("admin", json!({}), true),
        ("keys:admin rate-limit:admin", json!({"sub": me.sub}), true),
        ("admin", json!({"access": "full", "sub": unique("other"), "bypass": true}), true),
        ("keys:admin", json!({}), false),
        ("admin", json!({"bypass": false}), false),
        ("admin", json!({"access": "read"}), false),
        ("admin", json!({"access": "full"}), false),
        ("admin", json!({"sub": unique("other")}), false),
    ] {
        let made = create(scope, fields).has(json!({"bypass": bypass}));
        let holder = me.with_token(made["secret"].as_str().unwrap().into());
        assert_eq!(holder.get(PLANS).header("ratelimit-limit").is_none(), bypass, "{made}");
        assert_eq!(holder.budget("/")["bypass"], bypass);
    }
    assert!(me.get(PLANS).header("ratelimit-limit").is_some());
}

fn revoking_spares_customers_keys_unless_all_are_asked_for(me: &User) {
    let admin = me.with_scope("admin");
    let backend = admin.key(json!({"scopes": ["admin"]}));
    let worker = backend.holder.key(json!({"scopes": ["admin"]}));
    let customers_key = json!({"sub": unique("customer"), "access": "read"});
    let [first, second, third] = [&backend, &worker, &worker].map(|maker| maker.holder.key(customers_key.clone()));
    let stronger = [json!({"access": "use"}), json!({"scopes": ["meter:delegate"]}), json!({"sub": me.sub})]
        .map(|fields| backend.holder.key(merged(customers_key.clone(), fields)));
    let works = |key: &Key| key.holder.get(PLANS).is_ok();
    let revoke = |key: &Key, all| admin.keys("revoke", json!({"id": key.id, "all": all}));

    revoke(&third, false).has(json!({"also_revoked": 0, "kept": 0}));
    revoke(&backend, false).has(json!({"revoked": true, "also_revoked": 4, "kept": 2}));
    assert!(works(&first) && works(&second));
    assert!(!stronger.iter().chain([&backend, &worker, &third]).any(works));
    revoke(&backend, false).has(json!({"also_revoked": 0, "kept": 2}));
    revoke(&backend, true).has(json!({"also_revoked": 2, "kept": 0}));
    assert!(!works(&first) && !works(&second));
}

fn keys_are_searched_in_any_alphabet_and_sorted_by_use(me: &User) {
    let maker = me.with_scope("keys:admin");
    let [used, _, _] = ["Straße ÉTÉ", "100%_sure", "STRASSE"].map(|name| maker.key(json!({"name": name})));
    for (q, total) in [("strasse", 2), ("straße", 2), ("été", 1), ("0%_S", 1), ("%", 1), ("1_0", 0)] {
        maker.keys("list", json!({"q": q})).has(json!({"total": total}));
    }
    used.holder.get(PLANS).data();
    let by_use = |order| maker.keys("list", json!({"sort_by": "last_used_at", "sort_order": order})).data();
    until(10, "the used key leads", || by_use("desc")["keys"][0]["id"] == used.id);
    assert_eq!(by_use("asc")["keys"][2]["id"], used.id);
    maker.keys("list", json!({"page": 2, "page_size": 2})).has(json!({"total": 3, "keys": [{"id": used.id}]}));
    maker.keys("list", json!({"page": i64::MAX})).has(json!({"total": 3, "keys": []}));
}

fn only_an_admin_lists_the_keys_of_others(me: &User) {
    let maker = me.with_scope("keys:admin");
    let [first, second] = ["Zeta", "Alpha"].map(|name| maker.key(json!({"name": name})).id);
    maker.keys("list", json!({})).has(json!({"keys": [{"id": second}, {"id": first}]}));
    maker.keys("list", json!({"q": "zETA"})).has(json!({"keys": [{"id": first}]}));
    me.other("keys:admin").keys("list", json!({})).has(json!({"total": 0}));
    let theirs = json!({"q": me.sub, "sort_by": "name", "page_size": 1});
    me.other("admin").keys("list", theirs).has(json!({"total": 2, "keys": [{"name": "Alpha"}]}));
}

everywhere!(
    a_key_acts_as_its_maker_until_it_is_revoked,
    no_one_gives_more_than_they_have,
    a_key_for_a_customer_has_its_usage_and_never_its_plans,
    access_holds_whatever_the_scopes,
    a_key_takes_its_offspring_with_it,
    only_a_key_from_a_rate_limit_admin_has_a_bypass,
    revoking_spares_customers_keys_unless_all_are_asked_for,
    keys_are_searched_in_any_alphabet_and_sorted_by_use,
    only_an_admin_lists_the_keys_of_others,
);

#[test]
fn every_method_declares_its_access() {
    let contracts = DescriptorPool::decode(snug_proto::DESCRIPTORS).unwrap();
    let methods: Vec<_> = contracts.services().flat_map(|service| options::methods(service.full_name())).collect();
    let silent = methods.iter().filter(|method| options::access(method).is_none());
    assert_eq!(silent.map(|method| method.full_name()).collect::<Vec<_>>(), [""; 0]);
    assert!(!methods.is_empty());
}

#[test]
fn a_key_lapses() {
    let Key { holder, .. } = EMBEDDED.user().with_scope("keys:admin").key(json!({"expires_at": ago(-3)}));
    until(10, "it lapses", || !holder.throttle("list", "", json!({})).is_ok());
    holder.throttle("list", "", json!({})).fails(401, "unauthorized", "expired");
}

#[test]
fn the_cli_makes_lists_and_revokes_keys_and_no_secret_is_logged() {
    let me = EMBEDDED.user().with_scope("keys:admin");
    let secret = EMBEDDED.cli(&me, "key create --name 'my app' --scope keys:admin --access read --secret-only").stdout;
    let holder = me.with_token(secret.trim().into());
    let listed = EMBEDDED.cli(&holder, "key list").prints(json!({"keys": [{"name": "my app", "access": "read"}]}));
    let id = listed["keys"][0]["id"].as_str().unwrap();
    EMBEDDED.cli(&me, &format!("key revoke --id {id}")).fails(2, "-f");
    EMBEDDED.cli(&me, &format!("key revoke --id {id} -f")).prints(json!({"revoked": true}));
    EMBEDDED.cli(&me, &format!("key get --id {id}")).prints(json!({"id": id}));
    EMBEDDED.cli(&holder, "key list").fails(1, "revoked");
    let log = EMBEDDED.server.process.log();
    assert!(log.contains(id) && !log.contains(&holder.token));
}

#[test]
fn the_cli_gives_a_backend_its_bypass_and_revokes_customers_keys_when_asked() {
    let admin = EMBEDDED.user().with_scope("admin");
    let create = |flags| EMBEDDED.cli(&admin, &format!("key create --name my-app {flags}"));
    create("--access use --scope meter:delegate").prints(json!({"bypass": true}));
    create("--access use --bypass=false").prints(json!({"bypass": false}));
    let made = create("--scope admin --bypass").prints(json!({"bypass": true}));
    admin.with_token(made["secret"].as_str().unwrap().into()).key(json!({"sub": unique("customer"), "access": "read"}));
    let revoke = |flags| EMBEDDED.cli(&admin, &format!("key revoke --id {} {flags}", made["id"]));
    revoke("-f").prints(json!({"also_revoked": 0, "kept": 1}));
    revoke("-f --all").prints(json!({"also_revoked": 1, "kept": 0}));
}

#[test]
fn a_maker_at_its_limit_can_still_reach_every_customers_key() {
    let deployment = on_postgres();
    let server = deployment.serve(&[], &[]);
    let admin = User::new(&server).with_scope("admin");
    let strong = json!({"scopes": ["admin"]});
    let root = admin.key(strong.clone());
    let middle = root.holder.key(strong.clone());
    let last = middle.holder.key(strong);
    last.holder.key(json!({"sub": "customer", "access": "read"}));
    admin.keys("revoke", json!({"id": middle.id})).has(json!({"also_revoked": 1, "kept": 1}));
    deployment.postgres.as_ref().unwrap().sql(&format!(
        "INSERT INTO auth_keys (id, digest, hint, name, sub, owner, scopes, access, created_by, created_at, changed_at) \
         SELECT n, '', '', '', '{0}', '', '', 1, '{0}', n, n FROM generate_series(4, 10000) AS n",
        admin.sub
    ));
    admin.key(json!({}));
    admin.keys("get", json!({"id": middle.id})).fails(404, "not_found", "");
    admin.keys("create", json!({"name": "a"})).fails(400, "invalid_value", "10000 keys");
    admin.key(json!({"sub": "customer", "access": "read"}));
    admin.key(json!({"access": "none"}));
    admin.keys("revoke", json!({"id": root.id, "all": true})).has(json!({"also_revoked": 1}));
}

#[test]
fn keys_and_the_previous_secrets_tokens_outlast_a_change_of_secret() {
    let deployment = embedded();
    let before = deployment.serve(&[], &[]);
    let me = User::new(&before).with_scope("keys:admin");
    let Key { holder, .. } = me.key(json!({}));
    drop(before);

    let new = "another-secret-of-at-least-32-bytes";
    let newcomer = me.with_token(sign(&json!({"sub": "a", "exp": now() + 600}), new));
    for (previous, statuses) in [(SECRET, [200, 200, 200]), ("", [401, 200, 200])] {
        let server = deployment.serve(&[], &[("SNUG_JWT_SECRET", new), ("SNUG_JWT_SECRET_PREVIOUS", previous)]);
        let status = |user: &User| user.at(&server).throttle("list", "", json!({})).status;
        assert_eq!([&me, &newcomer, &holder].map(status), statuses);
    }
}
