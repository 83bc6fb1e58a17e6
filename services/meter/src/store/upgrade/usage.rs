//! Events, reservations and counters. The sums are made afresh from the events.

use serde::Deserialize;
use snug_api::Result;
use snug_base::time::Micros;

use super::rows::window;
use super::{Page, ROWS_AT_ONCE};
use crate::billing::Prices;
use crate::ledger::{Holding, Status, UsageLine};
use crate::store::bulk::{self, Found};
use crate::store::query::{from_json_or_empty, row, to_json};
use crate::store::spans::{self, Span};
use crate::store::tables::events::{self, EventRow};
use crate::store::tables::sums::{self, SumRow};
use crate::store::tables::{fired, reservations};
use crate::values::alarm::Breach;
use crate::values::dimensions::Dimensions;
use crate::values::metric::Metric;
use crate::values::names::{AccountId, MetricId, UserId};
use crate::values::sources::Feeds;
use crate::values::units::{Direction, Units};

row! {
    struct OldKey { metric_id: i64, user_id: String, key: String }
}

row! {
    struct OldId { metric_id: i64, id: String }
}

row! {
    struct OldPart { metric_id: i64, units: String }
}

row! {
    struct OldCounter { metric_id: i64, user_id: String, window_start: i64, window_end: i64, used: String, alarmed: String, state: i64 }
}

