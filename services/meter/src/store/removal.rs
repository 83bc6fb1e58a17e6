//! Removes the rows of deleted metrics and erased users, in steps short enough to hold up no one.
//!
//! An account's own row goes last, so whoever takes the next step finds what is left.

use std::collections::HashSet;

use sha2::{Digest, Sha256};
use snug_api::principal::Principal;
use snug_api::{Audit, Result};
use snug_sql::{Sql, Transaction, audit};

use super::bulk;
use super::catalog::CatalogStore;
use super::closing::members_among;
use super::customers::LockedCustomer;
use super::locks::{self, Timeout};
use super::query::{self, Parameters, Row, row};
use super::tables::events::EventRow;
use super::tables::keys::{ByAccount, ByCustomer, ByTeam, ByUser, OF_ACCOUNT, UserWithin};
use super::tables::outbox::Announcers;
use super::tables::sums::{self, SumRow};
use super::tables::{accounts, alarms, charges, erasures, events, fired, grants, outbox, own_prices, periods, purges};
use super::tables::{refusals, reservations, settlements};
use crate::ledger::Status;
use crate::values::calendar::Window;
use crate::values::catalog::Catalog;
use crate::values::names::{AccountId, Key, MetricId, NAMELESS, UserId, Whose};
use crate::values::statement::Charge;

/// What the audit trail calls one.
pub const ERASURE: &str = "meter erasure";
const ACCOUNTS_AT_ONCE: usize = 200;
const ROWS_AT_ONCE: usize = 5000;

/// Besides those of usage and the reservations.
const OTHER_TABLES: [&str; 6] =
    [sums::LATE, grants::TABLE, settlements::TABLE, own_prices::TABLE, alarms::TABLE, fired::TABLE];

row! {
    struct Ended { user_id: String, status: i64 }
}

/// Takes one step, and returns whether there was one to take.
pub async fn purge_some(sql: &Sql) -> Result<bool> {
    let Some(metric) = purges::any(sql.reader()).await? else { return Ok(false) };
    let transaction = locks::begin(sql, Timeout::Usual).await?;
    let ids = some_accounts(&transaction, "metric_id = $1 AND metric_id > 0", [metric.0.into()].into()).await?;
    if ids.is_empty() {
        purges::remove(&transaction, metric).await?;
    }
    locks::take(&transaction, ids.iter().map(|id| id.user.customer()).collect()).await?;
    remove_some(&transaction, &ids, |_| None).await?;
    transaction.commit().await?;
    Ok(true)
}

/// After this, an erasure is finished by whoever finds it.
pub async fn begin_erasure(
    store: &CatalogStore,
    admin: &Principal,
    user: &UserId,
    announcers: Option<Announcers>,
) -> Result<()> {
    let mut customer = LockedCustomer::open(store, user, Timeout::Usual).await?;
    let LockedCustomer { transaction, catalog, .. } = &customer;
    let charged = charges::users(transaction, &Whose::Team(user.clone())).await?;
    let members = members_among(transaction, catalog, charged.iter().collect()).await?;

    // What a member has been charged is its team's to pay.
    let unbilled = charges::unbilled(transaction, vec![ByTeam::new(user, true)]).await?.into_iter().flatten();
    let kept = unbilled.filter(|charge| user.parent().is_some() && members.contains(&charge.user));
    let kept: Vec<_> =
        kept.map(|charge| Charge { user: UserId::trusted(user.root()), key: Key::random(), ..charge }).collect();
    charges::erase(transaction, members.iter().chain([user]).map(ByUser::new).collect()).await?;
    charges::save(transaction, &kept).await?;
    erasures::add(transaction, user).await?;
    transaction.audit(customer.now, Audit::new(admin, ERASURE, user).about(user)).await?;
    customer.erase(announcers).await?;
    Ok(customer.transaction.commit().await?)
}

/// Takes one step, and returns whether there is another to take.
pub async fn erase_some(store: &CatalogStore, user: &UserId) -> Result<bool> {
    let transaction = locks::begin(&store.sql, Timeout::Usual).await?;
    let catalog = store.as_of(locks::take(&transaction, [user.customer()].into()).await?.version).await?;
    let Some(salt) = erasures::salt(&transaction, user).await? else { return Ok(false) };
    let nested: Vec<_> = catalog.all().filter(|metric| metric.definition.nested).map(|metric| &**metric).collect();
    let nested_ids: String = nested.iter().map(|metric| format!(", {}", metric.id.0)).collect();
    let mut parameters = Parameters::from([user.as_ref().into()]);
    let team = parameters.only(&Whose::Team(user.clone()));
    let ids =
        some_accounts(&transaction, &format!("(user_id = $1 OR metric_id IN (0{nested_ids})) {team}"), parameters)
            .await?;
    let is_last = ids.is_empty()
        && refusals::erase(&transaction, user, ROWS_AT_ONCE).await? < ROWS_AT_ONCE
        && blank_some(&transaction, user).await?;
    if is_last {
        outbox::erase(&transaction, user, &nested).await?;
        periods::forget_billing(&transaction, user).await?;
        sums::delete_late(&transaction, vec![UserWithin::new(user, Window::ENDLESS)]).await?;
        erasures::remove(&transaction, user).await?;
    }
    remove_some(&transaction, &ids, |id| nameless(&catalog, user, &salt, id)).await?;
    transaction.commit().await?;
    Ok(!is_last)
}

