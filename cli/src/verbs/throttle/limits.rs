//! A plan's limits and tiers, as options.

use clap::Args;
use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::verbs::given;

/// The fields of a limit that `--clear` can name.
pub const CLEARABLE: [&str; 2] = ["burst", "timezone"];

// The first limit's options, besides its numbers. Named as in the API.
#[derive(Args, Serialize)]
#[group(id = "kind")]
pub struct Kind {
    /// How the limit counts [default: token_bucket]
    #[arg(long, value_parser = ["token_bucket", "fixed_window", "sliding_window", "concurrency"])]
    algorithm: Option<String>,
    /// A token bucket's capacity [default: --max]
    #[arg(long, value_name = "N")]
    burst: Option<i64>,
    /// Makes a fixed window of 86400 seconds this zone's day, as in Europe/Paris
    #[arg(long, value_name = "ZONE")]
    timezone: Option<String>,
    /// Whether a check spends its cost, or 1 [default: cost]
    #[arg(long, value_parser = ["cost", "calls"])]
    counts: Option<String>,
    /// The limit's name [default: default]
    #[arg(long = "limit-name", value_name = "NAME")]
    name: Option<String>,
}

#[derive(Args)]
pub struct Extra {
    /// One more limit, as in 'name=rpm algorithm=sliding_window max=60 window=60 counts=calls' (repeatable)
    #[arg(long = "extra-limit", value_name = "LIMIT", value_parser = limit)]
    pub extra_limits: Vec<Value>,
}

#[derive(Args)]
pub struct Tiers {
    /// A tier's limit, as in 'pro max=500 window=60'; name the tier again for each extra limit (repeatable)
    #[arg(long = "tier", value_name = "TIER LIMIT", value_parser = tier_limit)]
    tiers: Vec<TierLimit>,
}

#[derive(Clone)]
struct TierLimit {
    tier: String,
    limit: Value,
}

impl Kind {
    pub fn is_given(&self) -> bool {
        given(json!(self)) != json!({})
    }

    /// `limit`, with these options. Another algorithm drops the fields that were only for the old one.
    pub fn over(&self, limit: Value) -> Value {
        let old = limit["algorithm"].as_str().unwrap_or("token_bucket");
        let is_another = self.algorithm.as_deref().is_some_and(|new| new != old);
        let mut fields = object(limit);
        fields.retain(|name, _| !(is_another && CLEARABLE.contains(&name.as_str())));
        if self.algorithm.as_deref() == Some("concurrency") {
            fields.remove("counts");
        }
        fields.extend(object(given(json!(self))));
        fields.into()
    }
}

impl Tiers {
    pub fn is_given(&self) -> bool {
        !self.tiers.is_empty()
    }

    /// `stored`, with the tiers that these options name in place of its own of those names.
    pub fn over(&self, stored: Value) -> Map<String, Value> {
        let mut tiers = object(stored);
        for TierLimit { tier, .. } in &self.tiers {
            let mut limits = self.tiers.iter().filter(|other| other.tier == *tier).map(|other| &other.limit);
            let first = limits.next();
            tiers.insert(tier.clone(), json!({ "limits": first, "extra_limits": limits.collect::<Vec<_>>() }));
        }
        tiers
    }
}

fn object(value: Value) -> Map<String, Value> {
    if let Value::Object(fields) = value { fields } else { Map::new() }
}

fn limit(text: &str) -> Result<Value, String> {
    let field = |word: &str| {
        let number =
            |text: &str| text.parse::<i64>().map(Value::from).map_err(|_| format!("{word} needs a whole number"));
        let (name, value) = match word.split_once('=') {
            Some(("max" | "max_requests", max)) => ("max_requests", number(max)?),
            Some(("window" | "window_seconds", seconds)) => ("window_seconds", number(seconds)?),
            Some(("burst", burst)) => ("burst", number(burst)?),
            Some((name @ ("name" | "algorithm" | "timezone" | "counts"), text)) => (name, text.into()),
            _ => {
                return Err(format!(
                    "{word:?} is none of max=, window=, name=, algorithm=, burst=, timezone= and counts="
                ));
            }
        };
        Ok((name.to_owned(), value))
    };
    text.split_whitespace().map(field).collect::<Result<_, _>>().map(Value::Object)
}

fn tier_limit(text: &str) -> Result<TierLimit, String> {
    let named = text.trim().split_once(' ').filter(|(tier, _)| !tier.contains('='));
    let (tier, rest) = named.ok_or("write the tier's name first, as in 'pro max=500 window=60'")?;
    Ok(TierLimit { tier: tier.to_owned(), limit: limit(rest)? })
}
