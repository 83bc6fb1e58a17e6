//! Runs random histories through the real ledger and store, in random batches, against a simple model.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use snug_proto::meter::{self as proto, CheckRequest, GetUsageRequest, Window as Period};
use snug_runtime::auth::{Principal, SecretSource};
use snug_runtime::list::Page;
use snug_runtime::time::{Clock, Micros, SECOND};
use snug_runtime::{Code, Context, Tasks};
use snug_testkit::{Env, Postgres, RedisServers};

use crate::amount::Amount;
use crate::event::Event;
use crate::ledger::{Action, Commit, Done, Operation};
use crate::meter::Meter;
use crate::metric::Metric;
use crate::store::Whose;

const HOUR: Micros = 3600 * SECOND;
const DAY: Micros = 24 * HOUR;
/// In tenths of a unit, as are all amounts here.
const SOFT: i64 = 12;
const HARD: i64 = 20;

#[derive(Clone, Copy, Debug)]
enum Step {
    Ingest { key: u8, units: i64, hours_ago: i64 },
    Void { key: u8 },
    Reserve { key: u8, units: i64, hours: i64 },
    Commit { key: u8, units: i64, record: bool },
}

/// Steps by one of two users, each of which may end its batch; then time passes, and the sweeper runs.
type Round = (Vec<(usize, Step, bool)>, Micros);

fn any_history() -> impl Strategy<Value = Vec<Round>> {
    let step = prop_oneof![
        4 => (0..12_u8, 0..9_i64, 0..30_i64).prop_map(|(key, units, hours_ago)| Step::Ingest { key, units, hours_ago }),
        1 => (0..12_u8).prop_map(|key| Step::Void { key }),
        2 => (0..5_u8, 0..9_i64, 1..20_i64).prop_map(|(key, units, hours)| Step::Reserve { key, units, hours }),
        3 => (0..5_u8, 0..12_i64, any::<bool>()).prop_map(|(key, units, record)| Step::Commit { key, units, record }),
    ];
    prop::collection::vec(
        (prop::collection::vec((0..2_usize, step, prop::bool::weighted(0.2)), 1..20), 0..12 * HOUR),
        1..6,
    )
}

/// One user's account under a daily quota. It keeps no balances: each figure is summed from the history.
#[derive(Default)]
struct Model {
    /// By key: the day and the units, which a void makes 0.
    events: BTreeMap<u8, (i64, i64)>,
    holds: BTreeMap<u8, Hold>,
    alarms: BTreeSet<(i64, &'static str)>,
}

struct Hold {
    day: i64,
    units: i64,
    until: Micros,
    committed: Option<(i64, bool)>,
}

impl Model {
    fn used(&self, day: i64) -> i64 {
        let committed = self.holds.values().filter_map(|hold| Some((hold.day, hold.committed?.0)));
        self.events.values().copied().chain(committed).filter(|(own, _)| *own == day).map(|(_, units)| units).sum()
    }

    fn reserved(&self, day: i64, now: Micros) -> i64 {
        self.holds
            .values()
            .filter(|hold| hold.day == day && hold.committed.is_none() && now <= hold.until)
            .map(|hold| hold.units)
            .sum()
    }

    fn usage(&self) -> i64 {
        let recorded = self.holds.values().filter_map(|hold| hold.committed).filter(|(_, recorded)| *recorded);
        self.events.values().map(|(_, units)| units).sum::<i64>() + recorded.map(|(units, _)| units).sum::<i64>()
    }

    fn take(&mut self, step: Step, now: Micros) -> &'static str {
        let fits = |model: &Self, day, more| model.used(day) + model.reserved(day, now) + more <= HARD;
        let (day, outcome) = match step {
            Step::Ingest { key, .. } if self.events.contains_key(&key) => return "duplicate",
            Step::Ingest { key, units, hours_ago } => {
                let day = (now - hours_ago * HOUR) / DAY;
                if !fits(self, day, units) {
                    self.alarms.insert((day, "hard"));
                    return "over quota";
                }
                self.events.insert(key, (day, units));
                (day, "accepted")
            }
            Step::Void { key } => {
                return self.events.get_mut(&key).map(|event| event.1 = 0).map_or("missing", |()| "voided");
            }
            Step::Reserve { key, .. } if self.holds.contains_key(&key) => return "reserved",
            Step::Reserve { units, .. } if !fits(self, now / DAY, units) => return "over quota",
            Step::Reserve { key, units, hours } => {
                self.holds.insert(key, Hold { day: now / DAY, units, until: now + hours * HOUR, committed: None });
                return "reserved";
            }
            Step::Commit { key, units, record } => match self.holds.get(&key) {
                None => return "missing",
                Some(hold) if hold.committed.is_some() || now > hold.until => return "closed",
                Some(hold) if !fits(self, hold.day, units - hold.units) => return "over quota",
                Some(&Hold { day, .. }) => {
                    self.holds.entry(key).and_modify(|hold| hold.committed = Some((units, record)));
                    if !record {
                        return "committed";
                    }
                    (day, "committed")
                }
            },
        };
        if self.used(day) > SOFT {
            self.alarms.insert((day, "soft"));
        }
        outcome
    }
}

fn tenths(tenths: i64) -> Amount {
    Amount(i128::from(tenths) * 100_000_000)
}

