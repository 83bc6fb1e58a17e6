//! The periods that are closed for all users.

use sea_orm::{ConnectionTrait, DatabaseTransaction};
use snug_api::Result;
use snug_base::time::Micros;

use crate::billing::{CloseForAll, PayerKey, Start};
use crate::store::bulk;
use crate::store::query::{self, Number, Row, row};
use crate::values::calendar::Window;
use crate::values::names::Customer;

const TABLE: &str = "meter_closes";

row! {
    struct CloseRow { to_at: i64, from_at: i64, start_kind: i64, last_customer: i64, last_user_id: String, finished: i64 }
}

/// Oldest first.
pub async fn all(on: &impl ConnectionTrait) -> Result<Vec<CloseForAll>> {
    let rows = query::all(on, &format!("SELECT {} FROM {TABLE} ORDER BY to_at", CloseRow::columns()), []).await?;
    let close = |row: CloseRow| CloseForAll {
        period: Window { start: row.from_at, end: row.to_at },
        start: [Start::AfterGap, Start::Omitted]
            .into_iter()
            .find(|&it| it as i64 == row.start_kind)
            .unwrap_or(Start::Given),
        reached: (row.finished == 0)
            .then_some(PayerKey { customer: Customer(row.last_customer as u32), user: row.last_user_id }),
    };
    Ok(rows.into_iter().map(close).collect())
}

/// 0 if there is none.
pub async fn last_end(on: &impl ConnectionTrait) -> Result<Micros> {
    let last = query::first(on, &format!("SELECT coalesce(max(to_at), 0) FROM {TABLE}"), []).await?;
    Ok(last.map_or(0, |Number { number }| number))
}

/// Calls that work on one take turns, a page at a time.
pub async fn lock(transaction: &DatabaseTransaction, period: Window) -> Result<()> {
    let update = format!("UPDATE {TABLE} SET finished = finished WHERE to_at = $1");
    query::execute(transaction, &update, [period.end.into()]).await.map(drop)
}

pub async fn save(on: &impl ConnectionTrait, CloseForAll { period, start, reached }: &CloseForAll) -> Result<()> {
    let PayerKey { customer, user } = reached.clone().unwrap_or_default();
    let row = CloseRow {
        to_at: period.end,
        from_at: period.start,
        start_kind: *start as i64,
        last_customer: customer.into(),
        last_user_id: user,
        finished: reached.is_none().into(),
    };
    bulk::insert(on, TABLE, vec![row], &bulk::replacing("to_at", &["last_customer", "last_user_id", "finished"])).await
}
