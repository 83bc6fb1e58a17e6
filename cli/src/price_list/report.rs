//! What an import did and what it could not, in short for a person and whole for a program.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use anyhow::Result;
use serde::Serialize;
use serde_json::{Value, json};

use super::dimensions::NAMES;
use super::gaps::{Gap, Gaps};
use super::list::List;
use super::merge::{Difference, Merged};
use crate::output::{Format, print, printable};

const MAX_ROWS: usize = 12;
const MAX_EXAMPLES: usize = 3;

#[derive(Serialize)]
pub struct Report<'a> {
    models: usize,
    not_imported: usize,
    rules: usize,
    added: usize,
    changed: usize,
    removed: usize,
    written: bool,
    /// In a dry run.
    #[serde(skip_serializing_if = "Option::is_none")]
    differences: Option<&'a [Difference]>,
    #[serde(skip)]
    gaps: &'a Gaps,
}

impl<'a> Report<'a> {
    pub fn new(list: &'a List, Merged { rules, differences }: &'a Merged, dry_run: bool) -> Self {
        let added = differences.iter().filter(|difference| difference.before.is_none()).count();
        let removed = differences.iter().filter(|difference| difference.after.is_none()).count();
        Self {
            models: list.models.len(),
            not_imported: list.chosen.len() - list.models.len(),
            rules: rules.len(),
            added,
            changed: differences.len() - added - removed,
            removed,
            written: !dry_run && !differences.is_empty(),
            differences: dry_run.then_some(differences),
            gaps: &list.gaps,
        }
    }

    pub fn print(&self, format: Format) -> Result<()> {
        if format == Format::Json {
            let gap =
                |(gap, models): (&Gap, _)| json!({"reason": gap.reason(), "subject": gap.subject(), "models": models});
            let mut report = json!(self);
            report["gaps"] = Value::from_iter(self.gaps.iter().map(gap));
            return print(serde_json::to_string_pretty(&report)?);
        }
        let differences = self.differences.unwrap_or_default().iter().map(line).collect::<Vec<_>>().join("\n");
        let mut parts = vec![differences, summary(self.gaps), self.totals()];
        parts.retain(|part| !part.is_empty());
        print(printable(&parts.join("\n\n")))
    }

    fn totals(&self) -> String {
        let Self { models, not_imported, rules, added, changed, removed, .. } = self;
        let outcome = match self.written {
            true => "The price was written.",
            false if added + changed + removed == 0 => "No changes.",
            false => "A dry run: nothing was changed.",
        };
        format!(
            "Models: {models} imported, {not_imported} not. \
             Rules: {added} added, {changed} changed, {removed} removed, {rules} in all.\n{outcome}"
        )
    }
}

fn line(Difference { when, before, after }: &Difference) -> String {
    let values: Vec<_> = NAMES.iter().filter_map(|&name| when.get(name)).map(String::as_str).collect();
    let sign = match (before, after) {
        (None, _) => '+',
        (_, None) => '-',
        _ => '~',
    };
    let figures: Vec<_> = before.iter().chain(after).map(String::as_str).collect();
    format!("{sign} {}: {}", values.join(" "), figures.join(" -> "))
}

/// Each reason, with its commonest cases.
pub fn summary(gaps: &Gaps) -> String {
    let mut lines = Vec::new();
    for rows in Vec::from_iter(gaps).chunk_by_mut(|(one, _), (next, _)| one.reason() == next.reason()) {
        rows.sort_by_key(|(_, models)| Reverse(models.len()));
        lines.push(format!("{}:", rows[0].0.heading()));
        for (gap, models) in rows.iter().take(MAX_ROWS) {
            let subject = gap.subject().map(|subject| format!("{subject}: ")).unwrap_or_default();
            lines.push(format!("  {subject}{}", examples(models)));
        }
        if rows.len() > MAX_ROWS {
            lines.push(format!("  and {} more, which `-o json` lists", rows.len() - MAX_ROWS));
        }
    }
    lines.join("\n")
}

/// Short names are the better known.
fn examples(models: &BTreeSet<String>) -> String {
    let mut names: Vec<_> = models.iter().map(String::as_str).collect();
    names.sort_by_key(|name| (name.contains('/'), name.len()));
    let more = names.drain(MAX_EXAMPLES.min(names.len())..).count();
    if more == 0 { names.join(", ") } else { format!("{} and {more} more", names.join(", ")) }
}
