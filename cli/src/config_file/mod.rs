//! `snug export` and `snug apply`: the configuration as one YAML file.

mod changes;
mod dry_run;
mod imported_rules;
mod kinds;
mod numbers;
mod order;
mod remote;
mod started_prices;

use std::io::IsTerminal;
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde_json::Value;

use self::changes::Change;
use self::kinds::{Kind, without};
use self::remote::Remote;
use crate::api::{Api, is_refusal};
use crate::output::{print, printable};
use crate::yaml::{self, Document};

pub fn export(api: &Api) -> Result<()> {
    let mut file = serde_json::Map::new();
    let mut remote = Remote::new(api);
    for kind in Kind::ALL {
        let Some(mut items) = remote.fetch(kind)? else { continue };
        let section = match kind {
            Kind::Sender if items.iter().filter_map(Value::as_object).flatten().all(|(_, text)| text == "") => continue,
            _ if kind.is_single() => items.pop().unwrap_or_default(),
            Kind::Endpoint | Kind::Price => items.into_iter().map(|item| without(item, "id")).collect(),
            _ => Value::Array(items),
        };
        file.insert(kind.section().into(), section);
    }
    print(yaml::to_string(&file.into())?.trim_end())
}

/// Make the server match a file that `snug export` could have written
#[derive(clap::Args)]
#[command(after_help = "Example:\n  snug apply -f snug.yaml --prune --dry-run")]
pub struct Apply {
    /// The YAML file, or - for standard input
    #[arg(long, short)]
    file: PathBuf,
    /// Show the changes, have the server check them, and make none
    #[arg(long)]
    dry_run: bool,
    /// Delete what the file's sections leave out, but never a metric that has usage or a package that is in use
    #[arg(long)]
    prune: bool,
}

impl Apply {
    pub fn run(self, api: &Api) -> Result<()> {
        let source = Document::read(&self.file).context("nothing was changed")?;
        let mut remote = Remote::new(api);
        let changes = changes::plan(&mut remote, &source, self.prune).context("nothing was changed")?;
        let mut kept = Vec::new();
        for (change, error) in dry_run::refusals(api, &changes).context("nothing was changed")? {
            match why_kept(change, &error) {
                Some(why) => {
                    kept.push(format!("Would keep the {} {}, which {why}.", change.kind.noun(), change.name()))
                }
                None => return Err(error.context(change.place(&source)).context("nothing was changed")),
            }
        }
        changes.iter().for_each(|change| print_progress(&change.to_string()));
        kept.iter().filter(|_| self.dry_run).for_each(|line| print_progress(line));
        if changes.is_empty() || self.dry_run {
            return print(if changes.is_empty() { "No changes." } else { "A dry run: nothing was changed." });
        }
        if changes.iter().any(|change| change.after.is_none()) && std::io::stdin().is_terminal() {
            crate::verbs::ask("Make these changes?")?;
        }

        let mut made = Vec::new();
        for change @ Change { kind, before, after, .. } in &changes {
            match remote.write(*kind, before.as_ref(), after.as_ref()) {
                Ok(stored) => made.push((change, stored)),
                Err(error) if let Some(why) = why_kept(change, &error) => {
                    print_progress(&format!("Kept the {} {}, which {why}.", kind.noun(), change.name()));
                }
                // Someone else has changed something since the dry run.
                Err(error) => {
                    let place = change.place(&source);
                    for (earlier, stored) in made.iter().rev() {
                        let undone = remote.write(earlier.kind, stored.as_ref(), earlier.before.as_ref());
                        undone.with_context(|| format!("{place}: {error}; and undoing `{earlier}` failed"))?;
                    }
                    return Err(error.context(format!("{place}; the changes before it were undone")));
                }
            }
        }
        print(format!("Made {} change(s).", made.len()))
    }
}

/// A metric or a package that cannot be pruned stops nothing else.
fn why_kept(change: &Change, error: &anyhow::Error) -> Option<&'static str> {
    let causes =
        [("has_usage", "has usage"), ("metric_in_use", "a budget or a package needs"), ("package_in_use", "is in use")];
    let (_, why) = causes.into_iter().find(|(cause, _)| is_refusal(error, cause))?;
    (matches!(change.kind, Kind::Metric | Kind::Package) && change.after.is_none()).then_some(why)
}

/// The changes are made even if the reader has left, as `head` does.
fn print_progress(line: &str) {
    _ = print(printable(line));
}
