//! The verbs of `snug meter` for statements and charges.

use std::convert::Infallible;
use std::io::{Write, stdout};

use anyhow::Result;
use clap::{ArgGroup, Args, Subcommand};
use jiff::Timestamp;
use reqwest::Method;
use serde::Serialize;
use serde_json::json;

use super::invoice::invoice;
use super::reads::Whose;
use crate::api::segment;
use crate::json::Json;
use crate::output::{Format, print, printable};
use crate::verbs::{Cursor, Force, Paging, Session, given};

const STATEMENTS: &str = "/api/v1/meter/statements";
const CHARGES: &str = "/api/v1/meter/charges";
const COLUMNS: [&str; 8] = ["id", "user_id", "number", "from", "to", "total", "currency", "payment.status"];

#[derive(Subcommand)]
pub enum Verb {
    /// Close a period, and make its statements; it is safe to run again (needs meter:admin)
    #[command(group = ArgGroup::new("whom").required(true).args(["user_id", "all_users"]))]
    #[command(
        after_help = "Example:\n  snug meter close-statements --all-users --from 2026-08-01 --to 2026-09-01 --dry-run"
    )]
    CloseStatements(Close),
    /// List statements, newest first
    #[command(
        after_help = "Example:\n  snug meter list-statements --all-users --month 2026-08 --format csv > august.csv"
    )]
    ListStatements {
        #[command(flatten)]
        query: Query,
        #[command(flatten)]
        csv: Csv,
    },
    /// Show a statement; with -o table, as one would send it
    #[command(after_help = "Example:\n  snug meter get-statement --id \"$ID\" -o table")]
    GetStatement {
        /// From list-statements
        #[arg(long)]
        id: String,
        /// The IANA zone in which the table shows times [default: the one that it was closed in]
        #[arg(long)]
        timezone: Option<String>,
        #[command(flatten)]
        csv: Csv,
    },
    /// Record how a statement's payment stands; nothing else moves (needs meter:customers)
    #[command(after_help = "Example:\n  snug meter set-payment \"$ID\" paid --reference in_1042")]
    SetPayment {
        /// From list-statements
        #[arg(value_parser = clap::builder::NonEmptyStringValueParser::new())]
        statement_id: String,
        /// A fee on a void statement is never given back
        #[arg(value_parser = ["open", "paid", "failed", "void"])]
        status: String,
        /// Such as the id of a payment provider's invoice [default: none]
        #[arg(long, value_name = "TEXT")]
        reference: Option<String>,
    },
    /// Put an amount on a user's next statement (needs meter:customers)
    #[command(
        after_help = "Example:\n  snug meter charge --user acme --amount -2.50 --description 'Outage on 3 August' --idempotency-key ticket-7"
    )]
    Charge(Charge),
    /// List a user's charges, newest first
    #[command(after_help = "Example:\n  snug meter list-charges --user acme")]
    ListCharges {
        /// Another user (needs meter:delegate)
        #[arg(long, alias = "user-id")]
        user: Option<String>,
        #[command(flatten)]
        paging: Paging,
    },
    /// Take back a charge that is on no statement (needs meter:customers)
    #[command(after_help = "Example:\n  snug meter void-charge --user acme --idempotency-key ticket-7 -f")]
    VoidCharge {
        /// The user's id
        #[arg(long, alias = "user-id")]
        user: String,
        /// The charge's own key
        #[arg(long, value_name = "KEY")]
        idempotency_key: String,
        #[command(flatten)]
        force: Force,
    },
}

#[derive(Args, Serialize)]
pub struct Close {
    /// A date or an RFC 3339 time, included [default: where the last period ended]
    #[arg(long)]
    from: Option<String>,
    /// A date, an RFC 3339 time or `now`; it is excluded, and not ahead of now
    #[arg(long, value_parser = end)]
    to: String,
    /// The IANA zone of those dates
    #[arg(long, default_value = "UTC")]
    timezone: String,
    #[command(flatten)]
    #[serde(flatten)]
    whose: Whose,
    /// Show the statements, and close nothing
    #[arg(long)]
    dry_run: bool,
    /// Accept a --from after the end of the last period; the time between stays open
    #[arg(long, requires = "from")]
    allow_gap: bool,
}

#[derive(Args, Serialize)]
pub struct Query {
    #[command(flatten)]
    #[serde(flatten)]
    whose: Whose,
    /// Only periods that start at or after this date or time
    #[arg(long)]
    from: Option<String>,
    /// Only periods that end by this date or time
    #[arg(long)]
    to: Option<String>,
    /// Only periods that end in this month, such as 2026-08
    #[arg(long)]
    month: Option<String>,
    /// The IANA zone of those dates [default: UTC]
    #[arg(long)]
    timezone: Option<String>,
    /// Only those whose payment stands so
    #[arg(long, value_parser = ["open", "paid", "failed", "void"])]
    payment: Option<String>,
    #[command(flatten)]
    #[serde(flatten)]
    page: Cursor,
}

