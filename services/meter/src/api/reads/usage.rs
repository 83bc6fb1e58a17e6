//! Usage by the hour, day or month, in any time zone.

use std::collections::{BTreeMap, HashSet};

use jiff::tz::TimeZone;
use snug_api::principal::Principal;
use snug_api::range::range;
use snug_api::{Error, Result, zone};
use snug_base::time::{Micros, SECOND};
use snug_proto::meter::{Bucket, GetUsageRequest, GetUsageResponse, Group};

use super::grouping::grouping;
use super::ranking::Ranking;
use crate::api::access::read;
use crate::api::range::{default_start, readable};
use crate::engine::Engine;
use crate::engine::budget_usage::tallies;
use crate::store::usage::{Grain, UsageQuery};
use crate::values::calendar::{Window, WindowKind};
use crate::values::metric::Aggregation;
use crate::values::tally::{Tally, Total, ValueCount};

const MAX_BUCKETS: usize = 10_000;

pub async fn usage(engine: &Engine, caller: &Principal, request: GetUsageRequest) -> Result<GetUsageResponse> {
    let (metric, whose) = read(engine, caller, &request.metric, request.user_id, request.all_users).await?;
    let zone = zone::named(&request.timezone)?;
    let start_of = granularity(&request.granularity)?;
    let range = range(&request.from, &request.to, &zone, default_start(engine.clock.now()))?;
    let range = readable(engine, &metric, &whose, range, &request.from).await?;
    let grouped = !request.group_by.is_empty();
    let by = grouped.then(|| grouping("group_by", &request.group_by, &metric, &whose)).transpose()?;

    let aggregation = metric.definition.aggregation;
    let mut scan = engine.scans.begin().await?;
    let mut chosen = None;
    if let Some(limit) = request.limit.filter(|_| grouped) {
        let mut ranking = Ranking::new(aggregation, limit)?;
        let query = UsageQuery { by, ..UsageQuery::of(&metric, &whose, range.clone()) };
        tallies(engine, &mut scan, query, |tally| if tally.is_nameless() { Ok(()) } else { ranking.add(&tally) })
            .await?;
        chosen = Some(ranking.leaders().map(|leader| leader.key).collect());
    }

    let mut gathered = Gathered { grouped, chosen, ..Gathered::default() };
    let is_in_utc_days = zone == TimeZone::UTC && request.granularity != "hour";
    let by_time = Some(if is_in_utc_days { Grain::Day } else { Grain::Bucket });
    let query = UsageQuery { by, by_time, ..UsageQuery::of(&metric, &whose, range) };
    tallies(engine, &mut scan, query, |tally| gathered.add(start_of(tally.at, &zone), tally)).await?;
    Ok(gathered.into_reply(aggregation))
}

#[derive(Default)]
struct Gathered {
    grouped: bool,
    /// The groups to tell apart, if not all.
    chosen: Option<HashSet<String>>,
    whole: Series,
    groups: BTreeMap<String, Series>,
    group_buckets: usize,
    rest: Series,
    rest_groups: i64,
    last_of_the_rest: Option<String>,
    count: ValueCount,
}

impl Gathered {
    /// Tallies come in order of key.
    fn add(&mut self, start: Micros, tally: Tally) -> Result<()> {
        self.whole.add(start, &tally, &mut self.count)?;
        if self.chosen.as_ref().is_some_and(|chosen| !chosen.contains(&tally.key)) {
            self.rest.add(start, &tally, &mut self.count)?;
            self.rest_groups += i64::from(self.last_of_the_rest.as_ref() != Some(&tally.key));
            self.last_of_the_rest = Some(tally.key);
        } else if self.grouped && !tally.is_nameless() {
            self.group_buckets +=
                self.groups.entry(tally.key.clone()).or_default().add(start, &tally, &mut self.count)?;
        }
        if self.whole.buckets.len().max(self.group_buckets) > MAX_BUCKETS {
            let advice = "ask for a shorter range, a coarser granularity or a limit on the groups";
            return Err(Error::invalid(format!("the reply would have over {MAX_BUCKETS} buckets; {advice}")));
        }
        Ok(())
    }

    fn into_reply(self, aggregation: Aggregation) -> GetUsageResponse {
        let Group { total, buckets, .. } = self.whole.into_group(String::new(), aggregation);
        let groups = self.groups.into_iter().map(|(key, series)| series.into_group(key, aggregation)).collect();
        let rest_groups = Some(self.rest_groups).filter(|&count| count > 0);
        let rest = rest_groups.map(|_| self.rest.into_group(String::new(), aggregation));
        GetUsageResponse { total, buckets, groups, rest, rest_groups }
    }
}

/// The function that gives the start of the hour, day or month around a bucket.
fn granularity(name: &str) -> Result<fn(Micros, &TimeZone) -> Micros> {
    Ok(match name {
        // By subtraction, so that an hour that the clocks repeat stays two.
        "hour" => |at, zone| at - Micros::from(zone::local(at, zone).minute()) * 60 * SECOND,
        "" | "day" => |at, zone| Window::around(at, WindowKind::Day, zone, None).start,
        "month" => |at, zone| Window::around(at, WindowKind::Month, zone, None).start,
        _ => return Err(Error::invalid(format!("granularity must be hour, day or month, not {name:?}"))),
    })
}

#[derive(Default)]
struct Series {
    total: Total,
    buckets: BTreeMap<Micros, Total>,
}

impl Series {
    /// Returns how many buckets it added.
    fn add(&mut self, start: Micros, tally: &Tally, count: &mut ValueCount) -> Result<usize> {
        let before = self.buckets.len();
        self.total.add(tally, count)?;
        self.buckets.entry(start).or_default().add(tally, count)?;
        Ok(self.buckets.len() - before)
    }

    fn into_group(self, key: String, aggregation: Aggregation) -> Group {
        let bucket = |(start, total): (Micros, Total)| Bucket {
            start: snug_proto::timestamp(start),
            value: total.value(aggregation).into(),
        };
        Group {
            key,
            total: self.total.value(aggregation).into(),
            buckets: self.buckets.into_iter().map(bucket).collect(),
        }
    }
}
