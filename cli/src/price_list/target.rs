//! The metric that a list is imported into, and its price at that time.

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use serde_json::{Value, json};
use snug_api::Code;

use super::dimensions::{MODEL, NAMES};
use super::merge::Rule;
use crate::api::{Api, METER_DRY_RUN, if_unchanged, is_refusal, metric_path, refusal};
use crate::json::Json;

const CURRENCY: &str = "USD";

pub struct Target<'a> {
    api: &'a Api,
    name: &'a str,
    etag: String,
    /// The new price but for its rules: the one in force, with a new start.
    price: Value,
    pub rules: Vec<Rule>,
    /// The start of the next price in the history.
    pub replaced_at: Option<Timestamp>,
}

impl<'a> Target<'a> {
    /// At `from`, or else now.
    pub fn read(api: &'a Api, name: &'a str, from: Option<Timestamp>) -> Result<Self> {
        let metric = api.send_patiently(|| api.get(&metric_path(name))).map_err(|error| {
            let fix = format!("create it with `{}`", with_dimensions("create-metric", name, &NAMES));
            if is_refusal(&error, Code::MetricNotFound.name()) { anyhow::anyhow!("{error}; {fix}") } else { error }
        })?;
        check(name, &metric)?;

        let history = api.send_patiently(|| api.get(&format!("{}/prices", metric_path(name))))?;
        let start = |price: &Json| price.text("effective_from").parse::<Timestamp>().ok();
        // The server's clock says which have begun by now.
        let next = metric.text("next_price_at").parse::<Timestamp>().ok();
        let has_begun = |price: &Json| match from {
            Some(from) => start(price) <= Some(from),
            None => next.is_none() || start(price) < next,
        };
        let prices = history.items("prices");
        let (begun, later) = prices.split_at(prices.partition_point(has_begun));
        let currencies = begun.iter().rev().chain(later).map(|price| price.text("currency"));
        if let Some(currency) = currencies.into_iter().find(|currency| !currency.is_empty()) {
            ensure!(currency == CURRENCY, "the list is in {CURRENCY}, but the metric {name:?} is priced in {currency}");
        }

        let mut old = begun.last().map(Json::to_exact_value).unwrap_or_default();
        let rules: Option<_> =
            serde_json::from_value(old["rules"].take()).context("the price's rules cannot be read")?;
        let mut price = json!({ "currency": CURRENCY, "effective_from": from });
        ["per_unit", "steps", "mode"].into_iter().for_each(|field| price[field] = old[field].take());
        let (etag, replaced_at) = (metric.text("etag"), later.first().and_then(start));
        Ok(Self { api, name, etag, price, rules: rules.unwrap_or_default(), replaced_at })
    }

    /// Whether it prices events whatever their model.
    pub fn has_general_price(&self) -> bool {
        !self.price["per_unit"].is_null()
            || !self.price["steps"].is_null()
            || self.rules.iter().any(|rule| !rule.when.contains_key(MODEL))
    }

    pub fn write(&self, rules: &[Rule]) -> Result<()> {
        let (api, price, path) = (self.api, self.with(rules), format!("{}/prices", metric_path(self.name)));
        api.send_patiently(|| if_unchanged(api.post(&path).json(&price), Some(&self.etag))).map(drop)
    }

    /// Fails if the server would refuse them.
    pub fn try_out(&self, rules: &[Rule]) -> Result<()> {
        let body = json!({ "changes": [{ "metric_name": self.name, "price": self.with(rules) }] });
        let reply = self.api.send_patiently(|| self.api.post(METER_DRY_RUN).json(&body))?;
        reply.items("refusals").first().map_or(Ok(()), |refused| Err(refusal(refused)))
    }

    fn with(&self, rules: &[Rule]) -> Value {
        let mut price = self.price.clone();
        price["rules"] = json!(rules);
        price
    }
}

fn check(name: &str, metric: &Json) -> Result<()> {
    let sums_events = metric.text("aggregation") == "sum" && metric.text("sources").is_empty();
    ensure!(sums_events, "the prices are for tokens, so the metric {name:?} must sum events of its own");
    let own: Vec<_> = metric.items("dimensions").iter().map(Json::to_string).collect();
    let own: Vec<_> = own.iter().map(String::as_str).collect();
    let missing: Vec<_> = NAMES.into_iter().filter(|name| !own.contains(name)).collect();
    // An update replaces the dimensions whole.
    let fix = with_dimensions("update-metric", name, &[own, missing.clone()].concat());
    ensure!(
        missing.is_empty(),
        "the metric {name:?} lacks the dimensions {missing:?}; add them in its file, or run `{fix}`"
    );
    Ok(())
}

fn with_dimensions(verb: &str, metric: &str, dimensions: &[&str]) -> String {
    let options = dimensions.iter().flat_map(|&name| ["--dimension", name]);
    shlex::try_join(["snug", "meter", verb, "--name", metric].into_iter().chain(options)).unwrap_or_default()
}
