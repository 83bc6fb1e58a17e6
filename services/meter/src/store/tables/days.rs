//! The rollups, summed by the day in UTC. Triggers keep them, and this sums what is older than those.

use snug_runtime::Result;
use snug_runtime::sql::{Scan, Sql};

use super::{metrics, rollups};
use crate::store::locks;
use crate::store::parts::Parts;
use crate::store::planning;
use crate::store::query::{self, Number, Parameters, Row, row};
use crate::values::calendar::{DAY, day_of};
use crate::values::names::MetricId;

pub const TABLE: &str = "meter_days";
const UNFILLED: &str = "meter_days_unfilled";

/// About. A step holds up the ledger for as long as one of its own transactions would.
const ROLLUPS_AT_ONCE: usize = 2000;

row! {
    /// A place in the order of the rollups' key.
    struct Mark { metric_id: i64, user_id: String, bucket: i64 }
}

/// Whether they hold all of a metric's usage.
pub async fn are_filled(scan: &mut Scan, metric: MetricId) -> Result<bool> {
    let mut filled = true;
    let select = format!("SELECT metric_id FROM {UNFILLED} WHERE metric_id = $1");
    let visit = |_: Number| {
        filled = false;
        Ok(())
    };
    query::each(scan, select, [metric.0.into()], visit).await?;
    Ok(filled)
}

/// Takes one step, and returns whether there was one to take.
pub async fn fill_some(sql: &Sql) -> Result<bool> {
    let next = format!("SELECT {} FROM {UNFILLED} ORDER BY metric_id LIMIT 1", Mark::columns());
    if query::first::<Mark>(sql.reader(), &next, []).await?.is_none() {
        return Ok(false);
    }
    let transaction = sql.begin_with(planning::BY_INDEX).await?;
    locks::take_all(&transaction).await?;
    planning::afresh(&transaction).await?;
    let forget_deleted = format!("DELETE FROM {UNFILLED} WHERE metric_id NOT IN (SELECT id FROM {})", metrics::TABLE);
    query::execute(&transaction, &forget_deleted, []).await?;
    if let Some(start) = query::first::<Mark>(&transaction, &next, []).await? {
        let metric = start.metric_id;
        let mut parameters = Parameters::from([metric.into(), start.user_id.into(), start.bucket.into()]);
        let mut rows = format!("{} WHERE metric_id = $1 AND (user_id, bucket) >= ($2, $3)", rollups::TABLE);
        let last =
            format!("SELECT {} FROM {rows} ORDER BY user_id, bucket LIMIT 1 OFFSET {ROLLUPS_AT_ONCE}", Mark::columns());
        let last = query::first::<Mark>(&transaction, &last, parameters.clone()).await?;
        query::execute(&transaction, &format!("DELETE FROM {UNFILLED} WHERE metric_id = $1"), [metric.into()]).await?;
        if let Some(Mark { user_id, bucket, .. }) = last {
            let end = day_of(bucket) + DAY;
            rows += &format!(" AND (user_id, bucket) < ({}, {})", parameters.add(user_id.clone()), parameters.add(end));
            let resume = format!("INSERT INTO {UNFILLED} VALUES ($1, $2, $3)");
            query::execute(&transaction, &resume, [metric.into(), user_id.into(), end.into()]).await?;
        }
        query::execute(&transaction, &sum_up(&rows), parameters).await?;
    }
    transaction.commit().await?;
    Ok(true)
}

/// A statement that replaces the days of some rollups, which must be whole days.
fn sum_up(rollups: &str) -> String {
    format!(
        "INSERT INTO {TABLE} SELECT metric_id, user_id, bucket - bucket % {DAY}, dimensions, price, sum(events), {} \
         FROM {rollups} GROUP BY 1, 2, 3, 4, 5 \
         ON CONFLICT (metric_id, user_id, bucket, dimensions, price) DO UPDATE SET events = excluded.events, \
         billions = excluded.billions, ones = excluded.ones, billionths = excluded.billionths",
        Parts::SUMS
    )
}
