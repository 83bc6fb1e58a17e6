//! Counts a window again, from the events, reservations and payments that are timed within it.

use std::ops::Range;

use sea_orm::{ConnectionTrait, DatabaseTransaction, DbBackend};
use snug_runtime::Result;
use snug_runtime::time::Micros;

use super::bulk::{self, Found};
use super::parts::Parts;
use super::query::{Row, row};
use super::tables::balances::Place;
use super::tables::reservations::{self, OPEN};
use super::tables::{events, payments, rollups};
use crate::ledger::Counter;
use crate::values::calendar::{BUCKET, Cut, Window};
use crate::values::units::Units;

/// Whose rows a statement sums.
#[derive(Clone, Copy)]
enum Rows {
    Own,
    Members,
}

/// Some of the rows that a counter sums up.
struct Source {
    table: &'static str,
    time: &'static str,
    condition: String,
    parts: [String; 3],
    /// The parts of a window that it answers for.
    ranges: fn(Window) -> Vec<Range<Micros>>,
    adds_to: fn(&mut Sums) -> &mut i128,
}

/// In billionths.
#[derive(Clone, Default)]
struct Sums {
    used: i128,
    reserved: i128,
    paid: i128,
}

row! {
    struct Span { metric_id: i64, user_id: String, start_at: i64, end_at: i64 }
}

/// `is_team` says, by its index, whether a place counts for those below its user too.
pub async fn count(
    transaction: &DatabaseTransaction,
    places: &[Place<'_>],
    is_team: impl Fn(usize) -> bool,
) -> Result<Vec<Counter>> {
    let on_postgres = transaction.get_database_backend() == DbBackend::Postgres;
    let all: Vec<_> = places.iter().copied().enumerate().collect();
    let teams: Vec<_> = all.iter().copied().filter(|&(index, _)| is_team(index)).collect();
    let mut sums = vec![Sums::default(); places.len()];
    for (rows, places) in [(Rows::Own, all), (Rows::Members, teams)] {
        for source in sources(rows, on_postgres) {
            source.add_up(transaction, &places, &mut sums).await?;
        }
    }
    let counter = |Sums { used, reserved, paid }| {
        let units = |billionths: i128| Units::from_billionths(billionths.max(0).unsigned_abs());
        let mut counter = Counter { used: units(used), reserved: units(reserved), ..Counter::default() };
        counter.credit.paid = units(paid.min(used));
        counter
    };
    Ok(sums.into_iter().map(counter).collect())
}

fn sources(rows: Rows, on_postgres: bool) -> [Source; 5] {
    let of = |user: &str| match rows {
        Rows::Own => format!("{user} = given.user_id"),
        Rows::Members => format!("{user} >= given.user_id || '/' AND {user} < given.user_id || '0'"),
    };
    let of_user = of("stored.user_id");
    let split = || std::array::from_fn(|part| format!("stored.{}", Parts::COLUMNS[part]));
    let whole_buckets = Source {
        table: rollups::TABLE,
        time: "bucket",
        condition: format!("{of_user} AND stored.events > 0"),
        parts: split(),
        ranges: |window| vec![Cut::in_buckets(&window.range()).whole],
        adds_to: |sums| &mut sums.used,
    };
    // By time, and never by user, whose events can be any number. A user with no rollup there is passed over.
    let has_rollup = format!(
        "(SELECT 1 FROM {} r WHERE r.metric_id = given.metric_id AND {} \
         AND r.bucket = given.start_at - given.start_at % {BUCKET} LIMIT 1) = 1",
        rollups::TABLE,
        of("r.user_id"),
    );
    let ragged_ends = Source {
        table: events::TABLE,
        time: "at",
        condition: format!("{has_rollup} AND {} AND stored.voided = 0", of("stored.user_id || ''")),
        parts: Parts::in_text("stored.units", on_postgres),
        ranges: |window| Cut::in_buckets(&window.range()).ends,
        adds_to: |sums| &mut sums.used,
    };
    let of_reservations = |condition: String, units, adds_to| Source {
        table: reservations::TABLE,
        time: "created_at",
        condition: format!("{of_user} AND {condition}"),
        parts: Parts::in_text(units, on_postgres),
        ranges: |window| vec![window.range()],
        adds_to,
    };
    let plain_commits =
        of_reservations("stored.unrecorded NOT IN ('', '0')".into(), "stored.unrecorded", |sums| &mut sums.used);
    // The sum keeps the planner off the index of everyone's open reservations.
    let holds = of_reservations(format!("stored.status + 0 = {OPEN}"), "stored.units", |sums| &mut sums.reserved);
    let credit = Source {
        table: payments::TABLE,
        time: "at",
        condition: format!("{of_user} AND stored.payer = given.user_id"),
        parts: split(),
        ranges: |window| vec![window.range()],
        adds_to: |sums| &mut sums.paid,
    };
    [whole_buckets, ragged_ends, plain_commits, holds, credit]
}

impl Source {
    async fn add_up(
        &self,
        transaction: &DatabaseTransaction,
        places: &[(usize, Place<'_>)],
        sums: &mut [Sums],
    ) -> Result<()> {
        let mut spans = Vec::new();
        let mut owners = Vec::new();
        for (owner, Place { account, window }) in places {
            for Range { start, end } in (self.ranges)(*window) {
                spans.push(Span {
                    metric_id: account.metric.0,
                    user_id: account.user.to_string(),
                    start_at: start,
                    end_at: end,
                });
                owners.push(*owner);
            }
        }
        let Self { table, time, condition, .. } = self;
        let within = format!(
            "stored.metric_id = given.metric_id \
             AND stored.{time} >= given.start_at AND stored.{time} < given.end_at AND stored.{time} >= 0 AND {condition}"
        );
        let join = bulk::join(transaction, table, &within);
        let parts = self.parts.each_ref().map(|part| format!("CAST(sum({part}) AS BIGINT)")).join(", ");
        let select = |given: &str| format!("SELECT {parts}, given.place FROM {given} {join} GROUP BY given.place");
        for Found::<Parts> { place, row } in bulk::select(transaction, spans, select).await? {
            *(self.adds_to)(&mut sums[owners[place]]) += row.sum();
        }
        Ok(())
    }
}
