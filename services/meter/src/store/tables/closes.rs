//! The periods that are closed for all users.

use snug_api::Result;
use snug_base::time::Micros;
use snug_sql::Transaction;

use crate::billing::{CloseForAll, PayerKey, Start};
use crate::store::entity::*;
use crate::values::calendar::Window;
use crate::values::names::Customer;

entity! {
    "meter_closes" key { to_at: i64 }
    from_at: i64, start_kind: i64, last_customer: i64, last_user_id: String, finished: i64, zone: String,
}

/// Oldest first.
pub async fn all(on: &impl Connection) -> Result<Vec<CloseForAll>> {
    let rows = Entity::find().order_by_asc(Column::ToAt).all(on).await?;
    let close = |row: Model| CloseForAll {
        period: Window { start: row.from_at, end: row.to_at },
        start: [Start::AfterGap, Start::Omitted]
            .into_iter()
            .find(|&it| it as i64 == row.start_kind)
            .unwrap_or(Start::Given),
        zone: row.zone,
        reached: (row.finished == 0)
            .then_some(PayerKey { customer: Customer(row.last_customer as u32), user: row.last_user_id }),
    };
    Ok(rows.into_iter().map(close).collect())
}

/// 0 if there is none.
pub async fn last_end(on: &impl Connection) -> Result<Micros> {
    Ok(Entity::find().order_by_desc(Column::ToAt).one(on).await?.map_or(0, |last| last.to_at))
}

/// Calls that work on one take turns, a page at a time.
pub async fn lock(transaction: &Transaction, period: Window) -> Result<()> {
    let unchanged = Entity::update_many().col_expr(Column::Finished, Expr::col(Column::Finished));
    Ok(unchanged.filter(Column::ToAt.eq(period.end)).exec(transaction).await.map(drop)?)
}

pub async fn save(on: &impl Connection, CloseForAll { period, start, zone, reached }: &CloseForAll) -> Result<()> {
    let PayerKey { customer, user } = reached.clone().unwrap_or_default();
    let row = Model {
        to_at: period.end,
        from_at: period.start,
        start_kind: *start as i64,
        last_customer: customer.into(),
        last_user_id: user,
        zone: zone.clone(),
        finished: reached.is_none().into(),
    };
    upsert(on, ActiveModel::from(row), &[Column::LastCustomer, Column::LastUserId, Column::Finished]).await
}
