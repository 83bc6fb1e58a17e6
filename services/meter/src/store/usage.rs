//! Reads usage: a range's whole days and buckets from their sums, and its ragged ends from the events.

use std::ops::Range;

use snug_api::Result;
use snug_base::time::Micros;
use snug_sql::{Scan, Sql};

use super::pages;
use super::parts::Parts;
use super::query::{self, Parameters, row};
use super::tables::keys::OF_ACCOUNT;
use super::tables::{accounts, events, metrics, sums};
use crate::values::calendar::{Cut, Window, bucket_of, day_of};
use crate::values::dimensions::{BEFORE_NAME, BEFORE_VALUE, Dimensions};
use crate::values::event::Rank;
use crate::values::metric::Metric;
use crate::values::names::{MetricId, UserId, Whose};
use crate::values::price::StoredPrice;
use crate::values::sources::Feeds;
use crate::values::tally::Tally;

/// Which usage to read, and what to tell it apart by. Under a nested metric, a user's includes that of everyone below it.
#[derive(Clone)]
pub struct UsageQuery<'a> {
    pub metric: &'a Metric,
    pub whose: &'a Whose,
    pub range: Range<Micros>,
    pub by: Option<Grouping<'a>>,
    pub by_time: Option<Grain>,
    pub by_payer: bool,
    /// By the price and the budgets that it had on arrival.
    pub by_arrival: bool,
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

impl<'a> UsageQuery<'a> {
    /// It tells nothing apart.
    pub fn of(metric: &'a Metric, whose: &'a Whose, range: Range<Micros>) -> Self {
        Self { metric, whose, range, by: None, by_time: None, by_payer: false, by_arrival: false, by_dimensions: false }
    }
}

row! {
    struct TallyRow {
        key: String,
        payer: String,
        member: String,
        at: i64,
        price: String,
        feeds: String,
        dimensions: String,
        counted: String,
        billions: i64,
        ones: i64,
        billionths: i64,
        ranking: String,
    }
}

/// The metrics that have had usage on the range's days. A user's include those of everyone below it.
pub async fn metrics_used(sql: &Sql, whose: &Whose, range: Window) -> Result<Vec<MetricId>> {
    let mut parameters = Parameters::from([day_of(range.start).into(), range.end.into()]);
    // Unlike EXISTS, this stays one probe of an index for each row.
    let has_days =
        |of: &str| format!("(SELECT 1 FROM {} stored WHERE {of} AND at >= $1 AND at < $2 LIMIT 1) = 1", sums::DAYS);
    let select = match whose {
        // Citus cannot probe its workers for each row of a table on the coordinator.
        Whose::Everyone if sql.is_distributed() => {
            format!("SELECT DISTINCT metric_id FROM {} WHERE metric_id > 0 AND at >= $1 AND at < $2", sums::DAYS)
        }
        Whose::Everyone => {
            format!("SELECT id FROM {} WHERE {}", metrics::TABLE, has_days("metric_id = id AND metric_id > 0"))
        }
        _ => format!(
            "SELECT DISTINCT metric_id FROM {} given WHERE {} {}",
            accounts::TABLE,
            has_days(&format!("{OF_ACCOUNT} {}", parameters.routed(sql.is_distributed(), whose))),
            parameters.only(&whose.with_members(true))
        ),
    };
    Ok(pages::by_index(sql, &select, parameters).await?.into_iter().map(MetricId).collect())
}

