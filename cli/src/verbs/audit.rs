//! `snug audit`.

use anyhow::Result;
use clap::Args;
use serde::Serialize;

use super::{Cursor, Session, TimeRange};

/// List who changed what, newest first; -o json has each thing before and after (needs admin)
#[derive(Args, Serialize)]
#[command(after_help = "Example:\n  snug audit --what 'meter price' --from 2026-08-01")]
pub struct Audit {
    /// The kind of thing, such as 'meter price'
    #[arg(long)]
    what: Option<String>,
    /// Which one
    #[arg(long)]
    id: Option<String>,
    /// The sub that made the change
    #[arg(long)]
    who: Option<String>,
    /// Only changes about this customer or user, and those below it
    #[arg(long = "user", alias = "user-id")]
    user_id: Option<String>,
    #[command(flatten)]
    #[serde(flatten)]
    range: TimeRange,
    #[command(flatten)]
    #[serde(flatten)]
    cursor: Cursor,
}

impl Audit {
    pub fn run(self, session: &Session) -> Result<()> {
        session.list(session.api.get("/api/v1/audit").query(&self), "entries", &["at", "who", "what", "id"])
    }
}
