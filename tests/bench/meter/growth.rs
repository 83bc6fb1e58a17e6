//! What writing and reading cost as a month comes to hold more events.

use std::time::Duration;

use bigdecimal::BigDecimal;
use snug_proto::meter::{
    GetReportRequest, GetReportResponse, GetTopRequest, GetTopResponse, GetUsageRequest, GetUsageResponse,
};
use uuid::Uuid;

use super::{BATCH_USERS, Meter, random_key};
use crate::grpc::Caller;
use crate::load::{Host, Sample};
use crate::report::{Report, Target};
use crate::turns::in_turns;

const SMALL: &str = "at 1 million";
const MANY: u64 = 10_000_000;

/// Of a month that has so many events.
type Read = fn(&Host, u64) -> Sample;

const READS_OF_ALL: [(&str, Read); 3] = [
    ("A month's `usage` of all users", |host, events| {
        host.once(async |caller| assert_eq!(usage(caller, "").await, BigDecimal::from(events)))
    }),
    ("A month's `top`", |host, _| host.once(top)),
    ("A month's report", |host, _| host.once(bill)),
];

pub fn ten_million_events(report: &mut Report) {
    let [small, large] = [1_000_000, MANY].map(|events| Meter::start().with_a_month_of(events));
    let of_one: Read = |host, _| host.once(async |caller| _ = usage(caller, "user-7").await);
    for (work, read) in [("A month's `usage` of one user", of_one)].into_iter().chain(READS_OF_ALL) {
        let read = |meter: &Meter| read(&meter.snug.host, meter.sent.get());
        let [few, many] = in_turns([("1 million", &|_| read(&small)), ("10 million", &|_| read(&large))]);
        let work = format!("{work}, at 10 million events");
        report.add(&work, " ms", many.p50 / 1e3, (SMALL, few.p50 / 1e3), Target::AtMost(10.0));
    }

    let now = |_| String::new();
    for (keys, new_key) in [("keys in order of time", Uuid::now_v7 as fn() -> _), ("random keys", random_key)] {
        let ingest = |meter: &Meter, time: Duration| {
            meter.new_key.set(new_key);
            meter.batches(time, now)
        };
        let [few, many] =
            in_turns([("1 million", &|time| ingest(&small, time)), ("10 million", &|time| ingest(&large, time))]);
        let work = format!("Ingest in batches, at 10 million events, {keys}");
        report.add(&work, "/s", many.rate, (SMALL, few.rate), Target::AtLeast(0.85));
    }
    let memory = (SMALL, small.snug.host.resident_mib());
    report.add("… resident memory", " MiB", large.snug.host.resident_mib(), memory, Target::None);
}

/// Of everyone, if `user` is empty.
async fn usage(caller: &mut Caller, user: &str) -> BigDecimal {
    let metric = "bench".into();
    let user_id = user.into();
    let request = GetUsageRequest { metric, user_id, all_users: user.is_empty(), ..Default::default() };
    let usage: GetUsageResponse = caller.call("/snug.meter.v1.MeterService/GetUsage", &request).await;
    assert!(usage.buckets.len() >= 29);
    usage.total.parse().unwrap()
}

async fn top(caller: &mut Caller) {
    let request = GetTopRequest { metric: "bench".into(), ..Default::default() };
    let top: GetTopResponse = caller.call("/snug.meter.v1.MeterService/GetTop", &request).await;
    assert_eq!(top.entries.len(), 10);
}

async fn bill(caller: &mut Caller) {
    let request = GetReportRequest { all_users: true, ..Default::default() };
    let report: GetReportResponse = caller.call("/snug.meter.v1.MeterService/GetReport", &request).await;
    assert_eq!(report.rows.len() as u64, BATCH_USERS);
}
