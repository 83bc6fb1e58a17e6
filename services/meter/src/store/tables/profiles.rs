//! The customers, each with its details and its subscription.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use snug_api::{Error, Result};
use snug_base::time::Micros;
use snug_sql::{Scan, Sql};

use super::keys::{ByCustomer, ByUser, OF_USER};
use crate::billing::{Details, Profile, Subscriber, Timeline};
use crate::store::bulk::{self, Found};
use crate::store::due;
use crate::store::entity::*;
use crate::store::pages::{self, PageStart, Seek};
use crate::store::query::{Read, from_json, from_json_or_empty, row, to_json, to_json_or_empty};
use crate::values::directory::Line;
use crate::values::names::{Customer, PackageKey, UserId};
use crate::values::package::Packages;

entity! {
    "meter_profiles" key { customer: i64, user_id: String }
    details: String, suspended: i64, history: String, progress: String, packages: String, ends_at: i64, turns_at: i64,
    changed_at: i64,
}

pub type ProfileRow = Model;

row! {
    struct Advanced { customer: i64, user_id: String, progress: String, packages: String, ends_at: i64, turns_at: i64 }
}

row! {
    struct Added { customer: i64, user_id: String, changed_at: i64 }
}

impl ProfileRow {
    pub fn details(&self) -> Result<Details> {
        from_json_or_empty(&self.details)
    }

    /// `packages` were read after it, or under its customer's lock.
    pub fn profile(self, packages: &Arc<Packages>) -> Result<Profile> {
        let subscriber = || {
            let timeline = Timeline::new(from_json(&self.history)?, packages).ok_or_else(unknown_package)?;
            Ok::<_, Error>(Subscriber { timeline: Arc::new(timeline), progress: from_json(&self.progress)? })
        };
        Ok(Profile {
            subscriber: (!self.history.is_empty()).then(subscriber).transpose()?,
            details: self.details()?,
            suspended: self.suspended != 0,
            user: UserId::trusted(self.user_id),
        })
    }
}

fn unknown_package() -> Error {
    Error::unavailable("a customer is on a package that this replica has yet to read; try again shortly")
}

impl Advanced {
    fn new(user: &UserId, subscriber: &Subscriber, now: Micros) -> Result<Self> {
        let ByUser { customer, user_id } = ByUser::new(user);
        let keys: BTreeSet<_> = subscriber.timeline.packages_from(now).collect();
        let packages = keys.into_iter().fold(" ".to_owned(), |all, key| format!("{all}{} ", key.0));
        Ok(Self {
            customer,
            user_id,
            progress: to_json(&subscriber.progress)?,
            packages,
            ends_at: subscriber.next_end(),
            turns_at: subscriber.next_turn(),
        })
    }
}

/// For each user, its row if it has one.
pub async fn rows(on: &impl Connection, users: &[UserId]) -> Result<Vec<Option<ProfileRow>>> {
    let mut rows = vec![None; users.len()];
    for Found { place, row } in bulk::find(on, TABLE, users.iter().map(ByUser::new).collect()).await? {
        rows[place] = Some(row);
    }
    Ok(rows)
}

pub async fn find(on: &impl Connection, user: &UserId) -> Result<Option<ProfileRow>> {
    Ok(rows(on, std::slice::from_ref(user)).await?.remove(0))
}

/// Their customers are locked.
pub async fn load(on: &impl Connection, packages: &Arc<Packages>, users: &[UserId]) -> Result<Vec<Option<Profile>>> {
    rows(on, users).await?.into_iter().map(|row| row.map(|row| row.profile(packages)).transpose()).collect()
}

/// For each hash, those that are suspended or have subscribed.
pub async fn of_customers(on: &impl Connection, customers: &[Customer]) -> Result<Vec<Vec<ProfileRow>>> {
    let keys = customers.iter().map(|&customer| ByCustomer { customer: customer.into() }).collect();
    let condition = "stored.customer = given.customer AND (stored.suspended <> 0 OR stored.history <> '')";
    bulk::by_place(customers.len(), bulk::matching(on, TABLE, keys, condition).await?, Ok)
}

