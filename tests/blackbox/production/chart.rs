use super::*;

/// The objects of a release called `snug`, in the namespace `ours`.
struct Rendered(Vec<Value>);

fn helm(values: &Value) -> Ran {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    write!(file, "{values}").unwrap();
    let mut helm = Command::new(find_program("helm"));
    helm.args(["template", "snug", concat!(env!("CARGO_MANIFEST_DIR"), "/deploy/helm/snug"), "--namespace", "ours"]);
    helm.arg("--values").arg(file.path()).output().unwrap().into()
}

impl Rendered {
    fn with(values: Value) -> Self {
        let ran = helm(&values);
        assert_eq!(ran.code, 0, "{ran:?}");
        Self(
            serde_saphyr::from_multiple_with_options(&ran.stdout, serde_saphyr::options! { strict_booleans: true })
                .unwrap(),
        )
    }

    fn find(&self, kind: &str, name: &str) -> &Value {
        self.0.iter().find(|object| object["kind"] == kind && object["metadata"]["name"] == name).unwrap()
    }

    fn pod(&self, part: &str) -> &Value {
        &self.find("Deployment", &format!("snug-{part}"))["spec"]["template"]
    }

    /// Each one's value, or where that is from.
    fn settings(&self, part: &str) -> Value {
        let env = self.pod(part)["spec"]["containers"][0]["env"].as_array().unwrap().iter();
        env.map(|entry| (entry["name"].as_str().unwrap(), entry.get("valueFrom").unwrap_or(&entry["value"]).clone()))
            .collect()
    }
}

#[test]
#[ignore = "Debian lacks Helm, so .ci/run runs it"]
fn the_four_parts_run_with_the_arguments_and_settings_that_the_chart_renders() {
    let mut deployment = with_redis(RedisServers::cluster(0));
    for (name, value) in std::mem::take(&mut deployment.env) {
        let key = name.trim_start_matches("SNUG_").to_lowercase().replace('_', "-");
        std::fs::write(deployment.dir.path().join(key), value + "\n").unwrap();
    }
    let webhook = json!({
        "METER_WEBHOOK_URL": http_server(|_, _| (200, String::new())),
        "METER_WEBHOOK_SECRET": format!("whsec_{}", "A".repeat(32)),
    });
    let chart = Rendered::with(json!({"secretMountPath": deployment.dir.path(), "parts": {"meter": {"env": webhook}}}));

    let mut servers: Vec<(String, Server)> = Vec::new();
    for part in SERVICES.into_iter().chain(["gateway"]) {
        let name = format!("snug-{part}");
        let pod = &chart.pod(part)["spec"];
        let container = &pod["containers"][0];
        assert_eq!(container["args"], json!(["serve", part]));
        let settings = container["env"]
            .as_array()
            .unwrap()
            .iter()
            .map(|pair| (pair["name"].as_str().unwrap(), pair["value"].as_str().unwrap()));
        let delay = settings.clone().find(|(name, _)| *name == "SNUG_SHUTDOWN_DELAY_SECONDS").unwrap().1;
        assert_eq!(pod["terminationGracePeriodSeconds"], delay.parse::<i64>().unwrap() + 25);
        let local = |value: &str| {
            servers.iter().find(|(url, _)| url == value).map_or(value.to_owned(), |(_, server)| server.grpc_url())
        };
        let env: Vec<_> =
            settings.filter(|(name, _)| !name.ends_with("_ADDR")).map(|(name, value)| (name, local(value))).collect();
        let server =
            deployment.serve(&[part], &env.iter().map(|(name, value)| (*name, value.as_str())).collect::<Vec<_>>());
        servers.push((format!("http://{name}:{}", chart.find("Service", &name)["spec"]["ports"][0]["port"]), server));
    }

    let me = User::new(&servers[3].1);
    me.spend(&me.plan(10, FOR_EVER, json!({})), json!({})).has(json!({"remaining": 9}));
    assert_eq!(me.ingest(&me.metric(json!({})), json!([1])), "accepted");
    until(5, "requests are metered", || me.get(PLANS).header("ratelimit-limit") == Some("100"));

    let metrics: String =
        servers.iter().map(|(_, server)| snug_testkit::ops_get(server.ops, "/metrics").unwrap()).collect();
    let watched = concat!(
        include_str!("../../../deploy/helm/snug/files/alerts.yaml"),
        include_str!("../../../deploy/helm/snug/files/dashboard.json")
    );
    for name in watched.split(|c: char| !c.is_ascii_lowercase() && c != '_').filter(|word| word.starts_with("snug_")) {
        assert!(metrics.contains(name), "an alert or a panel reads {name}, which no part exports");
    }
}

