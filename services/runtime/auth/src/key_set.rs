//! Where an identity provider publishes its keys.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use reqwest::{Certificate, Client, StatusCode, Url};
use serde_json::Value;
use snug_base::{Settings, USER_AGENT, tls};

const TOKEN_FILE: &str = "SNUG_JWT_JWKS_TOKEN_FILE";
const FETCH_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_BYTES: usize = 1 << 20;

pub(crate) struct KeySet {
    client: Client,
    url: Url,
    /// Read for each fetch, since Kubernetes replaces a pod's token as it runs.
    token_file: Option<PathBuf>,
}

impl KeySet {
    pub fn new(settings: &Settings) -> Result<Option<Self>> {
        let url = |text: &str| Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let Some(url) = settings.read("SNUG_JWT_JWKS_URL", "an https:// or http:// URL", url)? else { return Ok(None) };
        let token_file = settings.text(TOKEN_FILE)?.map(PathBuf::from);
        token_file.as_deref().map(read_token).transpose()?;
        let own_ca = tls::certificates(settings, "SNUG_JWT_JWKS_CA_FILE")?.unwrap_or_default();
        let client = Client::builder()
            .user_agent(USER_AGENT)
            .timeout(FETCH_TIMEOUT)
            .tls_certs_merge(tls::http_roots(settings)?.into_iter().chain(Certificate::from_pem_bundle(&own_ca)?))
            .build()
            .context("SNUG_JWT_JWKS_URL")?;
        Ok(Some(Self { client, url, token_file }))
    }

    /// The keys as they are listed.
    pub async fn fetch(&self) -> Result<Vec<Value>> {
        let mut request = self.client.get(self.url.clone());
        if let Some(path) = &self.token_file {
            request = request.bearer_auth(read_token(path)?);
        }
        let response = request.send().await.map_err(reqwest::Error::without_url)?;
        let status = response.status();
        ensure!(
            !matches!(status, StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN),
            "it answers {status}, so it may want a token in {TOKEN_FILE}"
        );
        let mut response = response.error_for_status().map_err(reqwest::Error::without_url)?;
        let mut bytes = Vec::new();
        while let Some(chunk) = response.chunk().await? {
            bytes.extend_from_slice(&chunk);
            ensure!(bytes.len() <= MAX_BYTES, "the reply is over 1 MiB");
        }
        let set: Value = serde_json::from_slice(&bytes)?;
        set["keys"].as_array().cloned().context("the reply has no list of keys")
    }
}

fn read_token(path: &Path) -> Result<String> {
    let text =
        std::fs::read_to_string(path).with_context(|| format!("{TOKEN_FILE}: cannot read {}", path.display()))?;
    Ok(text.trim().to_owned())
}
