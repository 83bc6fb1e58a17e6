//! Tokens and keys as real identity providers shape them.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, RwLock};

use jsonwebtoken::jwk::Jwk;
use jsonwebtoken::{Algorithm, EncodingKey, Header};

use super::*;

const TIERS: &str = "/admin/rate-limits/tiers";

struct Signer {
    id: &'static str,
    algorithm: Algorithm,
    key: EncodingKey,
}

impl Signer {
    fn new(deployment: &Deployment) -> Self {
        let key = openssl(deployment.dir.path(), "genpkey -algorithm ed25519 -outform DER");
        Self { id: "one", algorithm: Algorithm::EdDSA, key: EncodingKey::from_ed_der(&key) }
    }

    fn jwk(&self) -> Value {
        merged(json!(Jwk::from_encoding_key(&self.key, self.algorithm).unwrap()), json!({"kid": self.id}))
    }

    fn user(&self, server: &Server, claims: Value) -> User {
        let header = Header { kid: Some(self.id.into()), ..Header::new(self.algorithm) };
        let claims = merged(json!({"sub": unique("user"), "iss": "idp", "exp": now() + 600}), claims);
        User::new(server).with_token(jsonwebtoken::encode(&header, &claims, &self.key).unwrap())
    }
}

/// As a firewall might, it refuses a request that names no program.
fn publish(keys: Value) -> String {
    http_server(move |headers, _| match headers["user-agent"].as_str() {
        Some(snug_base::USER_AGENT) => (200, json!({"keys": keys}).to_string()),
        _ => (403, String::new()),
    })
}

fn serve(deployment: &Deployment, url: &str, more: &[(&str, &str)]) -> Server {
    let env = [("SNUG_JWT_JWKS_URL", url), ("SNUG_JWT_ISSUER", "idp"), ("SNUG_JWT_AUDIENCE", "snug")];
    deployment.serve(&[], &[&env, more].concat())
}

#[test]
fn cognitos_client_id_names_the_audience_only_where_a_setting_says_so() {
    let deployment = embedded();
    let signer = Signer::new(&deployment);
    let url = publish(json!([signer.jwk()]));
    let access = json!({"client_id": "snug", "token_use": "access"});
    let strict = serve(&deployment, &url, &[]);
    signer.user(&strict, access.clone()).get(PLANS).fails(401, "unauthorized", "no aud");
    signer.user(&strict, json!({"aud": []})).get(PLANS).fails(401, "unauthorized", "aud");
    signer.user(&strict, json!({"aud": ["other", "snug"]})).get(PLANS).data();
    drop(strict);

    let server = serve(&deployment, &url, &[("SNUG_JWT_AUDIENCE_CLAIM", "client_id")]);
    signer.user(&server, access.clone()).get(PLANS).data();
    User::new(&server).get(PLANS).data();
    for (wrong, naming) in [
        (json!({"client_id": "other"}), "client_id"),
        (json!({"client_id": true}), "client_id"),
        (json!({"client_id": null, "aud": "snug", "token_use": "id"}), "no client_id"),
        (json!({"aud": "other"}), "aud"),
        (json!({"aud": 7}), "aud"),
        (json!({"iss": "other"}), "iss"),
        (json!({"iss": null}), "iss"),
        (json!({"exp": 0}), "expired"),
        (json!({"exp": "never"}), "exp"),
    ] {
        signer.user(&server, merged(access.clone(), wrong)).get(PLANS).fails(401, "unauthorized", naming);
    }
}

