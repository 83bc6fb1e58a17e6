//! The meter's benchmarks, on PostgreSQL with `fsync` and `synchronous_commit` on, and the loads that they share.

pub mod admission;
pub mod billing;
pub mod citus;
pub mod customers;
pub mod growth;
pub mod history;
pub mod price_list;
pub mod rates;
pub mod release;
pub mod retention;
pub mod subscriptions;

use std::cell::Cell;
use std::collections::HashMap;
use std::time::Duration;

use bigdecimal::BigDecimal;
use serde_json::value::RawValue;
use snug_proto::meter::{Event, IngestRequest, IngestResponse};
use snug_testkit::{Deployment, Postgres, RedisServers, Server};
use uuid::Uuid;

use crate::grpc::Caller;
use crate::load::{Sample, Until};
use crate::setup::{BINARY, Snug};

const BATCH: u64 = 1000;
const BATCH_USERS: u64 = 1000;
const BATCHES_IN_FLIGHT: usize = 4;
/// Batches on one connection, while a month is loaded.
const PIECE: u64 = 500;
const IN_FLIGHT: usize = 256;
/// A day under the 30 that reads default to, so that the oldest event stays in range.
const MONTH_SECONDS: u64 = 29 * 86_400;

/// Has the metric `bench`, with a quota that is checked and never reached.
struct Meter {
    snug: Snug,
    /// Each event is of one unit.
    sent: Cell<u64>,
    /// Gives an event of a batch its user and its dimensions.
    in_batch: fn() -> Event,
    batches_in_flight: usize,
    new_key: Cell<fn() -> Uuid>,
}

fn random_user(users: u64) -> String {
    format!("user-{}", rand::random_range(0..users))
}

fn random_key() -> Uuid {
    uuid::Builder::from_random_bytes(rand::random()).into_uuid()
}

fn event_of(user_id: String) -> Event {
    Event { user_id, ..Event::default() }
}

impl Meter {
    fn start() -> Self {
        Self::of(BINARY)
    }

    fn of(binary: &str) -> Self {
        Self::served(binary, Postgres::start(), |deployment| vec![deployment.serve(&[], &[])])
    }

    fn served(binary: &str, postgres: Postgres, serve: fn(&Deployment) -> Vec<Server>) -> Self {
        let deployment = Deployment::new(binary, Some(RedisServers::single()), Some(postgres));
        let snug = Snug::on(deployment, serve);
        snug.cli("meter create-metric --name bench --hard-limit 1e15 --price 0.000002");
        let meter = Self {
            snug,
            sent: Cell::new(0),
            in_batch: || event_of(random_user(BATCH_USERS)),
            batches_in_flight: BATCHES_IN_FLIGHT,
            new_key: Cell::new(random_key),
        };
        let durability = "SELECT current_setting('fsync'), current_setting('synchronous_commit')";
        assert_eq!(meter.postgres().sql(durability), "on|on");
        meter
    }

    fn postgres(&self) -> &Postgres {
        self.snug.deployment.postgres.as_ref().unwrap()
    }

    fn event(&self, users: u64) -> Event {
        self.counted(event_of(random_user(users)))
    }

    fn counted(&self, event: Event) -> Event {
        self.sent.update(|sent| sent + 1);
        Event { metric: "bench".into(), units: "1".into(), idempotency_key: self.new_key.get()().to_string(), ..event }
    }

    fn single_events(&self, users: u64, time: Duration) -> Sample {
        self.snug.host.load_grpc(IN_FLIGHT, time, async |caller, _| ingest(caller, vec![self.event(users)]).await)
    }

    /// Sends the events through the API, in order of time.
    fn with_a_month_of(self, events: u64) -> Self {
        let batches = events / BATCH;
        let start = jiff::Timestamp::now().as_second() as u64 - MONTH_SECONDS;
        // In pieces, since a server renews a connection after five minutes.
        for done in (0..batches).step_by(PIECE as usize) {
            eprintln!("      loading: {} of {events} events", done * BATCH);
            let timestamp = |number: u64| (start + (done + number) * MONTH_SECONDS / batches).to_string();
            self.batches(Until::Calls(PIECE.min(batches - done)), timestamp);
        }
        // Autovacuum would do this soon, in the middle of a round.
        self.postgres().sql("VACUUM ANALYZE");
        self
    }

    /// `timestamp` gives each batch's time, by its number; empty is now. The rate is of events.
    fn batches(&self, until: impl Into<Until>, timestamp: impl Fn(u64) -> String) -> Sample {
        let sample = self.snug.host.load_grpc(self.batches_in_flight, until, async |caller, number| {
            let timestamp = timestamp(number);
            let event = |_| Event { timestamp: timestamp.clone(), ..self.counted((self.in_batch)()) };
            ingest(caller, (0..BATCH).map(event).collect()).await;
        });
        sample.per_item(BATCH)
    }
}

/// The run fails unless usage holds every event, once.
impl Drop for Meter {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            let usage: HashMap<String, Box<RawValue>> =
                self.snug.cli_as("meter usage --metric bench --all-users --from 2020-01-01");
            assert_eq!(usage["total"].get().parse(), Ok(BigDecimal::from(self.sent.get())));
        }
    }
}

async fn ingest(caller: &mut Caller, events: Vec<Event>) {
    let request = IngestRequest { backfill: !events[0].timestamp.is_empty(), events, ..Default::default() };
    let reply: IngestResponse = caller.call("/snug.meter.v1.MeterService/Ingest", &request).await;
    assert_eq!(reply.accepted, request.events.len() as i64);
}
