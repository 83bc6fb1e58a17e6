//! Reads usage from the rollups.

use std::ops::Range;

use snug_runtime::Result;
use snug_runtime::sql::Sql;
use snug_runtime::time::Micros;

use super::query::{self, Parameters, row};
use super::tables::rollups::{self, Parts};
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
pub async fn tallies(sql: &Sql, question: Question<'_>, mut visit: impl FnMut(Tally) -> Result<()>) -> Result<()> {
    let Question { metric, whose, range, by, by_bucket, by_price } = question;
    let mut parameters = Parameters::from([metric.id.0.into(), range.start.into(), range.end.into()]);
    let whose = parameters.only(whose);
    let key = by.map(|by| match by {
        Grouping::User => "user_id".to_owned(),
        Grouping::Dimension(name) => value_of(sql, name, &mut parameters),
    });
    let counted = metric.definition.counted_dimension().map(|name| value_of(sql, name, &mut parameters));
    let fields = [
        key.as_deref().unwrap_or(NO_TEXT),
        if by_bucket { "bucket" } else { "CAST(0 AS BIGINT)" },
        if by_price { "price" } else { NO_TEXT },
        counted.as_deref().unwrap_or(NO_TEXT),
    ];
    let select = format!(
        "SELECT {}, {}, max(rank) FROM {} \
         WHERE metric_id = $1 AND bucket >= $2 AND bucket < $3 AND events > 0 {whose} GROUP BY 1, 2, 3, 4 ORDER BY 1",
        fields.join(", "),
        Parts::SUMS,
        rollups::TABLE,
    );
    query::each(sql, &select, parameters, |row: TallyRow| visit(row.try_into()?)).await
}

const NO_TEXT: &str = "CAST('' AS TEXT)";

/// An expression for a dimension's value. The name is a parameter, so it stays text.
fn value_of(sql: &Sql, dimension: &str, parameters: &mut Parameters) -> String {
    let start = parameters.add(format!("{BEFORE_NAME}{dimension}{BEFORE_VALUE}"));
    let end = u32::from(BEFORE_NAME);
    if sql.is_postgres() {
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
