//! What each user has been billed for each metric and period. An adjustment is the difference from this.

use std::collections::BTreeMap;

use sea_orm::ConnectionTrait;
use snug_runtime::Result;

use crate::store::bulk;
use crate::store::query::{self, Parameters, Row, row};
use crate::values::calendar::Window;
use crate::values::money::Currency;
use crate::values::names::{MetricId, UserId, Whose};
use crate::values::statement::{Billed, LineKey, Sum};

const TABLE: &str = "meter_billed";

row! {
    struct BilledRow {
        user_id: String,
        from_at: i64,
        metric_id: i64,
        currency: String,
        to_at: i64,
        units: String,
        amount: String,
        /// Empty for none.
        statement_id: String,
    }
}

pub async fn by_user(on: &impl ConnectionTrait, whose: &Whose) -> Result<BTreeMap<String, BTreeMap<LineKey, Billed>>> {
    let mut parameters = Parameters::default();
    let select = format!("SELECT {} FROM {TABLE} WHERE true {}", BilledRow::columns(), parameters.only(whose));
    let mut all = BTreeMap::<_, BTreeMap<_, _>>::new();
    for row in query::all::<BilledRow>(on, &select, parameters).await? {
        let period = Window { start: row.from_at, end: row.to_at };
        let heading = LineKey { period, metric: MetricId(row.metric_id), currency: Currency::new(&row.currency)? };
        let sum = Sum { units: row.units.try_into()?, amount: row.amount.try_into()? };
        let statement_id = Some(row.statement_id).filter(|id| !id.is_empty());
        all.entry(row.user_id).or_default().insert(heading, Billed { sum, statement_id });
    }
    Ok(all)
}

pub async fn save(on: &impl ConnectionTrait, billed: Vec<(UserId, LineKey, Billed)>) -> Result<()> {
    let row = |(user, heading, Billed { sum, statement_id }): (UserId, LineKey, _)| BilledRow {
        user_id: user.to_string(),
        from_at: heading.period.start,
        metric_id: heading.metric.0,
        currency: heading.currency.name().to_owned(),
        to_at: heading.period.end,
        units: sum.units.into(),
        amount: sum.amount.into(),
        statement_id: statement_id.unwrap_or_default(),
    };
    let conflict = "ON CONFLICT (user_id, from_at, metric_id, currency) DO UPDATE SET units = excluded.units, amount = excluded.amount";
    bulk::insert(on, TABLE, billed.into_iter().map(row).collect(), conflict).await
}

pub async fn erase(on: &impl ConnectionTrait, user: &UserId) -> Result<()> {
    query::execute(on, &format!("DELETE FROM {TABLE} WHERE user_id = $1"), [user.as_ref().into()]).await.map(drop)
}

pub async fn purge(on: &impl ConnectionTrait, metric: MetricId) -> Result<()> {
    query::execute(on, &format!("DELETE FROM {TABLE} WHERE metric_id = $1"), [metric.0.into()]).await.map(drop)
}
