//! The verbs of `snug meter` that change what a customer is on, and show what that bills.

use anyhow::Result;
use clap::{ArgAction, Args, Subcommand};
use jiff::Timestamp;
use reqwest::Method;
use reqwest::blocking::RequestBuilder;
use serde::Serialize;
use serde_json::json;

use super::customers::Customer;
use super::invoice::{invoice, seats};
use crate::json::Json;
use crate::output::{Format, print, table};
use crate::verbs::{Session, given, instant};

#[derive(Subcommand)]
pub enum Verb {
    /// Put a customer on a package, and bill what that adds (needs meter:customers)
    #[command(after_help = "\
Examples:
  snug meter subscribe acme pro
  snug meter subscribe acme team --seats 8 --dry-run")]
    Subscribe {
        #[command(flatten)]
        customer: Customer,
        #[command(flatten)]
        choice: Choice,
        #[command(flatten)]
        manner: Manner,
    },
    /// End a customer's subscription (needs meter:customers)
    #[command(after_help = "Example:\n  snug meter cancel acme --when now --dry-run")]
    Cancel {
        #[command(flatten)]
        customer: Customer,
        #[command(flatten)]
        manner: Manner,
    },
    /// Show what a customer's current cycle would close with, so far (another's needs meter:delegate)
    #[command(after_help = "Example:\n  snug meter upcoming acme -o table")]
    Upcoming(Customer),
}

// These two are named as in the API, since they are the request.
#[derive(Args, Serialize)]
pub struct Choice {
    /// The package's id
    package: String,
    /// [default: as many as it has, or else 1]
    #[arg(long, value_name = "N")]
    seats: Option<i64>,
    /// The package's version [default: the one that it is on, or else the latest]
    #[arg(long, value_name = "N")]
    version: Option<i64>,
    /// For a change that starts a cycle: cycles turn on this day of the month and time, in UTC
    #[arg(long, value_name = "TIME", value_parser = instant)]
    billing_anchor: Option<Timestamp>,
}

#[derive(Args, Serialize)]
pub struct Manner {
    /// When it takes effect [default: now for a rise, term_end for a fall]
    #[arg(long, value_parser = ["now", "term_end"])]
    when: Option<String>,
    /// Give no fee back, and leave the old package's credits whole
    #[arg(long = "no-prorate", action = ArgAction::SetFalse)]
    prorate: bool,
    /// Show the customer and the statements that would result, and change nothing
    #[arg(long)]
    dry_run: bool,
}

#[derive(Serialize)]
struct Subscription<'a> {
    #[serde(flatten)]
    choice: &'a Choice,
    #[serde(flatten)]
    manner: &'a Manner,
}

impl Verb {
    pub fn run(self, session: &Session) -> Result<()> {
        let Session { api, output } = session;
        let change = |method, customer: Customer| api.request(method, &format!("{}/subscription", customer.path()));
        match self {
            Self::Subscribe { customer, choice, manner } => {
                let body = given(json!(Subscription { choice: &choice, manner: &manner }));
                manner.show(session, change(Method::PUT, customer).json(&body))
            }
            Self::Cancel { customer, manner } => manner.show(session, change(Method::DELETE, customer).query(&manner)),
            Self::Upcoming(customer) => {
                let upcoming = api.send(api.get(&format!("{}/upcoming", customer.path())))?;
                match output.format {
                    Format::Json => output.record(&upcoming),
                    Format::Table => print(invoices(&upcoming, "There is nothing to bill so far.")?),
                }
            }
        }
    }
}

impl Manner {
    fn show(&self, Session { api, output }: &Session, request: RequestBuilder) -> Result<()> {
        let changed = api.send(request)?;
        if output.format == Format::Json {
            return output.record(&changed);
        }
        let outcome = if self.dry_run { "\n\nA dry run: nothing was changed." } else { "" };
        print(format!("{}\n\n{}{outcome}", summary(&changed), invoices(&changed, "This bills nothing now.")?))
    }
}

fn invoices(reply: &Json, if_none: &str) -> Result<String> {
    let invoices = reply.items("statements").iter().map(|statement| invoice(statement, None));
    let invoices = invoices.collect::<Result<Vec<_>>>()?;
    Ok(if invoices.is_empty() { if_none.into() } else { invoices.join("\n\n") })
}

/// What a customer is on, and is due to be on.
fn summary(customer: &Json) -> String {
    let present = |path| customer.get(path).filter(|value| matches!(value, Json::Object(_)));
    let mut rows = vec![("Customer", customer.text("id"))];
    match present("subscription") {
        Some(on) => rows.extend([
            ("Package", format!("{}, version {}, {}", on.text("package"), on.text("version"), seats(on))),
            ("Cycle", format!("{} until {}", on.text("cycle_start"), on.text("cycle_end"))),
            ("Paid until", on.text("paid_until")),
        ]),
        None => rows.push(("Package", "(none)".into())),
    }
    if let Some(pending) = present("subscription.pending").or_else(|| present("pending")) {
        let package = pending.text("package");
        let next = if package.is_empty() { "no package".into() } else { format!("{package}, {}", seats(pending)) };
        rows.push(("Pending", format!("{next}, from {}", pending.text("at"))));
    }
    table(None, rows.into_iter().map(|(name, value)| vec![name.into(), value]))
}
