//! What 100,000 subscribers cost a check, an event and a close.

use std::cell::Cell;
use std::time::{Duration, Instant};

use serde_json::json;
use snug_proto::meter::{CreateGrantRequest, CreateGrantResponse, CreatePackageRequest, CreatePackageResponse};
use snug_proto::meter::{SubscribeRequest, SubscribeResponse};
use snug_proto::throttle::{CheckRequest, CheckResponse, CreatePlanRequest, CreatePlanResponse};
use snug_testkit::{Postgres, until};

use super::{BATCH, IN_FLIGHT, Meter, event_of, ingest};
use crate::load::{Sample, Until};
use crate::report::Report;
use crate::report::Target::{self, AtLeast, AtMost};
use crate::setup::BINARY;
use crate::turns::{in_short_turns, in_turns};

const MANY: u64 = 100_000;
const FEW: u64 = 10_000;
const DAY: u64 = 86_400;
/// All cycles turn this long after the run begins.
const FIRST_TURN: u64 = 10 * DAY;
const SUBSCRIBER: &str = "subscriber";
const OTHER: &str = "other";

/// Its metric feeds a wallet, in which each subscriber has its cycle's credit.
struct Shop {
    meter: Meter,
    size: u64,
}

struct Close {
    seconds: f64,
    most_mib: f64,
}

impl Shop {
    fn open(size: u64) -> Self {
        // The time before each subscription then closes while they are loaded.
        let meter =
            Meter::served(BINARY, Postgres::start(), |it| vec![it.serve(&[], &[("METER_CLOSE_DELAY_SECONDS", "0")])]);
        meter.snug.cli("meter update-metric --name bench --clear quota");
        let wallet = "--source bench --measure cost --wallet --window billing_cycle --hard-limit 1e9";
        meter.snug.cli(&format!("meter create-metric --name spend {wallet}"));
        let package = json!({"id": "pro", "fee": 20, "tier": "pro", "credits": [{"metric": "spend", "units": 20}]});
        let request = CreatePackageRequest { package: serde_json::from_value(package).unwrap() };
        meter.snug.host.once(async |caller| {
            let _: CreatePackageResponse = caller.call("/snug.meter.v1.MeterService/CreatePackage", &request).await;
        });
        let billing_anchor =
            snug_proto::timestamp((jiff::Timestamp::now().as_second() + FIRST_TURN as i64) * 1_000_000);
        // In pieces, since a server renews a connection after five minutes.
        for done in (0..size).step_by(FEW as usize) {
            let loaded = meter.snug.host.load_grpc(8, Until::Calls(FEW), async |caller, number| {
                let id = format!("{SUBSCRIBER}-{}", done + number);
                let request = SubscribeRequest { id, package: "pro".into(), billing_anchor, ..Default::default() };
                let _: SubscribeResponse = caller.call("/snug.meter.v1.MeterService/Subscribe", &request).await;
            });
            eprintln!("      loading: {} of {size} subscribers, {:.0}/s", done + FEW, loaded.rate);
        }
        let shop = Self { meter, size };
        shop.wait_for("SELECT count(*) FROM meter_payers", size, || ());
        shop.each_once(SUBSCRIBER);
        shop
    }

    /// As many users with no subscription, each with a grant.
    fn add_others(&self) {
        self.meter.snug.host.load_grpc(IN_FLIGHT, Until::Calls(self.size), async |caller, number| {
            let (metric, units, idempotency_key) = ("spend".into(), "20".into(), "sign-up".into());
            let request = CreateGrantRequest {
                metric,
                units,
                idempotency_key,
                user_id: format!("{OTHER}-{number}"),
                ..Default::default()
            };
            let _: CreateGrantResponse = caller.call("/snug.meter.v1.MeterService/CreateGrant", &request).await;
        });
        self.each_once(OTHER);
    }

    fn anyone(&self, kind: &str) -> String {
        format!("{kind}-{}", rand::random_range(0..self.size))
    }

    /// Gives each an event, and so a balance.
    fn each_once(&self, kind: &str) {
        self.meter.snug.host.load_grpc(2, Until::Calls(self.size / BATCH), async |caller, batch| {
            let event = |number| self.meter.counted(event_of(format!("{kind}-{}", batch * BATCH + number)));
            ingest(caller, (0..BATCH).map(event).collect()).await;
        });
        self.meter.postgres().sql("VACUUM ANALYZE");
    }

    fn single_events(&self, kind: &str, time: Duration) -> Sample {
        let event = || self.meter.counted(event_of(self.anyone(kind)));
        self.meter.snug.host.load_grpc(IN_FLIGHT, time, async |caller, _| ingest(caller, vec![event()]).await)
    }

    fn checks(&self, plan: &str, until: impl Into<Until>) -> Sample {
        // Every subscriber in turn, from another at each round.
        let first = rand::random_range(0..self.size);
        self.meter.snug.host.load_grpc(IN_FLIGHT, until, async |caller, number| {
            let subject = format!("{SUBSCRIBER}-{}", (first + number) * 7919 % self.size);
            let request = CheckRequest { plan_id: plan.into(), subject, ..Default::default() };
            let decision: CheckResponse = caller.call("/snug.throttle.v1.ThrottleService/Check", &request).await;
            assert!(decision.allowed);
        })
    }

