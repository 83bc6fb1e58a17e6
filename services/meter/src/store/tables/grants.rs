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

/// As `open_until`, for a row that holds only the use of a cycle's grant. It is found by its key alone.
const OF_A_CYCLE: i64 = -1;

entity! {
    "meter_grants" key { customer: i64, metric_id: i64, user_id: String, key: String }
    created_at: i64, open_until: i64, fields: String,
}

pub async fn load(on: &impl Connection, set: &mut WorkingSet) -> Result<()> {
    let wanted = set.grants.take_wanted();
    let found = bulk::find(on, TABLE, wanted.iter().map(ByKey::new).collect()).await?;
    for (key, mut stored) in wanted.iter().zip(bulk::by_place(wanted.len(), found, Fields::parse::<Grant>)?) {
        let AccountId { metric, user } = &key.account;
        let renewed =
            set.own_prices.timelines.get(user).and_then(|timeline| timeline.grant(*metric, &key.key, set.now));
        let grant = match renewed {
            Some(renewed) => Some(stored.into_iter().fold(renewed, Grant::used_as)),
            None => stored.pop(),
        };
        grant.into_iter().for_each(|grant| set.grants.found(key.clone(), grant));
    }
    Ok(())
}

/// Gives the grants of cycles what has been stored of their use. Each account comes with its own.
pub async fn add_use(on: &impl Connection, mut all: Vec<(&AccountId, Vec<Grant>)>) -> Result<Vec<Vec<Grant>>> {
    let keys =
        all.iter().flat_map(|(id, grants)| grants.iter().map(|grant| ByKey::new(&AccountKey::new(id, &grant.key))));
    let found = bulk::find(on, TABLE, keys.collect()).await?;
    let mut grants: Vec<_> = all.iter_mut().flat_map(|(_, grants)| grants).collect();
    for Found { place, row } in found {
        *grants[place] = grants[place].clone().used_as(Fields::parse(row)?);
    }
    Ok(all.into_iter().map(|(_, grants)| grants).collect())
}

/// For each key, the grants that have anything to do with usage from its time on. Those of cycles are not among them.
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
        let (key, created_at) = (String::from(&grant.key), grant.created_at);
        let open_until = if grant.usual_expiry.is_some() { OF_A_CYCLE } else { grant.open_until() };
        Ok(Model { customer, metric_id, user_id, key, created_at, open_until, fields: to_json(grant)? })
    };
    let conflict = bulk::replacing(KEY, &["open_until", "fields"]);
    bulk::insert(on, TABLE, grants.into_iter().map(row).collect::<Result<_>>()?, &conflict).await
}

fn of(account: &AccountId) -> Select<Entity> {
    Entity::find()
        .filter(of_user(&account.user))
        .filter(Column::MetricId.eq(account.metric.0))
        .filter(Column::OpenUntil.ne(OF_A_CYCLE))
}

pub async fn count(sql: &Sql, account: &AccountId) -> Result<i64> {
    pages::count(sql, of(account)).await
}

/// A page of them and of the grants of cycles together, newest first.
pub async fn list(sql: &Sql, account: &AccountId, of_cycles: Vec<Grant>, page: Page) -> Result<Vec<AccountKey>> {
    let range = of(account).filter(in_index("customer >= 0")).select_only().columns([Column::CreatedAt, Column::Key]);
    let skipped = if of_cycles.is_empty() { 0 } else { page.offset() };
    let order = vec![(Column::CreatedAt, Order::Desc), (Column::Key, Order::Asc)];
    let seek =
        Seek { ranges: vec![range], order, limit: skipped.saturating_add(page.size), offset: page.offset() - skipped };
    let mut all: Vec<(i64, String)> = pages::read(sql, seek.select()).await?;
    all.extend(of_cycles.iter().map(|grant| (grant.created_at, grant.key.to_string())));
    all.sort_by_key(|(created_at, _)| std::cmp::Reverse(*created_at));
    let keys = all.into_iter().skip(skipped as usize).take(page.size as usize);
    Ok(keys.map(|(_, key)| AccountKey::new(account, &Key::trusted(key))).collect())
}
