//! The reservations, open or not.

use sea_orm::{ConnectionTrait, DatabaseTransaction};
use snug_runtime::time::Micros;
use snug_runtime::{Error, Result};

use super::lookup::{self, ByKey};
use super::{events, metrics};
use crate::ledger::{Account, Reservation, Status};
use crate::store::bulk::{self, Found};
use crate::store::query::{self, Parameters, from_json_or_empty, row, to_json_or_empty};
use crate::values::calendar::Window;
use crate::values::names::{AccountId, Key, MetricId, ReservationId, UserId, Whose};
use crate::values::units::Units;

pub const TABLE: &str = "meter_reservations";
pub const OPEN: i64 = 1;
const COMMITTED: i64 = 2;
const EXPIRED: i64 = 3;

row! {
    struct ReservationRow {
        metric_id: i64,
        user_id: String,
        id: String,
        /// Empty for none.
        key: String,
        window_start: i64,
        window_end: i64,
        units: String,
        created_at: i64,
        expires_at: i64,
        status: i64,
        by_delegate: i64,
        /// Empty if it is not known.
        unrecorded: String,
        /// JSON, or empty.
        receipt: String,
        /// JSON, or empty.
        spread: String,
    }
}

row! {
    struct ByOwnId { metric_id: i64, user_id: String, id: String }
}

impl ReservationRow {
    fn new(account: &AccountId, reservation: &Reservation) -> Result<Self> {
        Ok(Self {
            metric_id: account.metric.0,
            user_id: account.user.to_string(),
            id: reservation.id.to_string(),
            key: reservation.key.as_ref().map(String::from).unwrap_or_default(),
            window_start: reservation.window.start,
            window_end: reservation.window.end,
            units: reservation.units.to_string(),
            created_at: reservation.created_at,
            expires_at: reservation.expires_at,
            status: match reservation.status {
                Status::Open => OPEN,
                Status::Committed => COMMITTED,
                Status::Expired => EXPIRED,
            },
            by_delegate: reservation.by_delegate.into(),
            unrecorded: reservation.unrecorded.map(String::from).unwrap_or_default(),
            receipt: to_json_or_empty(&reservation.receipt)?,
            spread: to_json_or_empty(&reservation.spread)?,
        })
    }

    fn reservation(self) -> Result<Reservation> {
        Ok(Reservation {
            id: ReservationId::trusted(self.id),
            key: Some(self.key).filter(|key| !key.is_empty()).map(Key::trusted),
            by_delegate: self.by_delegate != 0,
            unrecorded: (!self.unrecorded.is_empty()).then(|| self.unrecorded.parse()).transpose()?,
            receipt: from_json_or_empty(&self.receipt)?,
            spread: from_json_or_empty(&self.spread)?,
            window: Window { start: self.window_start, end: self.window_end },
            units: self.units.parse()?,
            created_at: self.created_at,
            expires_at: self.expires_at,
            status: match self.status {
                OPEN => Status::Open,
                COMMITTED => Status::Committed,
                EXPIRED => Status::Expired,
                other => return Err(Error::internal(format_args!("{other} is no reservation's status"))),
            },
        })
    }
}

pub async fn load(transaction: &DatabaseTransaction, accounts: &mut [Account]) -> Result<()> {
    let receive = |account: &mut Account, row: ReservationRow| {
        let reservation = row.reservation()?;
        if let Some(key) = &reservation.key {
            account.reservation_ids.found(key.clone(), reservation.id.clone());
        }
        account.reservations.found(reservation.id.clone(), reservation);
        Ok(())
    };
    let ids = |Account { id: own, reservations, .. }: &Account| {
        let by_id =
            |id: &ReservationId| ByOwnId { metric_id: own.metric.0, user_id: own.user.to_string(), id: id.into() };
        reservations.wanted().map(by_id).collect()
    };
    lookup::load(transaction, TABLE, accounts, ids, receive).await?;
    // The index on keys is partial, so a query must repeat its condition.
    let keyed = format!("(SELECT * FROM {TABLE} WHERE key <> '')");
    let keys = |account: &Account| account.reservation_ids.wanted().map(|key| ByKey::new(&account.id, key)).collect();
    lookup::load(transaction, &keyed, accounts, keys, receive).await?;
    for account in accounts {
        account.reservations.found_no_more();
        account.reservation_ids.found_no_more();
    }
    Ok(())
}

