//! The accounts. Every other row of a metric belongs to one, so these also say who is in a team.

use std::collections::HashMap;

use sea_orm::ConnectionTrait;
use snug_api::Result;
use snug_sql::Scan;

use super::keys::{ByAccount, ByUser, OF_ACCOUNT, OF_USER};
use crate::ledger::{Account, GrantTotals};
use crate::store::bulk::{self, Found};
use crate::store::pages::{self, PageStart, Seek};
use crate::store::query::{self, Number, Parameters, from_json, from_json_or_empty, row, to_json, to_json_or_empty};
use crate::values::names::{AccountId, MetricId, UserId, Whose};
use crate::values::quota::AccountTerms;

pub const TABLE: &str = "meter_accounts";
const KEY: &str = "customer, user_id, metric_id";

row! {
    struct AccountRow { customer: i64, metric_id: i64, user_id: String, terms: String, grants: String, balance: String }
}

row! {
    struct Contents { terms: String, grants: String, balance: String }
}

row! {
    struct Outline { metric_id: i64, terms: String, grants: String }
}

row! {
    struct WithTerms { user_id: String, terms: String }
}

impl AccountRow {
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

pub async fn load(on: &impl ConnectionTrait, ids: Vec<&AccountId>) -> Result<HashMap<AccountId, Account>> {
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
pub async fn of_users(on: &impl ConnectionTrait, users: &[&UserId]) -> Result<Vec<Vec<(MetricId, Account)>>> {
    let found = bulk::matching(on, TABLE, users.iter().map(|user| ByUser::new(user)).collect(), OF_USER).await?;
    bulk::by_place(users.len(), found, |Outline { metric_id, terms, grants }| {
        let account =
            Account { terms: from_json_or_empty(&terms)?, grants: from_json_or_empty(&grants)?, balance: None };
        Ok((MetricId(metric_id), account))
    })
}

pub async fn save(on: &impl ConnectionTrait, accounts: Vec<(&AccountId, &Account)>) -> Result<()> {
    let rows = accounts.into_iter().map(|(id, account)| AccountRow::new(id, account)).collect::<Result<_>>()?;
    bulk::insert(on, TABLE, rows, &bulk::replacing(KEY, &["terms", "grants", "balance"])).await
}

/// Their balances are then counted again.
pub async fn save_totals(on: &impl ConnectionTrait, totals: Vec<(AccountId, GrantTotals)>) -> Result<()> {
    let row = |(id, grants)| AccountRow::new(&id, &Account { grants, ..Account::default() });
    bulk::insert(
        on,
        TABLE,
        totals.into_iter().map(row).collect::<Result<_>>()?,
        &bulk::replacing(KEY, &["grants", "balance"]),
    )
    .await
}

/// Adds those that do not exist.
pub async fn add(on: &impl ConnectionTrait, ids: impl IntoIterator<Item = AccountId>) -> Result<()> {
    let rows = ids.into_iter().map(|id| AccountRow::new(&id, &Account::default())).collect::<Result<_>>()?;
    bulk::insert(on, TABLE, rows, "ON CONFLICT DO NOTHING").await
}

/// Has some users' balances counted again: under these metrics, or with none under all.
pub async fn drop_balances(on: &impl ConnectionTrait, whose: &Whose, metrics: &[MetricId]) -> Result<()> {
    let mut parameters = Parameters::default();
    let ids: Vec<_> = metrics.iter().map(|metric| metric.0.to_string()).collect();
    let under = if ids.is_empty() { String::new() } else { format!("AND metric_id IN ({})", ids.join(", ")) };
    let update = format!("UPDATE {TABLE} SET balance = '' WHERE balance <> '' {} {under}", parameters.only(whose));
    query::execute(on, &update, parameters).await.map(drop)
}

/// A table expression for the rows of `table` that meet `condition`, under the metric that `$1` names. They are read
/// account by account, so the work does not grow with the rows that the condition leaves out.
pub fn rows_of(scan: &Scan, whose: &Whose, table: &str, condition: &str, parameters: &mut Parameters) -> String {
    let only = if let Whose::Everyone = whose { "AND metric_id > 0".to_owned() } else { parameters.only(whose) };
    // Of a plain column, SQLite would apply a team's range to the join too, and read the whole team for each member.
    let accounts =
        format!("SELECT customer, metric_id, user_id || '' AS user_id FROM {TABLE} WHERE metric_id = $1 {only}");
    let join = bulk::join_for(scan.is_postgres(), table, "stored", &format!("{OF_ACCOUNT} AND {condition}"));
    format!("(SELECT stored.* FROM ({accounts}) given {join}) found")
}

const WITH_TERMS: &str = "FROM meter_accounts WHERE metric_id = $1 AND terms <> ''";

pub async fn count_with_terms(scan: &mut Scan, metric: MetricId) -> Result<i64> {
    let counted = pages::scan_by_index(scan, format!("SELECT count(*) {WITH_TERMS}"), [metric.0.into()].into()).await?;
    Ok(counted.first().map_or(0, |&Number { number }| number))
}

/// A page of the users that have terms, in order.
pub async fn with_terms(
    scan: &mut Scan,
    metric: MetricId,
    descending: bool,
    start: &PageStart<UserId>,
    limit: i64,
) -> Result<Vec<(UserId, AccountTerms)>> {
    let mut parameters = Parameters::from([metric.0.into()]);
    let (order, follows) = if descending { ("user_id DESC", '<') } else { ("user_id", '>') };
    let range = match start {
        PageStart::Offset(_) => WITH_TERMS.to_owned(),
        PageStart::After(user) => format!("{WITH_TERMS} AND user_id {follows} {}", parameters.add(user.as_ref())),
    };
    let rows = Seek { ranges: vec![range], order, limit, offset: start.offset(), parameters }.scan(scan).await?;
    rows.into_iter().map(|WithTerms { user_id, terms }| Ok((UserId::trusted(user_id), from_json(&terms)?))).collect()
}