row! {
    struct PlainCommit { id: String, created_at: i64 }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Spread {
    dimensions: Dimensions,
    /// The other metrics under which a reservation had a row with the same id.
    parts: Vec<MetricId>,
    is_part: bool,
}

/// A budget used to store a copy of each event that it counted, under `<source's id>:<key>`. Those become the event's
/// `feeds`. Only copies whose source is gone are kept.
pub async fn events(page: &mut Page<'_>) -> Result<()> {
    let renamed = [("feeds", "CAST('' AS TEXT)"), ("ranking", "rank"), ("flags", "allow_overage")];
    let mut rows: Vec<EventRow> = page.read("events", &["metric_id", "user_id", "key"], &renamed, ROWS_AT_ONCE).await?;
    rows.retain(|row| {
        let source = row.key.split_once(':').and_then(|(source, _)| source.parse().ok()).map(MetricId);
        page.catalog
            .get(MetricId(row.metric_id))
            .is_some_and(|metric| source.is_none_or(|source| !metric.links.has(source)))
    });
    let budgets: Vec<_> = page.catalog.all().filter(|metric| metric.measure().is_some()).collect();
    let mut owners = Vec::new();
    let mut copies = Vec::new();
    for (owner, EventRow { metric_id, user_id, key, .. }) in rows.iter().enumerate() {
        let copy = |budget: &Metric| OldKey {
            metric_id: budget.id.0,
            user_id: user_id.clone(),
            key: format!("{metric_id}:{key}"),
        };
        copies
            .extend(budgets.iter().filter(|budget| budget.links.has(MetricId(*metric_id))).map(|budget| copy(budget)));
        owners.resize(copies.len(), owner);
    }
    let copies: Vec<Found<OldKey>> = bulk::find(page.on, "meter_old_events", copies).await?;
    let mut feeds = vec![Feeds::default(); rows.len()];
    copies.iter().for_each(|copy| feeds[owners[copy.place]].0.push(MetricId(copy.row.metric_id)));
    for (row, mut feeds) in rows.iter_mut().zip(feeds) {
        feeds.0.sort();
        row.feeds = feeds.stored();
    }
    page.add_accounts(copies.iter().map(|copy| (copy.row.metric_id, copy.row.user_id.as_str()))).await?;
    add_events(page, rows).await
}

async fn add_events(page: &Page<'_>, mut rows: Vec<EventRow>) -> Result<()> {
    page.add_accounts(rows.iter().map(|row| (row.metric_id.abs(), row.user_id.as_str()))).await?;
    let mut added = Vec::new();
    for row in &mut rows {
        let account = AccountId { metric: MetricId(row.metric_id), user: UserId::trusted(row.user_id.as_str()) };
        row.customer = account.user.customer().into();
        if row.voided == 0 {
            added.push(SumRow::new(&account, &row.clone().recorded()?, Direction::In)?);
        }
    }
    events::add(page.on, rows).await?;
    sums::add_events(page.on, added).await
}

fn plain_commit(metric_id: i64, user_id: String, key: String, at: Micros, units: String) -> EventRow {
    let [dimensions, price, feeds, ranking] = Default::default();
    let metric_id = MetricId(metric_id).of_commits().0;
    EventRow { customer: 0, metric_id, user_id, key, at, units, dimensions, price, feeds, ranking, voided: 0, flags: 0 }
}

/// A reservation used to have a row under each metric that it reached. Each becomes a line that counts there alone.
pub async fn reservations(page: &mut Page<'_>) -> Result<()> {
    // `unrecorded` and `spread` are read in one column, with a space between.
    let renamed = [("at", "created_at"), ("holding", "unrecorded || ' ' || spread")];
    let mut rows: Vec<reservations::Model> =
        page.read("reservations", &["metric_id", "id"], &renamed, ROWS_AT_ONCE).await?;
    rows.retain(|row| page.has_metric(row.metric_id));
    page.add_accounts(rows.iter().map(|row| (row.metric_id, row.user_id.as_str()))).await?;
    let (mut commits, mut whole, mut parts, mut owners) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for row in rows {
        let (unrecorded, spread) = row.holding.split_once(' ').unwrap_or_default();
        if !matches!(unrecorded, "" | "0") {
            commits.push(plain_commit(row.metric_id, row.user_id.clone(), row.id.clone(), row.at, unrecorded.into()));
        }
        let spread: Spread = from_json_or_empty(spread)?;
        if !spread.is_part {
            parts.extend(spread.parts.iter().map(|metric| OldId { metric_id: metric.0, id: row.id.clone() }));
            owners.resize(parts.len(), whole.len());
            let lines = vec![line(row.metric_id, &row.units, spread.dimensions.clone())?];
            whole.push((row, Holding { dimensions: spread.dimensions, lines, note: String::new() }));
        }
    }
    for Found { place, row: OldPart { metric_id, units } } in
        bulk::find(page.on, "meter_old_reservations", parts).await?
    {
        whole[owners[place]].1.lines.push(line(metric_id, &units, Dimensions::NONE)?);
    }
    let row = |(row, holding): (reservations::Model, _)| {
        Ok(reservations::Model {
            customer: UserId::trusted(row.user_id.as_str()).customer().into(),
            holding: to_json(&holding)?,
            ..row
        })
    };
    bulk::insert(page.on, reservations::TABLE, whole.into_iter().map(row).collect::<Result<_>>()?, "").await?;
    add_events(page, commits).await
}

fn line(metric: i64, units: &str, dimensions: Dimensions) -> Result<UsageLine> {
    Ok(UsageLine {
        metric: MetricId(metric),
        units: units.parse()?,
        dimensions,
        price: Default::default(),
        feeds: Feeds::default(),
    })
}

/// Balances are counted afresh, so only what they alone knew is kept.
pub async fn counters(page: &mut Page<'_>) -> Result<()> {
    let key = ["metric_id", "user_id", "window_start", "window_end"];
    let mut rows: Vec<OldCounter> = page.read("balances", &key, &[], ROWS_AT_ONCE).await?;
    rows.retain(|row| page.has_metric(row.metric_id));
    page.add_accounts(rows.iter().map(|row| (row.metric_id, row.user_id.as_str()))).await?;
    let id =
        |row: &OldCounter| AccountId { metric: MetricId(row.metric_id), user: UserId::trusted(row.user_id.as_str()) };
    let ids: Vec<_> = rows.iter().map(id).collect();
    let mut breaches = Vec::new();
    for (id, row) in ids.iter().zip(&rows) {
        for word in row.alarmed.split_whitespace() {
            let (name, level) = word.split_once('=').unwrap_or((word, "0"));
            let window = window(row.window_start, row.window_end);
            breaches.push((id, Breach { threshold: name.parse()?, level: level.parse()?, used: Units::ZERO, window }));
        }
    }
    fired::save(page.on, breaches).await?;

    // Format 1 kept what a plain commit came to in the counter alone. It is put down to the window's last such commit,
    // which of the times that it could have forgives the least. States above 1 are of counters that had been replaced.
    let live: Vec<_> = ids.iter().zip(rows).filter(|(_, row)| row.state <= 1).collect();
    let last = format!(
        "FROM meter_old_reservations r WHERE r.metric_id = given.metric_id AND r.user_id = given.user_id AND r.created_at >= 0 \
         AND r.window_start = given.window_start AND r.window_end = given.window_end AND r.status = {} AND r.unrecorded = '' \
         AND NOT EXISTS (SELECT 1 FROM meter_old_events e WHERE e.metric_id = r.metric_id AND e.user_id = r.user_id AND e.key = r.id) \
         ORDER BY r.created_at DESC LIMIT 1",
        Status::Committed as i64
    );
    let select = |given: &str| {
        format!(
            "SELECT coalesce((SELECT r.id {last}), ''), coalesce((SELECT r.created_at {last}), 0), given.place FROM {given}"
        )
    };
    let found: Vec<Found<PlainCommit>> =
        bulk::select(page.on, live.iter().map(|(_, row)| row.clone()).collect(), select).await?;
    for Found { place, row: commit } in found.into_iter().filter(|found| !found.row.id.is_empty()) {
        let (id, counter) = &live[place];
        let Some(metric) = page.catalog.get(id.metric) else { continue };
        let span = Span::new(Prices::of(metric), &id.user, window(counter.window_start, counter.window_end));
        let known = spans::tallies(page.on, &[span, Span { kept_under: id.metric.of_commits(), ..span }]).await?;
        let units =
            counter.used.parse::<Units>()?.saturating_sub(known.iter().flatten().map(|tally| tally.units).sum());
        if !units.is_zero() {
            add_events(
                page,
                vec![plain_commit(id.metric.0, id.user.to_string(), commit.id, commit.created_at, units.into())],
            )
            .await?;
        }
    }
    Ok(())
}