pub async fn save(transaction: &DatabaseTransaction, accounts: &[Account]) -> Result<()> {
    let mut new = Vec::new();
    let mut settled = Vec::new();
    for Account { id, reservations, .. } in accounts {
        for changed in reservations.changed() {
            let rows = if changed.stored { &mut settled } else { &mut new };
            rows.push(ReservationRow::new(id, changed.value)?);
        }
    }
    bulk::insert(transaction, TABLE, new, "").await?;
    let conflict = "ON CONFLICT (metric_id, id) \
        DO UPDATE SET status = excluded.status, unrecorded = excluded.unrecorded, receipt = excluded.receipt";
    bulk::insert(transaction, TABLE, settled, conflict).await
}

/// What a window's counter has that no event or commit accounts for.
pub struct Shortage<'a> {
    pub account: &'a AccountId,
    pub window: Window,
    pub units: Units,
}

row! {
    struct ShortageRow { metric_id: i64, user_id: String, window_start: i64, window_end: i64, units: String }
}

/// Puts each down to the window's last plain commit of unknown size. Of the times that it could have, that one
/// forgives the least.
pub async fn attribute(transaction: &DatabaseTransaction, shortages: &[Shortage<'_>]) -> Result<()> {
    let row = |Shortage { account, window, units }: &Shortage<'_>| ShortageRow {
        metric_id: account.metric.0,
        user_id: account.user.to_string(),
        window_start: window.start,
        window_end: window.end,
        units: units.to_string(),
    };
    let last = format!(
        "SELECT r.id FROM {TABLE} r WHERE r.metric_id = given.metric_id AND r.user_id = given.user_id \
         AND r.created_at >= 0 AND r.window_start = given.window_start AND r.window_end = given.window_end \
         AND r.status = {COMMITTED} AND r.unrecorded = '' \
         AND NOT EXISTS (SELECT 1 FROM {} e WHERE e.metric_id = r.metric_id AND e.user_id = r.user_id AND e.key = r.id) \
         ORDER BY r.created_at DESC LIMIT 1",
        events::TABLE
    );
    let update = |given: &str| {
        format!(
            "WITH chosen AS MATERIALIZED (SELECT given.metric_id, ({last}) AS id, given.units FROM {given}) \
             UPDATE {TABLE} AS t SET unrecorded = chosen.units FROM chosen \
             WHERE t.metric_id = chosen.metric_id AND t.id = chosen.id"
        )
    };
    bulk::run(transaction, shortages.iter().map(row).collect(), update).await.map(drop)
}

/// A reservation, whoever holds it.
pub struct Reference {
    pub metric: MetricId,
    pub id: ReservationId,
}

row! {
    struct ById { metric_id: i64, id: String }
}

row! {
    struct Holder { user_id: String }
}

/// The user of each, if it exists.
pub async fn holders(on: &impl ConnectionTrait, wanted: &[Reference]) -> Result<Vec<Option<UserId>>> {
    let keys = wanted.iter().map(|Reference { metric, id }| ById { metric_id: metric.0, id: id.into() }).collect();
    let mut holders = vec![None; wanted.len()];
    for Found { place, row: Holder { user_id } } in bulk::find(on, TABLE, keys).await? {
        holders[place] = Some(UserId::trusted(user_id));
    }
    Ok(holders)
}

row! {
    pub struct Overdue { metric_name: String, user_id: String, id: String }
}

/// Open reservations that are past their time, oldest first.
pub async fn overdue(on: &impl ConnectionTrait, now: Micros, limit: usize) -> Result<Vec<Overdue>> {
    let select = format!(
        "SELECT m.name, r.user_id, r.id FROM {TABLE} r JOIN {} m ON m.id = r.metric_id \
         WHERE r.status = {OPEN} AND r.expires_at < $1 ORDER BY r.expires_at LIMIT {limit}",
        metrics::TABLE
    );
    query::all(on, &select, [now.into()]).await
}

/// Some of those users' open reservations.
pub async fn open(
    on: &impl ConnectionTrait,
    metric: MetricId,
    whose: &Whose,
    limit: usize,
) -> Result<Vec<(UserId, ReservationId)>> {
    let mut parameters = Parameters::from([metric.0.into()]);
    let only = parameters.only(whose);
    let select = format!(
        "SELECT metric_id, user_id, id FROM {TABLE} WHERE metric_id = $1 AND status = {OPEN} {only} LIMIT {limit}"
    );
    let found = query::all(on, &select, parameters).await?;
    Ok(found
        .into_iter()
        .map(|ByOwnId { user_id, id, .. }| (UserId::trusted(user_id), ReservationId::trusted(id)))
        .collect())
}
