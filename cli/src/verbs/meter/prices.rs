//! The verbs of `snug meter` for prices, and the options that write one.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::{ArgGroup, Args, Subcommand};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::{Account, MetricName};
use crate::api::segment;
use crate::json::Json;
use crate::output::{Format, print, table};
use crate::verbs::{Force, Session, given, instant};
use crate::yaml::Document;

#[derive(Subcommand)]
pub enum Verb {
    /// Add a price from some time on, for a metric or for one user (needs meter:admin)
    #[command(group = ArgGroup::new("what").required(true).args(["price", "price_file", "factor"]))]
    #[command(after_help = "\
Examples:
  snug meter create-price --metric images --price 0.04 --effective-from 2030-01-01
  snug meter create-price --metric llm.tokens --user acme --price-file acme.yaml
  snug meter create-price --metric llm.tokens --user acme --factor 0.8")]
    CreatePrice {
        #[command(flatten)]
        account: Account,
        #[command(flatten)]
        price: Price,
        /// For a user's own price: whatever price comes next, times this
        #[arg(long, requires = "user")]
        factor: Option<String>,
        /// A time in the past corrects reports and budgets, and adjusts statements [default: now]
        #[arg(long, value_name = "TIME", value_parser = instant)]
        effective_from: Option<Timestamp>,
    },
    /// List a metric's prices, or with --user that user's own, oldest first
    #[command(after_help = "Example:\n  snug meter list-prices --metric llm.tokens")]
    ListPrices(Account),
    /// Delete a price, so that the one before it holds on (needs meter:admin)
    #[command(after_help = "Example:\n  snug meter delete-price --metric llm.tokens --id \"$ID\" -f")]
    DeletePrice {
        #[command(flatten)]
        metric: MetricName,
        /// From list-prices
        #[arg(long)]
        id: String,
        #[command(flatten)]
        force: Force,
    },
}

#[derive(Args)]
pub struct Price {
    /// What one unit costs
    #[arg(long, value_name = "AMOUNT")]
    price: Option<String>,
    /// A whole price, with rules or steps, in YAML or JSON; - is standard input
    #[arg(long, value_name = "PATH", conflicts_with = "price")]
    price_file: Option<PathBuf>,
    /// The currency of the price, or of a budget [default: the metric's, or else USD]
    #[arg(long)]
    currency: Option<String>,
}

impl Price {
    pub fn read(self) -> Result<PriceOptions> {
        let file = self.price_file.as_deref().map(read_price).transpose()?;
        Ok(PriceOptions { per_unit: self.price, file, currency: self.currency })
    }
}

pub fn read_price(path: &Path) -> Result<Value> {
    let file = Document::read(path)?;
    ensure!(file.value.is_object(), file.error(&[], "the file must be a price, with per_unit, steps or rules"));
    Ok(file.value)
}

/// [`Price`], with its file read.
#[derive(Clone)]
pub struct PriceOptions {
    per_unit: Option<String>,
    file: Option<Value>,
    pub currency: Option<String>,
}

impl PriceOptions {
    /// `stored` with these options on top, or `None` if there are none. The server fills in the metric's currency.
    pub fn over(self, stored: &Value) -> Option<Value> {
        if self.per_unit.is_none() && self.file.is_none() && self.currency.is_none() {
            return None;
        }
        let mut price = self.file.unwrap_or_else(|| stored.clone());
        if let Some(per_unit) = self.per_unit {
            price["per_unit"] = per_unit.into();
            price["steps"] = Value::Null;
        }
        if let Some(currency) = self.currency {
            price["currency"] = currency.into();
        }
        Some(given(price))
    }
}

impl Verb {
    pub fn run(self, session: &Session) -> Result<()> {
        let Session { api, output } = session;
        match self {
            Self::CreatePrice { account, price, factor, effective_from } => {
                let mut price = price.read()?.over(&Value::Null).unwrap_or_default();
                let options = [
                    ("user_id", json!(account.user)),
                    ("factor", json!(factor)),
                    ("effective_from", json!(effective_from)),
                ];
                options.into_iter().filter(|(_, value)| !value.is_null()).for_each(|(name, value)| price[name] = value);
                session.show(api.post(&account.metric.path("prices")).json(&price))
            }
            Self::ListPrices(account) => {
                let listed = api.send(api.get(&account.metric.path("prices")).query(&[("user_id", account.user)]))?;
                let prices = listed.items("prices");
                if output.format == Format::Json || prices.is_empty() {
                    return output.list(&listed, "prices", &[]);
                }
                print(table(
                    Some(&["id", "effective_from", "per_unit", "factor", "currency", "steps", "rules"]),
                    prices.iter().map(row),
                ))
            }
            Self::DeletePrice { metric, id, force } => {
                session.delete(&metric.path(&format!("prices/{}", segment(&id))), &format!("the price {id:?}"), &force)
            }
        }
    }
}

/// Steps and rules are only counted, since there can be thousands.
fn row(price: &Json) -> Vec<String> {
    let fields = ["id", "effective_from", "per_unit", "factor", "currency"].map(|field| price.text(field));
    fields.into_iter().chain(["steps", "rules"].map(|field| price.items(field).len().to_string())).collect()
}
