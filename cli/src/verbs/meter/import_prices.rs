//! `snug meter import-prices`.

use std::path::PathBuf;

use anyhow::Result;
use jiff::Timestamp;

use crate::price_list::{Choice, Import, List, Markup};
use crate::verbs::{Session, instant};

/// Price LLM tokens from a list in LiteLLM's format (needs meter:admin)
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  snug meter import-prices --file model_prices_and_context_window.json --model 'gpt-5*' --markup 20% --dry-run
  snug meter import-prices --file model_prices_and_context_window.json --provider anthropic --effective-from 2030-01-01")]
pub struct ImportPrices {
    /// The list, or - for standard input
    #[arg(long, short, value_name = "PATH")]
    file: PathBuf,
    /// A metric with the dimensions model, kind, service and prompt
    #[arg(long, default_value = "llm.tokens")]
    metric: String,
    /// What to add to each price: 20% charges 1.2 times the list
    #[arg(long, value_name = "PERCENT%", default_value = "0%", allow_hyphen_values = true)]
    markup: Markup,
    #[command(flatten)]
    choice: Choice,
    /// A time in the past corrects reports and budgets, and adjusts statements [default: now]
    #[arg(long, value_name = "TIME", value_parser = instant)]
    effective_from: Option<Timestamp>,
    /// Remove the rules of all other models
    #[arg(long)]
    prune: bool,
    /// Show each rule that would differ, have the server check them, and change nothing
    #[arg(long)]
    dry_run: bool,
}

impl ImportPrices {
    pub fn run(self, session: &Session) -> Result<()> {
        let Self { file, metric, markup, choice, effective_from, prune, dry_run } = self;
        let list = List::read(&file, &choice)?;
        Import { list, metric, markup, effective_from, prune, dry_run }.run(&session.api, session.output.format)
    }
}
