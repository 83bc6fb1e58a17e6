use snug_testkit::free_port;

use super::*;
use crate::production::openssl;

/// Gives each server a TLS port that wants a client's certificate, and one of its own that names only `localhost`.
fn secure(redis: &RedisServers) -> Vec<u16> {
    let dir = redis.dir.path();
    let new_key = "req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256";
    let leaf = "-addext subjectAltName=DNS:localhost -addext basicConstraints=CA:FALSE";
    openssl(dir, &format!("{new_key} -keyout ca.key -out ca -subj /CN=ca"));
    openssl(dir, &format!("{new_key} -keyout key -out cert -subj /CN=redis -CA ca -CAkey ca.key {leaf}"));
    openssl(dir, &format!("{new_key} -keyout stranger.key -out stranger -subj /CN=stranger {leaf}"));
    let open = |port| {
        let tls_port = free_port();
        tell(port, &format!("config set tls-cert-file cert tls-key-file key tls-ca-cert-file ca tls-port {tls_port}"));
        tls_port
    };
    redis.ports().map(open).collect()
}

/// The deployment, with the settings for a client of `secure`.
fn as_client(redis: RedisServers, url: String) -> Deployment {
    let file = |name| redis.dir.path().join(name).display().to_string();
    let settings = [
        ("SNUG_REDIS_URL", url),
        ("SNUG_TLS_CA_FILE", file("ca")),
        ("SNUG_REDIS_CERT_FILE", file("cert")),
        ("SNUG_REDIS_KEY_FILE", file("key")),
    ];
    let mut deployment = on(redis);
    deployment.env.extend(settings.map(|(name, value)| (name.to_owned(), value)));
    deployment
}

#[test]
fn a_client_certificate_works_and_a_wrong_or_missing_one_stops_start_up() {
    let redis = RedisServers::single();
    let port = secure(&redis)[0];
    let deployment = as_client(redis, format!("rediss://localhost:{port}"));
    let redis = servers(&deployment);
    use_everything(&deployment.serve(&[], &[]), redis);

    let [stranger, its_key] =
        ["stranger", "stranger.key"].map(|name| redis.dir.path().join(name).display().to_string());
    let by_address = format!("rediss://127.0.0.1:{port}");
    let plain = format!("redis://127.0.0.1:{}", redis.nodes[0].0);
    for (env, naming) in [
        (&[("SNUG_REDIS_CERT_FILE", ""), ("SNUG_REDIS_KEY_FILE", "")][..], "wants a client certificate"),
        (&[("SNUG_REDIS_CERT_FILE", &stranger), ("SNUG_REDIS_KEY_FILE", &its_key)], "wants a client certificate"),
        (&[("SNUG_REDIS_KEY_FILE", &its_key)], "SNUG_REDIS_KEY_FILE does not fit"),
        (&[("SNUG_REDIS_KEY_FILE", "")], "set both"),
        (&[("SNUG_TLS_CA_FILE", &stranger)], "invalid peer certificate"),
        (&[("SNUG_REDIS_URL", &by_address)], "not valid for name"),
        (&[("SNUG_REDIS_URL", &plain)], "needs a rediss://"),
    ] {
        let log = refusal(&deployment, &[], env);
        assert!(log.contains(naming), "{log}");
    }
}

#[test]
fn a_cluster_may_announce_addresses_that_its_certificates_do_not_hold() {
    let redis = RedisServers::cluster(0);
    let ports = secure(&redis);
    announce(&redis, &ports);
    let deployment = as_client(redis, format!("rediss://localhost:{}", ports[0]));
    use_everything(&deployment.serve(&[], &[]), servers(&deployment));
}
