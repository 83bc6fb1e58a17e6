//! A statement as a person would send it.

use anyhow::Result;
use comfy_table::{CellAlignment, Table, presets};
use jiff::Timestamp;
use jiff::civil::{DateTime, Time};
use jiff::tz::TimeZone;

use crate::json::Json;
use crate::output::{printable, table};

/// Times are shown in `zone`, or else in the one that it was closed in.
pub fn invoice(statement: &Json, zone: Option<&str>) -> Result<String> {
    let zone = &TimeZone::get(zone.unwrap_or(&statement.text("timezone")))?;
    Ok(format!("{}\n\n{}", head(statement, zone)?, lines(statement, zone)?))
}

fn head(statement: &Json, zone: &TimeZone) -> Result<String> {
    let in_zone = |time: String| format!("{time} ({})", zone.iana_name().unwrap_or_default());
    let user = ("For", statement.text("user_id"));
    // One that a change of subscription made has no period.
    let time = if statement.text("from") == statement.text("to") {
        ("Date", in_zone(local(statement, "from", zone)?.strftime("%F %T").to_string()))
    } else {
        ("Period", in_zone(period(statement, zone)?))
    };
    let rows = match statement.text("id") {
        id if id.is_empty() => vec![("Statement", "(a preview)".into()), user, time],
        id => {
            let payment = noted(statement.text("payment.status"), &statement.text("payment.reference"));
            vec![("Statement", id), ("Number", statement.text("number")), user, time, ("Payment", payment)]
        }
    };
    Ok(table(None, rows.into_iter().map(|(name, value)| vec![name.into(), value])))
}

fn lines(statement: &Json, zone: &TimeZone) -> Result<String> {
    let cell = |text: String| printable(&text.replace('\n', " "));
    let mut lines = Table::new();
    lines.load_style(presets::NOTHING);
    lines.add_row(["Item", "Units", "Amount"]);
    for line in statement.items("lines") {
        lines.add_row([cell(item(line, zone)?), figure(&line.text("units")), figure(&line.text("amount"))]);
        lines.add_rows(parts(line).map(|part| [cell(format!("  {part}"))]));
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
    let mut rows: Vec<_> = lines.lines().map(|row| row.trim_end().to_owned()).collect();
    rows.insert(rows.len() - 1, rule.clone());
    rows.insert(1, rule);
    Ok(rows.join("\n"))
}

fn item(line: &Json, zone: &TimeZone) -> Result<String> {
    let (metric, description) = (line.text("metric"), line.text("description"));
    let is_negative = line.text("amount").starts_with('-');
    Ok(match line.text("kind").as_str() {
        "credit" => format!("Paid from credit ({metric})"),
        "adjustment" if metric.is_empty() => format!("Adjustment to the {description}, {}", period(line, zone)?),
        "adjustment" => format!("Adjustment to {metric}, {}", period(line, zone)?),
        // An older statement has no dates for its charges.
        "charge" if line.get("from").is_none() => description,
        "charge" => format!("{description}, {}", local(line, "from", zone)?.date()),
        "fee" => {
            let what = if is_negative { "Unused time on" } else { "Fee for" };
            format!("{what} {}, {}, {}", line.text("package"), seats(line), period(line, zone)?)
        }
        "minimum" => "Usage short of the minimum".into(),
        "waiver" => "Usage waived".into(),
        "balance" if is_negative => "Balance from the last statement".into(),
        "balance" => "Balance carried to the next statement".into(),
        _ => noted(metric, &line.text("when")),
    })
}

/// How a line's amount came about. These are not rounded, so they stay out of the column that adds up.
fn parts(line: &Json) -> impl Iterator<Item = String> {
    let rate = |rate: &Json| {
        let [units, per_unit, flat, amount] = ["units", "per_unit", "flat", "amount"].map(|it| figure(&rate.text(it)));
        let flat = if flat.is_empty() { flat } else { format!(" + {flat}") };
        format!("{units} × {per_unit}{flat} = {amount}")
    };
    let grant = |grant: &Json| {
        let name = Some(grant.text("description")).filter(|text| !text.is_empty());
        format!("{}: {}", name.unwrap_or_else(|| grant.text("idempotency_key")), figure(&grant.text("amount")))
    };
    line.items("rates").iter().map(rate).chain(line.items("grants").iter().map(grant))
}

fn noted(text: String, note: &str) -> String {
    if note.is_empty() { text } else { format!("{text} ({note})") }
}

pub fn seats(of: &Json) -> String {
    let count = of.text("seats");
    format!("{} {}", figure(&count), if count == "1" { "seat" } else { "seats" })
}

fn local(of: &Json, field: &str, zone: &TimeZone) -> Result<DateTime> {
    Ok(zone.to_datetime(of.text(field).parse::<Timestamp>()?))
}

/// Whole days are named from the first to the last, as people read a period.
fn period(of: &Json, zone: &TimeZone) -> Result<String> {
    let [from, to] = [local(of, "from", zone)?, local(of, "to", zone)?];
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
