//! The reservations, open or not.

use snug_api::{Error, Result};
use snug_base::time::Micros;
use snug_sql::Sql;

use super::keys::{ByKey, ByTeam};
use crate::ledger::{Reservation, ReservationKey, Status, WorkingSet};
use crate::store::bulk::{self, Found};
use crate::store::due;
use crate::store::entity::*;
use crate::store::query::{from_json, from_json_or_empty, row, to_json, to_json_or_empty};
use crate::values::names::{Author, Customer, Key, MetricId, ReservationId, UserId};

entity! {
    "meter_reservations" key { customer: i64, metric_id: i64, id: String }
    user_id: String,
    key: String,
    by_delegate: i64,
    units: String,
    at: i64,
    expires_at: i64,
    status: i64,
    holding: String,
    receipt: String,
}

row! {
    struct ById { customer: i64, metric_id: i64, id: String }
}

impl ById {
    fn new(ReservationKey { customer, metric, id }: &ReservationKey) -> Self {
        Self { customer: (*customer).into(), metric_id: metric.0, id: id.into() }
    }

    fn key(self) -> ReservationKey {
        let (customer, metric) = (Customer(self.customer as u32), MetricId(self.metric_id));
        ReservationKey { customer, metric, id: ReservationId::trusted(self.id) }
    }
}

impl Model {
    fn new(key: &ReservationKey, reservation: &Reservation) -> Result<Self> {
        let ById { customer, metric_id, id } = ById::new(key);
        Ok(Self {
            customer,
            metric_id,
            id,
            user_id: String::from(&reservation.user),
            key: reservation.key.as_ref().map(String::from).unwrap_or_default(),
            by_delegate: (reservation.author == Author::Delegate).into(),
            units: reservation.units.into(),
            at: reservation.at,
            expires_at: reservation.expires_at,
            status: reservation.status as i64,
            holding: to_json(&reservation.holding)?,
            receipt: to_json_or_empty(&reservation.receipt)?,
        })
    }

    fn read(self) -> Result<(ReservationKey, Reservation)> {
        let status =
            [Status::Open, Status::Committed, Status::Expired].into_iter().find(|&it| it as i64 == self.status);
        let reservation = Reservation {
            user: UserId::trusted(self.user_id),
            key: Some(self.key).filter(|key| !key.is_empty()).map(Key::trusted),
            author: if self.by_delegate == 0 { Author::User } else { Author::Delegate },
            units: self.units.parse()?,
            at: self.at,
            expires_at: self.expires_at,
            status: status
                .ok_or_else(|| Error::internal(format_args!("{} is no reservation's status", self.status)))?,
            holding: from_json(&self.holding)?,
            receipt: from_json_or_empty(&self.receipt)?,
        };
        Ok((ById { customer: self.customer, metric_id: self.metric_id, id: self.id }.key(), reservation))
    }
}

pub async fn load(on: &impl Connection, set: &mut WorkingSet) -> Result<()> {
    let ids = set.reservations.take_wanted();
    for found in bulk::find(on, TABLE, ids.iter().map(ById::new).collect()).await? {
        let (id, reservation) = Model::read(found.row)?;
        set.reservations.found(id, reservation);
    }
    let keys = set.reservation_keys.take_wanted();
    let condition = format!("{} AND stored.at >= 0", bulk::equal::<ByKey>());
    for Found { place, row } in bulk::matching(on, TABLE, keys.iter().map(ByKey::new).collect(), &condition).await? {
        let (id, reservation) = Model::read(row)?;
        set.reservation_keys.found(keys[place].clone(), id.clone());
        set.reservations.found(id, reservation);
    }
    Ok(())
}

pub async fn save(on: &impl Connection, set: &WorkingSet) -> Result<()> {
    let rows = set.reservations.changed().map(|changed| Model::new(changed.key, changed.value));
    let conflict = bulk::replacing(KEY, &["status", "receipt"]);
    bulk::insert(on, TABLE, rows.collect::<Result<_>>()?, &conflict).await
}

/// For each key, those that are open under any metric.
pub async fn open(on: &impl Connection, keys: Vec<ByTeam>) -> Result<Vec<Vec<Reservation>>> {
    let count = keys.len();
    let found = bulk::matching(on, TABLE, keys, &format!("{} AND stored.status = 1", ByTeam::holds("stored"))).await?;
    bulk::by_place(count, found, |row: Model| Ok(row.read()?.1))
}

/// For an id of format 1 or 2, which does not say.
pub async fn customer(on: &impl Connection, id: &ReservationId) -> Result<Option<Customer>> {
    let row = Entity::find().filter(Column::Id.eq(id.as_ref())).filter(in_index("substr(id, 19, 1) = '4'"));
    Ok(row.one(on).await?.map(|row| Customer(row.customer as u32)))
}

/// Open reservations that are past their time, oldest first.
pub async fn overdue(sql: &Sql, now: Micros, limit: usize) -> Result<Vec<ReservationKey>> {
    let due = due::first(sql, TABLE, "status < 2", "expires_at", now - 1, limit).await?;
    Ok(due.into_iter().map(ById::key).collect())
}