fn action(step: Step, user: usize, now: Micros) -> Action {
    let id = |key| format!("rsv-{user}-{key}");
    match step {
        Step::Ingest { key, units, hours_ago } => {
            let (key, at) = (key.to_string(), now - hours_ago * HOUR);
            Action::Ingest(Event { key, at, units: tenths(units), dimensions: String::new(), allow_overage: false })
        }
        Step::Void { key } => Action::Void { key: key.to_string() },
        Step::Reserve { key, units, hours } => {
            Action::Reserve { id: id(key), key: Some(key.to_string()), units: tenths(units), ttl: hours * HOUR }
        }
        Step::Commit { key, units, record } => Action::Commit(Commit {
            id: id(key),
            units: tenths(units),
            record: record.then(String::new),
            allow_overage: false,
        }),
    }
}

async fn replay(meter: &Arc<Meter>, metric: &Arc<Metric>, history: Vec<Round>) -> Result<(), TestCaseError> {
    let mut models = [Model::default(), Model::default()];
    for (steps, pause) in history {
        let now = meter.clock.now();
        for batch in steps.split_inclusive(|(.., ends)| *ends) {
            let operation = |&(user, step, _): &(usize, Step, bool)| Operation {
                metric: metric.clone(),
                user: user.to_string(),
                action: action(step, user, now),
            };
            for (&(user, step, _), outcome) in
                batch.iter().zip(meter.ledger.run(batch.iter().map(operation).collect()).await?)
            {
                let word = match outcome.map_err(|error| error.code) {
                    Ok(Done::Accepted { .. }) => "accepted",
                    Ok(Done::Duplicate { .. }) => "duplicate",
                    Ok(Done::Voided { .. }) => "voided",
                    Ok(Done::Reserved { .. }) => "reserved",
                    Ok(Done::Committed { .. }) => "committed",
                    Ok(Done::OverQuota) | Err(Code::QuotaExceeded) => "over quota",
                    Err(Code::InvalidValue) => "closed",
                    Err(Code::NotFound | Code::ReservationNotFound) => "missing",
                    _ => "something else",
                };
                prop_assert_eq!(word, models[user].take(step, now), "{:?}", step);
            }
        }
        meter.clock.advance(pause);
        meter.clone().expire_overdue().await?;

        for (user, model) in models.iter().enumerate() {
            let (now, caller, name) = (meter.clock.now(), Principal::named(&user.to_string()), metric.name.clone());
            let (used, reserved) = (model.used(now / DAY), model.reserved(now / DAY, now));
            let check = meter.check(&caller, CheckRequest { metric: name.clone(), ..Default::default() }).await?;
            prop_assert!(check.allowed && used + reserved <= HARD);
            prop_assert_eq!(
                [check.current_usage, check.reserved_units],
                [used, reserved].map(|n| tenths(n).to_string())
            );
            let usage = meter.usage(&caller, GetUsageRequest { metric: name, ..Default::default() }).await?;
            prop_assert_eq!(usage.total, tenths(model.usage()).to_string());
            let (_, alarms) = meter.queries.alarms(metric, &Whose::User(caller.id), Page::new(None, None)).await?;
            prop_assert_eq!(alarms as usize, model.alarms.len());
        }
    }
    Ok(())
}

/// The model knows nothing of batches, so agreeing with it under random splits shows that batching changes nothing.
fn histories_match_the_model(mut env: Env) {
    let (runtime, dir, admin) =
        (tokio::runtime::Runtime::new().unwrap(), snug_testkit::scratch_dir(), Principal::named("admin"));
    env.push(("SNUG_DATA_DIR".into(), dir.path().display().to_string()));
    let clock = Clock::stopped_at(1_800_000_000 * SECOND);
    let context = runtime
        .block_on(Context::open(
            Arc::new(env.into_iter().collect()),
            SecretSource::SettingsOrGenerated,
            clock,
            Tasks::default(),
        ))
        .unwrap();
    let meter = runtime.block_on(Meter::open(&context)).unwrap();
    let (soft_limit, hard_limit) = (tenths(SOFT).into(), tenths(HARD).into());
    let quota = Some(proto::Quota { window: Period::Day.into(), soft_limit, hard_limit, ..Default::default() });

    let config = Config { cases: 60, rng_seed: RngSeed::Fixed(2026), failure_persistence: None, ..Config::default() };
    let outcome = TestRunner::new(config).run(&any_history(), |history| {
        runtime.block_on(async {
            let _ = meter.metrics.delete(&admin, "m", true).await;
            let definition = proto::Metric { quota: quota.clone(), ..Default::default() }.try_into()?;
            replay(&meter, &Arc::new(meter.metrics.create(&admin, "m".into(), definition).await?), history).await
        })
    });
    outcome.unwrap();

    runtime.block_on(async {
        use sea_orm::ConnectionTrait;
        meter.metrics.delete(&admin, "m", true).await.unwrap();
        meter.clock.advance(HOUR);
        meter.clone().purge_deleted().await.unwrap();
        for table in ["events", "rollups", "balances", "reservations", "alarms", "purges"] {
            let left = context
                .sql
                .reader()
                .query_one_raw(context.sql.statement(format!("SELECT 1 FROM meter_{table}"), []))
                .await;
            assert!(left.unwrap().is_none(), "a deleted metric leaves no {table}");
        }
    });
}

#[test]
fn on_sqlite_histories_match_the_model() {
    histories_match_the_model(Env::new());
}

#[test]
fn on_postgres_and_redis_histories_match_the_model() {
    let (postgres, redis) = (Postgres::start(), RedisServers::single());
    histories_match_the_model([postgres.settings(), redis.settings()].concat());
}
