//! `snug meter import-prices`. The models are made up.

mod figures;
mod merging;
mod refusals;

use super::*;

const DIMENSIONS: [&str; 4] = ["model", "kind", "service", "prompt"];
const REJECTED: &str = "rejected";

/// A metric of tokens, and its admin.
struct Tokens<'a> {
    shared: &'a Shared,
    me: User,
    metric: String,
}

fn plain(input: &str, output: &str) -> Value {
    json!({"input_cost_per_token": input, "output_cost_per_token": output})
}

/// Such as `swift output batch over_200k`.
fn dimensions(event: &str) -> Value {
    let name = |place, value: &str| if value.starts_with("over_") { "prompt" } else { DIMENSIONS[place] };
    event.split(' ').enumerate().map(|(place, value)| (name(place, value), value)).collect()
}

fn gap(report: &Value, reason: &str, subject: Option<&str>) -> Value {
    let mut gaps = report["gaps"].as_array().unwrap().iter();
    gaps.find(|gap| gap["reason"] == reason && gap["subject"] == json!(subject))
        .map_or(json!([]), |gap| gap["models"].clone())
}

impl<'a> Tokens<'a> {
    fn new(fields: Value) -> Self {
        Self::on(&EMBEDDED, fields)
    }

    fn on(shared: &'a Shared, fields: Value) -> Self {
        let me = shared.user().with_scope("admin");
        Self { shared, metric: me.metric(merged(json!({"dimensions": DIMENSIONS}), fields)), me }
    }

    /// Runs a command whose last word is a file of these bytes.
    fn with_file(&self, line: &str, bytes: impl AsRef<[u8]>) -> Ran {
        let name = unique("file");
        std::fs::write(self.shared.deployment.dir.path().join(&name), bytes).unwrap();
        self.shared.cli(&self.me, &format!("{line} {name}"))
    }

    fn import(&self, list: &Value, options: &str) -> Ran {
        self.import_bytes(list.to_string(), options)
    }

    fn import_bytes(&self, bytes: impl AsRef<[u8]>, options: &str) -> Ran {
        self.with_file(&format!("meter import-prices --metric {} {options} --file", self.metric), bytes)
    }

    fn history(&self) -> Value {
        self.me.meter("prices", &self.metric, json!({})).data()
    }

    /// Records a million tokens of each event, and compares what they cost.
    #[track_caller]
    fn charges(&self, wanted: &[(impl AsRef<str>, impl AsRef<str>)]) {
        let users: Vec<_> = wanted.iter().map(|_| unique("user")).collect();
        let event = |(user, (event, _)): (_, &(_, _))| json!({"user_id": user, "units": 1_000_000, "dimensions": dimensions(AsRef::<str>::as_ref(event))});
        let statuses = self.me.ingest(&self.metric, users.iter().zip(wanted).map(event).collect());
        let range = json!({"metric": self.metric, "from": "2020-01-01", "to": ago(-60), "all_users": true});
        let report = self.me.meter("reports", "", range).data();
        for ((user, status), (event, cost)) in users.iter().zip(statuses.split(' ')).zip(wanted) {
            let row = report["rows"].as_array().unwrap().iter().find(|row| row["user_id"] == *user);
            let found = row.map(|row| decimal(&row["amount"]).normalized().to_plain_string());
            assert_eq!(found.as_deref().unwrap_or(REJECTED), cost.as_ref(), "{}: {status}", event.as_ref());
        }
    }
}
