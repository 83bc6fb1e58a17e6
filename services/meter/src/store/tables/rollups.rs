//! Usage in 15-minute buckets, by user, dimensions and price.

use std::collections::BTreeMap;

use sea_orm::DatabaseTransaction;
use snug_runtime::Result;
use snug_runtime::time::Micros;

use super::events;
use crate::ledger::{Account, Recorded};
use crate::store::bulk;
use crate::store::parts::Parts;
use crate::store::planning;
use crate::store::query::row;
use crate::values::calendar::{BUCKET, bucket_of};
use crate::values::event::Rank;
use crate::values::price::Price;
use crate::values::units::Units;

pub const TABLE: &str = "meter_rollups";

row! {
    struct RollupRow {
        metric_id: i64,
        user_id: String,
        bucket: i64,
        dimensions: String,
        price: String,
        events: i64,
        billions: i64,
        ones: i64,
        billionths: i64,
        /// The highest among its events.
        rank: String,
    }
}

row! {
    /// A rollup that has lost an event of this rank.
    struct Outranked { metric_id: i64, user_id: String, bucket: i64, dimensions: String, rank: String }
}

/// Which of an account's rollups an event is in.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Cell {
    bucket: Micros,
    dimensions: String,
    price: String,
}

impl Cell {
    fn of(Recorded { event, price, .. }: &Recorded) -> Self {
        Self {
            bucket: bucket_of(event.at),
            dimensions: event.dimensions.stored(),
            price: Price::stored(price.as_ref()).to_owned(),
        }
    }
}

/// What a transaction adds to a rollup. Voids make it negative.
#[derive(Default)]
struct Difference {
    events: i64,
    billionths: i128,
    rank: Rank,
}

impl Difference {
    /// `sign` is 1 or -1. No transaction has events enough to overflow.
    fn add(&mut self, sign: i64, units: Units) {
        self.events += sign;
        self.billionths += i128::from(sign) * units.signed();
    }
}

/// Runs after the events are saved.
pub async fn save(transaction: &DatabaseTransaction, accounts: &[Account]) -> Result<()> {
    let mut rows = Vec::new();
    let mut outranked = Vec::new();
    for Account { id, events, .. } in accounts {
        let metric_id = id.metric.0;
        let mut differences = BTreeMap::<Cell, Difference>::new();
        for changed in events.changed() {
            let recorded = changed.value;
            if !recorded.voided {
                let difference = differences.entry(Cell::of(recorded)).or_default();
                difference.add(1, recorded.event.units);
                difference.rank = recorded.rank.clone().max(std::mem::take(&mut difference.rank));
            } else if changed.stored {
                differences.entry(Cell::of(recorded)).or_default().add(-1, recorded.event.units);
                if recorded.rank != Rank::default() {
                    let Cell { bucket, dimensions, .. } = Cell::of(recorded);
                    let rank = recorded.rank.0.clone();
                    outranked.push(Outranked { metric_id, user_id: id.user.to_string(), bucket, dimensions, rank });
                }
            }
        }
        for (Cell { bucket, dimensions, price }, Difference { events, billionths, rank }) in differences {
            let Parts { billions, ones, billionths } = Parts::of(billionths)?;
            let user_id = id.user.to_string();
            let rank = rank.0;
            rows.push(RollupRow {
                metric_id,
                user_id,
                bucket,
                dimensions,
                price,
                events,
                billions,
                ones,
                billionths,
                rank,
            });
        }
    }
    let conflict = "ON CONFLICT (metric_id, user_id, bucket, dimensions, price) DO UPDATE SET \
        events = meter_rollups.events + excluded.events, billions = meter_rollups.billions + excluded.billions, \
        ones = meter_rollups.ones + excluded.ones, billionths = meter_rollups.billionths + excluded.billionths, \
        rank = CASE WHEN excluded.rank > meter_rollups.rank THEN excluded.rank ELSE meter_rollups.rank END";
    bulk::insert(transaction, TABLE, rows, conflict).await?;
    rank_again(transaction, outranked).await
}

/// A maximum cannot be subtracted from, so where that is what was lost, it is found again among the bucket's events.
async fn rank_again(transaction: &DatabaseTransaction, outranked: Vec<Outranked>) -> Result<()> {
    if outranked.is_empty() {
        return Ok(());
    }
    planning::afresh(transaction).await?;
    let highest = format!(
        "SELECT coalesce(max(e.rank), '') FROM {} e WHERE e.metric_id = r.metric_id AND e.user_id = r.user_id \
         AND e.at >= r.bucket AND e.at < r.bucket + {BUCKET} AND e.rank <> '' \
         AND e.dimensions = r.dimensions AND e.voided = 0",
        events::TABLE
    );
    let columns = "metric_id, user_id, bucket, dimensions, rank";
    let update = |given: &str| {
        format!("UPDATE {TABLE} AS r SET rank = ({highest}) WHERE ({columns}) IN (SELECT {columns} FROM {given})")
    };
    bulk::run(transaction, outranked, update).await.map(drop)
}
