//! Reads usage: a range's whole days and buckets from their sums, and its ragged ends from the events.

use std::ops::Range;

use snug_runtime::Result;
use snug_runtime::sql::Scan;
use snug_runtime::time::Micros;

use super::parts::Parts;
use super::query::{self, Parameters, row};
use super::tables::{days, events, rollups};
use crate::values::calendar::{Cut, bucket_of};
use crate::values::dimensions::{BEFORE_NAME, BEFORE_VALUE, Dimensions};
use crate::values::event::Rank;
use crate::values::metric::{Aggregation, Metric};
use crate::values::names::{UserId, Whose};
use crate::values::price::Price;
use crate::values::tally::Tally;

/// Which usage to read, and what to tell it apart by. Under a nested metric, a user's includes that of everyone below it.
pub struct Question<'a> {
    pub metric: &'a Metric,
    pub whose: &'a Whose,
    pub range: Range<Micros>,
    pub by: Option<Grouping<'a>>,
    pub by_time: Option<Grain>,
    pub by_price: bool,
    pub by_dimensions: bool,
}

/// The longest time that one tally may span.
#[derive(Clone, Copy, PartialEq)]
pub enum Grain {
    Bucket,
    /// In UTC.
    Day,
}

#[derive(Clone, Copy)]
pub enum Grouping<'a> {
    /// Under a nested metric, by root.
    User,
    /// By who is directly below this user. Its own usage has its own id.
    Below(&'a UserId),
    Dimension(&'a str),
}

impl<'a> Question<'a> {
    /// It tells nothing apart.
    pub fn of(metric: &'a Metric, whose: &'a Whose, range: Range<Micros>) -> Self {
        Self { metric, whose, range, by: None, by_time: None, by_price: false, by_dimensions: false }
    }
}

row! {
    struct TallyRow {
        key: String,
        bucket: i64,
        price: String,
        dimensions: String,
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
    let Question { metric, whose, range, by, by_time, by_price, by_dimensions } = question;
    let mut parameters = Parameters::from([metric.id.0.into()]);
    // A day keeps no rank, since a void could not take its event out of that.
    let is_ranked = matches!(metric.definition.aggregation, Aggregation::Max | Aggregation::Latest);
    let has_days = by_time != Some(Grain::Bucket) && !is_ranked && days::are_filled(scan, metric.id).await?;
    let grain = if has_days { Grain::Day } else { Grain::Bucket };
    let usage = usage(scan, &whose.with_members(metric.definition.nested), &range, grain, &mut parameters);
    let key = by.map(|by| match by {
        Grouping::User if metric.definition.nested => first_part(scan, "user_id"),
        Grouping::User => "user_id".to_owned(),
        Grouping::Below(user) => {
            let start = parameters.add(format!("{user}/"));
            format!("rtrim({start} || {}, '/')", first_part(scan, &format!("substr(user_id, length({start}) + 1)")))
        }
        Grouping::Dimension(name) => value_of(scan, name, &mut parameters),
    });
    let counted = metric.definition.counted_dimension().map(|name| value_of(scan, name, &mut parameters));
    let fields = [
        key.as_deref().unwrap_or(NO_TEXT),
        if by_time.is_some() { "bucket" } else { "CAST(0 AS BIGINT)" },
        if by_price { "price" } else { NO_TEXT },
        if by_dimensions { "dimensions" } else { NO_TEXT },
        counted.as_deref().unwrap_or(NO_TEXT),
    ];
    let fields = fields.join(", ");
    let select =
        format!("SELECT {fields}, {}, max(rank) FROM ({usage}) usage GROUP BY 1, 2, 3, 4, 5 ORDER BY 1", Parts::SUMS);
    query::each(scan, select, parameters, |row: TallyRow| visit(row.try_into()?)).await
}

/// A query for rows in the form of rollups, which together hold exactly the range.
fn usage(scan: &Scan, whose: &Whose, range: &Range<Micros>, grain: Grain, parameters: &mut Parameters) -> String {
    let mut sums = |table, rank, Range { start, end }| {
        format!(
            "SELECT user_id, bucket, dimensions, price, billions, ones, billionths, {rank} AS rank FROM {table} \
             WHERE metric_id = $1 {} AND bucket >= {} AND bucket < {} AND events > 0",
            parameters.only(whose),
            parameters.add(start),
            parameters.add(end),
        )
    };
    let Cut { whole: buckets, ends } = Cut::in_buckets(range);
    let mut selects = Vec::new();
    if grain == Grain::Day {
        let Cut { whole: days, ends: hours } = Cut::in_days(&buckets);
        selects.push(sums(days::TABLE, NO_TEXT, days));
        selects.extend(hours.into_iter().map(|buckets| sums(rollups::TABLE, "rank", buckets)));
    } else {
        selects.push(sums(rollups::TABLE, "rank", buckets));
    }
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

/// An expression for a text up to its first slash.
fn first_part(scan: &Scan, text: &str) -> String {
    if scan.is_postgres() {
        format!("split_part({text}, '/', 1)")
    } else {
        format!("substr({text}, 1, instr({text} || '/', '/') - 1)")
    }
}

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
        let TallyRow { key, bucket, price, dimensions, counted, billions, ones, billionths, rank } = row;
        let units = Parts { billions, ones, billionths }.try_into()?;
        Ok(Self {
            key,
            bucket,
            price: Price::from_stored(&price)?,
            dimensions: Dimensions::from_stored(&dimensions),
            counted,
            units,
            rank: Rank(rank),
        })
    }
}
