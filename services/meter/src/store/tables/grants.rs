//! Grants of credit.

use sea_orm::ConnectionTrait;
use snug_api::Result;
use snug_api::list::Page;
use snug_sql::Sql;

use super::keys::{AccountSince, ByAccount, ByKey, OF_ACCOUNT};
use crate::ledger::WorkingSet;
use crate::store::bulk::{self, Found};
use crate::store::pages::{self, Seek};
use crate::store::query::{self, Fields, Parameters, Row, from_json, row, to_json};
use crate::values::grant::Grant;
use crate::values::names::{AccountId, AccountKey, Key, MetricId};

pub const TABLE: &str = "meter_grants";
const OF_ONE: &str = "FROM meter_grants WHERE customer = $1 AND metric_id = $2 AND user_id = $3";

row! {
    struct GrantRow {
        customer: i64,
        metric_id: i64,
        user_id: String,
        key: String,
        created_at: i64,
        open_until: i64,
        fields: String,
    }
}

row! {
    struct Named { key: String }
}

pub async fn load(on: &impl ConnectionTrait, set: &mut WorkingSet) -> Result<()> {
    let wanted = set.grants.take_wanted();
    for Found { place, row } in bulk::find(on, TABLE, wanted.iter().map(ByKey::new).collect()).await? {
        set.grants.found(wanted[place].clone(), Fields::parse(row)?);
    }
    Ok(())
}

/// For each key, the grants that have anything to do with usage from its time on.
pub async fn open(on: &impl ConnectionTrait, keys: Vec<AccountSince>) -> Result<Vec<Vec<Grant>>> {
    let count = keys.len();
    let found = bulk::matching(on, TABLE, keys, &format!("{OF_ACCOUNT} AND stored.open_until > given.since")).await?;
    bulk::by_place(count, found, Fields::parse)
}

/// The user of one that was voided for less than statements have drawn from it, if there is any.
pub async fn any_cut_short(on: &impl ConnectionTrait, wallet: MetricId) -> Result<Option<String>> {
    let select =
        format!("SELECT {} FROM {TABLE} WHERE metric_id = $1 AND fields LIKE '%\"voided\":{{%'", GrantRow::columns());
    for GrantRow { user_id, fields, .. } in query::all(on, &select, [wallet.0.into()]).await? {
        let grant: Grant = from_json(&fields)?;
        if grant.settled > grant.capacity() {
            return Ok(Some(user_id));
        }
    }
    Ok(None)
}

pub async fn save(on: &impl ConnectionTrait, grants: Vec<(&AccountId, &Grant)>) -> Result<()> {
    let row = |(account, grant): (_, &Grant)| {
        let ByAccount { customer, metric_id, user_id } = ByAccount::new(account);
        let (key, created_at, open_until) = (String::from(&grant.key), grant.created_at, grant.open_until());
        Ok(GrantRow { customer, metric_id, user_id, key, created_at, open_until, fields: to_json(grant)? })
    };
    let conflict = bulk::replacing("customer, metric_id, user_id, key", &["open_until", "fields"]);
    bulk::insert(on, TABLE, grants.into_iter().map(row).collect::<Result<_>>()?, &conflict).await
}

pub async fn count(sql: &Sql, account: &AccountId) -> Result<i64> {
    pages::count(sql, OF_ONE, Parameters::of(ByAccount::new(account))).await
}

/// Newest first.
pub async fn list(sql: &Sql, account: &AccountId, page: Page) -> Result<Vec<AccountKey>> {
    let range = format!("{OF_ONE} AND customer >= 0");
    let seek = Seek::numbered(range, "created_at DESC, key", page, Parameters::of(ByAccount::new(account)));
    let found = seek.read(sql).await?;
    Ok(found.into_iter().map(|Named { key }| AccountKey::new(account, &Key::trusted(key))).collect())
}
