//! Grants of credit.

use snug_api::Result;
use snug_api::list::Page;
use snug_sql::Sql;

use super::keys::{AccountSince, ByAccount, ByKey, OF_ACCOUNT};
use crate::ledger::WorkingSet;
use crate::store::bulk::{self, Found};
use crate::store::entity::*;
use crate::store::pages::{self, Seek};
use crate::store::query::{Fields, from_json, to_json};
use crate::values::grant::Grant;
use crate::values::names::{AccountId, AccountKey, Key, MetricId};

entity! {
    "meter_grants" key { customer: i64, metric_id: i64, user_id: String, key: String }
    created_at: i64, open_until: i64, fields: String,
}

pub async fn load(on: &impl Connection, set: &mut WorkingSet) -> Result<()> {
    let wanted = set.grants.take_wanted();
    for Found { place, row } in bulk::find(on, TABLE, wanted.iter().map(ByKey::new).collect()).await? {
        set.grants.found(wanted[place].clone(), Fields::parse(row)?);
    }
    Ok(())
}

/// For each key, the grants that have anything to do with usage from its time on.
pub async fn open(on: &impl Connection, keys: Vec<AccountSince>) -> Result<Vec<Vec<Grant>>> {
    let count = keys.len();
    let found = bulk::matching(on, TABLE, keys, &format!("{OF_ACCOUNT} AND stored.open_until > given.since")).await?;
    bulk::by_place(count, found, Fields::parse)
}

/// The user of one that was voided for less than statements have drawn from it, if there is any.
pub async fn any_cut_short(on: &impl Connection, wallet: MetricId) -> Result<Option<String>> {
    let voided = Entity::find().filter(Column::MetricId.eq(wallet.0)).filter(Column::Fields.contains(r#""voided":{"#));
    for Model { user_id, fields, .. } in voided.all(on).await? {
        let grant: Grant = from_json(&fields)?;
        if grant.settled > grant.capacity() {
            return Ok(Some(user_id));
        }
    }
    Ok(None)
}

pub async fn save(on: &impl Connection, grants: Vec<(&AccountId, &Grant)>) -> Result<()> {
    let row = |(account, grant): (_, &Grant)| {
        let ByAccount { customer, metric_id, user_id } = ByAccount::new(account);
        let (key, created_at, open_until) = (String::from(&grant.key), grant.created_at, grant.open_until());
        Ok(Model { customer, metric_id, user_id, key, created_at, open_until, fields: to_json(grant)? })
    };
    let conflict = bulk::replacing(KEY, &["open_until", "fields"]);
    bulk::insert(on, TABLE, grants.into_iter().map(row).collect::<Result<_>>()?, &conflict).await
}

fn of(account: &AccountId) -> Select<Entity> {
    Entity::find().filter(of_user(&account.user)).filter(Column::MetricId.eq(account.metric.0))
}

pub async fn count(sql: &Sql, account: &AccountId) -> Result<i64> {
    pages::count(sql, of(account)).await
}

/// Newest first.
pub async fn list(sql: &Sql, account: &AccountId, page: Page) -> Result<Vec<AccountKey>> {
    let range = of(account).filter(in_index("customer >= 0")).select_only().column(Column::Key);
    let seek = Seek::numbered(range, vec![(Column::CreatedAt, Order::Desc), (Column::Key, Order::Asc)], page);
    let keys: Vec<String> = pages::read(sql, seek.select()).await?;
    Ok(keys.into_iter().map(|key| AccountKey::new(account, &Key::trusted(key))).collect())
}
