//! Splits a quarter hour's sums at a bound inside it, so that the bound stays exact once the events are dropped.
//!
//! An empty sum marks each such bound. A bound with no mark is refused where the quarter hour has usage. Where the meter
//! meets one all the same, as the start of a past window under a new anchor, a sum counts whole on the side where it starts.

use std::collections::{BTreeMap, BTreeSet};

use snug_api::{Error, Result};
use snug_base::time::Micros;
use snug_sql::{Connection, Transaction};

use super::bulk::{self, Found};
use super::parts::Parts;
use super::query::{self, row};
use super::spans::{WITHIN, members};
use super::tables::keys::{ByAccount, ByTeam};
use super::tables::sums::{self, SumRow};
use super::tables::{accounts, events};
use crate::billing::Start;
use crate::ledger::WorkingSet;
use crate::values::calendar::{BUCKET, Window, bucket_of, rfc3339};
use crate::values::catalog::Catalog;
use crate::values::invariant::assert;
use crate::values::metric::Metric;
use crate::values::names::{AccountId, UserId, Whose};
use crate::values::retention::being_dropped;

/// In the place of a sum's price.
const MARK: &str = "bound";

/// A time at which one user's usage of a metric is divided. Under a nested metric, so is that of everyone below it.
#[derive(Clone, Copy)]
pub struct Bound<'a> {
    pub metric: &'a Metric,
    pub user: &'a UserId,
    pub at: Micros,
}

row! {
    struct Around {
        customer: i64,
        user_id: String,
        end_id: String,
        metric_id: i64,
        start_at: i64,
        end_at: i64,
        bound: i64,
    }
}

row! {
    struct Piece { customer: i64, metric_id: i64, user_id: String, start_at: i64, end_at: i64 }
}

impl Piece {
    fn new(account: &AccountId, Window { start, end }: Window) -> Self {
        let ByAccount { customer, metric_id, user_id } = ByAccount::new(account);
        Self { customer, metric_id, user_id, start_at: start, end_at: end }
    }
}

fn quarter_hour(at: Micros) -> Window {
    Window { start: bucket_of(at), end: bucket_of(at) + BUCKET }
}

/// Holds for the sums of an account's quarter hour from `start`, if they cover some time and have no mark at `bound`.
fn is_unsplit(start: &str, bound: &str) -> String {
    format!(
        "max(CASE WHEN stored.price = '{MARK}' AND stored.at = {bound} THEN 2 \
         WHEN stored.price = '{MARK}' OR (stored.at = {start} AND stored.events > 0) THEN 1 ELSE 0 END) = 1"
    )
}