/// Gives one to each of these users that is a customer, and has none.
pub async fn add(on: &impl Connection, users: impl Iterator<Item = &UserId>, now: Micros) -> Result<()> {
    let customers: BTreeSet<_> = users.filter(|user| user.is_root()).collect();
    let row = |user: &UserId| Added { customer: user.customer().into(), user_id: user.into(), changed_at: now };
    bulk::insert_missing(on, TABLE, customers.into_iter().map(row).collect()).await
}

/// The same for everyone who has an account.
pub async fn add_all(on: &impl Connection) -> Result<()> {
    let customers = "SELECT DISTINCT customer, user_id FROM meter_accounts WHERE user_id NOT LIKE '%/%'";
    on.execute_unprepared(&format!("INSERT INTO {TABLE} (customer, user_id) {customers} ON CONFLICT DO NOTHING"))
        .await?;
    Ok(())
}

pub async fn save(on: &impl Connection, profile: &Profile, now: Micros) -> Result<()> {
    let Profile { user, details, suspended, subscriber } = profile;
    let ByUser { customer, user_id } = ByUser::new(user);
    let (details, suspended, none) = (to_json_or_empty(details)?, (*suspended).into(), String::new);
    let mut row = Model {
        customer,
        user_id,
        details,
        suspended,
        history: none(),
        progress: none(),
        packages: none(),
        ends_at: 0,
        turns_at: 0,
        changed_at: now,
    };
    if let Some(subscriber) = subscriber {
        let Advanced { progress, packages, ends_at, turns_at, .. } = Advanced::new(user, subscriber, now)?;
        let history = to_json(&subscriber.timeline.history_until(subscriber.timeline.changed_at()))?;
        row = Model { history, progress, packages, ends_at, turns_at, ..row };
    }
    use Column::{ChangedAt, Details, EndsAt, History, Packages, Progress, Suspended, TurnsAt};
    upsert(on, ActiveModel::from(row), &[Details, Suspended, History, Progress, Packages, EndsAt, TurnsAt, ChangedAt])
        .await
}

/// Saves how far their billing has got.
pub async fn advance(on: &impl Connection, all: Vec<(&UserId, &Subscriber)>, now: Micros) -> Result<()> {
    let rows = all.into_iter().map(|(user, it)| Advanced::new(user, it, now)).collect::<Result<_>>()?;
    let set =
        "progress = given.progress, packages = given.packages, ends_at = given.ends_at, turns_at = given.turns_at";
    bulk::update::<_, ByCustomer>(on, TABLE, rows, OF_USER, set).await.map(drop)
}

/// It is then found as if its times were these.
pub async fn postpone(on: &impl Connection, user: &UserId, Due { ended_by, turned_by }: Due) -> Result<()> {
    let row = Entity::update_many().filter(of_user(user)).filter(Column::EndsAt.gt(0));
    let row = row.col_expr(Column::EndsAt, Expr::val(ended_by));
    Ok(row.apply_if(turned_by, |row, at| row.col_expr(Column::TurnsAt, Expr::val(at))).exec(on).await.map(drop)?)
}

pub async fn remove(on: &impl Connection, user: &UserId) -> Result<()> {
    Ok(Entity::delete_many().filter(of_user(user)).exec(on).await.map(drop)?)
}

fn names() -> Select<Entity> {
    Entity::find().select_only().columns([Column::UserId, Column::Details])
}

fn line((id, details): (String, String)) -> Result<Line> {
    let Details { name, email, .. } = from_json_or_empty(&details)?;
    Ok(Line::new(&id, &name.unwrap_or_default(), &email.unwrap_or_default()))
}

/// Every customer's line in the directory, in no order.
pub async fn each_line(scan: &mut Scan, mut visit: impl FnMut(Line)) -> Result<()> {
    pages::each(scan, names().into_query(), |row| line(row).map(&mut visit)).await
}

