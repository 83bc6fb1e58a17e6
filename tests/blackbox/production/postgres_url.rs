//! PostgreSQL's URL means what it does to libpq, or is refused.

use std::os::unix::fs::{MetadataExt, chown};

use super::*;
use crate::serve::refusal;

const NEW_KEY: &str = "req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-384 -sha384";

/// Has the server take only TLS, with a certificate for `localhost` from the CA in that file.
fn require_tls(postgres: &Postgres, ca: &str) {
    let dir = postgres.dir.path();
    let signed =
        format!("-CA {ca} -CAkey {ca}.key -addext subjectAltName=DNS:localhost -addext basicConstraints=CA:FALSE");
    openssl(dir, &format!("{NEW_KEY} -keyout data/server.key -out data/server.crt -subj /CN=snug {signed}"));
    chown(dir.join("data/server.key"), Some(dir.metadata().unwrap().uid()), None).unwrap();
    postgres.sql("ALTER SYSTEM SET ssl = on");
    std::fs::write(dir.join("data/pg_hba.conf"), "hostssl all all all trust\n").unwrap();
    postgres.sql("SELECT pg_reload_conf()");
    until(10, "TLS is on", || postgres.sql("SHOW ssl") == "on");
}

/// Returns its file.
fn new_ca(postgres: &Postgres, name: &str) -> String {
    openssl(postgres.dir.path(), &format!("{NEW_KEY} -keyout {name}.key -out {name} -subj /CN={name}"));
    postgres.dir.path().join(name).display().to_string()
}

/// The host, the URL's parameters, other settings, and what the log must say.
type Case<'a> = (&'a str, &'a str, &'a [(&'a str, &'a str)], &'a str);

fn try_each(deployment: &Deployment, cases: &[Case]) {
    in_parallel(cases.len(), |case| {
        let (host, parameters, env, wanted) = cases[case];
        let url =
            format!("postgres://snug@{host}:{}/postgres?{parameters}", deployment.postgres.as_ref().unwrap().port);
        let server = deployment.spawn(&["meter"], &[env, &[("SNUG_DATABASE_URL", &url)]].concat());
        until(60, &format!("{url} with {env:?}: {wanted}"), || server.process.log().contains(wanted));
    });
}

#[test]
fn a_certificate_is_checked_when_psql_would_check_it_and_whenever_a_ca_is_set_with_no_mode() {
    let deployment = on_postgres();
    let postgres = deployment.postgres.as_ref().unwrap();
    let [right, wrong] = ["right", "wrong"].map(|name| new_ca(postgres, name));
    let [with_right, with_wrong] = [&right, &wrong].map(|file| [("SNUG_TLS_CA_FILE", file.as_str())]);
    try_each(&deployment, &[("localhost", "", &with_right, "does not support TLS")]);
    require_tls(postgres, "right");
    try_each(
        &deployment,
        &[
            ("127.0.0.1", "", &[], "is ready"),
            ("localhost", "", &with_right, "is ready"),
            ("localhost", "", &with_wrong, "UnknownIssuer"),
            ("127.0.0.1", "", &with_right, "not valid for name"),
            ("127.0.0.1", &format!("sslrootcert={right}"), &[], "not valid for name"),
            ("127.0.0.1", "", &[("PGSSLROOTCERT", &right)], "not valid for name"),
            ("127.0.0.1", "", &[("PGSSLROOTCERT", &right), ("PGSSLMODE", "verify-ca")], "is ready"),
            ("127.0.0.1", "sslmode=prefer", &with_wrong, "certificate is not checked"),
        ],
    );
    try_each(
        &deployment,
        &[
            ("127.0.0.1", "sslmode=allow", &[], "is ready"),
            ("127.0.0.1", "sslmode=require", &[], "is ready"),
            ("127.0.0.1", &format!("sslmode=require&sslrootcert={right}"), &[], "is ready"),
            ("127.0.0.1", &format!("sslmode=require&sslrootcert={wrong}"), &[], "UnknownIssuer"),
            ("127.0.0.1", "sslmode=require", &with_wrong, "UnknownIssuer"),
            ("127.0.0.1", "sslmode=verify-ca", &[("SSL_CERT_FILE", &right)], "not valid for name"),
            ("127.0.0.1", "sslmode=verify-full", &with_right, "not valid for name"),
            ("localhost", &format!("sslmode=verify-full&sslrootcert={right}"), &with_wrong, "is ready"),
            ("localhost", "sslmode=verify-full", &[("SSL_CERT_FILE", &right)], "is ready"),
            ("localhost", "sslrootcert=system", &[("SSL_CERT_FILE", &wrong)], "UnknownIssuer"),
        ],
    );
}

/// No test can have a public CA sign. But a certificate that has one's name as its issuer shows whether that is trusted:
/// if it were, the error would be `BadSignature`.
#[test]
fn a_named_ca_is_the_only_one_that_is_trusted() {
    let deployment = on_postgres();
    let postgres = deployment.postgres.as_ref().unwrap();
    let subject = "C = US\nO = Internet Security Research Group\nCN = ISRG Root X2";
    let config = format!("[req]\nprompt = no\nstring_mask = default\ndistinguished_name = name\n[name]\n{subject}\n");
    std::fs::write(postgres.dir.path().join("public.cnf"), config).unwrap();
    let options = "-config public.cnf -addext subjectKeyIdentifier=hash";
    openssl(postgres.dir.path(), &format!("{NEW_KEY} -keyout public.key -out public {options}"));
    require_tls(postgres, "public");
    let named = new_ca(postgres, "named");
    let env = [("SNUG_TLS_CA_FILE", named.as_str())];
    let modes = ["sslmode=require", "sslmode=verify-ca", "sslmode=verify-full"];
    try_each(&deployment, &modes.map(|mode| ("localhost", mode, &env[..], "UnknownIssuer")));
}

#[test]
fn what_is_not_honoured_is_refused_by_name_and_its_value_is_not_logged() {
    let deployment = on_postgres();
    let url = deployment.postgres.as_ref().unwrap().url();
    for (parameters, variable, naming) in [
        ("sslpassword=hunter2", None, "sslpassword"),
        ("passwrod=hunter2", None, "passwrod"),
        ("password=a&hunter2", None, "parameter"),
        ("sslcrl=hunter2", None, "sslcrl"),
        ("sslmode=hunter2", None, "sslmode"),
        ("channel_binding=require", None, "channel_binding"),
        ("", Some(("PGCHANNELBINDING", "require")), "PGCHANNELBINDING"),
        ("", Some(("PGSSLMODE", "verify_full")), "PGSSLMODE"),
    ] {
        let url = format!("{url}?{parameters}");
        let env: Vec<_> = variable.into_iter().chain([("SNUG_DATABASE_URL", &*url), ("SNUG_LOG", "debug")]).collect();
        let log = refusal(&deployment, &["meter"], &env);
        assert!(log.contains(naming) && !log.contains("hunter2"), "{log}");
    }
    let url = format!("{url}?channel_binding=prefer&connect_timeout=10&ssl-mode=disable&application_name=billing");
    let server = deployment.serve(&["meter"], &[("SNUG_DATABASE_URL", &url), ("PGCHANNELBINDING", "require")]);
    assert!(!server.process.log().contains("parameter"));
    let named = "SELECT count(*) > 0 FROM pg_stat_activity WHERE application_name = 'billing'";
    assert_eq!(deployment.postgres.as_ref().unwrap().sql(named), "t");
}
