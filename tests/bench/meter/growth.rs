//! What writing and reading cost as a month comes to hold more events.

use snug_proto::meter::{
    GetReportRequest, GetReportResponse, GetTopRequest, GetTopResponse, GetUsageRequest, GetUsageResponse,
};

use super::{BATCH_USERS, Meter};
use crate::grpc::Caller;
use crate::load::{Sample, Until};
use crate::report::{Report, Target};
use crate::turns::in_turns;

const SMALL: &str = "at 1 million";

pub fn ten_million_events(report: &mut Report) {
    let [small, large] = [1_000_000, 10_000_000].map(|events| Meter::start().with_a_month_of(events));
    let mut reads = |work: &str, read: fn(&Meter) -> Sample| {
        let [few, many] = in_turns([("1 million", &|_| read(&small)), ("10 million", &|_| read(&large))]);
        let work = format!("{work}, at 10 million events");
        report.add(&work, " ms", many.p50 / 1e3, (SMALL, few.p50 / 1e3), Target::AtMost(10.0));
    };
    reads("A month's `usage` of one user", |meter| meter.once(async |caller| _ = usage(caller, "user-7").await));
    reads("A month's `usage` of all users", |meter| {
        meter.once(async |caller| assert_eq!(usage(caller, "").await, meter.sent.get() as f64))
    });
    reads("A month's `top`", |meter| meter.once(top));
    reads("A month's report", |meter| meter.once(bill));

    let now = |_| String::new();
    let [few, many] =
        in_turns([("1 million", &|time| small.batches(time, now)), ("10 million", &|time| large.batches(time, now))]);
    report.add("Ingest in batches, at 10 million events", "/s", many.rate, (SMALL, few.rate), Target::None);
    let memory = (SMALL, small.snug.host.resident_mib());
    report.add("… resident memory", " MiB", large.snug.host.resident_mib(), memory, Target::None);
}

impl Meter {
    fn once(&self, call: impl AsyncFn(&mut Caller)) -> Sample {
        self.snug.host.load_grpc(1, Until::Calls(1), async |caller, _| call(caller).await)
    }
}

/// Of everyone, if `user` is empty.
async fn usage(caller: &mut Caller, user: &str) -> f64 {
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
