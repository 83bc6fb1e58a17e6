//! Loads counters, and counts again any whose window has moved, so that a change of calendar forgives nothing.
//!
//! It needs no word of what changed, or when: overlapping counters show it.

use std::collections::BTreeMap;
use std::ops::Range;

use sea_orm::{ConnectionTrait, DatabaseTransaction, DbBackend};
use snug_runtime::Result;
use snug_runtime::time::Micros;

use super::bulk::{self, Found};
use super::locks;
use super::parts::Parts;
use super::query::{Row, row};
use super::tables::balances::{self, Balance, Place, State, Surroundings};
use super::tables::reservations::{self, OPEN, Shortage};
use super::tables::{events, rollups};
use crate::ledger::{Account, Counter};
use crate::values::calendar::{BUCKET, Cut, Window};
use crate::values::names::AccountId;
use crate::values::units::Units;

const OF_USER: &str = "stored.user_id = given.user_id";

/// A window that is wanted and has no current counter.
struct Unknown {
    /// Its account's place among those loaded.
    owner: usize,
    account: AccountId,
    window: Window,
}

impl Unknown {
    fn place(&self) -> Place<'_> {
        Place { account: &self.account, window: self.window }
    }
}

struct Moved {
    unknown: Unknown,
    surroundings: Surroundings,
}

pub async fn load_counters(transaction: &DatabaseTransaction, accounts: &mut [Account]) -> Result<()> {
    balances::load_current(transaction, accounts).await?;
    let mut unknown = Vec::new();
    for (owner, Account { id, metric, counters, .. }) in accounts.iter().enumerate() {
        // Other aggregations count nothing.
        let wanted = counters.wanted().filter(|_| metric.definition.adds_up());
        unknown.extend(wanted.map(|&window| Unknown { owner, account: id.clone(), window }));
    }
    let places: Vec<_> = unknown.iter().map(Unknown::place).collect();
    let surroundings = balances::surroundings(transaction, &places).await?;

    let mut moved = Vec::new();
    for (unknown, surroundings) in unknown.into_iter().zip(surroundings) {
        if !surroundings.are_sound() {
            moved.push(Moved { unknown, surroundings });
        } else if let Some(own) = surroundings.own {
            accounts[unknown.owner].counters.found(own.window, own.counter);
        }
    }
    if !moved.is_empty() {
        let counters = recount(transaction, &moved).await?;
        for (Moved { unknown, .. }, counter) in moved.into_iter().zip(counters) {
            accounts[unknown.owner].counters.found(unknown.window, counter);
        }
    }
    accounts.iter_mut().for_each(|account| account.counters.found_no_more());
    Ok(())
}

/// Stores a current counter for each, and retires those in its way.
async fn recount(transaction: &DatabaseTransaction, moved: &[Moved]) -> Result<Vec<Counter>> {
    locks::plan_afresh(transaction).await?;
    let mut retiring = BTreeMap::new();
    for Moved { unknown, surroundings } in moved {
        let live =
            surroundings.own.iter().chain(&surroundings.others).filter(|balance| balance.state != State::Retired);
        retiring.extend(live.map(|balance| ((&unknown.account, balance.window), &balance.counter)));
    }
    keep_unexplained(transaction, &retiring).await?;

    let places: Vec<_> = moved.iter().map(|moved| moved.unknown.place()).collect();
    let mut counters = count(transaction, &places).await?;
    let mut written = Vec::new();
    for (Moved { unknown, surroundings }, counter) in moved.iter().zip(&mut counters) {
        counter.fired = surroundings.own.iter().flat_map(|own| own.counter.fired.clone()).collect();
        retiring.remove(&(&unknown.account, unknown.window));
        written.push((
            &unknown.account,
            Balance { window: unknown.window, counter: counter.clone(), state: State::Current },
        ));
    }
    for ((account, window), counter) in retiring {
        written.push((account, Balance { window, counter: counter.clone(), state: State::Retired }));
    }
    balances::replace(transaction, written).await?;
    Ok(counters)
}

