//! Random histories of teams, budgets, credit and statements, whose calls race on two replicas.

mod audit;
mod calls;
mod history;
mod model;

use std::cell::RefCell;

use futures_util::future::{try_join, try_join_all};
use proptest::prelude::*;

use self::calls::Caller;
use self::history::{Closing, Step, any_history};
use super::{DAY, Replicas};
use crate::engine::sweeps;

/// Longer than the age of any event, so that each is in one of its own history's periods.
const QUIET: i64 = 31 * DAY;

async fn replay(replicas: &Replicas, callers: [Caller<'_>; 2], steps: Vec<Step>) -> Result<(), TestCaseError> {
    let [main, _] = callers;
    let clock = &replicas.context.clock;
    let mut closed_until = clock.now();
    clock.advance(QUIET);
    main.create_metrics().await?;
    for (number, step) in steps.into_iter().enumerate() {
        clock.advance(2);
        let now = clock.now();
        match step {
            Step::Race { acts, closing } => {
                let calls = acts
                    .iter()
                    .enumerate()
                    .map(|(index, act)| callers[index % 2].make(act, format!("{number}.{index}")));
                let closes = callers.iter().filter_map(|caller| Some(caller.close(closing?, closed_until, now)));
                try_join(try_join_all(calls), try_join_all(closes)).await?;
                closed_until = closing.map_or(closed_until, |_| now);
            }
            Step::Alone { user, usage } => {
                let allowed = main.check(user, usage).await?.allowed;
                prop_assert_eq!(main.ingest(user, format!("alone {number}"), usage, 0).await?, allowed);
            }
            Step::Price { root, price } => main.set_price(root, price).await?,
            Step::Wait(time) => clock.advance(time),
        }
        sweeps::expire_overdue(replicas.engines[0].clone()).await?;
        if number % 3 == 0 {
            audit::limits(main).await?;
        }
    }
    clock.advance(1);
    main.close(Closing::OneByOne, closed_until, clock.now()).await?;
    audit::statements(main).await
}

fn billing_keeps_its_invariants(replicas: &Replicas, cases: u32) {
    replicas.try_each(cases, any_history(), async |steps| {
        let prefix = format!("h{}-", replicas.context.clock.now());
        let model = RefCell::default();
        let callers = replicas.engines.each_ref().map(|engine| Caller { engine, prefix: &prefix, model: &model });
        let replayed = replay(replicas, callers, steps).await;
        callers[0].delete_metrics().await?;
        replayed
    });
}

#[test]
fn on_sqlite_billing_keeps_its_invariants() {
    billing_keeps_its_invariants(&Replicas::on_sqlite(), 40);
}

#[test]
fn on_postgres_billing_keeps_its_invariants() {
    billing_keeps_its_invariants(&Replicas::on_postgres(), 20);
}
