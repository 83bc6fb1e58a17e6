//! Copies formats 1 and 2 from the tables that `0006_customers` has set aside, before the meter serves.
//!
//! Each page is a transaction that also notes how far it got. So it can be killed and run again, and replicas that start
//! together take turns.

mod catalog;
mod credit;
mod periods;
mod rows;
mod usage;

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Context;
use sea_orm::Iterable;
use serde::{Deserialize, Serialize};
use snug_api::Result;
use snug_base::time::{Clock, Micros};
use snug_sql::{Sql, Transaction, is_lock_busy};

use super::entity::*;
use super::locks::NO_TIMEOUTS;
use super::price_cache::PriceCache;
use super::query::{self, Parameters, Row, from_json_or_empty, to_json_or_empty};
use super::tables::{metrics, profiles};
use crate::values::catalog::Catalog;

const REPORT_INTERVAL: Duration = Duration::from_secs(5);
const ROWS_AT_ONCE: usize = 5000;
const SETTINGS: &str = "SET LOCAL enable_seqscan = off; SET LOCAL jit = off; \
    SET LOCAL plan_cache_mode = force_custom_plan";

const OLD_TABLES: [&str; 15] = [
    "metrics",
    "accounts",
    "own_prices",
    "events",
    "reservations",
    "balances",
    "alarms",
    "outbox",
    "statements",
    "charges",
    "grants",
    "closures",
    "payments",
    "billed",
    "erasures",
];

/// In order. Their places are stored.
#[derive(Clone, Copy, Debug, PartialEq, EnumIter)]
enum Step {
    Metrics,
    Terms,
    Prices,
    Events,
    Reservations,
    Counters,
    Alarms,
    Messages,
    Statements,
    Charges,
    Grants,
    Closes,
    Payers,
}

entity! {
    "meter_upgrade" key { step: i64 }
    last_key: String, rows_done: i64,
}

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
enum KeyPart {
    Number(i64),
    Text(String),
}

/// One page of one step.
struct Page<'a> {
    on: &'a Transaction,
    catalog: &'a Catalog,
    own_prices: &'a PriceCache,
    now: Micros,
    /// The key of the step's last row so far. Once the page has been read, it is empty if the step is done.
    last_key: Vec<KeyPart>,
    rows: usize,
    /// Where they were read from.
    table: String,
}

/// The last line that was logged.
struct Reported {
    at: Instant,
    step: Step,
    total: i64,
}

pub async fn finish(sql: &Sql, clock: &Clock) -> anyhow::Result<()> {
    let work = async {
        if query::exists(sql.reader(), "FROM meter_upgrade", []).await? { run(sql, clock).await } else { Ok(()) }
    };
    work.await
        .with_context(|| format!("cannot upgrade the meter tables in {}; starting again goes on from here", sql.place))
}

async fn run(sql: &Sql, clock: &Clock) -> Result<()> {
    let (mut catalog, own_prices, mut reported) = (Catalog::default(), PriceCache::default(), None);
    loop {
        let on = match sql.begin_with(&format!("{NO_TIMEOUTS}; {SETTINGS}")).await {
            // SQLite waits for another process only briefly.
            Err(error) if is_lock_busy(&error) => continue,
            begun => begun?,
        };
        let lock = Entity::update_many().col_expr(Column::Step, Expr::col(Column::Step));
        let Some(mut progress) = lock.exec_with_returning(&on).await?.pop() else { return Ok(()) };
        // A step that ends shares its transaction with the next, so a new database needs only one.
        while let Some(step) = Step::iter().nth(progress.step as usize) {
            if catalog.all().next().is_none() {
                let wanted: Vec<_> = metrics::ids(&on).await?.into_iter().map(|id| (id, None)).collect();
                catalog =
                    Catalog::new(metrics::read(&on, &wanted).await?.into_iter().map(Arc::new), Arc::default(), 1, 0);
            }
            let (last_key, table) = (from_json_or_empty(&progress.last_key)?, String::new());
            let mut page = Page {
                on: &on,
                catalog: &catalog,
                own_prices: &own_prices,
                now: clock.now(),
                last_key,
                rows: 0,
                table,
            };
            page.take(step).await?;
            progress = Model {
                last_key: to_json_or_empty(&page.last_key)?,
                rows_done: progress.rows_done + page.rows as i64,
                ..progress
            };
            page.report(step, &progress, &mut reported).await?;
            if !page.last_key.is_empty() {
                break;
            }
            (progress.step, progress.rows_done) = (progress.step + 1, 0);
        }
        if progress.step as usize == Step::iter().len() {
            profiles::add_all(&on).await?;
            let drops: String = OLD_TABLES.iter().map(|table| format!("DROP TABLE meter_old_{table}; ")).collect();
            on.execute_unprepared(&format!("{drops}DELETE FROM meter_upgrade")).await?;
            on.commit().await?;
            reported.inspect(|_| tracing::info!("upgraded the meter tables"));
            return Ok(());
        }
        Entity::update_many().set(ActiveModel::from(progress).reset_all()).exec(&on).await?;
        on.commit().await?;
    }
}

