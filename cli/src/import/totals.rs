//! Notices a spreadsheet's row of totals, which would count all the others a second time.

use anyhow::{Result, ensure};
use bigdecimal::BigDecimal;
use serde_json::Value;

use super::row::{Row, fold};

const LABELS: [&str; 4] = ["total", "totals", "grand_total", "sum"];

#[derive(Default)]
pub struct Totals {
    sum: BigDecimal,
    rows: u64,
}

impl Totals {
    /// It takes both the label and the sum, since either alone can be usage.
    pub fn check(&mut self, row: &Row, event: &Value) -> Result<()> {
        let Some(units) = event["units"].as_str().and_then(|units| units.parse::<BigDecimal>().ok()) else {
            return Ok(());
        };
        let label = row.cells.iter().map(|cell| cell.text.trim()).find(|text| !text.is_empty()).unwrap_or_default();
        ensure!(
            !(self.rows > 1 && units == self.sum && LABELS.contains(&fold(label).trim_end_matches(':'))),
            "it is the total of the rows above; remove it or, if it is usage, give it an idempotency_key"
        );
        self.sum += units;
        self.rows += 1;
        Ok(())
    }
}
