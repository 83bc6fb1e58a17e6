//! A statement as a person would send it.

use anyhow::Result;
use comfy_table::{CellAlignment, Table, presets};
use jiff::Timestamp;
use jiff::civil::Time;
use jiff::tz::TimeZone;

use crate::json::Json;
use crate::output::{printable, table};

pub fn invoice(statement: &Json, zone: &TimeZone) -> Result<String> {
    let id = Some(statement.text("id")).filter(|id| !id.is_empty());
    let head = [
        ["Statement".into(), id.unwrap_or_else(|| "(a preview)".into())],
        ["For".into(), statement.text("user_id")],
        ["Period".into(), format!("{} ({})", period(statement, zone)?, zone.iana_name().unwrap_or_default())],
    ];

    let mut lines = Table::new();
    lines.load_style(presets::NOTHING);
    lines.add_row(["Item", "Units", "Amount"]);
    for line in statement.items("lines") {
        let item = printable(&item(line, zone)?.replace('\n', " "));
        lines.add_row([item, figure(&line.text("units")), figure(&line.text("amount"))]);
    }
    lines.add_row([
        printable(&format!("Total, {}", statement.text("currency"))),
        String::new(),
        figure(&statement.text("total")),
    ]);
    for (place, column) in lines.column_iter_mut().enumerate() {
        let is_text = place == 0;
        column.set_padding(if is_text { (0, 0) } else { (3, 0) });
        column.set_cell_alignment(if is_text { CellAlignment::Left } else { CellAlignment::Right });
    }
    let rule = "─".repeat(lines.column_max_content_widths().into_iter().map(usize::from).sum::<usize>() + 6);
    let mut rows: Vec<_> = lines.lines().collect();
    rows.insert(rows.len() - 1, rule.clone());
    rows.insert(1, rule);
    Ok(format!("{}\n\n{}", table(None, head.into_iter().map(Vec::from)), rows.join("\n")))
}

fn item(line: &Json, zone: &TimeZone) -> Result<String> {
    let metric = line.text("metric");
    let when = line.text("when");
    Ok(match line.text("kind").as_str() {
        "credit" => format!("Paid from credit ({metric})"),
        "adjustment" => format!("Adjustment to {metric}, {}", period(line, zone)?),
        "charge" => line.text("description"),
        _ if when.is_empty() => metric,
        _ => format!("{metric} ({when})"),
    })
}

/// Whole days are named from the first to the last, as people read a period.
fn period(of: &Json, zone: &TimeZone) -> Result<String> {
    let time = |field| anyhow::Ok(of.text(field).parse::<Timestamp>()?.to_zoned_datetime(zone.clone()));
    let [from, to] = [time("from")?, time("to")?];
    if from.time() == Time::midnight() && to.time() == Time::midnight() {
        return Ok(format!("{} to {}", from.date(), to.date().yesterday()?));
    }
    Ok(format!("{} until {}", from.strftime("%F %T"), to.strftime("%F %T")))
}

/// With commas between the thousands. JSON gives a whole number a `.0`, which no currency has.
fn figure(number: &str) -> String {
    let number = number.strip_suffix(".0").unwrap_or(number);
    let digits = number.starts_with('-').into()..number.find('.').unwrap_or(number.len());
    let mut text = number.to_owned();
    digits.skip(1).rev().skip(2).step_by(3).for_each(|place| text.insert(place, ','));
    text
}

#[test]
fn a_figure_has_its_thousands_apart_and_its_currencys_places() {
    let figures = ["", "999.0", "1000.0", "-123456.50", "1234567.000001"].map(figure);
    assert_eq!(figures, ["", "999", "1,000", "-123,456.50", "1,234,567.000001"]);
}
