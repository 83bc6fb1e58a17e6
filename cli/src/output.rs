//! Prints answers: JSON for programs, tables for people.

use std::io::{IsTerminal, Write, stdout};

use anyhow::Result;
use comfy_table::Table;

use crate::json::Json;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    Table,
    Json,
}

#[derive(Clone, Copy)]
pub struct Output {
    pub format: Format,
    chosen: Option<Format>,
}

impl Output {
    pub fn new(chosen: Option<Format>) -> Self {
        Self { format: chosen.unwrap_or(if stdout().is_terminal() { Format::Table } else { Format::Json }), chosen }
    }

    /// For answers that are mostly read by programs, even on a terminal.
    pub fn json_by_default(self) -> Self {
        Self { format: self.chosen.unwrap_or(Format::Json), ..self }
    }

    /// One thing, a field to a line.
    pub fn record(self, data: &Json) -> Result<()> {
        match (self.format, data) {
            (Format::Table, Json::Object(fields)) => {
                print(table(None, fields.iter().map(|(name, value)| vec![name.clone(), value.to_string()])))
            }
            _ => print(serde_json::to_string_pretty(data)?),
        }
    }

    /// The list in the field `things`, with these fields of each as columns.
    pub fn list(self, data: &Json, things: &str, columns: &[&str]) -> Result<()> {
        if self.format == Format::Json {
            return self.record(data);
        }
        let items = data.items(things);
        let total = data.text("total");
        if items.is_empty() {
            return print(format!("No {things} here."));
        }
        self.rows(items, columns)?;
        if data.get("page").is_some() && total != items.len().to_string() {
            print(format!(
                "\nPage {}, with {} of {total} {things}. --page shows the others.",
                data.text("page"),
                items.len()
            ))?;
        } else if !data.text("next_cursor").is_empty() {
            print(format!("\nThere are more {things}: --cursor {}", data.text("next_cursor")))?;
        }
        Ok(())
    }

    pub fn rows(self, items: &[Json], columns: &[&str]) -> Result<()> {
        print(table(Some(columns), items.iter().map(|item| columns.iter().map(|path| item.text(path)).collect())))
    }
}

pub fn print(line: impl std::fmt::Display) -> Result<()> {
    Ok(writeln!(stdout(), "{line}")?)
}

pub fn table(columns: Option<&[&str]>, rows: impl Iterator<Item = Vec<String>>) -> String {
    let mut table = Table::new();
    table.load_style(comfy_table::presets::NOTHING);
    if let Some(columns) = columns {
        table.set_header(
            columns.iter().map(|path| path.rsplit('.').next().unwrap_or(path).replace('_', " ").to_uppercase()),
        );
    }
    table.add_rows(rows.map(|row| row.into_iter().map(|cell| printable(&cell.replace('\n', " ")))));
    table.column_iter_mut().for_each(|column| _ = column.set_padding((0, 2)));
    table.trim_fmt()
}

/// Users' text must not drive the terminal.
pub fn printable(text: &str) -> String {
    let escaped = |c: char| if c.is_control() && c != '\n' { c.escape_default().to_string() } else { c.to_string() };
    text.chars().map(escaped).collect()
}
