//! `snug throttle`

mod buckets;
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
    Plans(plans::Verb),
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
            Self::Buckets(verb) => verb.run(session),
        }
    }
}
