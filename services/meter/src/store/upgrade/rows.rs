//! The tables whose rows only gain their customer. Those of deleted metrics are left behind.

use std::collections::HashSet;

use jiff::tz::TimeZone;
use sea_orm::ConnectionTrait;
use serde::Deserialize;
use snug_api::Result;

use super::{Page, ROWS_AT_ONCE};
use crate::billing::Payer;
use crate::ledger::Account;
use crate::store::bulk;
use crate::store::query::{from_json, row};
use crate::store::tables::outbox::{self, Message};
use crate::store::tables::{accounts, alarms, charges, own_prices, payers, statements};
use crate::values::calendar::DAY;
use crate::values::calendar::Window;
use crate::values::month::Month;
use crate::values::names::{AccountId, MetricId, UserId};

row! {
    struct OldAccount { metric_id: i64, user_id: String, terms: String }
}

fn customer(user: &str) -> i64 {
    UserId::trusted(user).customer().into()
}

/// A prepaid window used to run from 0 to 0.
pub fn window(start: i64, end: i64) -> Window {
    if end == 0 { Window::ENDLESS } else { Window { start, end } }
}

impl Page<'_> {
    /// Makes the accounts of some users, and those above them.
    pub(super) async fn add_accounts(&self, ids: impl Iterator<Item = (i64, &str)>) -> Result<()> {
        let mut levels = HashSet::new();
        for (metric, user) in ids.collect::<HashSet<_>>() {
            levels.extend(
                self.catalog.get(MetricId(metric)).into_iter().flat_map(|it| it.levels(&UserId::trusted(user))),
            );
        }
        accounts::add(self.on, levels, self.now).await
    }

    /// So that the last step comes to each of these.
    pub(super) async fn add_payers(&self, users: HashSet<&str>) -> Result<()> {
        payers::save(self.on, &users.into_iter().map(|user| Payer::new(UserId::trusted(user))).collect::<Vec<_>>())
            .await
    }

    pub(super) fn has_metric(&self, id: i64) -> bool {
        self.catalog.get(MetricId(id)).is_some()
    }
}

pub async fn terms(page: &mut Page<'_>) -> Result<()> {
    let mut rows: Vec<OldAccount> = page.read("accounts", &["metric_id", "user_id"], &[], ROWS_AT_ONCE).await?;
    rows.retain(|row| page.has_metric(row.metric_id));
    let account = |row: &OldAccount| {
        let id = AccountId { metric: MetricId(row.metric_id), user: UserId::trusted(row.user_id.as_str()) };
        Ok((id, Account { terms: from_json(&row.terms)?, ..Account::default() }))
    };
    let copied = rows.iter().map(account).collect::<Result<Vec<_>>>()?;
    accounts::save(page.on, copied.iter().map(|(id, account)| (id, account)).collect()).await?;
    page.add_accounts(rows.iter().map(|row| (row.metric_id, row.user_id.as_str()))).await
}

pub async fn own_prices(page: &mut Page<'_>) -> Result<()> {
    let renamed = [("version", "CAST(0 AS BIGINT)"), ("prices", "history")];
    let mut rows: Vec<own_prices::Model> = page.read("own_prices", &["metric_id", "user_id"], &renamed, 32).await?;
    rows.retain(|row| page.has_metric(row.metric_id));
    rows.iter_mut().for_each(|row| row.customer = customer(&row.user_id));
    page.add_accounts(rows.iter().map(|row| (row.metric_id, row.user_id.as_str()))).await?;
    bulk::insert(page.on, own_prices::TABLE, rows, "").await
}

pub async fn alarms(page: &mut Page<'_>) -> Result<()> {
    let mut rows: Vec<alarms::Model> = page.read("alarms", &["metric_id", "user_id", "id"], &[], ROWS_AT_ONCE).await?;
    rows.retain(|row| page.has_metric(row.metric_id));
    for row in &mut rows {
        (row.customer, row.window_end) = (customer(&row.user_id), window(row.window_start, row.window_end).end);
    }
    page.add_accounts(rows.iter().map(|row| (row.metric_id, row.user_id.as_str()))).await?;
    bulk::insert(page.on, alarms::TABLE, rows, "").await
}

pub async fn messages(page: &mut Page<'_>) -> Result<()> {
    #[derive(Deserialize)]
    struct Body {
        data: About,
    }
    /// A statement has the first, and an alarm the second.
    #[derive(Deserialize)]
    struct About {
        user_id: Option<String>,
        scope: Option<String>,
    }
    let mut rows: Vec<Message> = page.read("outbox", &["id"], &[], ROWS_AT_ONCE).await?;
    for row in &mut rows {
        let About { user_id, scope } = from_json::<Body>(&row.body)?.data;
        row.customer =
            customer(user_id.as_deref().or(scope.as_ref().and_then(|it| it.strip_prefix("user:"))).unwrap_or_default());
    }
    bulk::insert(page.on, outbox::TABLE, rows, "").await
}

pub async fn statements(page: &mut Page<'_>) -> Result<()> {
    let index = "CREATE INDEX IF NOT EXISTS meter_old_statements_by_user ON meter_old_statements (user_id)";
    page.on.execute_unprepared(index).await?;
    let number = "(SELECT count(*) FROM meter_old_statements other WHERE other.user_id = meter_old_statements.user_id \
        AND (other.closed_at, other.to_at, other.id) \
        <= (meter_old_statements.closed_at, meter_old_statements.to_at, meter_old_statements.id))";
    let added = [
        ("for_all", "CAST(0 AS BIGINT)"),
        ("number", number),
        ("zone", "'UTC'"),
        ("payment", "''"),
        ("package", "''"),
        ("month", "CAST(0 AS BIGINT)"),
    ];
    let mut rows: Vec<statements::Model> = page.read("statements", &["id"], &added, 1000).await?;
    for row in &mut rows {
        row.customer = customer(&row.user_id);
        // Its zone was not kept, and midnight is nowhere more than 12 hours after UTC's.
        row.month = Month::at(row.from_at.max(row.to_at - DAY / 2 - 1), &TimeZone::UTC).number();
    }
    page.add_payers(rows.iter().map(|row| row.user_id.as_str()).collect()).await?;
    bulk::insert(page.on, statements::TABLE, rows, "").await
}

pub async fn charges(page: &mut Page<'_>) -> Result<()> {
    let mut rows: Vec<charges::Model> = page.read("charges", &["user_id", "key"], &[], ROWS_AT_ONCE).await?;
    rows.iter_mut().for_each(|row| row.customer = customer(&row.user_id));
    bulk::insert(page.on, charges::TABLE, rows, "").await
}
