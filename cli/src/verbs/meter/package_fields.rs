//! The options that write a package.

use std::path::Path;

use anyhow::{Result, ensure};
use clap::Args;
use serde::Serialize;
use serde_json::{Value, json};

use super::prices::read_price;
use crate::json::items;
use crate::typed;
use crate::verbs::{WrongCall, edited, given, over, pair};

pub const CLEARABLE: [&str; 11] = [
    "name",
    "currency",
    "fee",
    "seat_fee",
    "credits",
    "prices",
    "minimum",
    "trial",
    "tier",
    "platform_tier",
    "features",
];

// Named as in the API, since they are the body. What serde skips, `PackageOptions::over` adds.
#[derive(Args, Serialize)]
pub struct Fields {
    /// What people see [default: the id]
    #[arg(long)]
    name: Option<String>,
    /// Of its fees, its minimum and its prices [default: USD]
    #[arg(long)]
    currency: Option<String>,
    /// For each term, in advance [default: 0]
    #[arg(long, value_name = "AMOUNT")]
    fee: Option<String>,
    /// The same, for each seat [default: 0]
    #[arg(long, value_name = "AMOUNT")]
    seat_fee: Option<String>,
    /// The length of a term; usage is billed monthly either way [default: month]
    #[arg(long, value_parser = ["month", "year"])]
    interval: Option<String>,
    /// A grant for every cycle; other metrics' stay (repeatable)
    #[arg(long = "credit", value_name = "METRIC=UNITS[,per-seat][,rollover=N]", value_parser = credit)]
    #[serde(skip)]
    credits: Vec<Value>,
    /// What one unit of a metric costs on this package (repeatable)
    #[arg(long = "price", value_name = "METRIC=PER_UNIT", value_parser = pair)]
    #[serde(skip)]
    unit_prices: Vec<(String, String)>,
    /// A metric's own price, times this (repeatable)
    #[arg(long = "factor", value_name = "METRIC=FACTOR", value_parser = pair)]
    #[serde(skip)]
    factors: Vec<(String, String)>,
    /// A whole price, with rules or steps, in YAML or JSON; - is standard input (repeatable)
    #[arg(long = "price-file", value_name = "METRIC=PATH", value_parser = pair)]
    #[serde(skip)]
    price_files: Vec<(String, String)>,
    /// The least that a cycle's usage is billed at
    #[arg(long, value_name = "AMOUNT")]
    #[serde(skip)]
    minimum: Option<String>,
    /// The wallet whose grants pay what usage falls short of the minimum
    #[arg(long, value_name = "METRIC")]
    #[serde(skip)]
    minimum_wallet: Option<String>,
    /// Let only credit pay a wallet's usage, and bill no overage
    #[arg(long, value_name = "BOOL", num_args = 0..=1, default_missing_value = "true")]
    waive_usage: Option<bool>,
    /// Make it a trial of this many days, which each customer gets once
    #[arg(long, value_name = "N")]
    #[serde(skip)]
    trial_days: Option<i64>,
    /// The package that follows the trial [default: none]
    #[arg(long, value_name = "ID")]
    #[serde(skip)]
    trial_then: Option<String>,
    /// Its tier in every quota, and in every plan that follows subscriptions
    #[arg(long)]
    tier: Option<String>,
    /// The platform tier of the principal with the customer's id
    #[arg(long, value_name = "TIER")]
    platform_tier: Option<String>,
    /// true, false, a number, or else text, which double quotes force; the other features stay (repeatable)
    #[arg(long = "feature", value_name = "NAME=VALUE", value_parser = feature)]
    #[serde(skip)]
    features: Vec<(String, Value)>,
}

#[derive(Args, Default)]
pub struct Removals {
    /// Remove a metric's credit (repeatable)
    #[arg(long, value_name = "METRIC")]
    remove_credit: Vec<String>,
    /// Remove a metric's price or factor (repeatable)
    #[arg(long, value_name = "METRIC")]
    remove_price: Vec<String>,
    /// Remove a feature (repeatable)
    #[arg(long, value_name = "NAME")]
    remove_feature: Vec<String>,
}

/// [`Fields`], with their files read.
pub struct PackageOptions {
    fields: Fields,
    /// By metric: the factors, and what the files hold.
    whole_prices: Vec<(String, Value)>,
}

