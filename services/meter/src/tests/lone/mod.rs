//! Random histories of one metric, in random batches, against a simple model.
//!
//! The model knows nothing of batches, counters, rollups or caches, so agreeing with it shows that none changes a result.

mod audit;
mod calls;
mod history;
mod model;

use futures_util::future::join_all;
use proptest::prelude::*;

use self::calls::Replica;
use self::history::{History, Step, any_history};
use self::model::Model;
use super::Replicas;
use crate::engine::sweeps;

/// `main` takes every change of the metric, and `other` hears of each a moment later.
async fn replay(main: &Replica<'_>, other: &Replica<'_>, history: History) -> Result<(), TestCaseError> {
    let clock = &main.engine.clock;
    main.create(&history.setup).await?;
    let mut model = Model::new(history.setup);
    for step in history.steps {
        match step {
            Step::Batch { acts, elsewhere } => {
                let replica = if elsewhere { other } else { main };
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

fn histories_match_the_model(replicas: &Replicas, cases: u32) {
    replicas.try_each(cases, any_history(), async |history| {
        let metric = format!("m{}", replicas.context.clock.now());
        let [main, other] = replicas.engines.each_ref().map(|engine| Replica { engine, metric: &metric });
        let replayed = replay(&main, &other, history).await;
        main.delete().await?;
        replayed
    });
}

#[test]
fn on_sqlite_histories_match_the_model() {
    histories_match_the_model(&Replicas::on_sqlite(), 100);
}

#[test]
fn on_postgres_histories_match_the_model() {
    histories_match_the_model(&Replicas::on_postgres(), 60);
}
