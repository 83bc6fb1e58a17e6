//! API keys, and their client.

use prost_reflect::DescriptorPool;
use snug_proto::keys::key_service_client::KeyServiceClient;
use snug_proto::options;

use crate::support::grpc::{answer, message};
use crate::support::*;
use crate::throttle::FOR_EVER;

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
            ("revoke", false) => self.request("DELETE", &path).into(),
            ("create", true) => answer(client.create_key(self.asks(message(fields)))),
            ("list", true) => answer(client.list_keys(self.asks(message(fields)))),
            ("get", true) => answer(client.get_key(self.asks(message(fields)))),
            ("revoke", true) => answer(client.revoke_key(self.asks(message(fields)))),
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
