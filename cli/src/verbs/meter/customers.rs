//! The verbs of `snug meter` that read and describe customers.

use anyhow::Result;
use clap::{Args, Subcommand};
use reqwest::Method;
use serde_json::{Value, json};

use crate::api::{if_unchanged, is_refusal, on_latest, segment};
use crate::typed;
use crate::verbs::{Search, Session, changes, edited, pair};

const CUSTOMERS: &str = "/api/v1/meter/customers";

#[derive(Subcommand)]
pub enum Verb {
    /// Show a customer, with its subscription and features (another's needs meter:delegate)
    #[command(after_help = "Example:\n  snug meter get-customer acme")]
    GetCustomer(Customer),
    /// List the customers, with those who only have usage (needs meter:delegate)
    #[command(after_help = "Example:\n  snug meter list-customers --package pro -q example.com")]
    ListCustomers {
        /// Only those who are on this package now
        #[arg(long, value_name = "ID")]
        package: Option<String>,
        /// The next_cursor of the page before, in place of --page
        #[arg(long, conflicts_with = "page")]
        cursor: Option<String>,
        #[command(flatten)]
        search: Search,
    },
    /// Change a customer, or make it; what is not given stays (needs meter:customers)
    #[command(
        after_help = "Example:\n  snug meter update-customer acme --name Acme --email billing@example.com --metadata crm=4711"
    )]
    UpdateCustomer(Update),
    /// Refuse a customer's holds, checks and events; its fees and credit go on (needs meter:customers)
    #[command(after_help = "Example:\n  snug meter suspend acme")]
    Suspend(Customer),
    /// End a customer's suspension (needs meter:customers)
    #[command(after_help = "Example:\n  snug meter resume acme")]
    Resume(Customer),
}

#[derive(Args)]
pub struct Customer {
    /// The customer: a user id with no /
    #[arg(value_name = "CUSTOMER", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    id: String,
}

#[derive(Args)]
pub struct Update {
    #[command(flatten)]
    customer: Customer,
    /// What people call it
    #[arg(long)]
    name: Option<String>,
    /// Where its bills go
    #[arg(long)]
    email: Option<String>,
    /// Lines for its statements, such as a postal address and a tax id
    #[arg(long, value_name = "TEXT")]
    address: Option<String>,
    /// Text of your own; the other entries stay (repeatable)
    #[arg(long, value_name = "KEY=VALUE", value_parser = pair)]
    metadata: Vec<(String, String)>,
    /// Remove an entry of the metadata (repeatable)
    #[arg(long, value_name = "KEY")]
    remove_metadata: Vec<String>,
    /// Remove a field (repeatable)
    #[arg(long, value_name = "FIELD", value_parser = ["name", "email", "address", "metadata"])]
    clear: Vec<String>,
}

impl Customer {
    pub fn path(&self) -> String {
        format!("{CUSTOMERS}/{}", segment(&self.id))
    }

    fn set_suspended(&self, session: &Session, suspended: bool) -> Result<()> {
        session.show(session.api.request(Method::PATCH, &self.path()).json(&json!({ "suspended": suspended })))
    }
}

impl Verb {
    pub fn run(self, session: &Session) -> Result<()> {
        let api = &session.api;
        match self {
            Self::GetCustomer(customer) => session.show(api.get(&customer.path())),
            Self::ListCustomers { package, cursor, search } => {
                let columns = [
                    "id",
                    "name",
                    "email",
                    "subscription.package",
                    "subscription.seats",
                    "subscription.paid_until",
                    "suspended",
                ];
                let request = api.get(CUSTOMERS).query(&search).query(&[("package", package), ("cursor", cursor)]);
                session.list(request, "customers", &columns)
            }
            Self::UpdateCustomer(update) => on_latest(|| update.run(session)),
            Self::Suspend(customer) => customer.set_suspended(session, true),
            Self::Resume(customer) => customer.set_suspended(session, false),
        }
    }
}

impl Update {
    fn run(&self, session: &Session) -> Result<()> {
        let (api, path) = (&session.api, self.customer.path());
        let mut body = json!({ "name": self.name, "email": self.email, "address": self.address });
        let mut request = api.request(Method::PATCH, &path);
        // The API replaces the metadata whole, so what these options leave alone is read first.
        if !self.metadata.is_empty() || !self.remove_metadata.is_empty() {
            let stored = match api.send(api.get(&path)) {
                Err(error) if is_refusal(&error, "not_found") => Value::Null,
                stored => typed::from_json(&stored?),
            };
            let entries = self.metadata.iter().map(|(key, text)| (key.clone(), json!(text))).collect();
            body["metadata"] = edited(&stored["metadata"], "metadata", &self.remove_metadata, entries)?;
            request = if_unchanged(request, stored["etag"].as_str());
        }
        session.show(request.json(&typed::to_json(&changes(body, &self.clear)?)))
    }
}
