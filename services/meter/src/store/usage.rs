//! Reads usage: a range's whole buckets from the rollups, and its ragged ends from the events.

use std::ops::Range;

use snug_runtime::Result;
use snug_runtime::sql::Scan;
use snug_runtime::time::Micros;

use super::parts::Parts;
use super::query::{self, Parameters, row};
use super::tables::{events, rollups};
use crate::values::calendar::{Cut, bucket_of};
use crate::values::dimensions::{BEFORE_NAME, BEFORE_VALUE};
use crate::values::event::Rank;
use crate::values::metric::Metric;
use crate::values::names::Whose;
use crate::values::price::Price;
use crate::values::units::Units;

/// Which usage to read, and what to tell it apart by.
pub struct Question<'a> {
    pub metric: &'a Metric,
    pub whose: &'a Whose,
    pub range: Range<Micros>,
    pub by: Option<Grouping<'a>>,
    pub by_bucket: bool,
    pub by_price: bool,
}

#[derive(Clone, Copy)]
pub enum Grouping<'a> {
    User,
    Dimension(&'a str),
}

/// The usage of one group. A field that was not asked for is empty, or 0.
pub struct Tally {
    /// The user, or the dimension's value.
    pub key: String,
    pub bucket: Micros,
    pub price: Option<Price>,
    /// The value of the metric's `unique_by` dimension.
    pub counted: String,
    pub units: Units,
    pub rank: Rank,
}

row! {
    struct TallyRow {
        key: String,
        bucket: i64,
        price: String,
        counted: String,
        billions: i64,
        ones: i64,
        billionths: i64,
        rank: String,
    }
}

/// Visits the tallies in order of key.
pub async fn tallies(
    scan: &mut Scan,
    question: Question<'_>,
    mut visit: impl FnMut(Tally) -> Result<()>,
) -> Result<()> {
    let Question { metric, whose, range, by, by_bucket, by_price } = question;
    let mut parameters = Parameters::from([metric.id.0.into()]);
    let usage = usage(scan, whose, &range, &mut parameters);
    let key = by.map(|by| match by {
        Grouping::User => "user_id".to_owned(),
        Grouping::Dimension(name) => value_of(scan, name, &mut parameters),
    });
    let counted = metric.definition.counted_dimension().map(|name| value_of(scan, name, &mut parameters));
    let fields = [
        key.as_deref().unwrap_or(NO_TEXT),
        if by_bucket { "bucket" } else { "CAST(0 AS BIGINT)" },
        if by_price { "price" } else { NO_TEXT },
        counted.as_deref().unwrap_or(NO_TEXT),
    ];
    let fields = fields.join(", ");
    let select =
        format!("SELECT {fields}, {}, max(rank) FROM ({usage}) usage GROUP BY 1, 2, 3, 4 ORDER BY 1", Parts::SUMS);
    query::each(scan, select, parameters, |row: TallyRow| visit(row.try_into()?)).await
}

/// A query for rows in the form of rollups, which together hold exactly the range.
fn usage(scan: &Scan, whose: &Whose, range: &Range<Micros>, parameters: &mut Parameters) -> String {
    let Cut { buckets, ends } = Cut::of(range);
    let mut selects = vec![format!(
        "SELECT user_id, bucket, dimensions, price, billions, ones, billionths, rank FROM {} \
         WHERE metric_id = $1 {} AND bucket >= {} AND bucket < {} AND events > 0",
        rollups::TABLE,
        parameters.only(whose),
        parameters.add(buckets.start),
        parameters.add(buckets.end),
    )];
    let parts = Parts::in_text("units", scan.is_postgres()).join(", ");
    for end in ends {
        selects.push(format!(
            "SELECT user_id, {}, dimensions, price, {parts}, rank FROM {} \
             WHERE metric_id = $1 {} AND at >= {} AND at < {} AND at >= 0 AND voided = 0",
            parameters.add(bucket_of(end.start)),
            events::TABLE,
            events::only(whose, scan, parameters),
            parameters.add(end.start),
            parameters.add(end.end),
        ));
    }
    selects.join(" UNION ALL ")
}

const NO_TEXT: &str = "CAST('' AS TEXT)";

/// An expression for a dimension's value. The name is a parameter, so it stays text.
fn value_of(scan: &Scan, dimension: &str, parameters: &mut Parameters) -> String {
    let start = parameters.add(format!("{BEFORE_NAME}{dimension}{BEFORE_VALUE}"));
    let end = u32::from(BEFORE_NAME);
    if scan.is_postgres() {
        return format!("split_part(split_part(dimensions, {start}, 2), chr({end}), 1)");
    }
    // With the name appended, there is always one to find.
    let rest = format!("substr(dimensions, instr(dimensions || {start}, {start}) + length({start}))");
    format!("substr({rest}, 1, instr({rest} || char({end}), char({end})) - 1)")
}

impl TryFrom<TallyRow> for Tally {
    type Error = snug_runtime::Error;

    fn try_from(row: TallyRow) -> Result<Self> {
        let TallyRow { key, bucket, price, counted, billions, ones, billionths, rank } = row;
        let units = Parts { billions, ones, billionths }.try_into()?;
        Ok(Self { key, bucket, price: Price::from_stored(&price)?, counted, units, rank: Rank(rank) })
    }
}
