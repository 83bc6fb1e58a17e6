//! The webhook's address, and one post to it, signed as Standard Webhooks specifies.

use std::time::Duration;

use anyhow::{Context as _, bail};
use base64::prelude::{BASE64_STANDARD, Engine};
use hmac::{Hmac, KeyInit, Mac};
use jiff::fmt::rfc2822::DateTimeParser;
use reqwest::StatusCode;
use reqwest::header::RETRY_AFTER;
use reqwest::redirect::Policy;
use sha2::Sha256;
use snug_base::time::{Clock, Micros, SECOND};
use snug_base::{Settings, USER_AGENT, tls};

use crate::store::tables::outbox::Message;

pub const TIMEOUT: Duration = Duration::from_secs(15);
const MIN_KEY_BYTES: usize = 24;

pub struct Endpoint {
    client: reqwest::Client,
    url: reqwest::Url,
    /// For the secret, and for the previous one if that is set.
    macs: Vec<Hmac<Sha256>>,
}

/// A post that was not taken.
pub struct Failure {
    /// For the log.
    pub why: String,
    pub overload: Option<Overload>,
}

/// A 429 or a 503, which is about the receiver and not about the message.
pub struct Overload {
    pub retry_after: Option<Micros>,
}

impl Endpoint {
    /// `None` if no webhook is set.
    pub fn new(settings: &Settings) -> anyhow::Result<Option<Self>> {
        let (current, previous) =
            (mac(settings, "METER_WEBHOOK_SECRET")?, mac(settings, "METER_WEBHOOK_SECRET_PREVIOUS")?);
        let (url, macs) = match (settings.secret("METER_WEBHOOK_URL")?, current) {
            (Some(url), Some(current)) => (url, [current].into_iter().chain(previous).collect()),
            (None, None) if previous.is_none() => return Ok(None),
            (None, None) => bail!("METER_WEBHOOK_SECRET_PREVIOUS needs METER_WEBHOOK_URL and METER_WEBHOOK_SECRET"),
            _ => bail!("set both METER_WEBHOOK_URL and METER_WEBHOOK_SECRET, or neither"),
        };
        let url = reqwest::Url::parse(&url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.context("METER_WEBHOOK_URL must be an http:// or https:// URL")?;
        let client = reqwest::Client::builder().user_agent(USER_AGENT).timeout(TIMEOUT).redirect(Policy::none());
        let client = client.tls_certs_merge(tls::http_roots(settings)?).build().context("METER_WEBHOOK_URL")?;
        Ok(Some(Self { client, url, macs }))
    }

    pub async fn post(&self, Message { id, body, .. }: &Message, clock: &Clock) -> Result<(), Failure> {
        let time = clock.now() / SECOND;
        let signed = format!("{id}.{time}.{body}");
        let signature = |mac: &Hmac<Sha256>| {
            format!("v1,{}", BASE64_STANDARD.encode(mac.clone().chain_update(&signed).finalize().into_bytes()))
        };
        let request = self
            .client
            .post(self.url.clone())
            .header("content-type", "application/json")
            .header("webhook-id", id)
            .header("webhook-timestamp", time)
            .header("webhook-signature", self.macs.iter().map(signature).collect::<Vec<_>>().join(" "))
            .body(body.clone());
        let reply = request.send().await.map_err(|error| Failure {
            why: format!("{:#}", anyhow::Error::from(error.without_url())),
            overload: None,
        })?;
        let status = reply.status();
        if status.is_success() {
            return Ok(());
        }
        let is_overload = matches!(status, StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE);
        let retry_after = reply.headers().get(RETRY_AFTER).and_then(|value| delay(value.to_str().ok()?, clock.now()));
        Err(Failure { why: status.to_string(), overload: is_overload.then_some(Overload { retry_after }) })
    }
}

fn mac(settings: &Settings, name: &str) -> anyhow::Result<Option<Hmac<Sha256>>> {
    let Some(secret) = settings.secret(name)? else { return Ok(None) };
    let key = secret.strip_prefix("whsec_").and_then(|key| BASE64_STANDARD.decode(key).ok());
    let key = key.filter(|key| key.len() >= MIN_KEY_BYTES);
    let key = key.with_context(|| format!("{name} must be whsec_ and then 24 or more bytes in Base64"))?;
    Ok(Some(Hmac::new_from_slice(&key)?))
}

/// `Retry-After` is in seconds, or else a date.
fn delay(retry_after: &str, now: Micros) -> Option<Micros> {
    match retry_after.parse::<Micros>() {
        Ok(seconds) => Some(seconds.saturating_mul(SECOND)),
        Err(_) => Some(DateTimeParser::new().parse_timestamp(retry_after).ok()?.as_microsecond() - now),
    }
}

#[test]
fn retry_after_is_seconds_or_a_date() {
    let now = 1_445_412_470 * SECOND;
    let delays = ["120", "Wed, 21 Oct 2015 07:28:00 GMT", "9223372036854775807", "soon"].map(|text| delay(text, now));
    assert_eq!(delays, [Some(120 * SECOND), Some(10 * SECOND), Some(Micros::MAX), None]);
}