/// 0.1.0 kept what a plain commit came to in the counter alone. Before that is retired, the amount needs another home.
async fn keep_unexplained(
    transaction: &DatabaseTransaction,
    retiring: &BTreeMap<(&AccountId, Window), &Counter>,
) -> Result<()> {
    let places: Vec<_> = retiring.keys().map(|&(account, window)| Place { account, window }).collect();
    let explained = count(transaction, &places).await?;
    let mut shortages = Vec::new();
    for ((place, stored), explained) in places.iter().zip(retiring.values()).zip(explained) {
        let units = stored.used.above(explained.used);
        if units > Units::ZERO {
            shortages.push(Shortage { account: place.account, window: place.window, units });
        }
    }
    reservations::attribute(transaction, &shortages).await
}

/// What the events and reservations that are timed within each place come to.
async fn count(transaction: &DatabaseTransaction, places: &[Place<'_>]) -> Result<Vec<Counter>> {
    let on_postgres = transaction.get_database_backend() == DbBackend::Postgres;
    let whole_buckets = Source {
        table: rollups::TABLE,
        time: "bucket",
        condition: format!("{OF_USER} AND stored.events > 0"),
        parts: std::array::from_fn(|part| format!("stored.{}", Parts::COLUMNS[part])),
        ranges: |window| vec![Cut::of(&window.range()).buckets],
    };
    // By time, and never by user, whose events can be any number. A user with no rollup there is passed over.
    let has_rollup = format!(
        "(SELECT 1 FROM {} r WHERE r.metric_id = given.metric_id AND r.user_id = given.user_id \
         AND r.bucket = given.start_at - given.start_at % {BUCKET} LIMIT 1) = 1",
        rollups::TABLE
    );
    let ragged_ends = Source {
        table: events::TABLE,
        time: "at",
        condition: format!("{has_rollup} AND stored.user_id || '' = given.user_id AND stored.voided = 0"),
        parts: Parts::in_text("stored.units", on_postgres),
        ranges: |window| Cut::of(&window.range()).ends,
    };
    let of_reservations = |condition: String, units| Source {
        table: reservations::TABLE,
        time: "created_at",
        condition: format!("{OF_USER} AND {condition}"),
        parts: Parts::in_text(units, on_postgres),
        ranges: |window| vec![window.range()],
    };
    let plain_commits = of_reservations("stored.unrecorded NOT IN ('', '0')".into(), "stored.unrecorded");
    // The sum keeps the planner off the index of everyone's open reservations.
    let holds = of_reservations(format!("stored.status + 0 = {OPEN}"), "stored.units");

    let mut counters = vec![Counter::default(); places.len()];
    for source in [whole_buckets, ragged_ends, plain_commits] {
        for Found { place, row: units } in source.sums(transaction, places).await? {
            counters[place].used = counters[place].used.plus(units)?;
        }
    }
    for Found { place, row: units } in holds.sums(transaction, places).await? {
        counters[place].reserved = units;
    }
    Ok(counters)
}

/// Some of the rows that a counter sums up.
struct Source {
    table: &'static str,
    time: &'static str,
    condition: String,
    parts: [String; 3],
    /// The parts of a window that it answers for.
    ranges: fn(Window) -> Vec<Range<Micros>>,
}

row! {
    struct Span { metric_id: i64, user_id: String, start_at: i64, end_at: i64 }
}

impl Source {
    async fn sums(&self, transaction: &DatabaseTransaction, places: &[Place<'_>]) -> Result<Vec<Found<Units>>> {
        let mut spans = Vec::new();
        let mut owners = Vec::new();
        for (owner, Place { account, window }) in places.iter().enumerate() {
            for Range { start, end } in (self.ranges)(*window) {
                spans.push(Span {
                    metric_id: account.metric.0,
                    user_id: account.user.to_string(),
                    start_at: start,
                    end_at: end,
                });
                owners.push(owner);
            }
        }
        let Self { table, time, condition, .. } = self;
        let within = format!(
            "stored.metric_id = given.metric_id \
             AND stored.{time} >= given.start_at AND stored.{time} < given.end_at AND stored.{time} >= 0 AND {condition}"
        );
        let join = bulk::join(transaction, table, &within);
        let sums = self.parts.each_ref().map(|part| format!("CAST(sum({part}) AS BIGINT)")).join(", ");
        let select = |given: &str| format!("SELECT {sums}, given.place FROM {given} {join} GROUP BY given.place");
        let found: Vec<Found<Parts>> = bulk::select(transaction, spans, select).await?;
        found.into_iter().map(|Found { place, row }| Ok(Found { place: owners[place], row: row.try_into()? })).collect()
    }
}