/// The accounts whose sums span a bound, each with the place of that bound. Plain commits have accounts of their own here.
async fn unsplit(on: &impl Connection, bounds: &[Bound<'_>]) -> Result<Vec<Found<AccountId>>> {
    let keys = bounds.iter().flat_map(|&Bound { metric, user, at }| {
        let (team, Window { start, end }) = (ByTeam::new(user, metric.definition.nested), quarter_hour(at));
        [metric.id, metric.id.of_commits()].map(|kept_under| {
            let ByTeam { customer, user_id, end_id } = team.clone();
            Around { customer, user_id, end_id, metric_id: kept_under.0, start_at: start, end_at: end, bound: at }
        })
    });
    let sums = bulk::join(on, sums::ROLLUPS, "stored", &format!("{WITHIN} AND stored.user_id = member.user_id"));
    let select = |given: &str| {
        format!(
            "SELECT stored.customer, stored.metric_id, stored.user_id, given.place FROM {given} {} {sums} \
             GROUP BY given.place, 1, 2, 3 HAVING {}",
            members(on),
            is_unsplit("given.start_at", "given.bound")
        )
    };
    let found = bulk::select(on, keys.collect(), select).await?;
    Ok(found.into_iter().map(|Found { place, row }| Found { place: place / 2, row: ByAccount::id(row) }).collect())
}

/// Their customers are locked, and their times are sealed but not yet dropped.
pub async fn split(on: &Transaction, bounds: &[Bound<'_>]) -> Result<()> {
    let mut cuts = BTreeMap::<_, BTreeSet<_>>::new();
    for Found { place, row: account } in unsplit(on, bounds).await? {
        cuts.entry((account, quarter_hour(bounds[place].at))).or_default().insert(bounds[place].at);
    }
    let of_account = format!("{WITHIN} AND stored.user_id = given.user_id");
    let wholes = cuts.keys().map(|(account, whole)| Piece::new(account, *whole)).collect();
    let old: Vec<SumRow> = bulk::take(on, sums::ROLLUPS, wholes, &of_account, i32::MAX as usize).await?;
    for mark in old.iter().filter(|sum| sum.price == MARK) {
        cuts.entry((mark.account(), quarter_hour(mark.at))).or_default().insert(mark.at);
    }

    let pieces = cuts.iter().flat_map(|((account, whole), cuts)| {
        whole.split(cuts.iter().copied()).into_iter().map(|piece| Piece::new(account, piece))
    });
    let counted =
        bulk::join(on, events::TABLE, "stored", &format!("{of_account} AND stored.at >= 0 AND stored.voided = 0"));
    let parts = Parts::in_text("stored.units", on.is_postgres());
    let select = |given: &str| {
        format!(
            "SELECT given.customer, given.metric_id, given.user_id, given.start_at, stored.dimensions, stored.price, \
             stored.feeds, count(*), {}, max(stored.ranking), given.place FROM {given} {counted} \
             GROUP BY given.place, 1, 2, 3, 4, 5, 6, 7",
            parts.each_ref().map(|part| format!("CAST(sum({part}) AS BIGINT)")).join(", ")
        )
    };
    let new: Vec<SumRow> = bulk::select(on, pieces.collect(), select).await?.into_iter().map(|it| it.row).collect();
    let events = |sums: &[SumRow]| sums.iter().map(|sum| sum.events).sum::<i64>();
    assert(events(&old) == events(&new), "a split keeps every event in the sums")?;

    let marks = cuts.iter().flat_map(|((account, _), cuts)| {
        cuts.iter().map(|&at| SumRow { price: MARK.into(), ..SumRow::empty(account, at) })
    });
    sums::add(on, sums::ROLLUPS, marks.chain(new).collect()).await
}

/// Why some usage of these metrics cannot be divided at a time, if it cannot.
async fn refusal(on: &impl Connection, metrics: &[&Metric], whose: &Whose, at: Micros) -> Result<Option<Error>> {
    let metrics = metrics.iter().copied().filter(|metric| metric.horizon.needs_split(at));
    let mut undivided = None;
    if let Whose::User(user) | Whose::Team(user) = whose {
        let bounds: Vec<_> = metrics.map(|metric| Bound { metric, user, at }).collect();
        undivided = unsplit(on, &bounds).await?.first().map(|found| bounds[found.place].metric);
    } else {
        let Window { start, end } = quarter_hour(at);
        let of_account = "stored.customer = account.customer AND stored.metric_id IN ($1, -$1) \
            AND stored.user_id = account.user_id AND stored.at >= $2 AND stored.at < $3";
        let from = format!(
            "FROM {} account {} WHERE account.metric_id = $1 AND account.metric_id > 0 \
             GROUP BY account.customer, account.user_id, stored.metric_id HAVING {}",
            accounts::TABLE,
            bulk::join_for(on.is_postgres(), sums::ROLLUPS, "stored", of_account),
            is_unsplit("$2", "$4")
        );
        for metric in metrics {
            if query::exists(on, &from, [metric.id.0, start, end, at].map(Into::into)).await? {
                undivided = Some(metric);
                break;
            }
        }
    }
    Ok(undivided.map(|Metric { name, horizon, .. }| {
        let [at, instead] = [at, bucket_of(at)].map(rfc3339);
        let needed = format!("usage cannot be divided at {at}, but only at a quarter hour, such as {instead}");
        // Until then the bound may be a known one, whose turn has not come.
        if horizon.has_dropped(at.as_microsecond()) { horizon.refusal(name, &needed) } else { being_dropped() }
    }))
}

/// Refuses the times at which some usage of these metrics can no longer be divided.
pub async fn check(on: &impl Connection, metrics: &[&Metric], whose: &Whose, times: &[Micros]) -> Result<()> {
    for &at in times {
        refusal(on, metrics, whose, at).await?.map_or(Ok(()), Err)?;
    }
    Ok(())
}

/// The same for a period that is to be closed. A start that was left out is the last one's end, and so is known.
pub async fn check_period(
    on: &impl Connection,
    catalog: &Catalog,
    whose: &Whose,
    period: Window,
    start: Start,
) -> Result<()> {
    let billed: Vec<_> = catalog.all().filter(|metric| metric.measure().is_none()).map(|metric| &**metric).collect();
    let times = [period.start, period.end];
    check(on, &billed, whose, &times[usize::from(start == Start::Omitted)..]).await
}

pub async fn load(on: &impl Connection, set: &mut WorkingSet) -> Result<()> {
    let catalog = set.catalog.clone();
    for wanted in set.refused_bounds.take_wanted() {
        let (metrics, whose) = (catalog.counted_by(wanted.account.metric), Whose::User(wanted.account.user.clone()));
        if let Some(refusal) = refusal(on, &metrics, &whose, wanted.at).await? {
            set.refused_bounds.found(wanted, refusal);
        }
    }
    Ok(())
}
