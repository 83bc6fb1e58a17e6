//! Refusals, by the minute.

use std::ops::Range;

use sea_orm::ExprTrait;
use snug_api::{Error, Result};
use snug_base::time::Micros;
use snug_sql::{Sql, Transaction};

use super::keys::{ByCustomer, ByTeam};
use crate::store::bulk;
use crate::store::entity::*;
use crate::store::pages::{self, Seek};
use crate::values::names::{UserId, Whose};
use crate::values::refusal::{Blocker, Cause, RefusalCount, RefusalKey};
use crate::values::units::Units;

entity! {
    "meter_refusals" key {
        customer: i64, at: i64, user_id: String, metric: String, blocking_metric: String, blocking_user_id: String
    }
    refused: i64, largest: String,
}

impl Model {
    fn new(RefusalKey { minute, user, metric, cause }: &RefusalKey, count: RefusalCount) -> Self {
        let [blocking_metric, blocking_user_id] = match cause {
            Cause::Budget(Blocker { metric, user }) => [metric.clone(), user.into()],
            Cause::Suspended => Default::default(),
        };
        Self {
            customer: user.customer().into(),
            at: *minute,
            user_id: user.into(),
            metric: metric.clone(),
            blocking_metric,
            blocking_user_id,
            refused: count.count,
            largest: format!("{:039}", count.largest.billionths()),
        }
    }

    fn refusal(self) -> Result<(RefusalKey, RefusalCount)> {
        let blocker = Blocker { metric: self.blocking_metric, user: UserId::trusted(self.blocking_user_id) };
        let cause = if blocker.metric.is_empty() { Cause::Suspended } else { Cause::Budget(blocker) };
        let largest = Units::from_billionths(self.largest.parse().map_err(Error::internal)?);
        let key = RefusalKey { minute: self.at, user: UserId::trusted(self.user_id), metric: self.metric, cause };
        Ok((key, RefusalCount { count: self.refused, largest }))
    }
}

pub async fn add(on: &Transaction, refusals: &[(RefusalKey, RefusalCount)]) -> Result<()> {
    let conflict = format!(
        "ON CONFLICT ({KEY}) DO UPDATE SET refused = {TABLE}.refused + excluded.refused, \
         largest = CASE WHEN excluded.largest > {TABLE}.largest THEN excluded.largest ELSE {TABLE}.largest END"
    );
    bulk::insert(on, TABLE, refusals.iter().map(|(key, count)| Model::new(key, *count)).collect(), &conflict).await
}

/// Those of a user and everyone below it, newest first.
pub async fn list(
    sql: &Sql,
    user: &UserId,
    minutes: Range<Micros>,
    after: Option<RefusalKey>,
    limit: i64,
) -> Result<Vec<(RefusalKey, RefusalCount)>> {
    let columns = [Column::At, Column::UserId, Column::Metric, Column::BlockingMetric, Column::BlockingUserId];
    let later = |key: RefusalKey| {
        let Model { at, user_id, metric, blocking_metric, blocking_user_id, .. } = Model::new(&key, Default::default());
        let texts = [user_id, metric, blocking_metric, blocking_user_id].map(Expr::val);
        Expr::tuple(columns.map(Expr::col)).lt(Expr::tuple([Expr::val(at)].into_iter().chain(texts)))
    };
    let rows = only(&Whose::Team(user.clone())).add(Column::At.gte(minutes.start)).add(Column::At.lt(minutes.end));
    let ranges = vec![Entity::find().filter(rows.add_option(after.map(later)))];
    let seek = Seek { ranges, order: columns.map(|column| (column, Order::Desc)).into(), limit, offset: 0 };
    pages::read(sql, seek.select()).await?.into_iter().map(Model::refusal).collect()
}

/// Removes some of those of a user and everyone below it. If it returns fewer than `limit`, none is left.
pub async fn erase(on: &Transaction, user: &UserId, limit: usize) -> Result<usize> {
    let team = vec![ByTeam::new(user, true)];
    Ok(bulk::take::<_, ByCustomer>(on, TABLE, team, &ByTeam::holds("stored"), limit).await?.len())
}

/// Removes the oldest minute, if it began by a time. Returns whether there was one.
pub async fn drop_oldest(sql: &Sql, by: Micros) -> Result<bool> {
    let old =
        Entity::find().filter(in_index("refused > 0")).filter(Column::At.lte(by)).select_only().column(Column::At);
    let oldest = Seek { ranges: vec![old], order: vec![(Column::At, Order::Asc)], limit: 1, offset: 0 };
    let Some(at) = pages::read::<i64>(sql, oldest.select()).await?.pop() else { return Ok(false) };
    let minute = Entity::delete_many().filter(in_index("refused > 0")).filter(Column::At.eq(at));
    Ok(minute.exec(sql.writer()).await.map(|_| true)?)
}
