//! What it costs an event to be priced from a whole list of models.

use serde_json::{Map, Value, json};
use snug_proto::meter::Event;

use super::{IN_FLIGHT, Meter, event_of, ingest};
use crate::report::{Report, Target};
use crate::turns::in_short_turns;

const ONE_RULE: &str = "a single rule";
/// About as many as LiteLLM's list prices by the token.
const MODELS: u64 = 5200;
const USERS: u64 = 1000;
const KINDS: [&str; 4] = ["input", "cache_read", "output", "reasoning"];

/// As in the real list, half have a cache, a quarter have other services, and one in twelve prices long prompts apart.
fn entry(number: u64) -> Value {
    let mut prices = vec![("input_cost_per_token", 10), ("output_cost_per_token", 50)];
    prices.extend(number.is_multiple_of(2).then_some(("cache_read_input_token_cost", 1)));
    let mut services = vec![("", 2)];
    services
        .extend([("_flex", 1), ("_priority", 4)].into_iter().filter(|_| number % 4 == 1 || number.is_multiple_of(36)));
    services.extend((number % 8 == 2).then_some(("_batches", 1)));
    let mut sizes = vec![("", 1)];
    sizes.extend(number.is_multiple_of(12).then_some(("_above_200k_tokens", 3)));

    let mut entry = Map::new();
    for (key, price) in prices {
        for (service, by_service) in &services {
            for (size, by_size) in &sizes {
                let price = (1000 + number) * price * by_service * by_size;
                entry.insert(format!("{key}{size}{service}"), format!("{price}e-11").into());
            }
        }
    }
    entry.into()
}

fn name(model: u64) -> String {
    format!("some-provider/some-model-{model}")
}

/// Each user keeps to one model, and between them they use all parts of the list. One event in ten has every dimension.
fn event() -> Event {
    let user = rand::random_range(0..USERS);
    let kind = KINDS[rand::random_range(0..KINDS.len())];
    let mut dimensions = vec![("model", name(user * MODELS / USERS)), ("kind", kind.into())];
    if rand::random_ratio(1, 10) {
        dimensions.extend([("service", "priority".into()), ("prompt", "over_200k".into())]);
    }
    let dimensions = dimensions.into_iter().map(|(name, value)| (name.to_owned(), value)).collect();
    Event { dimensions, ..event_of(format!("user-{user}")) }
}

/// `verb` reads `prices` from a file.
fn priced(verb: &str, prices: &Value) -> (Meter, Value) {
    let mut meter = Meter::start();
    meter.in_batch = event;
    meter.snug.cli(
        "meter update-metric --name bench --dimension model --dimension kind --dimension service --dimension prompt",
    );
    std::fs::write(meter.snug.deployment.dir.path().join("prices.json"), prices.to_string()).unwrap();
    let answer = meter.snug.cli(&format!("meter {verb} prices.json --metric bench"));
    (meter, answer)
}

pub fn beside_one_rule(report: &mut Report) {
    let rule = json!({"per_unit": "2e-6", "rules": [{"when": {"kind": "output"}, "per_unit": "1e-5"}]});
    let (single, _) = priced("create-price --price-file", &rule);
    let (whole, imported) = priced("import-prices --file", &(0..MODELS).map(|n| (name(n), entry(n))).collect());
    assert_eq!(imported["models"], MODELS);
    eprintln!("      the list has {} rules", imported["rules"]);

    let singly = |meter: &Meter, time| {
        meter.snug.host.load_grpc(IN_FLIGHT, time, async |caller, _| ingest(caller, vec![meter.counted(event())]).await)
    };
    let [one, all] =
        in_short_turns([(ONE_RULE, &|time| singly(&single, time)), ("a list", &|time| singly(&whole, time))]);
    report.add("Single events priced from a whole list", "/s", all.rate, (ONE_RULE, one.rate), Target::AtLeast(0.9));
    let now = |_| String::new();
    let [one, all] =
        in_short_turns([(ONE_RULE, &|time| single.batches(time, now)), ("a list", &|time| whole.batches(time, now))]);
    report.add("… in batches of 1,000", "/s", all.rate, (ONE_RULE, one.rate), Target::AtLeast(0.9));
}
