//! `snug token`, and the line that tells a user to run it.

use std::io::Write;
use std::time::Duration;

use anyhow::{Context, Result};
use snug_api::text;
use snug_auth::{Secret, SecretSource};
use snug_base::Settings;

/// Print a token, signed with the local secret
#[derive(clap::Args)]
#[command(after_help = "\
The secret is SNUG_JWT_SECRET, or else the one generated in SNUG_DATA_DIR.

Examples:
  export SNUG_API_TOKEN=$(snug token --sub me --admin)
  snug token --sub billing --scope throttle:admin --ttl 90d")]
pub struct Token {
    /// The principal that the token names
    #[arg(long, value_parser = principal)]
    sub: String,
    /// Add the `admin` scope, which includes all others
    #[arg(long)]
    admin: bool,
    /// Add a scope, such as meter:delegate, meter:customers or meter:admin (repeatable)
    #[arg(long = "scope", value_name = "SCOPE")]
    scopes: Vec<String>,
    /// How long the token lasts, such as 15m, 24h or 90d
    #[arg(long, default_value = "24h", value_parser = humantime::parse_duration)]
    ttl: Duration,
}

fn principal(sub: &str) -> snug_api::Result<String> {
    text::name("sub", sub, text::MAX_PRINCIPAL_BYTES).map(|()| sub.to_owned())
}

impl Token {
    pub fn run(mut self) -> Result<()> {
        let secret = Secret::load(&Settings::from_env(), SecretSource::SettingsOrGenerated)?;
        let secret = secret
            .context("there is no local secret: set SNUG_JWT_SECRET, or ask your identity provider for a token")?;
        self.scopes.extend(self.admin.then(|| "admin".to_owned()));
        Ok(writeln!(std::io::stdout(), "{}", secret.sign(&self.sub, &self.scopes, self.ttl)?)?)
    }
}

/// This program, as the user can run it. After `cargo run` it is not on the `PATH`.
pub fn program() -> String {
    shell_word(&std::env::args_os().next().unwrap_or_else(|| "snug".into()).to_string_lossy())
}

/// The line to copy. It holds no token, since it may end up in a log.
pub fn export_line() -> String {
    let data_dir = std::env::var("SNUG_DATA_DIR").ok().filter(|path| !path.is_empty());
    let data_dir = data_dir.map(|path| format!("SNUG_DATA_DIR={} ", shell_word(&path))).unwrap_or_default();
    format!("export SNUG_API_TOKEN=$({data_dir}{} token --sub me --admin)", program())
}

fn shell_word(text: &str) -> String {
    shlex::try_quote(text).map_or_else(|_| text.to_owned(), Into::into)
}