#[test]
fn several_audiences_take_cognitos_app_clients_and_its_tokens_for_a_resource() {
    let deployment = embedded();
    let signer = Signer::new(&deployment);
    let env = [("SNUG_JWT_AUDIENCE_CLAIM", "client_id"), ("SNUG_JWT_AUDIENCE", "web, mobile,https://api.example")];
    let server = serve(&deployment, &publish(json!([signer.jwk()])), &env);
    for (claims, status) in [
        (json!({"client_id": "web"}), 200),
        (json!({"client_id": "mobile"}), 200),
        (json!({"client_id": "mobile", "aud": "https://api.example"}), 200),
        (json!({"client_id": "other", "aud": "https://api.example"}), 401),
        (json!({"client_id": "web", "aud": "https://other.example"}), 401),
        (json!({"client_id": ""}), 401),
    ] {
        assert_eq!(signer.user(&server, claims.clone()).get(PLANS).status, status, "{claims}");
    }
}

#[test]
fn while_the_keys_cannot_be_fetched_an_unknown_one_is_a_503_and_a_known_one_works() {
    let deployment = embedded();
    let [old, new, never] = ["old", "new", "never"].map(|id| Signer { id, ..Signer::new(&deployment) });
    let reply = Arc::new(RwLock::new((200, json!({"keys": [old.jwk()]}).to_string())));
    let served = reply.clone();
    let server = serve(&deployment, &http_server(move |_, _| served.read().unwrap().clone()), &[]);
    let list = |signer: &Signer| signer.user(&server, json!({"aud": "snug"})).get(PLANS);
    assert_eq!(server.metric("snug_jwks_failures_total"), 0.0);

    *reply.write().unwrap() = (503, String::new());
    until(10, "a fetch fails", || list(&new).status == 503);
    // Those that come too soon for a fetch of their own, too.
    (0..5).for_each(|_| list(&new).fails(503, "unavailable", "identity provider"));
    list(&old).data();
    assert!(server.metric("snug_jwks_failures_total") > 0.0);

    *reply.write().unwrap() = (200, json!({"keys": [new.jwk()]}).to_string());
    until(10, "the new key is known", || list(&new).is_ok());
    list(&never).fails(401, "unauthorized", "key");
}

#[test]
fn a_token_for_the_key_set_is_read_from_its_file_for_each_fetch() {
    let deployment = embedded();
    let signer = Signer::new(&deployment);
    let keys = json!({"keys": [signer.jwk()]}).to_string();
    let url = http_server(move |headers, _| match headers["authorization"].as_str() {
        Some("Bearer renewed") => (200, keys.clone()),
        _ => (403, String::new()),
    });
    let file = deployment.dir.path().join("token");
    let env = [("SNUG_JWT_JWKS_TOKEN_FILE", file.to_str().unwrap()), ("SNUG_JWT_JWKS_URL", &url)];
    assert!(crate::serve::refusal(&deployment, &[], &env).contains("SNUG_JWT_JWKS_TOKEN_FILE: cannot read"));

    std::fs::write(&file, "hunter2").unwrap();
    let server = serve(&deployment, &url, &env);
    let me = signer.user(&server, json!({"aud": "snug"}));
    me.get(PLANS).fails(503, "unavailable", "identity provider");
    let log = server.process.log();
    assert!(log.contains("SNUG_JWT_JWKS_TOKEN_FILE") && !log.contains("hunter2"), "{log}");
    std::fs::write(&file, "renewed\n").unwrap();
    until(10, "the keys are fetched", || me.get(PLANS).is_ok());
}

#[test]
fn an_owner_can_be_under_a_dotted_name_or_a_number_and_scopes_in_two_claims() {
    let deployment = embedded();
    let signer = Signer::new(&deployment);
    let env = [("SNUG_JWT_OWNER_CLAIM", "kubernetes.io.namespace"), ("SNUG_JWT_SCOPE_CLAIM", "roles,scp")];
    let server = serve(&deployment, &publish(json!([signer.jwk()])), &env);
    let user = |owner: Value, more| {
        signer.user(&server, merged(json!({"aud": ["snug"], "kubernetes.io": {"namespace": owner}}), more))
    };
    user(json!(42), json!({})).plan(1, 1, json!({}));
    for (owner, total) in [(json!(42), 1), (json!("42"), 1), (json!(-42), 0), (json!("team"), 0)] {
        user(owner, json!({})).get(PLANS).has(json!({"total": total}));
    }
    for owner in [json!(42.5), json!(1e30), json!(true), json!(["team"]), json!(""), json!(null)] {
        user(owner, json!({})).get(PLANS).fails(401, "unauthorized", "kubernetes.io.namespace");
    }
    for (scopes, status) in [
        (json!({"roles": ["admin"]}), 200),
        (json!({"roles": ["reader"], "scp": "User.Read admin"}), 200),
        (json!({"roles": ["not admin"], "scp": "User.Read", "scope": "admin"}), 403),
    ] {
        assert_eq!(user(json!("team"), scopes).get(TIERS).status, status);
    }
}

