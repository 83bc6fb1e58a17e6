//! Reads and housekeeping that need no account's lock.

use std::collections::HashMap;

use futures_util::TryStreamExt;
use sea_orm::{ConnectionTrait, QueryResult, StreamTrait, TryGetableMany, Value};
use snug_proto::meter::Alarm;
use snug_runtime::Result;
use snug_runtime::list::{Listing, Page};
use snug_runtime::sql::Sql;
use snug_runtime::time::Micros;

use super::rows::{Rows, row};
use super::{Whose, columns, from_json, load};
use crate::ledger::Balance;
use crate::metric::Metric;
use crate::quota::{Standing, Terms};
use crate::window::Window;

pub struct Queries(pub Sql);

impl Queries {
    async fn rows<T: TryGetableMany>(&self, select: &str, values: impl IntoIterator<Item = Value>) -> Result<Vec<T>> {
        self.0.reader().query_all_raw(self.0.statement(select, values)).await?.iter().map(columns).collect()
    }

    /// Visits a result row by row, so that its size does not matter.
    pub(super) async fn each(
        &self,
        select: &str,
        values: Vec<Value>,
        mut visit: impl FnMut(&QueryResult) -> Result<()>,
    ) -> Result<()> {
        let mut rows = self.0.reader().stream_raw(self.0.statement(select, values)).await?;
        while let Some(row) = rows.try_next().await? {
            visit(&row)?;
        }
        Ok(())
    }

    pub async fn standing(&self, metric: &Metric, user: &str) -> Result<Standing> {
        let select = "SELECT terms, granted FROM meter_accounts WHERE metric_id = $1 AND user_id = $2";
        let found = self.rows::<(String, String)>(select, row![metric.id, user]).await?.pop();
        found.map_or(Ok(Standing::default()), |(terms, granted)| load::standing(&terms, &granted))
    }

    pub async fn balance(&self, metric: &Metric, user: &str, window: Window) -> Result<Balance> {
        let select = "SELECT used, reserved FROM meter_balances \
            WHERE metric_id = $1 AND user_id = $2 AND window_start = $3 AND window_end = $4";
        let found = self.rows::<(String, String)>(select, row![metric.id, user, window.start, window.end]).await?.pop();
        let Some((used, reserved)) = found else { return Ok(Balance::default()) };
        Ok(Balance { used: used.parse()?, reserved: reserved.parse()?, ..Balance::default() })
    }

    /// The users of those reservations that exist, by place in the list. Each is a metric's id and its own.
    pub async fn holders(&self, reservations: Vec<(i64, &str)>) -> Result<HashMap<i64, String>> {
        let mut rows = Rows::new(["place", "metric_id", "id"]);
        (0_i64..).zip(reservations).for_each(|(place, (metric, id))| rows.push(row![place, metric, id]));
        rows.find(self.0.reader(), "meter_reservations", "user_id").await?.iter().map(columns).collect()
    }

    /// The metric, user and id of open reservations that are past their time.
    pub async fn overdue(&self, now: Micros, limit: usize) -> Result<Vec<(String, String, String)>> {
        let select = "SELECT m.name, r.user_id, r.id FROM meter_reservations r JOIN meter_metrics m ON m.id = r.metric_id \
            WHERE r.status = 1 AND r.expires_at < $1 ORDER BY r.expires_at LIMIT $2";
        self.rows(select, row![now, limit as i64]).await
    }

    /// A page of the users that have terms, and their number.
    pub async fn users(&self, metric: &Metric, listing: &Listing) -> Result<(Vec<(String, Terms)>, i64)> {
        let order = if listing.descending { "DESC" } else { "ASC" };
        let select = format!(
            "SELECT user_id, terms FROM meter_accounts WHERE metric_id = $1 AND terms <> 'null' ORDER BY user_id {order}"
        );
        let (mut page, mut total) = (Vec::new(), 0);
        let visit = |found: &QueryResult| {
            let (user, terms): (String, String) = columns(found)?;
            let terms: Terms = from_json(&terms)?;
            if listing.matches(&format!("{user} {}", terms.tier.as_deref().unwrap_or_default())) {
                total += 1;
                if total > listing.page.offset() && (page.len() as i64) < listing.page.size {
                    page.push((user, terms));
                }
            }
            Ok(())
        };
        self.each(&select, row![metric.id].into(), visit).await?;
        Ok((page, total))
    }

    /// A page of alarms, newest first, and their number.
    pub async fn alarms(&self, metric: &Metric, whose: &Whose, page: Page) -> Result<(Vec<Alarm>, i64)> {
        let mut values = Vec::from(row![metric.id]);
        let from = format!("FROM meter_alarms WHERE metric_id = $1 {}", whose.condition(&mut values));
        let total = self.rows(&format!("SELECT count(*) {from}"), values.clone()).await?.pop().unwrap_or(0);
        let order = format!(
            "ORDER BY triggered_at DESC, ordinal DESC, user_id LIMIT {} OFFSET {}",
            page.size,
            page.offset().min(total)
        );
        let rows = self
            .rows(&format!("SELECT id, user_id, threshold, used, level, triggered_at {from} {order}"), values)
            .await?;
        Ok((rows.into_iter().map(|row| alarm(metric, row)).collect(), total))
    }

    /// Removes some rows of a deleted metric, in steps short enough to hold up no one. Returns whether there was one.
    pub async fn purge(&self, now: Micros) -> Result<bool> {
        let Some(id) =
            self.rows::<i64>("SELECT metric_id FROM meter_purges WHERE due_at <= $1 LIMIT 1", row![now]).await?.pop()
        else {
            return Ok(false);
        };
        let place = if self.0.is_postgres() { "ctid" } else { "rowid" };
        for table in ["reservations", "events", "rollups", "balances", "accounts", "grants", "alarms", "purges"] {
            let some = format!("SELECT {place} FROM meter_{table} WHERE metric_id = $1 LIMIT 5000");
            // As an array, PostgreSQL goes straight to the rows.
            let among = if self.0.is_postgres() { format!("= ANY (ARRAY({some}))") } else { format!("IN ({some})") };
            let delete = self.0.statement(format!("DELETE FROM meter_{table} WHERE {place} {among}"), row![id]);
            if self.0.writer().execute_raw(delete).await?.rows_affected() > 0 {
                break;
            }
        }
        Ok(true)
    }
}

pub(super) fn alarm(
    metric: &Metric,
    (alarm_id, user, threshold, usage, limit, at): (String, String, String, String, String, Micros),
) -> Alarm {
    let (metric, scope, status) = (metric.name.clone(), format!("user:{user}"), "triggered".to_owned());
    Alarm { alarm_id, metric, scope, threshold, usage, limit, status, triggered_at: snug_proto::timestamp(at) }
}
