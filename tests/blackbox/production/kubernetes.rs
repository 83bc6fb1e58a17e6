//! A real API server as the identity provider, with its default rules for who may read its keys.

use snug_testkit::{Process, free_port};

use super::*;

fn start(dir: &Path, program: &str, options: &str) -> Process {
    let mut command = Command::new(find_program(program));
    command.current_dir(dir).args(options.split_whitespace());
    Process::start(command, dir.join(format!("{program}.log")))
}

#[test]
#[ignore = "Debian lacks Kubernetes, so .ci/run runs it"]
fn a_service_accounts_token_works_once_snug_has_one_to_fetch_the_keys_with() {
    let deployment = embedded();
    let dir = deployment.dir.path();
    let [ca, ..] = certificates(dir);
    openssl(dir, "genrsa -out signer 2048");
    std::fs::write(dir.join("tokens"), "admin,admin,admin,system:masters\n").unwrap();
    let [store, peer] = [(); 2].map(|()| format!("http://127.0.0.1:{}", free_port()));
    let urls = format!("--listen-client-urls {store} --advertise-client-urls {store} --listen-peer-urls {peer}");
    let _etcd = start(dir, "etcd", &urls);
    let port = free_port();
    let url = format!("https://127.0.0.1:{port}");
    let options = format!(
        "--etcd-servers {store} --secure-port {port} --bind-address 127.0.0.1 --advertise-address 127.0.0.1 \
         --endpoint-reconciler-type none --service-cluster-ip-range 10.96.0.0/24 --cert-dir . --tls-cert-file cert \
         --tls-private-key-file key --token-auth-file tokens --authorization-mode RBAC --service-account-issuer {url} \
         --service-account-key-file signer --service-account-signing-key-file signer"
    );
    let _api = start(dir, "kube-apiserver", &options);

    snug_base::tls::init();
    let root = reqwest::Certificate::from_pem(&std::fs::read(&ca).unwrap()).unwrap();
    let client = reqwest::blocking::Client::builder().no_proxy().tls_certs_only([root]).build().unwrap();
    until(120, "the API server is ready", || Answer::from(client.get(format!("{url}/readyz"))).is_ok());
    let post = |path: &str, body: Value| {
        let request = client.post(format!("{url}/api/v1/namespaces/default/serviceaccounts{path}"));
        Answer::from(request.bearer_auth("admin").json(&body))
    };
    until(30, "an account is made", || post("", json!({"metadata": {"name": "app"}})).is_ok());
    let token = |spec| post("/app/token", json!({"spec": spec})).body["status"]["token"].as_str().unwrap().to_owned();
    std::fs::write(dir.join("token"), token(json!({}))).unwrap();
    let for_snug = token(json!({"audiences": ["snug"]}));

    let keys = format!("{url}/openid/v1/jwks");
    let env = [
        ("SNUG_JWT_JWKS_URL", &*keys),
        ("SNUG_JWT_JWKS_CA_FILE", &ca),
        ("SNUG_JWT_ISSUER", &url),
        ("SNUG_JWT_AUDIENCE", "snug"),
        ("SNUG_JWT_OWNER_CLAIM", "kubernetes.io.namespace"),
    ];
    let server = deployment.serve(&[], &env);
    User::new(&server).with_token(for_snug.clone()).get(PLANS).fails(503, "unavailable", "identity provider");
    assert!(server.process.log().contains("SNUG_JWT_JWKS_TOKEN_FILE") && server.metric("snug_jwks_failures") > 0.0);
    drop(server);

    let server = deployment.serve(&[], &[&env[..], &[("SNUG_JWT_JWKS_TOKEN_FILE", "token")]].concat());
    User::new(&server).with_token(for_snug).get(PLANS).data();
}
