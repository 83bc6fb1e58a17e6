//! Sums of events: by the quarter hour, by the day, and for what is late. The three tables have one form.

use snug_api::Result;
use snug_base::time::Micros;
use snug_sql::Connection;

use super::events;
use super::keys::{ByAccount, OF_USER, UserWithin};
use crate::store::bulk::{self, Found};
use crate::store::parts::Parts;
use crate::store::query::row;
use crate::values::calendar::{BUCKET, DAY, Window, day_of};
use crate::values::event::Recorded;
use crate::values::names::{AccountId, UserId};
use crate::values::units::{Direction, SignedUnits};

pub const ROLLUPS: &str = "meter_rollups";
pub const DAYS: &str = "meter_days";
pub const LATE: &str = "meter_late";
const KEY: &str = "customer, metric_id, user_id, at, dimensions, price, feeds";

row! {
    #[derive(Default)]
    pub struct SumRow {
        customer: i64,
        metric_id: i64,
        user_id: String,
        at: i64,
        dimensions: String,
        price: String,
        feeds: String,
        events: i64,
        billions: i64,
        ones: i64,
        billionths: i64,
        ranking: String,
    }
}

row! {
    /// Both are -1 if there is no row.
    pub struct Extent { first_at: i64, last_at: i64 }
}

impl SumRow {
    /// What putting an event in adds, or taking it out.
    pub fn new(account: &AccountId, recorded: &Recorded, direction: Direction) -> Result<Self> {
        let Recorded { event, price, feeds, rank, .. } = recorded;
        let Parts { billions, ones, billionths } = Parts::of(SignedUnits { size: event.units, direction })?;
        Ok(Self {
            customer: account.user.customer().into(),
            metric_id: account.metric.0,
            user_id: String::from(&account.user),
            at: event.at,
            dimensions: event.dimensions.stored().to_owned(),
            price: price.0.clone(),
            feeds: feeds.stored(),
            events: direction.signed(1),
            billions,
            ones,
            billionths,
            ranking: rank.0.clone(),
        })
    }

    pub fn empty(account: &AccountId, at: Micros) -> Self {
        let ByAccount { customer, metric_id, user_id } = ByAccount::new(account);
        Self { customer, metric_id, user_id, at, ..Self::default() }
    }

    pub fn account(&self) -> AccountId {
        ByAccount { customer: self.customer, metric_id: self.metric_id, user_id: self.user_id.clone() }.id()
    }

    fn key(&self) -> (i64, i64, &str, i64, &str, &str, &str) {
        (self.customer, self.metric_id, &self.user_id, self.at, &self.dimensions, &self.price, &self.feeds)
    }
}

/// Adds the rows of events, each timed as its rollup is, to the rollups and the days. It runs after the events are saved.
pub async fn add_events(on: &impl Connection, rows: Vec<SumRow>) -> Result<()> {
    let outranked: Vec<_> = rows.iter().filter(|row| row.events < 0 && !row.ranking.is_empty()).cloned().collect();
    let by_day =
        |rows: &[SumRow]| merged(rows.iter().map(|row| SumRow { at: day_of(row.at), ..row.clone() }).collect());
    let rollups = merged(rows);
    add(on, DAYS, by_day(&rollups)).await?;
    add(on, ROLLUPS, rollups).await?;

    // A maximum cannot be subtracted from, so it is found again: among a quarter hour's events, and a day's quarters.
    let outranked = merged(outranked);
    let counted = format!("{BUCKET} AND part.at >= 0 AND part.voided = 0");
    rank_again(on, ROLLUPS, outranked.clone(), events::TABLE, &counted).await?;
    rank_again(on, DAYS, by_day(&outranked), ROLLUPS, &DAY.to_string()).await
}

pub async fn add(on: &impl Connection, table: &str, rows: Vec<SumRow>) -> Result<()> {
    let sums =
        ["events", "billions", "ones", "billionths"].map(|name| format!("{name} = {table}.{name} + excluded.{name}"));
    let conflict = format!(
        "ON CONFLICT ({KEY}) DO UPDATE SET {}, \
         ranking = CASE WHEN excluded.ranking > {table}.ranking THEN excluded.ranking ELSE {table}.ranking END",
        sums.join(", ")
    );
    bulk::insert(on, table, merged(rows), &conflict).await
}

/// One statement cannot change a row twice.
fn merged(mut rows: Vec<SumRow>) -> Vec<SumRow> {
    rows.sort_unstable_by(|a, b| a.key().cmp(&b.key()));
    rows.dedup_by(|more, sum| {
        let is_same = more.key() == sum.key();
        if is_same {
            sum.events += more.events;
            sum.billions += more.billions;
            sum.ones += more.ones;
            sum.billionths += more.billionths;
            sum.ranking = std::mem::take(&mut sum.ranking).max(std::mem::take(&mut more.ranking));
        }
        is_same
    });
    rows
}

/// `length` is that of a row's time, and may go on with more conditions.
async fn rank_again(on: &impl Connection, table: &str, rows: Vec<SumRow>, parts: &str, length: &str) -> Result<()> {
    let same = ["customer", "metric_id", "user_id", "dimensions", "price", "feeds"]
        .map(|name| format!("part.{name} = given.{name}"));
    let ranking = format!(
        "(SELECT coalesce(max(part.ranking), '') FROM {parts} part \
         WHERE {} AND part.at >= given.at AND part.at < given.at + {length} {})",
        same.join(" AND "),
        bulk::routed(on, "part")
    );
    let select =
        |given: &str| format!("SELECT {KEY}, events, billions, ones, billionths, {ranking}, place FROM {given}");
    let ranked: Vec<Found<SumRow>> = bulk::select(on, rows, select).await?;
    bulk::insert(on, table, ranked.into_iter().map(|found| found.row).collect(), &bulk::replacing(KEY, &["ranking"]))
        .await
}

const LATE_WITHIN: &str = "stored.at >= given.start_at AND stored.at < given.end_at";

/// For each payer and range, from the first of what is late in it to the last.
pub async fn late_extents(on: &impl Connection, ranges: &[(&UserId, Window)]) -> Result<Vec<Option<Window>>> {
    let keys = ranges.iter().map(|&(user, range)| UserWithin::new(user, range)).collect();
    let late = format!("FROM {LATE} stored WHERE {OF_USER} AND {LATE_WITHIN} {}", bulk::routed(on, "stored"));
    let [first, last] = ["min", "max"].map(|end| format!("coalesce((SELECT {end}(at) {late}), -1)"));
    let mut extents = vec![None; ranges.len()];
    let select = |given: &str| format!("SELECT {first}, {last}, given.place FROM {given}");
    for Found { place, row: Extent { first_at, last_at } } in bulk::select(on, keys, select).await? {
        extents[place] = (first_at >= 0).then_some(Window { start: first_at, end: last_at + 1 });
    }
    Ok(extents)
}

pub async fn delete_late(on: &impl Connection, ranges: Vec<UserWithin>) -> Result<()> {
    bulk::delete(on, LATE, ranges, &format!("{OF_USER} AND {LATE_WITHIN}")).await
}
