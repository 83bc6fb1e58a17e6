//! `snug export` and `snug apply`: the configuration as one YAML file.

mod changes;
mod kinds;
mod order;

use std::io::IsTerminal;
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde_json::Value;

use self::changes::Change;
use self::kinds::{Kind, without_id};
use crate::api::{Api, is_refusal};
use crate::output::{print, printable};
use crate::yaml::Document;

pub fn export(api: &Api) -> Result<()> {
    let mut file = serde_json::Map::new();
    for kind in Kind::ALL {
        let Some(mut items) = kind.fetch(api)? else { continue };
        let section = match kind {
            Kind::Default => items.pop().unwrap_or_default(),
            Kind::Endpoint => items.into_iter().map(without_id).collect(),
            _ => Value::Array(items),
        };
        file.insert(kind.section().into(), section);
    }
    print(yaml_serde::to_string(&file)?.trim_end())
}

/// Make the server match a file that `snug export` could have written
#[derive(clap::Args)]
#[command(after_help = "Example:\n  snug apply -f snug.yaml --prune --dry-run")]
pub struct Apply {
    /// The YAML file, or - for standard input
    #[arg(long, short)]
    file: PathBuf,
    /// Show the changes, and make none
    #[arg(long)]
    dry_run: bool,
    /// Delete what the file's sections leave out, but never a metric that has usage
    #[arg(long)]
    prune: bool,
}

impl Apply {
    pub fn run(self, api: &Api) -> Result<()> {
        let source = Document::read(&self.file).context("nothing was changed")?;
        let changes = changes::plan(api, &source, self.prune).context("nothing was changed")?;
        changes.iter().for_each(|change| tell(&change.to_string()));
        if changes.is_empty() || self.dry_run {
            return print(if changes.is_empty() { "No changes." } else { "A dry run: nothing was changed." });
        }
        if changes.iter().any(|change| change.after.is_none()) && std::io::stdin().is_terminal() {
            crate::verbs::ask("Make these changes?")?;
        }

        let mut made = Vec::new();
        for change @ Change { kind, before, after, .. } in &changes {
            match kind.write(api, before.as_ref(), after.as_ref()) {
                Ok(stored) => made.push((change, stored)),
                Err(error) if after.is_none() && is_refusal(&error, "has_usage") => {
                    tell(&format!("Kept the metric {}, which has usage.", change.name()));
                }
                Err(error) if after.is_none() && is_refusal(&error, "metric_in_use") => {
                    tell(&format!("Kept the metric {}, which feeds a budget.", change.name()));
                }
                // The server's own settings can refuse what the rules allow.
                Err(error) => {
                    let place = change.place(&source);
                    for (earlier, stored) in made.iter().rev() {
                        let undone = earlier.kind.write(api, stored.as_ref(), earlier.before.as_ref());
                        undone.with_context(|| format!("{place}: {error}; and undoing `{earlier}` failed"))?;
                    }
                    return Err(error.context(format!("{place}; the changes before it were undone")));
                }
            }
        }
        print(format!("Made {} change(s).", made.len()))
    }
}

/// The changes are made even if the reader has left, as `head` does.
fn tell(line: &str) {
    _ = print(printable(line));
}