#[derive(Args, Serialize)]
pub struct Csv {
    /// Print CSV, with a row for each line, in place of the usual output; of a list, every page
    #[arg(long, value_parser = ["csv"])]
    format: Option<String>,
    /// Whether CSV puts a ' before text that a spreadsheet would run [default: true]
    #[arg(long, value_name = "BOOL", requires = "format")]
    escape: Option<bool>,
}

#[derive(Args, Serialize)]
pub struct Charge {
    /// The user's id
    #[arg(long = "user", alias = "user-id")]
    user_id: String,
    /// Negative for a refund
    #[arg(long, allow_negative_numbers = true)]
    amount: String,
    /// [default: that of the user's last statement, or else USD]
    #[arg(long)]
    currency: Option<String>,
    /// What the statement says of it
    #[arg(long)]
    description: String,
    /// A repeat with the same key adds nothing
    #[arg(long, value_name = "KEY")]
    idempotency_key: String,
}

fn path(id: &str) -> String {
    format!("{STATEMENTS}/{}", segment(id))
}

/// `now` is read once, so that a retry is for the same period.
fn end(text: &str) -> Result<String, Infallible> {
    Ok(if text == "now" { Timestamp::now().to_string() } else { text.to_owned() })
}

impl Verb {
    pub fn run(self, session: &Session) -> Result<()> {
        let Session { api, output } = session;
        match self {
            Self::CloseStatements(close) => close.run(session),
            Self::ListStatements { query, csv } if csv.format.is_some() => query.print_csv(session, &csv),
            Self::ListStatements { query, .. } => {
                session.list(api.get(STATEMENTS).query(&query), "statements", &COLUMNS)
            }
            Self::GetStatement { id, timezone, csv } => {
                let request = api.get(&path(&id)).query(&csv);
                match (csv.format, output.format) {
                    (Some(_), _) => Ok(stdout().write_all(&api.download(request)?.bytes)?),
                    (None, Format::Table) => print(invoice(&api.send(request)?, timezone.as_deref())?),
                    (None, Format::Json) => session.show(request),
                }
            }
            Self::SetPayment { statement_id, status, reference } => {
                let payment = given(json!({ "status": status, "reference": reference }));
                let request = api.request(Method::PATCH, &path(&statement_id)).json(&json!({ "payment": payment }));
                match output.format {
                    Format::Table => print(invoice(&api.send(request)?, None)?),
                    Format::Json => session.show(request),
                }
            }
            Self::Charge(charge) => session.show(api.post(CHARGES).json(&given(json!(charge)))),
            Self::ListCharges { user, paging } => {
                let columns =
                    ["created_at", "idempotency_key", "amount", "currency", "description", "statement_id", "voided"];
                session.list(api.get(CHARGES).query(&[("user_id", user)]).query(&paging), "charges", &columns)
            }
            Self::VoidCharge { user, idempotency_key, force } => {
                force.confirm(&format!("Take back the charge {idempotency_key:?}?"))?;
                let charge = json!({ "user_id": user, "idempotency_key": idempotency_key });
                session.show(api.post(&format!("{CHARGES}/void")).json(&charge))
            }
        }
    }
}

impl Close {
    fn run(self, Session { api, output }: &Session) -> Result<()> {
        let request = || api.post(STATEMENTS).json(&given(json!(self)));
        // A close that runs out of time has kept its work, and the next goes on from there.
        let closed = if self.dry_run { api.send(request()) } else { api.send_patiently(request) }?;
        if output.format == Format::Json {
            return output.record(&closed);
        }
        let statements = closed.items("statements");
        if self.whose.is_one_user() {
            statements.iter().try_for_each(|statement| print(invoice(statement, None)? + "\n"))?;
        } else if !statements.is_empty() {
            output.rows(statements, &COLUMNS)?;
            print("")?;
        }
        let skipped: Vec<_> = closed.items("skipped").iter().map(Json::to_string).collect();
        if !skipped.is_empty() {
            print(printable(&format!(
                "Skipped, since another period of theirs overlaps this: {}",
                skipped.join(", ")
            )))?;
        }
        let outcome = if self.dry_run { "A dry run: the period would have" } else { "The period is closed, with" };
        let sum = |total: &Json| format!(", {} {}", total.text("total"), total.text("currency"));
        let totals: String = closed.items("totals").iter().map(sum).collect();
        print(printable(&format!("{outcome} {} statement(s){totals}.", closed.text("total"))))
    }
}

impl Query {
    fn print_csv(mut self, Session { api, .. }: &Session, csv: &Csv) -> Result<()> {
        self.page.page_size.get_or_insert(100);
        let mut header_lines = 0;
        loop {
            let page = api.patiently(|| api.download(api.get(STATEMENTS).query(&self).query(csv)))?;
            let mut lines = page.bytes.split_inclusive(|&byte| byte == b'\n').skip(header_lines);
            lines.try_for_each(|line| stdout().write_all(line))?;
            let Some(cursor) = page.next_cursor else { return Ok(()) };
            self.page.cursor = Some(cursor);
            header_lines = 1;
        }
    }
}