/// The lines of some of those whose rows were written within these ranges, which do not overlap.
pub async fn lines_changed(sql: &Sql, ranges: [Range<Micros>; 2], limit: usize) -> Result<Vec<Line>> {
    let within = |Range { start, end }| {
        let rows = names().column(Column::ChangedAt).filter(in_index("changed_at > 0"));
        rows.filter(Column::ChangedAt.gte(start)).filter(Column::ChangedAt.lt(end))
    };
    let order = vec![(Column::ChangedAt, Order::Asc)];
    let seek = Seek { ranges: ranges.map(within).into(), order, limit: limit as i64, offset: 0 };
    pages::read(sql, seek.select()).await?.into_iter().map(line).collect()
}

/// Which subscribers there is work for.
#[derive(Clone, Copy)]
pub struct Due {
    pub ended_by: Micros,
    /// Set if there is a webhook, which hears of a change as it takes effect.
    pub turned_by: Option<Micros>,
}

/// The longest due first.
pub async fn due(sql: &Sql, Due { ended_by, turned_by }: Due, limit: usize) -> Result<Vec<UserId>> {
    let mut due: Vec<ByUser> = due::first(sql, TABLE, "ends_at > 0", "ends_at", ended_by, limit).await?;
    if let Some(turned_by) = turned_by.filter(|_| due.is_empty()) {
        due = due::first(sql, TABLE, "turns_at > 0", "turns_at", turned_by, limit).await?;
    }
    Ok(due.into_iter().map(|key| UserId::trusted(key.user_id)).collect())
}

/// Which customers to go through, in the order of their ids.
#[derive(Clone, Default)]
pub struct Selection {
    /// Only those who may be on it, or due to be. Their timelines say for sure.
    pub package: Option<PackageKey>,
    pub only_subscribers: bool,
    pub descending: bool,
}

impl Selection {
    pub fn rows(&self) -> Select<Entity> {
        let on_it = self.package.map(|key| Column::Packages.contains(format!(" {} ", key.0)));
        let subscribed = self.only_subscribers.then(|| Column::History.ne(""));
        Entity::find()
            .filter(in_index("customer >= 0"))
            .filter(Condition::all().add_option(on_it).add_option(subscribed))
    }

    pub fn page(&self, start: &PageStart<UserId>, limit: i64) -> Seek<Entity> {
        let range = match start {
            PageStart::Offset(_) => self.rows(),
            PageStart::After(user) if self.descending => self.rows().filter(Column::UserId.lt(user.as_ref())),
            PageStart::After(user) => self.rows().filter(Column::UserId.gt(user.as_ref())),
        };
        let order = vec![(Column::UserId, if self.descending { Order::Desc } else { Order::Asc })];
        Seek { ranges: vec![range], order, limit, offset: start.offset() }
    }

    /// In no order.
    pub async fn each(&self, scan: &mut Scan, visit: impl FnMut(ProfileRow) -> Result<()>) -> Result<()> {
        pages::each(scan, self.rows().into_query(), visit).await
    }

    /// Visits them a page at a time, until `visit` returns true. Returns whether it did.
    pub async fn any(&self, on: &impl Connection, mut visit: impl FnMut(ProfileRow) -> Result<bool>) -> Result<bool> {
        const AT_ONCE: usize = 1000;
        let mut start = PageStart::Offset(0);
        loop {
            let found = on.query_all(&self.page(&start, AT_ONCE as i64).select()).await?;
            let rows = found.iter().map(Read::read).collect::<Result<Vec<Model>>>()?;
            let last = rows.get(AT_ONCE - 1).map(|last| UserId::trusted(last.user_id.as_str()));
            for row in rows {
                if visit(row)? {
                    return Ok(true);
                }
            }
            let Some(last) = last else { return Ok(false) };
            start = PageStart::After(last);
        }
    }
}