#[test]
fn a_key_verifies_its_own_algorithm_and_one_that_cannot_be_used_is_logged() {
    let deployment = embedded();
    let make = |line| openssl(deployment.dir.path(), line);
    make("genrsa -out rsa 2048");
    make("genpkey -out ec -algorithm EC -pkeyopt ec_paramgen_curve:P-384");
    let rsa = EncodingKey::from_rsa_der(&make("rsa -in rsa -traditional -outform DER"));
    let ec = EncodingKey::from_ec_der(&make("pkcs8 -topk8 -nocrypt -in ec -outform DER"));
    let with_rsa = |id, algorithm| Signer { id, algorithm, key: rsa.clone() };
    let mut good =
        Vec::from(["RS384", "RS512", "PS256", "PS384", "PS512"].map(|name| with_rsa(name, name.parse().unwrap())));
    good.push(Signer { id: "ES384", algorithm: Algorithm::ES384, key: ec });
    let shared = EncodingKey::from_secret(&[7; 64]).unwrap();
    let bad = [
        Signer { id: "shared", algorithm: Algorithm::HS512, key: shared },
        with_rsa("misnamed", Algorithm::RS256),
        with_rsa("encrypting", Algorithm::RS256),
        with_rsa("bare", Algorithm::PS256),
    ];
    let changes = [json!({}), json!({"alg": "ES256"}), json!({"use": "enc"}), json!({"alg": null})];
    let changed = bad.iter().zip(changes).map(|(signer, change)| merged(signer.jwk(), change));
    let server = serve(&deployment, &publish(good.iter().map(Signer::jwk).chain(changed).collect()), &[]);

    let list = |signer: &Signer| signer.user(&server, json!({"aud": "snug"})).get(PLANS);
    for signer in good.iter().chain([&with_rsa("bare", Algorithm::RS256)]) {
        list(signer).data();
    }
    for signer in bad.iter().chain([&with_rsa("PS256", Algorithm::RS256)]) {
        list(signer).fails(401, "unauthorized", "key");
    }
    let log = server.process.log();
    assert_eq!(["shared\"", "misnamed", "encrypting"].map(|id| log.matches(id).count()), [1, 1, 0], "{log}");
}

#[test]
fn a_fetch_outlasts_the_calls_that_wait_for_it() {
    let deployment = embedded();
    let signer = Signer::new(&deployment);
    let keys = json!({"keys": [signer.jwk()]}).to_string();
    let gate = Arc::new(RwLock::new(()));
    let closed = gate.write().unwrap();
    let waited_for = gate.clone();
    let fetches = AtomicUsize::new(0);
    let url = http_server(move |_, _| match fetches.fetch_add(1, Relaxed) {
        0 => (200, json!({"keys": []}).to_string()),
        1 => waited_for.read().map(|_| (200, keys.clone())).unwrap(),
        _ => (500, String::new()),
    });
    let server = serve(&deployment, &url, &[]);
    let me = signer.user(&server, json!({"aud": "snug"})).over_grpc();
    let list = || me.throttle("list", "", json!({}));
    until(10, "a call gives up on the fetch", || list().status == 503);
    list().fails(503, "unavailable", "identity provider");
    drop(closed);
    until(10, "the key is known", || list().is_ok());
}
