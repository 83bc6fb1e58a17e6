//! A report as CSV.

use std::borrow::Cow;

use snug_proto::meter::Row;

pub fn report(rows: &[Row]) -> csv::Result<Vec<u8>> {
    let mut file = csv::Writer::from_writer(Vec::new());
    file.write_record(["user_id", "metric", "units", "amount", "currency"])?;
    for row in rows {
        file.write_record([
            &*inert(&row.user_id),
            &inert(&row.metric),
            &row.units,
            &row.amount,
            &inert(row.currency()),
        ])?;
    }
    Ok(file.into_inner().map_err(csv::IntoInnerError::into_error)?)
}

/// Keeps a spreadsheet from running users' text as a formula.
fn inert(text: &str) -> Cow<'_, str> {
    if text.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{text}").into() } else { text.into() }
}
