//! Reports how many messages are undelivered, and bounds those that are given up.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::time::Duration;

use snug_api::Result;
use snug_sql::{Context, Sql, in_time};

use crate::store::tables::outbox;

const COUNT_INTERVAL: Duration = Duration::from_secs(2);
const MAX_GIVEN_UP: i64 = 100_000;

struct Backlog {
    sql: Sql,
    waiting: AtomicI64,
    given_up: AtomicI64,
}

pub fn watch(context: &Context) {
    let backlog = Arc::new(Backlog { sql: context.sql.clone(), waiting: 0.into(), given_up: 0.into() });
    let watched = backlog.clone();
    snug_telemetry::queue_depth("webhook", move || watched.waiting.load(Relaxed) as usize);
    let watched = backlog.clone();
    snug_telemetry::meter()
        .i64_observable_gauge("snug_webhook_messages_given_up")
        .with_description("Messages that the webhook never took, and that are kept to be resent")
        .with_callback(move |gauge| gauge.observe(watched.given_up.load(Relaxed), &[]))
        .build();
    context.tasks.repeat(COUNT_INTERVAL, move || backlog.clone().count());
}

impl Backlog {
    async fn count(self: Arc<Self>) -> Result<()> {
        self.waiting.store(in_time(outbox::count_waiting(&self.sql)).await?, Relaxed);
        let mut given_up = in_time(outbox::count_given_up(&self.sql)).await?;
        if given_up > MAX_GIVEN_UP {
            let deleted = in_time(outbox::trim(&self.sql, MAX_GIVEN_UP)).await?;
            tracing::warn!(deleted, "over {MAX_GIVEN_UP} webhook messages are given up, so the oldest are deleted");
            given_up -= deleted;
        }
        self.given_up.store(given_up, Relaxed);
        Ok(())
    }
}
