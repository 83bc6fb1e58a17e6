//! Reads the sums of many accounts and times at once, within a transaction.
//!
//! Each span takes its whole days from the days, the quarter hours beside those from the rollups, and its two ragged ends
//! from the events. A team's are read member by member, so the work does not grow with the time outside the span.

use std::ops::Range;

use snug_api::Result;
use snug_base::time::Micros;
use snug_sql::Connection;

use super::bulk::{self, Found};
use super::parts::Parts;
use super::query::row;
use super::tables::keys::ByTeam;
use super::tables::sums::{self, Extent};
use super::tables::{accounts, events};
use crate::billing::Prices;
use crate::values::calendar::{Cut, DAY, Window, day_of};
use crate::values::dimensions::Dimensions;
use crate::values::event::Rank;
use crate::values::names::{MetricId, UserId};
use crate::values::price::StoredPrice;
use crate::values::sources::Feeds;
use crate::values::tally::Tally;

/// One user's usage of a metric over some time. Under a nested metric, it has that of everyone below the user.
#[derive(Clone, Copy)]
pub struct Span<'a> {
    pub prices: Prices<'a>,
    /// The metric's id, or that of its plain commits.
    pub kept_under: MetricId,
    pub user: &'a UserId,
    pub range: Window,
    /// Also what is late in it, for which the user must be a payer.
    pub with_late: bool,
}

row! {
    struct Piece {
        customer: i64,
        user_id: String,
        end_id: String,
        metric_id: i64,
        start_at: i64,
        end_at: i64,
        by_member: i64,
        by_dimensions: i64,
    }
}

row! {
    struct Summed {
        member: String,
        dimensions: String,
        price: String,
        feeds: String,
        billions: i64,
        ones: i64,
        billionths: i64,
        ranking: String,
    }
}

impl<'a> Span<'a> {
    pub fn new(prices: Prices<'a>, user: &'a UserId, range: Window) -> Self {
        Self { prices, kept_under: prices.metric.id, user, range, with_late: false }
    }

    fn piece(&self, Range { start, end }: Range<Micros>) -> Piece {
        let definition = &self.prices.metric.definition;
        let ByTeam { customer, user_id, end_id } = ByTeam::new(self.user, definition.nested);
        let by_dimensions =
            definition.counted_dimension().is_some() || self.prices.histories().any(|it| it.has_rules());
        let (by_member, by_dimensions) = ((definition.nested && definition.is_ranked()).into(), by_dimensions.into());
        Piece {
            customer,
            user_id,
            end_id,
            metric_id: self.kept_under.0,
            start_at: start,
            end_at: end,
            by_member,
            by_dimensions,
        }
    }
}

pub const WITHIN: &str = "stored.customer = given.customer AND stored.metric_id = given.metric_id \
    AND stored.at >= given.start_at AND stored.at < given.end_at";

pub fn members(on: &impl Connection) -> String {
    let condition = format!("{} AND member.metric_id = abs(given.metric_id)", ByTeam::holds("member"));
    bulk::join(on, accounts::TABLE, "member", &condition)
}

