//! The webhook's address, and one post to it, signed as Standard Webhooks specifies.

use std::time::Duration;

use anyhow::{Context as _, bail};
use base64::prelude::{BASE64_STANDARD, Engine};
use hmac::{Hmac, KeyInit, Mac};
use reqwest::redirect::Policy;
use sha2::Sha256;
use snug_runtime::time::{Micros, SECOND};
use snug_runtime::{Settings, USER_AGENT, tls};

use crate::store::tables::outbox::Message;

const TIMEOUT: Duration = Duration::from_secs(10);
const MIN_KEY_BYTES: usize = 24;

pub struct Endpoint {
    client: reqwest::Client,
    url: reqwest::Url,
    mac: Hmac<Sha256>,
}

impl Endpoint {
    /// `None` if no webhook is set.
    pub fn new(settings: &Settings) -> anyhow::Result<Option<Self>> {
        let (url, secret) = match (settings.secret("METER_WEBHOOK_URL")?, settings.secret("METER_WEBHOOK_SECRET")?) {
            (Some(url), Some(secret)) => (url, secret),
            (None, None) => return Ok(None),
            _ => bail!("set both METER_WEBHOOK_URL and METER_WEBHOOK_SECRET, or neither"),
        };
        let url = reqwest::Url::parse(&url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.context("METER_WEBHOOK_URL must be an http:// or https:// URL")?;
        let key = secret.strip_prefix("whsec_").and_then(|key| BASE64_STANDARD.decode(key).ok());
        let key = key.filter(|key| key.len() >= MIN_KEY_BYTES);
        let key = key.context("METER_WEBHOOK_SECRET must be whsec_ and then 24 or more bytes in Base64")?;
        let client = reqwest::Client::builder().user_agent(USER_AGENT).timeout(TIMEOUT).redirect(Policy::none());
        let client = client.tls_certs_merge(tls::http_roots(settings)?).build().context("METER_WEBHOOK_URL")?;
        Ok(Some(Self { client, url, mac: Hmac::new_from_slice(&key)? }))
    }

    /// An error says why the message was not taken.
    pub async fn post(&self, Message { id, body, .. }: &Message, now: Micros) -> Result<(), String> {
        let time = now / SECOND;
        let signature = self.mac.clone().chain_update(format!("{id}.{time}.{body}")).finalize().into_bytes();
        let request = self
            .client
            .post(self.url.clone())
            .header("content-type", "application/json")
            .header("webhook-id", id)
            .header("webhook-timestamp", time)
            .header("webhook-signature", format!("v1,{}", BASE64_STANDARD.encode(signature)))
            .body(body.clone());
        match request.send().await {
            Ok(reply) if reply.status().is_success() => Ok(()),
            Ok(reply) => Err(reply.status().to_string()),
            Err(error) => Err(format!("{:#}", anyhow::Error::from(error.without_url()))),
        }
    }
}