    /// Starts the server again with the clock that far ahead. A cycle then closes a day after its end.
    fn go_to(&mut self, seconds: u64) {
        let snug = &mut self.meter.snug;
        assert!(snug.servers[0].process.stop("TERM").success());
        snug.deployment.postgres.as_mut().unwrap().set_clock_ahead(seconds);
        snug.serve_again(&[("METER_CLOSE_DELAY_SECONDS", &DAY.to_string())]);
    }

    fn wait_for(&self, count: &str, wanted: u64, mut meanwhile: impl FnMut()) {
        until(1800, "the cycles close", || {
            std::thread::sleep(Duration::from_millis(500));
            meanwhile();
            self.meter.postgres().sql(count) == wanted.to_string()
        });
    }

    /// Of the first cycles, from the server's start.
    fn close(&mut self) -> Close {
        self.go_to(FIRST_TURN + 2 * DAY);
        let (began, most_mib) = (Instant::now(), Cell::new(0.0_f64));
        let waiting = "SELECT count(*) FROM (SELECT 1 FROM meter_profiles \
            WHERE ends_at > 0 AND ends_at < extract(epoch FROM now())::bigint * 1000000 ORDER BY ends_at LIMIT 1) due";
        self.wait_for(waiting, 0, || most_mib.update(|most| most.max(self.meter.snug.host.anonymous_mib())));
        let close = Close { seconds: began.elapsed().as_secs_f64(), most_mib: most_mib.get() };
        assert_eq!(self.statements(), 2 * self.size);
        close
    }

    fn statements(&self) -> u64 {
        self.meter.postgres().sql("SELECT count(*) FROM meter_statements").parse().unwrap()
    }
}

pub fn a_hundred_thousand(report: &mut Report) {
    let few = Shop::open(FEW).close();
    let mut shop = Shop::open(MANY);
    checks(&shop, report);

    shop.add_others();
    let [others, subscribers] = in_short_turns([
        ("no subscription", &|time| shop.single_events(OTHER, time)),
        ("subscribers", &|time| shop.single_events(SUBSCRIBER, time)),
    ]);
    let work = "Single events through a wallet, 100,000 subscribers";
    report.add(work, "/s", subscribers.rate, ("with a grant and no subscription", others.rate), AtLeast(0.9));

    let many = shop.close();
    let each = |close: &Close, size: u64| close.seconds * 1e6 / size as f64;
    report.add(
        "Closing 100,000 cycles that end together, for each",
        " µs",
        each(&many, MANY),
        ("10,000", each(&few, FEW)),
        AtMost(1.2),
    );
    report.add("… in all", " s", many.seconds, ("10,000", few.seconds), Target::None);
    report.add("… anonymous memory", " MiB", many.most_mib, ("10,000", few.most_mib), AtMost(1.2));
    ingest_during_a_close(&mut shop, report);
}

fn checks(shop: &Shop, report: &mut Report) {
    let limits = json!({"max_requests": 1_000_000_000, "window_seconds": 3600});
    for (id, prefix) in [("plain", None), ("following", Some(""))] {
        let plan = json!({"id": id, "limits": limits, "tiers": {"pro": {"limits": limits}}, "customer_prefix": prefix});
        let request = CreatePlanRequest { plan: serde_json::from_value(plan).unwrap() };
        shop.meter.snug.host.once(async |caller| {
            let _: CreatePlanResponse = caller.call("/snug.throttle.v1.ThrottleService/CreatePlan", &request).await;
        });
        shop.checks(id, Until::Calls(shop.size));
    }
    let [plain, following] = in_short_turns([
        ("plain", &|time| shop.checks("plain", time)),
        ("following", &|time| shop.checks("following", time)),
    ]);
    let work = "A check on a plan that follows 100,000 subscriptions";
    report.add(work, "/s", following.rate, ("one that does not", plain.rate), AtLeast(0.9));
}

/// Both sides are in the third cycle, with warm caches. The second closes a day into that.
fn ingest_during_a_close(shop: &mut Shop, report: &mut Report) {
    let turn = jiff::Timestamp::now().to_zoned_datetime(jiff::tz::TimeZone::UTC)
        + jiff::Span::new().days((FIRST_TURN / DAY) as i64);
    let second_turn =
        (turn.clone() + jiff::Span::new().months(1)).timestamp().as_second() - jiff::Timestamp::now().as_second();
    let [alone, closing] = [DAY / 2, 2 * DAY].map(|later| {
        shop.go_to(second_turn as u64 + later);
        shop.each_once(SUBSCRIBER);
        let before = shop.statements();
        let [sample] = in_turns([("ingest", &|time| shop.single_events(SUBSCRIBER, time))]);
        let after = shop.statements();
        assert!((after > before) == (later > DAY) && after < 3 * shop.size, "the close lasts as long as its turns");
        sample.rate
    });
    report.add("Their single events during such a close", "/s", closing, ("ingest alone", alone), AtLeast(0.7));
}