/// For each span, the part of it from the first day that has had usage to the last.
pub async fn extents(on: &impl Connection, spans: &[Span<'_>]) -> Result<Vec<Option<Window>>> {
    let days =
        |(span, found): (&Span<'_>, Option<Window>)| Window { end: found?.end + DAY, ..found? }.within(span.range);
    Ok(spans.iter().zip(first_and_last(on, sums::DAYS, "", spans).await?).map(days).collect())
}

/// For each span that starts at 0, the time of its first event; or the start of that day, if its events are dropped.
pub async fn first_times(on: &impl Connection, spans: &[Span<'_>]) -> Result<Vec<Option<Micros>>> {
    let events = first_and_last(on, events::TABLE, "AND stored.at >= 0", spans).await?;
    let first = |((span, days), events): ((&Span<'_>, Option<Window>), Option<Window>)| match days?.start {
        day if span.prices.metric.horizon.has_sealed(day) => Some(day),
        _ => events.map(|events| events.start),
    };
    Ok(spans.iter().zip(extents(on, spans).await?).zip(events).map(first).collect())
}

/// For each span, from its first day on, the times of its first and last rows in a table.
async fn first_and_last(
    on: &impl Connection,
    table: &str,
    more: &str,
    spans: &[Span<'_>],
) -> Result<Vec<Option<Window>>> {
    let pieces = spans.iter().map(|span| span.piece(day_of(span.range.start)..span.range.end)).collect();
    let routed = bulk::routed(on, "stored");
    let rows = format!("FROM {table} stored WHERE {WITHIN} AND stored.user_id = member.user_id {more} {routed}");
    let [first, last] = ["min", "max"].map(|end| format!("coalesce({end}((SELECT {end}(stored.at) {rows})), -1)"));
    let select =
        |given: &str| format!("SELECT {first}, {last}, given.place FROM {given} {} GROUP BY given.place", members(on));
    let mut found = vec![None; spans.len()];
    for Found { place, row: Extent { first_at, last_at } } in bulk::select(on, pieces, select).await? {
        found[place] = (first_at >= 0).then_some(Window { start: first_at, end: last_at });
    }
    Ok(found)
}

/// For each span, its usage by price, by the budgets that it fed, and by whatever else its prices or aggregation need.
pub async fn tallies(on: &impl Connection, spans: &[Span<'_>]) -> Result<Vec<Vec<Tally>>> {
    let tables = [sums::DAYS, sums::ROLLUPS, events::TABLE, sums::LATE];
    let mut ranges = tables.map(|_| Vec::new());
    for (owner, span) in spans.iter().enumerate() {
        let mut buckets = Cut::in_buckets(&span.range.range());
        let Cut { whole: days, ends: mut quarters } = Cut::in_days(&buckets.whole);
        quarters.extend(buckets.take_dropped(span.prices.metric.horizon.dropped_until));
        let parts = [vec![days], quarters, buckets.ends, Vec::from_iter(span.with_late.then(|| span.range.range()))];
        for (ranges, parts) in ranges.iter_mut().zip(parts) {
            ranges.extend(parts.into_iter().filter(|part| !part.is_empty()).map(|part| (owner, part)));
        }
    }
    let mut all: Vec<_> = spans.iter().map(|_| Vec::new()).collect();
    for (table, ranges) in tables.into_iter().zip(ranges) {
        let pieces = ranges.iter().map(|(owner, range)| spans[*owner].piece(range.clone())).collect();
        for Found::<Summed> { place, row } in bulk::select(on, pieces, |given| sum(on, table, given)).await? {
            let Span { prices, range, .. } = spans[ranges[place].0];
            let parts = Parts { billions: row.billions, ones: row.ones, billionths: row.billionths };
            let dimensions = Dimensions::from_stored(row.dimensions);
            let counted = prices.metric.definition.counted_dimension().and_then(|name| dimensions.get(name));
            let late = (table == sums::LATE).then(|| parts.sum());
            all[ranges[place].0].push(Tally {
                member: row.member,
                at: range.start,
                price: StoredPrice(row.price),
                feeds: Feeds::from_stored(&row.feeds)?,
                counted: counted.unwrap_or_default().to_owned(),
                units: if late.is_some() { Default::default() } else { parts.try_into()? },
                rank: Rank(row.ranking),
                dimensions,
                late,
                ..Tally::default()
            });
        }
    }
    Ok(all)
}

fn sum(on: &impl Connection, table: &str, given: &str) -> String {
    let of_members = |more: &str| {
        let condition = format!("{WITHIN} AND stored.user_id = member.user_id AND {more}");
        format!("{} {}", members(on), bulk::join(on, table, "stored", &condition))
    };
    let rows = match table {
        sums::LATE => bulk::join(on, table, "stored", &format!("{WITHIN} AND stored.user_id = given.user_id")),
        events::TABLE => of_members("stored.at >= 0 AND stored.voided = 0"),
        _ => of_members("stored.events > 0"),
    };
    let parts = match table {
        events::TABLE => Parts::in_text("stored.units", on.is_postgres()),
        _ => ["billions", "ones", "billionths"].map(|name| format!("stored.{name}")),
    };
    format!(
        "SELECT CASE WHEN given.by_member = 1 THEN stored.user_id ELSE '' END, \
         CASE WHEN given.by_dimensions = 1 THEN stored.dimensions ELSE '' END, stored.price, stored.feeds, {}, \
         max(stored.ranking), given.place FROM {given} {rows} GROUP BY given.place, 1, 2, 3, 4",
        parts.map(|part| format!("CAST(sum({part}) AS BIGINT)")).join(", ")
    )
}