/// Returns whether the audit trail has no more. An id below the user's that still has an account is no part of its team.
async fn blank_some(transaction: &Transaction, user: &UserId) -> Result<bool> {
    let mut parameters = Parameters::default();
    let below = parameters.only(&Whose::Team(user.clone()));
    let select = format!("SELECT DISTINCT user_id FROM {} WHERE true {below} LIMIT {ROWS_AT_ONCE}", accounts::TABLE);
    let kept = query::all(transaction, &select, parameters).await?;
    Ok(audit::erase(transaction, user.as_ref(), kept, ROWS_AT_ONCE as u64).await? < ROWS_AT_ONCE as u64)
}

/// Who takes over the usage of an account, if its team is to keep that. Each member gets a successor of its own, since a
/// team's `max` is the sum of its members'.
fn nameless(catalog: &Catalog, erased: &UserId, salt: &str, AccountId { metric, user }: &AccountId) -> Option<UserId> {
    let above = erased.parent().filter(|_| catalog.get(*metric).is_some_and(|metric| metric.definition.nested))?;
    let digest = Sha256::new().chain_update(salt).chain_update(user.as_ref()).finalize();
    Some(UserId::trusted(digest[..8].iter().fold(format!("{above}/{NAMELESS}"), |id, byte| format!("{id}{byte:02x}"))))
}

async fn some_accounts(transaction: &Transaction, condition: &str, parameters: Parameters) -> Result<Vec<AccountId>> {
    let select =
        format!("SELECT {} FROM {} WHERE {condition} LIMIT {ACCOUNTS_AT_ONCE}", ByAccount::columns(), accounts::TABLE);
    Ok(query::all(transaction, &select, parameters).await?.into_iter().map(ByAccount::id).collect())
}

/// An account's usage goes to its `successor`, if it has one.
async fn remove_some(
    on: &Transaction,
    ids: &[AccountId],
    successor: impl Fn(&AccountId) -> Option<UserId>,
) -> Result<()> {
    let keys = || ids.iter().map(ByAccount::new).collect::<Vec<_>>();
    let with_commits = || {
        let commits = ids.iter().map(|id| AccountId::new(id.metric.of_commits(), &id.user));
        commits.map(|id| ByAccount::new(&id)).chain(keys()).collect()
    };
    let successor_of =
        |metric: i64, user: &str| successor(&AccountId { metric: MetricId(metric.abs()), user: UserId::trusted(user) });
    // No successor is a customer, so the time does not matter.
    accounts::add(on, ids.iter().filter_map(|id| Some(AccountId { metric: id.metric, user: successor(id)? })), 0)
        .await?;

    let ended: Vec<Ended> =
        bulk::take(on, reservations::TABLE, keys(), &format!("{OF_ACCOUNT} AND stored.at >= 0"), ROWS_AT_ONCE).await?;
    let holders = ended
        .iter()
        .filter(|ended| ended.status == Status::Open as i64)
        .map(|ended| UserId::trusted(ended.user_id.as_str()));
    for root in holders.map(|holder| UserId::trusted(holder.root())).collect::<HashSet<_>>() {
        // A hold can have units on other metrics, and on each level of a team.
        accounts::drop_balances(on, &Whose::Team(root), &[]).await?;
    }
    let taken: Vec<EventRow> = bulk::take(on, events::TABLE, with_commits(), OF_ACCOUNT, ROWS_AT_ONCE).await?;
    let mut is_done = ended.len().max(taken.len()) < ROWS_AT_ONCE;
    let moved = |row: EventRow| {
        let user_id = successor_of(row.metric_id, &row.user_id)?.to_string();
        Some(EventRow { user_id, key: Key::random().to_string(), ..row })
    };
    events::add(on, taken.into_iter().filter_map(moved).collect()).await?;

    // A void needs the sums of its event, so they go only once no event is left.
    for table in [sums::ROLLUPS, sums::DAYS] {
        if is_done {
            let taken: Vec<SumRow> = bulk::take(on, table, with_commits(), OF_ACCOUNT, ROWS_AT_ONCE).await?;
            is_done = taken.len() < ROWS_AT_ONCE;
            let moved =
                |row: SumRow| Some(SumRow { user_id: successor_of(row.metric_id, &row.user_id)?.to_string(), ..row });
            sums::add(on, table, taken.into_iter().filter_map(moved).collect()).await?;
        }
    }
    for table in OTHER_TABLES.into_iter().chain([accounts::TABLE]) {
        is_done = is_done
            && bulk::take::<_, ByCustomer>(on, table, keys(), OF_ACCOUNT, ROWS_AT_ONCE).await?.len() < ROWS_AT_ONCE;
    }
    Ok(())
}
