//! API keys across processes.

use super::*;
use crate::keys::Key;

#[test]
fn a_key_works_at_once_in_each_process_ends_in_each_and_outlasts_an_outage_of_sql() {
    let mut deployment = with_redis(RedisServers::single());
    let ([throttles, _limiters, _meters], gateway) = split(&deployment, 1, &[]);
    let me = User { grpc: throttles[0].grpc, ..User::new(&gateway).with_scope("keys:admin") };
    let plan = me.plan(100, FOR_EVER, json!({}));
    let metric = me.metric(json!({}));
    let works = |holder: &User| {
        let named = holder.get("/api/v1/rate-limits/me").body["principal_id"] == me.sub;
        let metered = holder.meter("check", &metric, json!({})).is_ok();
        [holder.spend(&plan, json!({})).is_ok(), holder.asks_as_envoy(&plan).is_ok(), named, metered]
    };
    let Key { id, holder } = me.key(json!({"access": "use"}));
    assert_eq!(works(&holder), [true; 4]);
    me.keys("revoke", json!({"id": id})).data();
    until(5, "each process has heard", || works(&holder) == [false; 4]);

    let lasting = me.key(json!({})).holder;
    assert_eq!(works(&lasting), [true; 4]);
    deployment.postgres.as_mut().unwrap().process.stop("QUIT");
    lasting.spend(&plan, json!({})).has(json!({"allowed": true}));
    // A 401 and not a 503, so SQL was not asked.
    holder.spend(&plan, json!({})).fails(401, "unauthorized", "revoked");
    me.with_token(format!("{}0", lasting.token)).spend(&plan, json!({})).fails(401, "unauthorized", "wrong");
}

#[test]
fn at_the_limit_a_key_that_has_ended_makes_room() {
    let deployment = with_redis(RedisServers::single());
    let server = deployment.serve(&[], &[]);
    let me = User::new(&server).with_scope("keys:admin");
    let first = me.key(json!({}));
    deployment.postgres.as_ref().unwrap().sql(
        "INSERT INTO auth_keys SELECT n, n, hint, name, sub, owner, scopes, access, created_by, NULL, n, NULL, NULL, NULL, n \
         FROM auth_keys, generate_series(1, 9999) n",
    );
    me.keys("create", json!({"name": "a"})).fails(400, "invalid_value", "10000 keys");
    me.keys("revoke", json!({"id": first.id})).data();
    me.key(json!({}));
    me.keys("get", json!({"id": first.id})).fails(404, "not_found", "no key");
    me.keys("list", json!({})).has(json!({"total": 10_000}));
}
