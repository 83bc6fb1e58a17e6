//! Delivers each alarm at least once, signed as Standard Webhooks specifies.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context as _, bail};
use base64::prelude::{BASE64_STANDARD, Engine};
use futures_util::future::try_join_all;
use hmac::{Hmac, KeyInit, Mac};
use opentelemetry::metrics::BoundCounter;
use sha2::Sha256;
use snug_runtime::sql::{Sql, in_time};
use snug_runtime::time::{Clock, DAY_SECONDS, Micros, SECOND};
use snug_runtime::{Context, Result, telemetry, tls};

use crate::store::tables::outbox::{self, Message};

const TIMEOUT: Duration = Duration::from_secs(10);
/// A message whose replica died while sending it is due again after this.
const LEASE: Micros = 15 * SECOND;
const GIVE_UP_AFTER: Micros = 3 * DAY_SECONDS as Micros * SECOND;

struct Webhook {
    client: reqwest::Client,
    url: reqwest::Url,
    mac: Hmac<Sha256>,
    sql: Sql,
    clock: Clock,
    failures: BoundCounter<u64>,
}

/// Starts delivering if a webhook is set, and returns whether one is.
pub fn start(context: &Context) -> anyhow::Result<bool> {
    let settings = &context.settings;
    let (url, secret) = match (settings.secret("METER_WEBHOOK_URL")?, settings.secret("METER_WEBHOOK_SECRET")?) {
        (Some(url), Some(secret)) => (url, secret),
        (None, None) => return Ok(false),
        _ => bail!("set both METER_WEBHOOK_URL and METER_WEBHOOK_SECRET, or neither"),
    };
    let url = reqwest::Url::parse(&url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let key =
        secret.strip_prefix("whsec_").and_then(|key| BASE64_STANDARD.decode(key).ok()).filter(|key| key.len() >= 24);
    let client = reqwest::Client::builder().timeout(TIMEOUT).redirect(reqwest::redirect::Policy::none());
    let webhook = Arc::new(Webhook {
        client: client.tls_certs_merge(tls::http_roots(settings)?).build().context("METER_WEBHOOK_URL")?,
        url: url.context("METER_WEBHOOK_URL must be an http:// or https:// URL")?,
        mac: Hmac::new_from_slice(
            &key.context("METER_WEBHOOK_SECRET must be whsec_ and then 24 or more bytes in Base64")?,
        )?,
        sql: context.sql.clone(),
        clock: context.clock.clone(),
        failures: telemetry::counter("snug_webhook_failures", "Deliveries of an alarm that failed", &[]),
    });
    context.tasks.repeat(Duration::from_millis(250), move || webhook.clone().deliver_due());
    Ok(true)
}

/// After 5 seconds, then four times as long each time, up to 6 hours. `None` once three days have passed.
fn next_attempt(message: &Message, now: Micros) -> Option<Micros> {
    let pause = (5 << (2 * (message.attempts - 1).clamp(0, 8))).min(6 * 3600) * SECOND;
    (now - message.created_at < GIVE_UP_AFTER).then_some(now + pause)
}

impl Webhook {
    async fn deliver_due(self: Arc<Self>) -> Result<()> {
        loop {
            let messages = in_time(outbox::claim(&self.sql, self.clock.now(), self.clock.now() + LEASE)).await?;
            if try_join_all(messages.iter().map(|message| self.deliver(message))).await?.is_empty() {
                return Ok(());
            }
        }
    }

    async fn deliver(&self, message: &Message) -> Result<()> {
        let Message { id, body, .. } = message;
        let time = self.clock.now() / SECOND;
        let signature = self.mac.clone().chain_update(format!("{id}.{time}.{body}")).finalize().into_bytes();
        let request = self.client.post(self.url.clone()).header("content-type", "application/json").body(body.clone());
        let request = request.header("webhook-id", id).header("webhook-timestamp", time);
        let failure = match request
            .header("webhook-signature", format!("v1,{}", BASE64_STANDARD.encode(signature)))
            .send()
            .await
        {
            Ok(reply) if reply.status().is_success() => return in_time(outbox::reschedule(&self.sql, id, None)).await,
            Ok(reply) => reply.status().to_string(),
            Err(error) => format!("{:#}", anyhow::Error::from(error.without_url())),
        };
        let next = next_attempt(message, self.clock.now());
        self.failures.add(1);
        tracing::warn!(id, failure, giving_up = next.is_none(), "the webhook did not take an alarm");
        in_time(outbox::reschedule(&self.sql, id, next)).await
    }
}

#[test]
fn retries_start_after_five_seconds_slow_down_and_end_after_three_days() {
    let mut message = Message { id: String::new(), body: String::new(), created_at: 0, attempts: 1, due_at: 0 };
    let mut times = vec![0];
    while let Some(next) = next_attempt(&message, times[times.len() - 1] * SECOND) {
        times.push(next / SECOND);
        message.attempts += 1;
    }
    assert_eq!((&times[..4], times[times.len() - 1] / 86_400), (&[0, 5, 25, 105][..], 3));
}
