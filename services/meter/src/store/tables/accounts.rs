//! The accounts. Every other row of a metric belongs to one, so these also say who is in a team.

use std::collections::HashMap;

use snug_api::Result;
use snug_base::time::Micros;
use snug_sql::Scan;

use super::keys::{ByAccount, ByUser, OF_ACCOUNT, OF_USER};
use super::profiles;
use crate::ledger::{Account, GrantTotals};
use crate::store::bulk::{self, Found};
use crate::store::entity::*;
use crate::store::pages::{self, PageStart, Seek};
use crate::store::query::{Parameters, from_json, from_json_or_empty, row, to_json, to_json_or_empty};
use crate::values::names::{AccountId, MetricId, UserId, Whose};
use crate::values::quota::AccountTerms;

entity! {
    "meter_accounts" key { customer: i64, user_id: String, metric_id: i64 }
    terms: String, grants: String, balance: String,
}

row! {
    struct Contents { terms: String, grants: String, balance: String }
}

row! {
    struct Outline { metric_id: i64, terms: String, grants: String }
}

impl Model {
    fn new(id: &AccountId, Account { terms, grants, balance }: &Account) -> Result<Self> {
        let ByAccount { customer, metric_id, user_id } = ByAccount::new(id);
        let balance = balance.as_ref().map(to_json).transpose()?.unwrap_or_default();
        Ok(Self {
            customer,
            metric_id,
            user_id,
            terms: to_json_or_empty(terms)?,
            grants: to_json_or_empty(grants)?,
            balance,
        })
    }
}

pub async fn load(on: &impl Connection, ids: Vec<&AccountId>) -> Result<HashMap<AccountId, Account>> {
    let found = bulk::find(on, TABLE, ids.iter().map(|id| ByAccount::new(id)).collect()).await?;
    let read = |Found { place, row: Contents { terms, grants, balance } }| {
        // A balance is a cache, so one that another release wrote is just counted again.
        let balance = serde_json::from_str(&balance).ok();
        let account = Account { terms: from_json_or_empty(&terms)?, grants: from_json_or_empty(&grants)?, balance };
        Ok((AccountId::clone(ids[place]), account))
    };
    found.into_iter().map(read).collect()
}

/// Those of each user, with no balance.
pub async fn of_users(on: &impl Connection, users: &[&UserId]) -> Result<Vec<Vec<(MetricId, Account)>>> {
    let found = bulk::matching(on, TABLE, users.iter().map(|user| ByUser::new(user)).collect(), OF_USER).await?;
    bulk::by_place(users.len(), found, |Outline { metric_id, terms, grants }| {
        let account =
            Account { terms: from_json_or_empty(&terms)?, grants: from_json_or_empty(&grants)?, balance: None };
        Ok((MetricId(metric_id), account))
    })
}

pub async fn save(on: &impl Connection, accounts: Vec<(&AccountId, &Account)>) -> Result<()> {
    let rows = accounts.into_iter().map(|(id, account)| Model::new(id, account)).collect::<Result<_>>()?;
    bulk::insert(on, TABLE, rows, &bulk::replacing(KEY, &["terms", "grants", "balance"])).await
}

/// Their balances are then counted again.
pub async fn save_totals(on: &impl Connection, totals: Vec<(AccountId, GrantTotals)>) -> Result<()> {
    let row = |(id, grants)| Model::new(&id, &Account { grants, ..Account::default() });
    let rows = totals.into_iter().map(row).collect::<Result<_>>()?;
    bulk::insert(on, TABLE, rows, &bulk::replacing(KEY, &["grants", "balance"])).await
}

/// Adds those that do not exist.
pub async fn add(on: &impl Connection, ids: impl IntoIterator<Item = AccountId>, now: Micros) -> Result<()> {
    let ids: Vec<_> = ids.into_iter().collect();
    profiles::add(on, ids.iter().map(|id| &id.user), now).await?;
    let rows = ids.iter().map(|id| Model::new(id, &Account::default())).collect::<Result<_>>()?;
    bulk::insert_missing(on, TABLE, rows).await
}

/// Has some users' balances counted again: under these metrics, or with none under all.
pub async fn drop_balances(on: &impl Connection, whose: &Whose, metrics: &[MetricId]) -> Result<()> {
    let under = (!metrics.is_empty()).then(|| Column::MetricId.is_in(metrics.iter().map(|metric| metric.0)));
    let rows = only(whose).add_option(under).add(Column::Balance.ne(""));
    Ok(Entity::update_many().col_expr(Column::Balance, Expr::val("")).filter(rows).exec(on).await.map(drop)?)
}

/// A table expression for the rows of `table` that meet `condition`, under the metric that `$1` names. They are read
/// account by account, so the work does not grow with the rows that the condition leaves out.
pub fn rows_of(scan: &Scan, whose: &Whose, table: &str, condition: &str, parameters: &mut Parameters) -> String {
    let only = if let Whose::Everyone = whose { "AND metric_id > 0".to_owned() } else { parameters.only(whose) };
    // Of a plain column, SQLite would apply a team's range to the join too, and read the whole team for each member.
    let accounts =
        format!("SELECT customer, metric_id, user_id || '' AS user_id FROM {TABLE} WHERE metric_id = $1 {only}");
    let routed = parameters.routed(scan.is_distributed(), whose);
    let join = bulk::join_for(scan.is_postgres(), table, "stored", &format!("{OF_ACCOUNT} AND {condition} {routed}"));
    format!("(SELECT stored.* FROM ({accounts}) given {join}) found")
}

fn having_terms(metric: MetricId) -> Select<Entity> {
    Entity::find().filter(Column::MetricId.eq(metric.0)).filter(in_index("terms <> ''"))
}

pub async fn count_with_terms(scan: &mut Scan, metric: MetricId) -> Result<i64> {
    Ok(pages::scan(scan, pages::counting(having_terms(metric))).await?.pop().unwrap_or(0))
}

/// A page of the users that have terms, in order.
pub async fn with_terms(
    scan: &mut Scan,
    metric: MetricId,
    descending: bool,
    start: &PageStart<UserId>,
    limit: i64,
) -> Result<Vec<(UserId, AccountTerms)>> {
    let rows = having_terms(metric).select_only().columns([Column::UserId, Column::Terms]);
    let range = match start {
        PageStart::Offset(_) => rows,
        PageStart::After(user) if descending => rows.filter(Column::UserId.lt(user.as_ref())),
        PageStart::After(user) => rows.filter(Column::UserId.gt(user.as_ref())),
    };
    let order = vec![(Column::UserId, if descending { Order::Desc } else { Order::Asc })];
    let seek = Seek { ranges: vec![range], order, limit, offset: start.offset() };
    let rows: Vec<(String, String)> = pages::scan(scan, seek.select()).await?;
    rows.into_iter().map(|(user, terms)| Ok((UserId::trusted(user), from_json(&terms)?))).collect()
}
