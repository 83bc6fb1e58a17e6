//! `snug throttle`

mod activity;
mod buckets;
mod limits;
mod overrides;
mod plans;

use anyhow::Result;
use clap::{Args, Subcommand};

use super::Session;
use crate::api::{PLANS, segment};

#[derive(Subcommand)]
#[command(after_help = "\
Examples:
  snug throttle create-plan --id api --max 10 --window 60
  snug throttle check --plan api --subject user:42
  snug throttle stats --plan api")]
pub enum Verb {
    #[command(flatten)]
    Plans(Box<plans::Verb>),
    #[command(flatten)]
    Overrides(overrides::Verb),
    #[command(flatten)]
    Buckets(buckets::Verb),
}

#[derive(Args)]
pub struct PlanId {
    /// The plan's id
    #[arg(long, alias = "id")]
    plan: String,
}

fn path(id: &str) -> String {
    format!("{PLANS}/{}", segment(id))
}

impl Verb {
    pub fn run(self, session: &Session) -> Result<()> {
        match self {
            Self::Plans(verb) => verb.run(session),
            Self::Overrides(verb) => verb.run(session),
            Self::Buckets(verb) => verb.run(session),
        }
    }
}
