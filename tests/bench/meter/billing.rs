//! What budgets, teams and statements cost.

use std::cell::Cell;

use serde_json::json;
use snug_proto::meter::{CloseStatementsRequest, CloseStatementsResponse, Event, GetReportRequest, GetReportResponse};

use super::{BATCH_USERS, IN_FLIGHT, Meter, event_of, ingest, random_user};
use crate::report::{Report, Target};
use crate::turns::{in_short_turns, in_turns};

const PLAIN: &str = "plain ingest";
const RULES: u64 = 5000;
const TEAMS: u64 = 100;
const CUSTOMERS: u64 = 10_000;

/// Each team has 10 members, and each member keeps to 5 models.
fn members_event() -> Event {
    let member = rand::random_range(0..BATCH_USERS);
    let model = member + BATCH_USERS * rand::random_range(0..RULES / BATCH_USERS);
    let dimensions = [("model".into(), format!("model-{model}"))].into();
    Event { dimensions, ..event_of(format!("team-{}/user-{member}", member % TEAMS)) }
}

/// Its metric feeds a wallet, in which every team has credit and every member a limit.
fn with_a_wallet() -> Meter {
    let mut meter = Meter::start();
    meter.in_batch = members_event;
    let rules: Vec<_> =
        (0..RULES).map(|n| json!({"when": {"model": format!("model-{n}")}, "per_unit": format!("{n}e-9")})).collect();
    std::fs::write(meter.snug.deployment.dir.path().join("price.json"), json!({"rules": rules}).to_string()).unwrap();
    meter.snug.cli("meter update-metric --name bench --nested --dimension model --price-file price.json");
    meter.snug.cli("meter create-metric --name spend --nested --source bench --measure cost --wallet --hard-limit 1e9 --member 1e9");
    for team in 0..TEAMS {
        meter.snug.cli(&format!("meter grant --metric spend --user team-{team} --units 1e6 --idempotency-key sign-up"));
    }
    meter
}

pub fn through_a_wallet(report: &mut Report) {
    let singly = |meter: &Meter, time| {
        meter
            .snug
            .host
            .load_grpc(IN_FLIGHT, time, async |caller, _| ingest(caller, vec![meter.counted((meter.in_batch)())]).await)
    };
    let plain = Meter::start();
    let wallet = with_a_wallet();
    let [plainly, nested] =
        in_short_turns([(PLAIN, &|time| singly(&plain, time)), ("a wallet", &|time| singly(&wallet, time))]);
    report.add(
        "Single events through a nested wallet, 5,000 rules",
        "/s",
        nested.rate,
        (PLAIN, plainly.rate),
        Target::AtLeast(0.6),
    );
    let now = |_| String::new();
    let [plainly, nested] =
        in_turns([(PLAIN, &|time| plain.batches(time, now)), ("a wallet", &|time| wallet.batches(time, now))]);
    report.add("… in batches of 1,000", "/s", nested.rate, (PLAIN, plainly.rate), Target::AtLeast(0.6));
}

pub fn close_a_month(report: &mut Report) {
    let mut meter = Meter::start();
    meter.in_batch = || event_of(random_user(CUSTOMERS));
    let meter = meter.with_a_month_of(10_000_000);
    let now = jiff::Timestamp::now().as_second();
    let [from, to] = [now - 30 * 86_400, now].map(|time| time.to_string());
    let memory_before = meter.snug.host.resident_mib();
    let most_memory = Cell::new(0.0_f64);

    let whole = GetReportRequest { from: from.clone(), to: to.clone(), all_users: true, ..Default::default() };
    let read = |_| {
        meter.snug.host.once(async |caller| {
            let report: GetReportResponse = caller.call("/snug.meter.v1.MeterService/GetReport", &whole).await;
            assert_eq!(report.rows.len() as u64, CUSTOMERS);
        })
    };
    let month = CloseStatementsRequest { from, to, all_users: true, ..Default::default() };
    let close = |_| {
        // A period closes only once, so each round starts with none closed.
        meter.postgres().sql("TRUNCATE meter_closes, meter_payers, meter_periods, meter_statements");
        let sample = meter.snug.host.once(async |caller| {
            let closed: CloseStatementsResponse =
                caller.call("/snug.meter.v1.MeterService/CloseStatements", &month).await;
            assert_eq!(closed.total as u64, CUSTOMERS);
        });
        most_memory.update(|most| most.max(meter.snug.host.resident_mib()));
        sample
    };
    let [read, closed] = in_turns([("the report", &read), ("the close", &close)]);
    let work = "Closing a month of 10,000 users and 10 million events";
    report.add(work, " ms", closed.p50 / 1e3, ("its report", read.p50 / 1e3), Target::AtMost(5.0));
    report.add("… resident memory", " MiB", most_memory.get(), ("before it", memory_before), Target::None);
}
