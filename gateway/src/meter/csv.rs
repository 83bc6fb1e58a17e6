//! A report as CSV.

use std::borrow::Cow;

use snug_proto::meter::Row;

/// `cell` gives what is written for a text.
pub fn report(rows: &[Row], cell: fn(&str) -> Cow<'_, str>) -> csv::Result<Vec<u8>> {
    let mut file = csv::Writer::from_writer(Vec::new());
    file.write_record(["user_id", "metric", "units", "amount", "currency"])?;
    for row in rows {
        file.write_record([&*cell(&row.user_id), &cell(&row.metric), &row.units, &row.amount, &cell(row.currency())])?;
    }
    Ok(file.into_inner().map_err(csv::IntoInnerError::into_error)?)
}

/// Keeps a spreadsheet from running users' text as a formula.
pub fn inert(text: &str) -> Cow<'_, str> {
    if text.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{text}").into() } else { text.into() }
}

pub fn exact(text: &str) -> Cow<'_, str> {
    text.into()
}