#[test]
#[ignore = "Debian lacks Helm, so .ci/run runs it"]
fn settings_annotations_and_accounts_reach_the_parts_that_they_are_for() {
    let plain = Rendered::with(json!({}));
    assert!(plain.0.iter().all(|object| object["kind"] != "ServiceAccount"));
    assert_holds(
        &plain.pod("meter")["spec"],
        &json!({"serviceAccountName": null, "automountServiceAccountToken": false}),
    );

    let secret = json!({"secretKeyRef": {"name": "database", "key": "uri"}});
    let node = json!({"fieldRef": {"fieldPath": "status.hostIP"}});
    let map = json!({"configMapKeyRef": {"name": "nodes", "key": "first"}});
    let chart = Rendered::with(json!({
        "env": {"OTEL_TRACES_SAMPLER_ARG": 0.1, "THROTTLE_MAX_COST": 1_000_000, "RATE_LIMIT_FAIL_OPEN": true, "ZONE": {"valueFrom": node}},
        "serviceAccount": {"create": true, "automount": true, "annotations": {"role": "snug"}},
        "defaults": {"podAnnotations": {"prometheus.io/scrape": true, "prometheus.io/port": 9464}},
        "parts": {
            "gateway": {"serviceAccountName": "edge", "env": {"RATE_LIMIT_FAIL_OPEN": false, "ZONE": {"valueFrom": map}}},
            "meter": {"podAnnotations": {"team": "billing"}, "env": {"SNUG_DATABASE_URL": {"valueFrom": secret}}},
        },
    }));
    let shared = json!({"OTEL_TRACES_SAMPLER_ARG": "0.1", "THROTTLE_MAX_COST": "1000000", "RATE_LIMIT_FAIL_OPEN": "true", "ZONE": node});
    let own = json!({"SNUG_DATABASE_URL": secret, "SNUG_DATABASE_URL_FILE": null});
    assert_holds(&chart.settings("meter"), &merged(shared, own));
    assert_holds(&chart.settings("gateway"), &json!({"RATE_LIMIT_FAIL_OPEN": "false", "SNUG_DATABASE_URL": null}));
    assert_eq!(chart.settings("gateway")["ZONE"], map);
    assert_holds(&chart.settings("meter"), &json!({"SNUG_REDIS_URL_FILE": null, "SNUG_REDIS_CLUSTER": null}));
    assert_eq!(chart.settings("throttle")["SNUG_DATABASE_URL_FILE"], "/run/secrets/snug/database-url");
    assert_eq!(chart.pod("throttle")["spec"]["containers"][0]["env"][0]["name"], "ZONE", "so that $(ZONE) is known");

    assert_eq!(chart.find("ServiceAccount", "snug")["metadata"]["annotations"], json!({"role": "snug"}));
    for (part, team, account, has_token) in [("meter", Some("billing"), "snug", true), ("gateway", None, "edge", false)]
    {
        let annotations = json!({"prometheus.io/scrape": "true", "prometheus.io/port": "9464", "team": team});
        let spec = json!({"serviceAccountName": account, "automountServiceAccountToken": has_token});
        assert_holds(chart.pod(part), &json!({"metadata": {"annotations": annotations}, "spec": spec}));
    }
    for (name, value) in
        [("ZONE", json!({"valueForm": node})), ("SNUG_SHUTDOWN_DELAY_SECONDS", json!({"valueFrom": node}))]
    {
        helm(&json!({"env": {name: value}})).fails(1, name);
    }
}

/// For each alert, series that set it off: a name, its labels, and its values as promtool writes them.
const FAILING: [(&str, &str, &str); 10] = [
    ("snug_rate_limit_errors_total", "", "0+60x99"),
    ("snug_rpc_failures_total", r#"method="RateLimitService/ShouldRateLimit""#, "0+1x99"),
    ("snug_store_errors_total", "", "0+60x99"),
    ("snug_http_duration_seconds_count", r#"status="5xx""#, "0+1x99"),
    ("snug_requests_shed_total", "", "0+1x99"),
    ("snug_rpc_duration_seconds_bucket", r#"method="ThrottleService/Check", le="1""#, "0+1x99"),
    ("snug_rpc_duration_seconds_bucket", r#"method="ThrottleService/Check", le="+Inf""#, "0+1x99"),
    ("snug_queue_depth", r#"queue="ledger""#, "30000+0x99"),
    ("snug_webhook_failures_total", "", "0+1x99"),
    ("snug_webhook_messages_given_up", "", "1+0x99"),
];

#[test]
#[ignore = "Debian lacks Helm, so .ci/run runs it"]
fn each_alert_fires_with_its_namespace_and_only_for_its_own_release() {
    let chart = Rendered::with(json!({"prometheusRule": {"enabled": true}, "serviceMonitor": {"enabled": true}}));
    let rules = &chart.find("PrometheusRule", "snug-alerts")["spec"];
    let case = |namespace: &str, service: &str, firing: &[Value]| {
        let series = FAILING.map(|(name, labels, values)| {
            json!({"series": format!("{name}{{namespace={namespace:?}, service={service:?}, {labels}}}"), "values": values})
        });
        let sample = |rule: &Value| json!({"labels": format!("{{alertname={}, namespace={namespace:?}}}", rule["alert"]), "value": 1});
        let query = json!({
            "expr": r#"count by (alertname, namespace) (ALERTS{alertstate="firing"})"#,
            "eval_time": "90m",
            "exp_samples": firing.iter().map(sample).collect::<Value>(),
        });
        json!({"interval": "1m", "input_series": series, "promql_expr_test": [query]})
    };
    let all = rules["groups"][0]["rules"].as_array().unwrap();
    let cases =
        [case("ours", "snug-meter", all), case("theirs", "snug-meter", &[]), case("ours", "snug-two-meter", &[])];
    let dir = snug_testkit::scratch_dir();
    for (name, content) in
        [("rules.yaml", rules), ("test.yaml", &json!({"rule_files": ["rules.yaml"], "tests": cases}))]
    {
        std::fs::write(dir.path().join(name), content.to_string()).unwrap();
    }
    let mut promtool = Command::new(find_program("promtool"));
    let ran = Ran::from(promtool.args(["test", "rules", "test.yaml"]).current_dir(&dir).output().unwrap());
    assert_eq!(ran.code, 0, "{}{}", ran.stdout, ran.stderr);
}