impl Fields {
    pub fn read(self) -> Result<PackageOptions> {
        let mut priced: Vec<_> =
            self.unit_prices.iter().chain(&self.factors).chain(&self.price_files).map(|(metric, _)| metric).collect();
        while let Some(metric) = priced.pop() {
            ensure!(!priced.contains(&metric), WrongCall(format!("{metric:?} is given more than one price or factor")));
        }
        let factors = self.factors.iter().map(|(metric, factor)| Ok((metric.clone(), json!({ "factor": factor }))));
        let files = self.price_files.iter().map(|(metric, path)| Ok((metric.clone(), read_price(Path::new(path))?)));
        Ok(PackageOptions { whole_prices: factors.chain(files).collect::<Result<_>>()?, fields: self })
    }
}

impl PackageOptions {
    /// The API replaces each field whole, so the options go on top of those in `stored`. One that they leave alone is null.
    pub fn over(&self, stored: &Value, removals: &Removals) -> Result<Value> {
        let fields = &self.fields;
        let mut package = json!(fields);
        package["credits"] = self.credits(&stored["credits"], &removals.remove_credit)?;
        package["prices"] = edited(&stored["prices"], "price", &removals.remove_price, self.prices(&stored["prices"]))?;
        package["features"] =
            edited(&stored["features"], "feature", &removals.remove_feature, fields.features.clone())?;
        package["minimum"] =
            over(&stored["minimum"], json!({ "amount": fields.minimum, "wallet": fields.minimum_wallet }));
        package["trial"] = over(&stored["trial"], json!({ "days": fields.trial_days, "then": fields.trial_then }));
        Ok(package)
    }

    /// Each keeps its metric's place, since another order would be a new version.
    fn credits(&self, stored: &Value, removed: &[String]) -> Result<Value> {
        let new = &self.fields.credits;
        if new.is_empty() && removed.is_empty() {
            return Ok(Value::Null);
        }
        let stored = items(stored);
        let place = |metric: &Value| stored.iter().position(|credit| credit["metric"] == *metric);
        for metric in removed {
            ensure!(place(&json!(metric)).is_some(), "there is no credit {metric:?} to remove");
        }
        let stays = |credit: &&Value| {
            let metric = &credit["metric"];
            !removed.iter().any(|name| metric == name) && !new.iter().any(|other| other["metric"] == *metric)
        };
        let mut credits: Vec<_> = stored.iter().filter(stays).chain(new).cloned().collect();
        credits.sort_by_key(|credit| place(&credit["metric"]).unwrap_or(usize::MAX));
        Ok(credits.into())
    }

    /// As with a metric's price, a new `per_unit` leaves the rules.
    fn prices(&self, stored: &Value) -> Vec<(String, Value)> {
        let per_unit = |(metric, per_unit): &(String, String)| {
            let before = &stored[metric];
            let currency = Some(&before["currency"]).filter(|_| self.fields.currency.is_none());
            (metric.clone(), given(json!({ "per_unit": per_unit, "currency": currency, "rules": before["rules"] })))
        };
        self.fields.unit_prices.iter().map(per_unit).chain(self.whole_prices.clone()).collect()
    }
}

fn credit(text: &str) -> Result<Value, &'static str> {
    const FORM: &str = "write it as METRIC=UNITS[,per-seat][,rollover=N], such as spend=20,per-seat";
    let (metric, rest) = text.split_once('=').ok_or(FORM)?;
    let mut parts = rest.split(',');
    let mut credit = json!({ "metric": metric, "units": parts.next() });
    for part in parts {
        match part.split_once('=') {
            None if part == "per-seat" => credit["per_seat"] = true.into(),
            Some(("rollover", cycles)) => credit["rollover_cycles"] = cycles.parse::<i64>().map_err(|_| FORM)?.into(),
            _ => return Err(FORM),
        }
    }
    Ok(credit)
}

fn feature(text: &str) -> Result<(String, Value), &'static str> {
    let (name, text) = pair(text)?;
    let literal = || serde_json::from_str(&text).ok().filter(|value: &Value| value.is_boolean() || value.is_string());
    Ok((name, typed::number(&text).or_else(literal).unwrap_or_else(|| text.as_str().into())))
}