/// Visits the tallies in order of key.
pub async fn tallies(scan: &mut Scan, asked: UsageQuery<'_>, mut visit: impl FnMut(Tally) -> Result<()>) -> Result<()> {
    let UsageQuery { metric, whose, range, by, by_time, by_payer, by_arrival, by_dimensions } = asked;
    let mut parameters = Parameters::from([metric.id.0.into()]);
    let nested = metric.definition.nested;
    let usage = usage(scan, metric, whose, &range, by_time.unwrap_or(Grain::Day), &mut parameters);
    let payer = if nested { first_part(scan, "user_id") } else { "user_id".to_owned() };
    let key = by.map(|by| match by {
        Grouping::User => payer.clone(),
        Grouping::Below(user) => {
            let start = parameters.add(format!("{user}/"));
            format!("rtrim({start} || {}, '/')", first_part(scan, &format!("substr(user_id, length({start}) + 1)")))
        }
        Grouping::Dimension(name) => value_of(scan, name, &mut parameters),
    });
    let counted = metric.definition.counted_dimension().map(|name| value_of(scan, name, &mut parameters));
    let text_if = |is_wanted, text| if is_wanted { text } else { NO_TEXT };
    let fields = [
        key.as_deref().unwrap_or(NO_TEXT),
        text_if(by_payer, &payer),
        text_if(nested && metric.definition.is_ranked(), "user_id"),
        if by_time.is_some() { "at" } else { "CAST(0 AS BIGINT)" },
        text_if(by_arrival, "price"),
        text_if(by_arrival, "feeds"),
        text_if(by_dimensions, "dimensions"),
        counted.as_deref().unwrap_or(NO_TEXT),
    ];
    let select = format!(
        "SELECT {}, {}, max(ranking) FROM ({usage}) usage GROUP BY 1, 2, 3, 4, 5, 6, 7, 8 ORDER BY 1",
        fields.join(", "),
        Parts::SUMS
    );
    query::each(scan, select, parameters, |row: TallyRow| visit(row.try_into()?)).await
}

/// A query for rows in the form of rollups, which together hold exactly the range. It has the customer, so that Citus
/// sums them on its workers.
fn usage(
    scan: &Scan,
    metric: &Metric,
    whose: &Whose,
    range: &Range<Micros>,
    grain: Grain,
    parameters: &mut Parameters,
) -> String {
    let whose = &whose.with_members(metric.definition.nested);
    let rows = |table, Range { start, end }, counts: &str, parameters: &mut Parameters| {
        let condition = format!("at >= {} AND at < {} AND {counts}", parameters.add(start), parameters.add(end));
        match whose {
            Whose::Everyone => format!("{table} WHERE metric_id = $1 AND metric_id > 0 AND {condition}"),
            _ => accounts::rows_of(scan, whose, table, &format!("{condition} AND at >= 0"), parameters),
        }
    };
    let mut sums = |table, range: Range<Micros>| {
        let rows = rows(table, range, "events > 0", parameters);
        format!(
            "SELECT customer, user_id, at, dimensions, price, feeds, billions, ones, billionths, ranking FROM {rows}"
        )
    };
    let mut cut = Cut::in_buckets(range);
    let dropped = cut.take_dropped(metric.horizon.dropped_until);
    let Cut { whole: buckets, ends } = cut;
    let mut selects: Vec<_> = dropped.into_iter().map(|end| sums(sums::ROLLUPS, end)).collect();
    if grain == Grain::Day {
        let Cut { whole: days, ends: hours } = Cut::in_days(&buckets);
        selects.push(sums(sums::DAYS, days));
        selects.extend(hours.into_iter().map(|buckets| sums(sums::ROLLUPS, buckets)));
    } else {
        selects.push(sums(sums::ROLLUPS, buckets));
    }
    let parts = Parts::in_text("units", scan.is_postgres()).join(", ");
    for end in ends {
        let bucket = parameters.add(bucket_of(end.start));
        let rows = rows(events::TABLE, end, "voided = 0", parameters);
        selects.push(format!(
            "SELECT customer, user_id, {bucket}, dimensions, price, feeds, {parts}, ranking FROM {rows}"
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
    type Error = snug_api::Error;

    fn try_from(row: TallyRow) -> Result<Self> {
        let TallyRow { key, payer, member, at, price, feeds, dimensions, counted, billions, ones, billionths, ranking } =
            row;
        Ok(Self {
            key,
            payer,
            member,
            // A sum that was split starts inside its quarter hour.
            at: bucket_of(at),
            price: StoredPrice(price),
            feeds: Feeds::from_stored(&feeds)?,
            dimensions: Dimensions::from_stored(dimensions),
            counted,
            units: Parts { billions, ones, billionths }.try_into()?,
            rank: Rank(ranking),
            late: None,
        })
    }
}
