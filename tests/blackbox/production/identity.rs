use std::sync::{Arc, Mutex};

use jsonwebtoken::jwk::Jwk;
use jsonwebtoken::{Algorithm, EncodingKey, Header};

use super::*;

#[test]
fn an_identity_providers_keys_are_followed_as_they_rotate() {
    let deployment = embedded();
    let make = |line| openssl(deployment.dir.path(), line);
    make("genrsa -out rsa 2048");
    make("genpkey -out ec -algorithm EC -pkeyopt ec_paramgen_curve:P-256");
    let keys = [
        (Algorithm::RS256, EncodingKey::from_rsa_der(&make("rsa -in rsa -traditional -outform DER"))),
        (Algorithm::ES256, EncodingKey::from_ec_der(&make("pkcs8 -topk8 -nocrypt -in ec -outform DER"))),
        (Algorithm::EdDSA, EncodingKey::from_ed_der(&make("genpkey -algorithm ed25519 -outform DER"))),
    ];
    let published = Arc::new(Mutex::new(json!({"keys": []})));
    let served = published.clone();
    let url = http_server(move |_, _| (200, served.lock().unwrap().to_string()));
    let env = [
        ("SNUG_JWT_SECRET", ""),
        ("SNUG_JWT_JWKS_URL", &url),
        ("SNUG_JWT_ISSUER", "idp"),
        ("SNUG_JWT_AUDIENCE", "snug"),
        ("SNUG_JWT_SCOPE_CLAIM", "access.roles"),
        ("SNUG_JWT_SCOPE_PREFIX", "snug/"),
        ("SNUG_JWT_OWNER_CLAIM", "team"),
    ];
    let server = deployment.serve(&[], &env);
    assert!(!deployment.dir.path().join("data/jwt-secret").exists());
    let stranger = User::new(&server);
    let claims = json!({"sub": "a", "team": "t", "iss": "idp", "aud": "snug", "exp": now() + 600});
    stranger.get(PLANS).fails(401, "unauthorized", "key");

    let mut earlier: Option<User> = None;
    for (number, (algorithm, key)) in keys.iter().enumerate() {
        let header = Header { kid: Some(number.to_string()), ..Header::new(*algorithm) };
        let user =
            |more| stranger.with_token(jsonwebtoken::encode(&header, &merged(claims.clone(), more), key).unwrap());
        let jwk = merged(json!(Jwk::from_encoding_key(key, *algorithm).unwrap()), json!({"kid": header.kid}));
        *published.lock().unwrap() = json!({"keys": [{"kty": "unknown"}, jwk]});
        let me = user(json!({"sub": number.to_string()}));
        until(10, "the new key is accepted", || me.get(PLANS).is_ok());
        me.plan(1, 1, json!({}));
        me.get(PLANS).has(json!({"total": number + 1}));
        if let Some(earlier) = earlier.replace(me) {
            earlier.get(PLANS).fails(401, "unauthorized", "key");
        }
        for (wrong, naming) in [
            (json!({"iss": "x"}), "iss"),
            (json!({"aud": "x"}), "aud"),
            (json!({"aud": null}), "aud"),
            (json!({"team": null}), "team"),
        ] {
            user(wrong).get(PLANS).fails(401, "unauthorized", naming);
        }
        let status = |role| user(json!({"access": {"roles": [role]}})).get("/admin/rate-limits/tiers").status;
        assert_eq!((status("admin"), status("snug/admin")), (403, 200));
    }
}

#[test]
fn a_token_that_cannot_be_verified_in_time_is_metered_by_address() {
    // It accepts connections, and never answers.
    let provider = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let deployment = embedded();
    let url = format!("http://{}", provider.local_addr().unwrap());
    let env = [
        ("SNUG_JWT_JWKS_URL", url.as_str()),
        ("SNUG_JWT_ISSUER", "idp"),
        ("SNUG_JWT_AUDIENCE", "snug"),
        ("RATE_LIMIT_DEFAULT", "1/3600"),
    ];
    let server = deployment.serve(&[], &env);
    // The header is {"alg":"RS256","kid":"x"}.
    let stranger = User::new(&server).with_token("eyJhbGciOiJSUzI1NiIsImtpZCI6IngifQ.e30.AA".into());
    assert_eq!([(); 2].map(|()| stranger.get("/api/v1/rate-limits/authorize").status), [200, 429]);
}
