//! Customers' keys to the caller's own API.

use super::*;

fn verify(caller: &User, secret: &str) -> Answer {
    caller.rest("POST", "/api/v1/keys/verify", json!({"secret": secret}))
}

fn for_customer(sub: &str) -> Value {
    json!({"name": "CI", "sub": sub, "access": "none"})
}

#[test]
fn a_key_with_no_access_is_verified_and_opens_nothing() {
    for me in [EMBEDDED.user(), CLUSTER.user()] {
        let (maker, ada) = (me.with_scope("keys:admin meter:customers"), unique("acme") + "/ada");
        let key = maker.key(for_customer(&ada));
        let other = maker.key(for_customer(&unique("acme")));
        let backend = me.other("meter:delegate");
        verify(&backend, &key.holder.token).has(json!({"valid": true, "sub": ada, "id": key.id, "name": "CI"}));
        verify(&me, &key.holder.token).fails(403, "forbidden", "meter:delegate");
        assert_eq!(verify(&backend, &maker.key(json!({})).holder.token).data(), json!({"valid": false}));
        for holder in [key.holder.clone(), key.holder.clone().over_grpc()] {
            holder.throttle("list", "", json!({})).fails(403, "forbidden", "opens nothing");
        }
        maker.keys("list", json!({"sub": ada})).has(json!({"total": 1, "keys": [{"id": key.id, "access": "none"}]}));

        me.with_scope("keys:admin").keys("create", for_customer(&ada)).fails(403, "forbidden", "meter:customers");
        maker.keys("create", merged(for_customer(&ada), json!({"access": "read"}))).fails(403, "forbidden", "admin");
        for more in [json!({"scopes": ["meter:delegate"]}), json!({"bypass": true})] {
            maker.keys("create", merged(for_customer(&ada), more)).fails(400, "invalid_value", "no scopes");
        }
        maker.keys("revoke", json!({"id": key.id})).has(json!({"also_revoked": 0}));
        until(2, "it is revoked", || verify(&backend, &key.holder.token).data()["valid"] == false);
        verify(&backend, &other.holder.token).has(json!({"valid": true}));
    }
}

#[test]
fn they_outlive_their_maker_and_end_on_every_replica_however_many_they_are() {
    const MANY: u32 = 12_000;
    let mut deployment = with_redis(RedisServers::single());
    let servers = [(); 2].map(|()| deployment.serve(&[], &[]));
    let admin = User::new(&servers[0]).with_scope("admin");
    let is_valid = |secret: &str| verify(&admin.at(&servers[1]), secret).data()["valid"] == true;
    let maker = admin.key(json!({"scopes": ["keys:admin", "meter:customers"], "expires_at": ago(-1000)}));
    let [lasting, revoked] = ["a", "b"].map(|sub| maker.holder.key(for_customer(sub)));
    let lapsing = maker.holder.key(merged(for_customer("c"), json!({"expires_at": ago(-100)})));
    assert!([&lasting, &revoked, &lapsing].iter().all(|key| is_valid(&key.holder.token)));
    until(10, "its use is noted", || admin.keys("get", json!({"id": lasting.id})).data()["last_used_at"].is_string());
    admin.keys("revoke", json!({"id": revoked.id})).data();
    until(2, "the other replica hears", || !is_valid(&revoked.holder.token));
    let postgres = deployment.postgres.as_mut().unwrap();
    postgres.set_clock_ahead(200);
    for server in &servers {
        until(30, "it lapses", || verify(&admin.at(server), &lapsing.holder.token).data()["valid"] == false);
    }

    postgres.sql(&format!(
        "INSERT INTO auth_keys (id, digest, hint, name, sub, owner, scopes, access, created_by, parent_id, created_at, changed_at) \
         SELECT n, n, '', '', n, '', '', 4, 'backend', '{}', n, n FROM generate_series(1, {MANY}) AS n",
        maker.id.as_str().unwrap()
    ));
    admin.keys("revoke", json!({"id": maker.id})).has(json!({"also_revoked": 0, "kept": MANY + 1}));
    assert!(is_valid(&lasting.holder.token));
    admin.keys("revoke", json!({"id": maker.id, "all": true})).has(json!({"also_revoked": MANY + 1, "kept": 0}));
    until(5, "all have ended", || !is_valid(&lasting.holder.token));
    assert_eq!(postgres.sql("SELECT count(*) FROM auth_keys WHERE revoked_at IS NULL"), "0");
}

#[test]
fn one_that_is_known_works_while_sql_is_down_and_another_is_not_called_wrong() {
    let mut deployment = on_postgres();
    let server = deployment.serve(&[], &[]);
    let admin = User::new(&server).with_scope("admin");
    let [known, unseen] = ["a", "b"].map(|sub| admin.key(for_customer(sub)).holder.token);
    verify(&admin, &known).has(json!({"valid": true}));
    deployment.postgres.as_mut().unwrap().process.stop("QUIT");
    verify(&admin, &known).has(json!({"valid": true}));
    verify(&admin, &unseen).fails(503, "unavailable", "");
}
