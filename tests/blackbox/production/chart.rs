use serde::Deserialize;

use super::*;

#[test]
#[ignore = "Debian lacks Helm, so .ci/run runs it"]
fn the_four_parts_run_with_the_arguments_and_settings_that_the_chart_renders() {
    let mut deployment = with_redis(RedisServers::cluster(0));
    for (name, value) in std::mem::take(&mut deployment.env) {
        let key = name.trim_start_matches("SNUG_").to_lowercase().replace('_', "-");
        std::fs::write(deployment.dir.path().join(key), value + "\n").unwrap();
    }
    let mut helm = Command::new(find_program("helm"));
    helm.args(["template", "snug", concat!(env!("CARGO_MANIFEST_DIR"), "/deploy/helm/snug"), "--set"]);
    let rendered =
        Ran::from(helm.arg(format!("secretMountPath={}", deployment.dir.path().display())).output().unwrap());
    let objects: Vec<_> =
        yaml_serde::Deserializer::from_str(&rendered.stdout).map(|text| Value::deserialize(text).unwrap()).collect();
    let find = |kind: &str, name: &str| {
        objects.iter().find(|object| object["kind"] == kind && object["metadata"]["name"] == name).unwrap()
    };

    let mut servers: Vec<(String, Server)> = Vec::new();
    for part in SERVICES.into_iter().chain(["gateway"]) {
        let name = format!("snug-{part}");
        let pod = &find("Deployment", &name)["spec"]["template"]["spec"];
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
        servers.push((format!("http://{name}:{}", find("Service", &name)["spec"]["ports"][0]["port"]), server));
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
