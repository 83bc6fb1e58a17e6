//! Runs random histories through two replicas on real stores, in random batches, against a simple model.
//!
//! The model knows nothing of batches, counters, rollups or caches, so agreeing with it shows that none changes a result.

mod audit;
mod calls;
mod history;
mod model;

use std::sync::Arc;

use futures_util::future::join_all;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use sea_orm::ConnectionTrait;
use snug_runtime::auth::SecretSource;
use snug_runtime::time::{Clock, SECOND};
use snug_runtime::{Context, Tasks};
use snug_testkit::{Env, Postgres, RedisServers};

use self::calls::Replica;
use self::history::{Act, History, Step, any_history};
use self::model::Model;
use crate::api::alarms::announce;
use crate::engine::{Engine, sweeps};
use crate::store::tables::OF_ACCOUNTS;

/// `main` takes every change of the metric, and `other` hears of each a moment later.
async fn replay(main: &Replica<'_>, other: &Replica<'_>, history: History) -> Result<(), TestCaseError> {
    let clock = &main.engine.clock;
    main.create(&history.setup).await?;
    let mut model = Model::new(history.setup);
    for step in history.steps {
        match step {
            Step::Batch { acts, elsewhere } => {
                // Only a replica that knows the quota to be prepaid takes a grant.
                let has_grant = acts.iter().any(|(_, act)| matches!(act, Act::Grant { .. }));
                let replica = if elsewhere && !has_grant { other } else { main };
                let now = clock.now();
                let calls: Vec<_> = acts.into_iter().map(|(user, act)| (user, model.aim(user, act))).collect();
                // On one thread they all reach the queue, in order, before a transaction begins.
                let answers = join_all(calls.iter().map(|(user, call)| replica.make(*user, call))).await;
                for ((user, call), answer) in calls.iter().zip(answers) {
                    prop_assert_eq!(&answer.words, &model.take(*user, call, answer.reservation_id, now), "{:?}", call);
                }
            }
            Step::Change(setup) => {
                clock.advance(1);
                main.change(&setup).await?;
                model.change(setup, clock.now());
            }
            Step::Wait(time) => clock.advance(time),
            Step::Erase(user) => {
                main.erase(user).await?;
                model.erase(user);
            }
            Step::Check => audit::budgets(main, &model).await?,
        }
        sweeps::expire_overdue(main.engine.clone()).await?;
    }
    audit::budgets(main, &model).await?;
    audit::reports(main, &model, &history.cuts).await?;
    audit::lists(main, &model).await
}

fn histories_match_the_model(mut env: Env, cases: u32) {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let dir = snug_testkit::scratch_dir();
    env.push(("SNUG_DATA_DIR".into(), dir.path().display().to_string()));
    let clock = Clock::stopped_at(1_800_000_000 * SECOND);
    let opening =
        Context::open(Arc::new(env.into_iter().collect()), SecretSource::SettingsOrGenerated, clock, Tasks::default());
    let context = runtime.block_on(opening).unwrap();
    let engines = [(); 2].map(|()| Arc::new(runtime.block_on(Engine::open(&context, announce)).unwrap()));

    let config = Config { cases, rng_seed: RngSeed::Fixed(2026), failure_persistence: None, ..Config::default() };
    let outcome = TestRunner::new(config).run(&any_history(), |history| {
        runtime.block_on(async {
            context.clock.advance(SECOND);
            let metric = format!("m{}", context.clock.now());
            let [main, other] = engines.each_ref().map(|engine| Replica { engine, metric: &metric });
            let replayed = replay(&main, &other, history).await;
            main.delete().await?;
            replayed
        })
    });
    outcome.unwrap();

    runtime.block_on(async {
        context.clock.advance(3600 * SECOND);
        sweeps::purge_deleted(engines[0].clone()).await.unwrap();
        for table in OF_ACCOUNTS.into_iter().chain(["meter_purges"]) {
            let select = context.sql.statement(format!("SELECT 1 FROM {table}"), []);
            let left = context.sql.reader().query_one_raw(select).await.unwrap();
            assert!(left.is_none(), "a deleted metric leaves nothing in {table}");
        }
    });
}

#[test]
fn on_sqlite_histories_match_the_model() {
    histories_match_the_model(Env::new(), 100);
}

#[test]
fn on_postgres_and_redis_histories_match_the_model() {
    let postgres = Postgres::start();
    let redis = RedisServers::single();
    histories_match_the_model([postgres.settings(), redis.settings()].concat(), 60);
}