impl Page<'_> {
    async fn take(&mut self, step: Step) -> Result<()> {
        match step {
            Step::Metrics => catalog::copy(self.on, self.now).await,
            Step::Terms => rows::terms(self).await,
            Step::Prices => rows::own_prices(self).await,
            Step::Events => usage::events(self).await,
            Step::Reservations => usage::reservations(self).await,
            Step::Counters => usage::counters(self).await,
            Step::Alarms => rows::alarms(self).await,
            Step::Messages => rows::messages(self).await,
            Step::Statements => rows::statements(self).await,
            Step::Charges => rows::charges(self).await,
            Step::Grants => credit::grants(self).await,
            Step::Closes => periods::closes(self).await,
            Step::Payers => periods::payers(self).await,
        }
    }

    /// The next rows of an old table, in the order of its key. A column that it lacks is 0, or comes from `renamed`.
    async fn read<R: Row + Clone>(
        &mut self,
        table: &str,
        key: &[&str],
        renamed: &[(&str, &str)],
        limit: usize,
    ) -> Result<Vec<R>> {
        let source = |&name: &&'static str| match renamed.iter().find(|(new, _)| *new == name) {
            Some((_, old)) => *old,
            None if name == "customer" => "CAST(0 AS BIGINT)",
            None => name,
        };
        let (columns, order) = (R::COLUMNS.iter().map(source).collect::<Vec<_>>().join(", "), key.join(", "));
        let mut parameters = Parameters::default();
        let last = self.last_key.drain(..).map(|part| match part {
            KeyPart::Number(number) => parameters.add(number),
            KeyPart::Text(text) => parameters.add(text),
        });
        let last = last.collect::<Vec<_>>().join(", ");
        let after = if last.is_empty() { String::new() } else { format!("WHERE ({order}) > ({last})") };
        self.table = format!("meter_old_{table}");
        let select = format!("SELECT {columns} FROM {} {after} ORDER BY {order} LIMIT {limit}", self.table);
        let rows: Vec<R> = query::all(self.on, &select, parameters).await?;
        if let Some(last) = rows.get(limit - 1) {
            let value =
                |name: &&str| R::COLUMNS.iter().zip(last.clone().into_values()).find(|(column, _)| *column == name);
            let part = |(_, value)| match value {
                Value::String(text) => KeyPart::Text(text.unwrap_or_default()),
                number => KeyPart::Number(number.unwrap()),
            };
            self.last_key = key.iter().filter_map(value).map(part).collect();
        }
        self.rows = rows.len();
        Ok(rows)
    }

    async fn report(&self, step: Step, progress: &Model, last: &mut Option<Reported>) -> Result<()> {
        let total = match last.as_ref().filter(|last| last.step == step) {
            _ if self.rows == 0 => return Ok(()),
            Some(last) if last.at.elapsed() < REPORT_INTERVAL => return Ok(()),
            Some(last) => last.total,
            None => query::count(self.on, &format!("FROM {}", self.table), []).await?,
        };
        let (place, steps, done) = (progress.step + 1, Step::iter().len(), progress.rows_done);
        tracing::info!("upgrading the meter tables: step {place} of {steps} ({step:?}), {done} of {total} rows");
        *last = Some(Reported { at: Instant::now(), step, total });
        Ok(())
    }
}
