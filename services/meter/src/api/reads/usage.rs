//! Usage by the hour, day or month, in any time zone.

use std::collections::BTreeMap;

use jiff::tz::TimeZone;
use snug_proto::meter::{Bucket, GetUsageRequest, GetUsageResponse, Group};
use snug_runtime::auth::Principal;
use snug_runtime::time::{Micros, SECOND};
use snug_runtime::{Error, Result};

use super::grouping::grouping;
use super::total::{Held, Total};
use crate::api::access::whose;
use crate::api::range::{default_start, range};
use crate::engine::Engine;
use crate::store::usage::{Question, Tally, tallies};
use crate::values::calendar::{self, Period, Window};
use crate::values::metric::Aggregation;

const MAX_BUCKETS: usize = 10_000;

pub async fn usage(engine: &Engine, caller: &Principal, request: GetUsageRequest) -> Result<GetUsageResponse> {
    let whose = whose(caller, request.user_id, request.all_users)?;
    let metric = engine.catalog.get(&request.metric).await?;
    let zone = calendar::zone(&request.timezone)?;
    let start_of = granularity(&request.granularity)?;
    let range = range(&request.from, &request.to, &zone, default_start(engine.clock.now()))?;
    let grouped = !request.group_by.is_empty();
    let by = grouped.then(|| grouping("group_by", &request.group_by, &metric)).transpose()?;

    let mut whole = Series::default();
    let mut groups = BTreeMap::<String, Series>::new();
    let mut held = Held::default();
    let mut group_buckets = 0;
    let add = |tally: Tally| {
        let start = start_of(tally.bucket, &zone);
        whole.add(start, &tally, &mut held)?;
        if grouped {
            group_buckets += groups.entry(tally.key.clone()).or_default().add(start, &tally, &mut held)?;
        }
        if whole.buckets.len().max(group_buckets) > MAX_BUCKETS {
            let advice = "ask for a shorter range or a coarser granularity";
            return Err(Error::invalid(format!("the reply would have over {MAX_BUCKETS} buckets; {advice}")));
        }
        Ok(())
    };
    let question = Question { metric: &metric, whose: &whose, range, by, by_bucket: true, by_price: false };
    let mut scan = engine.scans.begin(&caller.id).await?;
    tallies(&mut scan, question, add).await?;

    let aggregation = metric.definition.aggregation;
    let Group { total, buckets, .. } = whole.into_group(String::new(), aggregation);
    let groups = groups.into_iter().map(|(key, series)| series.into_group(key, aggregation)).collect();
    Ok(GetUsageResponse { total, buckets, groups })
}

/// The function that gives the start of the hour, day or month around a bucket.
fn granularity(name: &str) -> Result<fn(Micros, &TimeZone) -> Micros> {
    Ok(match name {
        // By subtraction, so that an hour that the clocks repeat stays two.
        "hour" => |at, zone| at - Micros::from(calendar::local(at, zone).minute()) * 60 * SECOND,
        "" | "day" => |at, zone| Window::around(at, Period::Day, zone, None).start,
        "month" => |at, zone| Window::around(at, Period::Month, zone, None).start,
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
    fn add(&mut self, start: Micros, tally: &Tally, held: &mut Held) -> Result<usize> {
        let before = self.buckets.len();
        self.total.add(tally, held)?;
        self.buckets.entry(start).or_default().add(tally, held)?;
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
