//! The HS256 key: from the settings, or generated once in the data directory.

use std::io::{ErrorKind, Write};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use jsonwebtoken::{DecodingKey, EncodingKey, Header};
use snug_base::{DataDir, Settings};

use crate::claims::Layout;

const MIN_BYTES: usize = 32;

/// Where a process may get its secret.
#[derive(Clone, Copy, PartialEq)]
pub enum SecretSource {
    /// A service on its own would generate a secret that no other process knows.
    SettingsOnly,
    SettingsOrGenerated,
}

/// Has no `Debug`, so that it cannot reach a log.
pub struct Secret {
    text: String,
    layout: Layout,
}

impl Secret {
    pub fn load(settings: &Settings, source: SecretSource) -> Result<Option<Self>> {
        let (secret, origin) = match settings.secret("SNUG_JWT_SECRET")? {
            Some(secret) => (secret, "SNUG_JWT_SECRET".to_owned()),
            None if source == SecretSource::SettingsOnly || settings.text("SNUG_JWT_JWKS_URL")?.is_some() => {
                return Ok(None);
            }
            None => {
                let path = DataDir::new(settings)?.file("jwt-secret")?;
                let origin = format!("SNUG_DATA_DIR: the secret in {}", path.display());
                (read_or_generate(&path).with_context(|| origin.clone())?, origin)
            }
        };
        Self::new(secret, &origin, settings).map(Some)
    }

    /// The one that is accepted too, while the secret is being changed.
    pub(crate) fn previous(settings: &Settings) -> Result<Option<Self>> {
        let name = "SNUG_JWT_SECRET_PREVIOUS";
        settings.secret(name)?.map(|secret| Self::new(secret, name, settings)).transpose()
    }

    fn new(text: String, origin: &str, settings: &Settings) -> Result<Self> {
        ensure!(text.len() >= MIN_BYTES, "{origin} must be at least {MIN_BYTES} bytes long");
        Ok(Self { text, layout: Layout::new(settings)? })
    }

    pub fn sign(&self, sub: &str, scopes: &[String], ttl: Duration) -> Result<String> {
        let now = jsonwebtoken::get_current_timestamp();
        let mut claims = self.layout.claims(sub, scopes);
        claims["iat"] = now.into();
        claims["exp"] = now.saturating_add(ttl.as_secs()).into();
        Ok(jsonwebtoken::encode(&Header::default(), &claims, &EncodingKey::from_secret(self.text.as_bytes())?)?)
    }

    pub(crate) fn decoding_key(&self) -> Result<DecodingKey> {
        Ok(DecodingKey::from_secret(self.text.as_bytes())?)
    }
}

/// The file appears whole, with mode 0600, and the first of two racing processes wins.
fn read_or_generate(path: &Path) -> std::io::Result<String> {
    if !path.exists() {
        let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
        file.write_all(BASE64_URL_SAFE_NO_PAD.encode(rand::random::<[u8; 32]>()).as_bytes())?;
        file.as_file().sync_all()?;
        if let Err(failure) = file.persist_noclobber(path)
            && failure.error.kind() != ErrorKind::AlreadyExists
        {
            return Err(failure.error);
        }
    }
    Ok(std::fs::read_to_string(path)?.trim_end().to_owned())
}
