//! Whether a customer's past makes its events or its closes slower.

use std::cell::Cell;

use jiff::{Timestamp, ToSpan, tz::TimeZone};
use snug_proto::meter::{
    CloseStatementsRequest, CloseStatementsResponse, CreateGrantRequest, CreateGrantResponse, Event, IngestRequest,
    IngestResponse,
};

use super::{IN_FLIGHT, Meter, event_of, ingest};
use crate::grpc::Caller;
use crate::load::Until;
use crate::report::{Report, Target};
use crate::turns::{SHORT_ROUNDS, in_short_turns};

const CUSTOMERS: u64 = 500;
const MONTHS: usize = 36;
const CLOSES: usize = 100;

/// A period of a customer that has usage in it, and a grant that pays for some of that.
struct Period {
    user: String,
    from: Timestamp,
    to: Timestamp,
}

fn with_a_wallet() -> Meter {
    let meter = Meter::start();
    meter.snug.cli("meter create-price --metric bench --price 1 --effective-from 2000-01-01");
    meter.snug.cli("meter create-metric --name spend --source bench --measure cost --wallet --hard-limit 1e12");
    meter
}

/// The starts of the last `count` months or days, oldest first. The last is that of the one under way.
fn starts(count: usize, are_months: bool) -> Vec<Timestamp> {
    let today = snug_api::zone::local(Timestamp::now().as_microsecond(), &TimeZone::UTC).date();
    let start = |back: i64| if are_months { today.first_of_month() - back.months() } else { today - back.days() };
    (0..count as i64).rev().map(|back| TimeZone::UTC.to_timestamp(start(back).into()).unwrap()).collect()
}

impl Period {
    async fn fill(&self, meter: &Meter, caller: &mut Caller) {
        let grant = CreateGrantRequest {
            metric: "spend".into(),
            user_id: self.user.clone(),
            units: "6".into(),
            idempotency_key: self.from.to_string(),
            effective_at: snug_proto::timestamp(self.from.as_microsecond()),
            expires_at: snug_proto::timestamp(self.to.as_microsecond()),
            ..Default::default()
        };
        let _: CreateGrantResponse = caller.call("/snug.meter.v1.MeterService/CreateGrant", &grant).await;
        let event = |_| Event { timestamp: self.from.to_string(), ..meter.counted(event_of(self.user.clone())) };
        let request = IngestRequest { events: (0..10).map(event).collect(), backfill: true, ..Default::default() };
        let reply: IngestResponse = caller.call("/snug.meter.v1.MeterService/Ingest", &request).await;
        assert_eq!(reply.accepted, 10);
    }

    async fn close(&self, caller: &mut Caller) {
        let (user_id, from, to) = (self.user.clone(), self.from.to_string(), self.to.to_string());
        let request = CloseStatementsRequest { user_id, from, to, ..Default::default() };
        let closed: CloseStatementsResponse =
            caller.call("/snug.meter.v1.MeterService/CloseStatements", &request).await;
        assert_eq!(closed.statements[0].total, "4.00");
    }
}

impl Meter {
    /// Gives some customers each period between these times, and closes all but the last.
    fn live_through(&self, name: &str, customers: u64, times: &[Timestamp]) {
        for (place, pair) in times.windows(2).enumerate() {
            self.snug.host.load_grpc(4, Until::Calls(customers), async |caller, number| {
                let period = Period { user: format!("{name}-{number}"), from: pair[0], to: pair[1] };
                period.fill(self, caller).await;
                if place + 2 < times.len() {
                    period.close(caller).await;
                }
            });
        }
    }
}

pub fn the_hundredth_close(report: &mut Report) {
    let meter = with_a_wallet();
    let days = starts(CLOSES + 1, false);
    // A period closes only once, so each round has a customer of its own, and so has the warm-up.
    let customers = u64::from(SHORT_ROUNDS) + 1;
    meter.live_through("old", customers, &days);
    meter.live_through("new", customers, &days[CLOSES - 1..]);
    let close = |name: &str, next: &Cell<u64>| {
        let user = format!("{name}-{}", next.replace(next.get() + 1));
        let period = Period { user, from: days[CLOSES - 1], to: days[CLOSES] };
        meter.snug.host.once(async |caller| period.close(caller).await)
    };
    let [new, old] = [Cell::new(0), Cell::new(0)];
    let [first, last] =
        in_short_turns([("the first", &|_| close("new", &new)), ("the 100th", &|_| close("old", &old))]);
    report.add("A customer's 100th close", " ms", last.p50 / 1e3, ("its first", first.p50 / 1e3), Target::AtMost(1.5));
}

pub fn three_years(report: &mut Report) {
    let meter = with_a_wallet();
    let mut months = starts(MONTHS + 1, true);
    months.push(Timestamp::now() + 24.hours());
    meter.live_through("old", CUSTOMERS, &months);
    meter.live_through("new", CUSTOMERS, &months[MONTHS..]);
    meter.postgres().sql("VACUUM ANALYZE");
    let load = |name: &str, time| {
        meter.snug.host.load_grpc(IN_FLIGHT, time, async |caller, _| {
            let user = format!("{name}-{}", rand::random_range(0..CUSTOMERS));
            ingest(caller, vec![meter.counted(event_of(user))]).await;
        })
    };
    let [new, old] = in_short_turns([("new", &|time| load("new", time)), ("old", &|time| load("old", time))]);
    let work = "Single events after 3 years of grants and closes";
    report.add(work, "/s", old.rate, ("a new customer", new.rate), Target::AtLeast(0.8));
}
