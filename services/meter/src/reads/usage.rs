//! Usage by the hour, day or month, in any time zone.

use std::collections::BTreeMap;

use jiff::tz::TimeZone;
use snug_proto::meter::{Aggregation, Bucket, GetUsageRequest, GetUsageResponse, Group, Window as Period};
use snug_runtime::auth::Principal;
use snug_runtime::time::{Micros, SECOND};
use snug_runtime::{Error, Result};

use super::total::{Held, Total};
use super::{range, split_by};
use crate::meter::Meter;
use crate::store::{Split, Tally};
use crate::users::whose;
use crate::window::{self, Window};

const MAX_BUCKETS: usize = 10_000;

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

    fn finish(self, aggregation: Aggregation) -> (String, Vec<Bucket>) {
        let bucket = |(start, total): (Micros, Total)| Bucket {
            start: snug_proto::timestamp(start),
            value: total.value(aggregation).into(),
        };
        (self.total.value(aggregation).into(), self.buckets.into_iter().map(bucket).collect())
    }
}

/// The function that gives the start of the hour, day or month around a time.
fn granularity(name: &str) -> Result<fn(Micros, &TimeZone) -> Micros> {
    Ok(match name {
        // By subtraction, so that an hour that the clocks repeat stays two.
        "hour" => |at, zone| at - Micros::from(window::local(at, zone).minute()) * 60 * SECOND,
        "" | "day" => |at, zone| Window::around(at, Period::Day, zone, None).start,
        "month" => |at, zone| Window::around(at, Period::Month, zone, None).start,
        _ => return Err(Error::invalid(format!("granularity must be hour, day or month, not {name:?}"))),
    })
}

impl Meter {
    pub async fn usage(&self, caller: &Principal, request: GetUsageRequest) -> Result<GetUsageResponse> {
        let whose = whose(caller, request.user_id, request.all_users)?;
        let metric = self.metrics.get(&request.metric).await?;
        let (zone, start_of) = (window::zone(&request.timezone)?, granularity(&request.granularity)?);
        let range = range(&request.from, &request.to, &zone, self.clock.now())?;
        let grouped = !request.group_by.is_empty();
        let split = if grouped { split_by("group_by", &request.group_by, &metric)? } else { Split::default() };

        let (mut whole, mut groups, mut held, mut group_buckets) =
            (Series::default(), BTreeMap::<_, Series>::new(), Held::default(), 0);
        let add = |tally: Tally| {
            let start = start_of(tally.bucket, &zone);
            whole.add(start, &tally, &mut held)?;
            if grouped {
                group_buckets += groups.entry(tally.key.clone()).or_default().add(start, &tally, &mut held)?;
            }
            if whole.buckets.len().max(group_buckets) > MAX_BUCKETS {
                return Err(Error::invalid(format!(
                    "the reply would have over {MAX_BUCKETS} buckets; ask for a shorter range or a coarser granularity"
                )));
            }
            Ok(())
        };
        let _turn = self.long_read().await?;
        self.queries.tallies(&metric, (&whose, &range), Split { time: true, ..split }, add).await?;

        let aggregation = metric.definition.aggregation;
        let group = |(key, series): (String, Series)| {
            let (total, buckets) = series.finish(aggregation);
            Group { key, total, buckets }
        };
        let (total, buckets) = whole.finish(aggregation);
        Ok(GetUsageResponse { total, buckets, groups: groups.into_iter().map(group).collect() })
    }
}
