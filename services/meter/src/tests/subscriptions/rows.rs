//! Worked rows. Each customer starts on 1 April 2031, and April has 30 days.

use serde_json::{Value, json};
use snug_api::Code;
use snug_base::time::{Micros, SECOND};
use snug_proto::meter as proto;

use super::{Shop, by_kind, decimal};
use crate::api;
use crate::tests::{HOUR, Replicas, admin, message};
use Step::*;

enum Step {
    /// Midnight on a month's day, as in `04-16`; in 2031, unless it has a year.
    On(&'static str),
    To(&'static str),
    Change(Value),
    Refused(Value, Code),
    Edit(&'static str, Value),
    Migrate(&'static str),
    Use(u32),
    /// With its time.
    Late(u32, &'static str),
    Grant(u32),
    /// Of a metric at $1 that feeds no wallet, with their time.
    Other(u32, &'static str),
    /// The current cycle's.
    VoidCredit,
    Charge(i32),
    /// The last statement's payment.
    VoidPayment,
    Erase,
    /// What packages have given so far.
    Credits(&'static [&'static str]),
    Room(&'static str),
    /// Moves to two hours after that midnight, and closes what is due.
    Close(&'static str),
}

fn midnight(date: &str) -> Micros {
    let year = if date.len() > 5 { "" } else { "2031-" };
    format!("{year}{date}T00:00Z").parse::<jiff::Timestamp>().unwrap().as_microsecond()
}

fn shop() -> Shop {
    let shop = Shop::open(Replicas::on_sqlite());
    shop.metric(json!({"name": "other", "price": {"per_unit": 1}}));
    let credit = |units: u32| json!([{"metric": "spend", "units": units}]);
    let by_seat = json!([{"metric": "spend", "units": 20, "per_seat": true, "rollover_cycles": 1}]);
    for package in [
        json!({"id": "free", "credits": credit(1), "waive_usage": true}),
        json!({"id": "pro", "fee": 20, "tier": "pro", "credits": credit(20)}),
        json!({"id": "max", "fee": 50, "tier": "pro", "credits": credit(60)}),
        json!({"id": "yearly", "fee": 216, "interval": "year", "tier": "pro", "credits": credit(20)}),
        json!({"id": "euro", "currency": "EUR", "fee": 18}),
        json!({"id": "trial", "credits": credit(5), "waive_usage": true, "trial": {"days": 14, "then": "pro"}}),
        json!({"id": "team", "seat_fee": 30, "tier": "pro", "credits": by_seat}),
        json!({"id": "enterprise", "tier": "pro", "minimum": {"amount": 1000, "wallet": "spend"}, "prices": {"tokens": {"factor": 0.8}}}),
    ] {
        shop.package(package);
    }
    shop
}

/// Each row ends with its statements, each as its amounts by kind.
fn run(rows: Vec<(&str, Vec<Step>, &[&str])>) {
    for (row, steps, wanted) in rows {
        let shop = shop();
        shop.go_to(midnight("04-01"));
        steps.into_iter().for_each(|step| take(&shop, step, row));
        let written = |statement| {
            let amounts = by_kind(statement)
                .into_iter()
                .map(|(kind, sum)| format!("{kind} {}", sum.normalized().to_plain_string()));
            amounts.collect::<Vec<_>>().join(", ")
        };
        assert_eq!(shop.statements("acme").iter().map(written).collect::<Vec<_>>(), wanted, "{row}");
    }
}

fn take(shop: &Shop, step: Step, row: &str) {
    let (engine, admin) = (shop.engine(), &admin());
    match step {
        On(date) => shop.go_to(midnight(date)),
        To(package) => _ = shop.change("acme", json!({"package": package})).unwrap(),
        Change(fields) => _ = shop.change("acme", fields).unwrap(),
        Refused(fields, code) => assert_eq!(shop.change("acme", fields).err().map(|it| it.code), Some(code), "{row}"),
        Edit(package, changes) => shop.edit_package(package, changes),
        Migrate(package) => shop.migrate(package),
        Use(units) => _ = shop.use_tokens("acme", units, shop.now(), true).unwrap(),
        Late(units, date) => _ = shop.use_tokens("acme", units, midnight(date), true).unwrap(),
        Grant(units) => shop.grant("acme", units),
        Other(units, date) => {
            let event = json!({"metric": "other", "user_id": "acme", "units": units, "timestamp": midnight(date) / SECOND, "idempotency_key": date});
            assert_eq!(
                shop.run(api::ingest::ingest(engine, admin, message(json!({"events": [event]})))).unwrap().accepted,
                1
            );
        }
        VoidCredit => {
            let (metric, user_id, idempotency_key) =
                ("spend".into(), "acme".into(), "snug:cycle:2031-04-01T00:00:00Z".into());
            shop.run(api::grants::void(engine, admin, proto::VoidGrantRequest { metric, user_id, idempotency_key }))
                .unwrap();
        }
        Charge(amount) => {
            let charge =
                json!({"user_id": "acme", "amount": amount, "description": "x", "idempotency_key": amount.to_string()});
            shop.run(api::charges::create(engine, admin, message(charge))).unwrap();
        }
        VoidPayment => {
            let id = shop.statements("acme").pop().unwrap().id.unwrap();
            let request = proto::UpdateStatementRequest { id, ..message(json!({"payment": {"status": "void"}})) };
            shop.run(api::statements::update(engine, admin, request)).unwrap();
        }
        Erase => _ = shop.run(api::users::erase(engine, admin, message(json!({"user_id": "acme"})))).unwrap(),
        Credits(wanted) => {
            assert_eq!(shop.credits("acme"), wanted.iter().map(|it| decimal(it)).collect::<Vec<_>>(), "{row}")
        }
        Room(wanted) => assert_eq!(decimal(&shop.check("acme").remaining), decimal(wanted), "{row}"),
        Close(date) => {
            shop.go_to(midnight(date) + 2 * HOUR);
            shop.close_due();
        }
    }
    // Less than a second in all, which no share can see.
    shop.go_to(shop.now() + SECOND / 100);
}

#[test]
fn a_change_in_the_middle_of_april_is_shared_out() {
    let seats = |seats: u32| Change(json!({"package": "team", "seats": seats}));
    run(vec![
        (
            "no change",
            vec![To("pro"), Credits(&["20"]), Use(35), Close("05-01")],
            &["fee 20", "credit -20, fee 20, usage 35"],
        ),
        (
            "an upgrade",
            vec![To("pro"), On("04-16"), To("max"), Credits(&["40"]), Use(45), Close("05-01")],
            &["fee 20", "fee 15", "credit -40, fee 50, usage 45"],
        ),
        (
            "a downgrade",
            vec![To("max"), On("04-16"), To("pro"), Credits(&["60"]), Use(45), Close("05-01")],
            &["fee 50", "credit -45, fee 20, usage 45"],
        ),
        (
            "more seats",
            vec![seats(5), On("04-16"), seats(8), Credits(&["130"]), Close("05-01")],
            &["fee 150", "fee 45", "fee 240"],
        ),
        (
            "a cancellation",
            vec![To("pro"), Use(14), On("04-16"), Change(json!({"when": "now"})), Credits(&["10"]), Close("05-01")],
            &["fee 20", "fee -10", "credit -10, usage 14"],
        ),
        (
            "a minimum",
            vec![To("enterprise"), Grant(12_000), Use(500), Close("05-01"), Room("11050")],
            &["credit -1000, minimum 600, usage 400"],
        ),
    ]);
}

#[test]
fn a_fee_is_given_back_only_if_it_should_be() {
    run(vec![
        (
            "without prorate the old credit stays whole",
            vec![To("pro"), On("04-16"), Change(json!({"package": "max", "prorate": false})), Credits(&["50"])],
            &["fee 20", "fee 25"],
        ),
        ("a void statement", vec![To("pro"), VoidPayment, On("04-16"), To("max")], &["fee 20", "fee 25"]),
        (
            "a term that has begun is billed first, and once",
            vec![To("pro"), On("05-01"), Use(1), On("06-16"), To("max"), Close("06-17")],
            &["fee 20", "fee 55", "credit -1, usage 1"],
        ),
        (
            "a refund is carried while there is a package, and paid out after",
            vec![
                To("max"),
                On("04-16"),
                Change(json!({"package": "free", "when": "now"})),
                Close("06-01"),
                Change(json!({})),
                Close("07-01"),
            ],
            &["fee 50", "balance 25, fee -25", "balance -25"],
        ),
        (
            "a year keeps its end",
            vec![
                To("yearly"),
                Edit("yearly", json!({"fee": 432})),
                On("10-01"),
                Use(0),
                Change(json!({"package": "yearly", "version": 2})),
            ],
            &["fee 216", "fee 108"],
        ),
    ]);
}

#[test]
fn what_is_due_takes_effect_with_no_call() {
    let seats = |seats: u32| Change(json!({"package": "team", "seats": seats}));
    run(vec![
        (
            "another currency waits for the end of the term",
            vec![
                To("pro"),
                Refused(json!({"package": "euro", "when": "now"}), Code::InvalidValue),
                To("euro"),
                Use(25),
                Close("05-01"),
            ],
            &["fee 20", "fee 18", "credit -20, usage 25"],
        ),
        (
            "fewer seats and a migration both hold",
            vec![seats(5), Edit("team", json!({"seat_fee": 40})), Migrate("team"), seats(3), Close("05-01")],
            &["fee 150", "fee 120"],
        ),
        (
            "a migration reaches one who is due to join",
            vec![To("max"), To("pro"), Edit("pro", json!({"fee": 25})), Migrate("pro"), Close("05-01")],
            &["fee 50", "fee 25"],
        ),
        (
            "a pending change beats a trial's end",
            vec![To("trial"), Change(json!({"package": "max", "when": "term_end"})), Close("04-15")],
            &["fee 50"],
        ),
        (
            "new seats do not restart a trial, which leads to the latest version",
            vec![
                To("trial"),
                On("04-10"),
                Change(json!({"package": "trial", "seats": 2})),
                Edit("pro", json!({"fee": 25})),
                Close("04-15"),
            ],
            &["fee 25"],
        ),
        (
            "a trial that is cut short has all of its credit",
            vec![To("trial"), Use(7), On("04-02"), To("pro"), Credits(&["5", "20"]), Close("04-02")],
            &["fee 20", "credit -5, usage 7, waiver -2"],
        ),
        (
            "rollover ends with the package",
            vec![seats(1), On("05-10"), Room("90"), Change(json!({"when": "now", "prorate": false})), Room("20")],
            &["fee 30"],
        ),
    ]);
}

#[test]
fn nothing_is_lost_before_or_after_a_close() {
    run(vec![
        (
            "a minimum takes its credit as its cycle ends",
            vec![
                To("enterprise"),
                Grant(1100),
                Use(500),
                Room("750"),
                On("05-02"),
                Room("150"),
                Late(250, "04-20"),
                Room("150"),
            ],
            &[],
        ),
        ("a late event is waived too", vec![To("free"), Close("05-01"), Late(3, "04-20"), Close("06-01")], &[""]),
        (
            "usage before the first subscription",
            vec![Use(4), On("04-03"), To("pro"), Close("04-03"), Late(2, "03-02"), Close("05-03")],
            &["fee 20", "usage 4", "adjustment 2, fee 20"],
        ),
        (
            "a charge goes with the cycle of its date",
            vec![Charge(3), To("pro"), On("05-02"), Charge(4), Close("06-01")],
            &["fee 20", "charge 3, fee 20", "charge 4, fee 20"],
        ),
        (
            "an erasure gives nothing back, and the trial stays used",
            vec![
                To("trial"),
                On("04-16"),
                Erase,
                Refused(json!({"package": "trial"}), Code::TrialUsed),
                Close("06-01"),
                To("max"),
            ],
            &["fee 20", "fee 50"],
        ),
    ]);
}

#[test]
fn no_change_resets_a_limit_or_moves_credit() {
    let leave = || Change(json!({"when": "now"}));
    run(vec![
        ("leaving a minimum", vec![To("enterprise"), Use(60), leave(), To("enterprise"), Room("2")], &[]),
        ("leaving a free package", vec![To("free"), Use(1), leave(), To("free"), Room("0")], &[]),
        (
            "a void takes none of what a later upgrade adds",
            vec![
                To("pro"),
                Use(5),
                VoidCredit,
                Room("50"),
                On("04-16"),
                To("max"),
                Room("70"),
                Use(30),
                Close("05-01"),
            ],
            &["fee 20", "fee 15", "credit -25, fee 50, usage 35"],
        ),
        (
            "another metric's late usage lowers the minimum",
            vec![To("enterprise"), Grant(1100), Close("05-01"), Room("150"), Other(600, "04-20"), Room("750")],
            &["credit -1000, minimum 1000"],
        ),
    ]);
}
