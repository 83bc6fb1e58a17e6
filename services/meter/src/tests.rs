//! Runs random histories through the real ledger and store, in random batches, against a simple model.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use futures_util::future::try_join_all;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use sea_orm::ConnectionTrait;
use snug_proto::meter::{
    self as proto, CheckRequest, CreateMetricRequest, DeleteMetricRequest, GetUsageRequest, ListAlarmsRequest,
};
use snug_runtime::auth::{Principal, SecretSource};
use snug_runtime::time::{Clock, Micros, SECOND};
use snug_runtime::{Context, Tasks};
use snug_testkit::{Env, Postgres, RedisServers};

use crate::api;
use crate::engine::{Engine, Order, sweeps};
use crate::ledger::actions::{Arrival, Commit, Committed, Ingest, Ingested, Reserve, Reserved, Usage, Void, Voided};
use crate::values::event::Event;
use crate::values::metric::Metric;
use crate::values::names::{Author, Key, ReservationId, UserId};
use crate::values::units::Units;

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

fn tenths(tenths: i64) -> String {
    Units::from_billionths(tenths as u128 * 100_000_000).to_string()
}

fn order<A>(metric: &Arc<Metric>, user: usize, action: A) -> Order<A> {
    Order { metric: metric.clone(), user: UserId::trusted(user.to_string()), action }
}

async fn take(engine: &Engine, metric: &Arc<Metric>, user: usize, step: Step) -> snug_runtime::Result<&'static str> {
    let id = |key| ReservationId::trusted(format!("rsv-{user}-{key}"));
    let key_of = |key: u8| Key::trusted(key.to_string());
    let units_of = |units| tenths(units).parse().unwrap();
    Ok(match step {
        Step::Ingest { key, units, hours_ago } => {
            let at = engine.clock.now() - hours_ago * HOUR;
            let dimensions = Default::default();
            let event = Event { key: key_of(key), at, units: units_of(units), dimensions, allow_overage: false };
            match engine.ledger.run(order(metric, user, Ingest { event, arrival: Arrival::Backfill })).await? {
                Ingested::Accepted { .. } => "accepted",
                Ingested::Duplicate { .. } => "duplicate",
                Ingested::TooOld { .. } => "too old",
                Ingested::OverQuota => "over quota",
            }
        }
        Step::Void { key } => match engine.ledger.run(order(metric, user, Void { key: key_of(key) })).await? {
            Voided::Done { .. } => "voided",
            Voided::NoSuchEvent => "missing",
        },
        Step::Reserve { key, units, hours } => {
            let reserve = Reserve {
                id: id(key),
                author: Author::User,
                key: Some(key_of(key)),
                units: units_of(units),
                ttl: hours * HOUR,
            };
            match engine.ledger.run(order(metric, user, reserve)).await? {
                Reserved::Done(_) => "reserved",
                Reserved::OverQuota(_) => "over quota",
            }
        }
        Step::Commit { key, units, record } => {
            let record = record.then(|| Usage { dimensions: Default::default(), spare_key: id(key).spare_event_key() });
            let commit = Commit { id: id(key), key: None, units: units_of(units), record, allow_overage: false };
            match engine.ledger.run(order(metric, user, commit)).await? {
                Committed::Done(_) | Committed::Replayed(_) => "committed",
                Committed::NoSuchReservation => "missing",
                Committed::Settled | Committed::Expired => "closed",
                Committed::OverQuota(_) => "over quota",
            }
        }
    })
}

async fn replay(engine: &Arc<Engine>, metric: &Arc<Metric>, history: Vec<Round>) -> Result<(), TestCaseError> {
    let mut models = [Model::default(), Model::default()];
    for (steps, pause) in history {
        let now = engine.clock.now();
        for batch in steps.split_inclusive(|(.., ends)| *ends) {
            let words = try_join_all(batch.iter().map(|&(user, step, _)| take(engine, metric, user, step))).await?;
            for (&(user, step, _), word) in batch.iter().zip(words) {
                prop_assert_eq!(word, models[user].take(step, now), "{:?}", step);
            }
        }
        engine.clock.advance(pause);
        sweeps::expire_overdue(engine.clone()).await?;

        for (user, model) in models.iter().enumerate() {
            let now = engine.clock.now();
            let caller = Principal::named(&user.to_string());
            let name = || metric.name.clone();
            let check =
                api::check::check(engine, &caller, CheckRequest { metric: name(), ..Default::default() }).await?;
            prop_assert!(check.allowed);
            prop_assert_eq!(check.current_usage, tenths(model.used(now / DAY)));
            prop_assert_eq!(check.reserved_units, tenths(model.reserved(now / DAY, now)));
            let request = GetUsageRequest { metric: name(), ..Default::default() };
            prop_assert_eq!(api::reads::usage(engine, &caller, request).await?.total, tenths(model.usage()));
            let request = ListAlarmsRequest { metric: name(), ..Default::default() };
            prop_assert_eq!(api::alarms::list(engine, &caller, request).await?.total as usize, model.alarms.len());
        }
    }
    Ok(())
}

/// The model knows nothing of batches, so agreeing with it under random splits shows that batching changes nothing.
fn histories_match_the_model(mut env: Env) {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let dir = snug_testkit::scratch_dir();
    let admin = Principal::named("admin");
    env.push(("SNUG_DATA_DIR".into(), dir.path().display().to_string()));
    let clock = Clock::stopped_at(1_800_000_000 * SECOND);
    let settings = Arc::new(env.into_iter().collect());
    let context =
        runtime.block_on(Context::open(settings, SecretSource::SettingsOrGenerated, clock, Tasks::default())).unwrap();
    let engine = Arc::new(runtime.block_on(Engine::open(&context, api::alarms::announce)).unwrap());
    let window = proto::Window::Day.into();
    let quota = proto::Quota { window, soft_limit: tenths(SOFT), hard_limit: tenths(HARD), ..Default::default() };
    let metric = Some(proto::Metric { name: "m".into(), quota: Some(quota), ..Default::default() });

    let config = Config { cases: 60, rng_seed: RngSeed::Fixed(2026), failure_persistence: None, ..Config::default() };
    let outcome = TestRunner::new(config).run(&any_history(), |history| {
        runtime.block_on(async {
            api::metrics::create(&engine, &admin, CreateMetricRequest { metric: metric.clone() }).await?;
            let replayed = replay(&engine, &engine.catalog.get("m").await?, history).await;
            api::metrics::delete(&engine, &admin, DeleteMetricRequest { name: "m".into(), force: true }).await?;
            replayed
        })
    });
    outcome.unwrap();

    runtime.block_on(async {
        engine.clock.advance(HOUR);
        sweeps::purge_deleted(engine.clone()).await.unwrap();
        for table in ["events", "rollups", "balances", "reservations", "alarms", "purges"] {
            let select = context.sql.statement(format!("SELECT 1 FROM meter_{table}"), []);
            let left = context.sql.reader().query_one_raw(select).await.unwrap();
            assert!(left.is_none(), "a deleted metric leaves no {table}");
        }
    });
}

#[test]
fn on_sqlite_histories_match_the_model() {
    histories_match_the_model(Env::new());
}

#[test]
fn on_postgres_and_redis_histories_match_the_model() {
    let postgres = Postgres::start();
    let redis = RedisServers::single();
    histories_match_the_model([postgres.settings(), redis.settings()].concat());
}
