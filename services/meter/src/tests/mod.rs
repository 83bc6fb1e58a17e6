//! Runs random histories through two replicas on real stores, with a clock that the histories move.

mod audit;
mod drops;
mod history;
mod model;
mod regressions;
mod replay;
mod retention;
mod steps;
mod subscriptions;
mod unfinished;

use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner, contextualize_config};
use sea_orm::ConnectionTrait;
use serde::de::DeserializeOwned;
use snug_api::Editor;
use snug_api::principal::{Principal, Scope};
use snug_base::Tasks;
use snug_base::time::{Clock, Micros, SECOND};
use snug_keys::Keyring;
use snug_sql::Context;
use snug_testkit::{Env, Postgres};
use tokio::runtime::Runtime;

use crate::api::ANNOUNCERS;
use crate::engine::{Engine, sweeps};

const MINUTE: Micros = 60 * SECOND;
const HOUR: Micros = 60 * MINUTE;
const DAY: Micros = 24 * HOUR;

/// Those whose rows belong to a metric.
const TABLES: &str =
    "metrics purges accounts events rollups days late reservations grants settlements own_prices alarms fired";

type Outcome = Result<(), TestCaseError>;

fn admin() -> Editor {
    Principal::named("admin").with(Scope::MeterAdmin).into()
}

fn rfc3339(at: Micros) -> String {
    jiff::Timestamp::from_microsecond(at).unwrap().to_string()
}

fn message<T: DeserializeOwned>(fields: serde_json::Value) -> T {
    serde_json::from_value(fields).unwrap()
}

fn needs_dropped_events(error: &snug_api::Error) -> bool {
    error.message.contains("retain_days")
}

fn mask(path: &str) -> Option<prost_types::FieldMask> {
    Some(prost_types::FieldMask { paths: vec![path.into()] })
}

struct Replicas {
    runtime: Runtime,
    context: Context,
    engines: [Arc<Engine>; 2],
    /// They last for as long as this does.
    _stores: Box<dyn std::any::Any>,
}

impl Replicas {
    fn on_sqlite() -> Self {
        Self::open(Env::new(), ())
    }

    fn open(mut env: Env, servers: impl std::any::Any) -> Self {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let dir = snug_testkit::scratch_dir();
        env.push(("SNUG_DATA_DIR".into(), dir.path().display().to_string()));
        let clock = Clock::stopped_at(1_800_000_000 * SECOND);
        let opening = Context::open(Arc::new(env.into_iter().collect()), clock, Tasks::default());
        let context = runtime.block_on(opening).unwrap();
        let keyring = runtime.block_on(Keyring::open(&context)).unwrap();
        let engines =
            [(); 2].map(|()| Arc::new(runtime.block_on(Engine::open(&context, keyring.clone(), ANNOUNCERS)).unwrap()));
        Self { runtime, context, engines, _stores: Box::new((dir, servers)) }
    }

    /// `PROPTEST_CASES` and `PROPTEST_RNG_SEED` make it try more.
    fn replay_histories(&self, cases: u32, seed: u64) {
        let config = contextualize_config(Config {
            cases,
            rng_seed: RngSeed::Fixed(seed),
            failure_persistence: None,
            max_shrink_time: 60_000,
            ..Config::default()
        });
        let outcome = TestRunner::new(config).run(&history::any_history(), |history| {
            self.context.clock.advance(SECOND);
            self.runtime.block_on(steps::replay(&self.engines, history))
        });
        outcome.unwrap();
        self.runtime.block_on(self.nothing_is_left());
    }

    async fn nothing_is_left(&self) {
        let Context { clock, sql, .. } = &self.context;
        clock.advance(HOUR);
        sweeps::remove_what_is_left(self.engines[0].clone()).await.unwrap();
        for table in TABLES.split(' ').map(|name| format!("meter_{name}")) {
            let left = sql.reader().query_one_raw(sql.statement(format!("SELECT 1 FROM {table}"), [])).await.unwrap();
            assert!(left.is_none(), "a deleted metric leaves nothing in {table}");
        }
    }
}

/// Balances then hold little, and are often shortened.
fn with_short_memory(mut env: Env) -> Env {
    env.push(("METER_MAX_EVENT_AGE_DAYS".into(), "2".into()));
    env
}

#[test]
fn on_sqlite_histories_match_the_model() {
    Replicas::on_sqlite().replay_histories(6, 1);
}

#[test]
fn on_sqlite_histories_match_the_model_with_a_short_memory() {
    Replicas::open(with_short_memory(Env::new()), ()).replay_histories(6, 2);
}

#[test]
fn on_postgres_histories_match_the_model() {
    let postgres = Postgres::start();
    Replicas::open(with_short_memory(postgres.settings()), postgres).replay_histories(15, 3);
}

#[test]
fn on_postgres_with_citus_histories_match_the_model() {
    if snug_testkit::has_citus() {
        let citus = Postgres::citus(2);
        Replicas::open(with_short_memory(citus.settings()), citus).replay_histories(3, 4);
    }
}
