//! Packages and customers through the Rust client, and what it makes of a suspension.

use std::time::Instant;

use prost_types::FieldMask;
use snug_client::proto::meter::*;
use snug_client::{Error, RateLimitLayer, Usage};

use super::hosts::hello;
use super::wire::Wire;
use super::{User, *};
use crate::throttle::FOR_EVER;

fn code<T: std::fmt::Debug>(refused: Result<T, tonic::Status>) -> String {
    match Error::from(refused.unwrap_err()) {
        Error::Refused { code, .. } => code,
        other => panic!("{other}"),
    }
}

fn set_suspended(snug: &Snug, id: &str, suspended: bool) {
    let customer = Some(Customer { suspended, ..Default::default() });
    let update_mask = Some(FieldMask { paths: vec!["suspended".into()] });
    wait(snug.meter().update_customer(UpdateCustomerRequest { id: id.into(), customer, update_mask })).unwrap();
}

/// A plan that follows subscriptions, and a customer that it has begun to deny.
fn plan_and_suspended_customer(me: &User) -> (String, String) {
    let (plan, customer) = (me.plan(1000, FOR_EVER, json!({"customer_prefix": ""})), unique("customer"));
    set_suspended(&client(me), &customer, true);
    until(10, "it is denied", || me.spend(&plan, json!({"subject": customer})).data()["allowed"] == false);
    (plan, customer)
}

#[test]
fn a_customer_is_subscribed_billed_and_paid_for() {
    let shared = Shared::start(embedded());
    let mut meter = client(&shared.user().with_scope("meter:admin")).meter();
    let acme = || "acme".to_owned();
    let pro = Package { id: "pro".into(), fee: "20".into(), ..Default::default() };
    let trial =
        Package { id: "trial".into(), trial: Some(Trial { days: 7, then: pro.id.clone() }), ..Default::default() };
    for package in [pro, trial].map(Some) {
        wait(meter.create_package(CreatePackageRequest { package })).unwrap();
    }
    let on = |package: &str| SubscribeRequest { id: acme(), package: package.into(), ..Default::default() };
    wait(meter.subscribe(on("trial"))).unwrap();
    let statement = wait(meter.subscribe(on("pro"))).unwrap().into_inner().statements.remove(0);
    assert_eq!((statement.number, &*statement.total), (Some(1), "20.00"));
    let payment = Some(Payment { status: PaymentStatus::Paid.into(), reference: "in_1".into() });
    let paid = UpdateStatementRequest { id: statement.id().into(), payment: payment.clone(), replaces: None };
    assert_eq!(wait(meter.update_statement(paid)).unwrap().into_inner().statement.unwrap().payment, payment);

    let (amount, description, idempotency_key) = ("5".into(), "Setup".into(), "k".to_owned());
    let void = VoidChargeRequest { user_id: acme(), idempotency_key: idempotency_key.clone() };
    let charge = CreateChargeRequest { user_id: acme(), amount, description, idempotency_key, ..Default::default() };
    wait(meter.create_charge(charge)).unwrap();
    let upcoming = |meter: &mut meter_service_client::MeterServiceClient<_>| {
        wait(meter.get_upcoming(GetUpcomingRequest { id: acme() })).unwrap().into_inner().statements.remove(0).total
    };
    assert_eq!(upcoming(&mut meter), "25.00");
    wait(meter.void_charge(void)).unwrap();
    assert_eq!(upcoming(&mut meter), "20.00");

    assert_eq!(code(wait(meter.subscribe(on("trial")))), "trial_used");
    assert_eq!(code(wait(meter.subscribe(on("absent")))), "package_not_found");
    assert_eq!(code(wait(meter.delete_package(DeletePackageRequest { id: "pro".into() }))), "package_in_use");
}

#[test]
fn nothing_waits_for_a_suspended_customer_and_each_refusal_says_why() {
    let shared = Shared::start(embedded());
    let me = shared.user().with_scope("meter:admin");
    let (plan, customer) = plan_and_suspended_customer(&me);
    let (sender, undelivered) = std::sync::mpsc::channel();
    let snug = build(builder(&me).on_undelivered(move |_, why| sender.send(why.to_string()).unwrap()));
    let minute = Duration::from_secs(60);
    let denial = wait(snug.check(&plan, &customer).wait(minute)).unwrap();
    assert!(denial.is_suspended() && denial.waited.is_zero(), "{denial:?}");
    let Err(error) = wait(snug.check(&plan, &customer).slot(minute)) else { panic!("it has a slot") };
    assert!(matches!(&error, Error::RateLimited(denial) if denial.waited.is_zero()), "{error:?}");
    assert_eq!(error.to_string(), "this customer is suspended");

    let layer = RateLimitLayer::new(snug.clone(), &plan, |request| request.uri.query().map(str::to_owned));
    let caller = hello(layer.max_wait(minute));
    let refused = caller.get(&format!("/?{customer}"));
    assert_eq!((refused.status, refused.header("retry-after")), (429, None));
    assert_eq!(refused.body, json!({"error": "rate_limited", "message": "this customer is suspended"}));
    assert_eq!(caller.get("/?other").status, 200);

    let metric = me.metric(json!({}));
    assert!(matches!(wait(snug.reserve(&metric, 1).user(&customer)), Err(Error::Suspended)));
    snug.record_within_limits(Usage::new(&metric, 1).user(&customer));
    assert_eq!(undelivered.recv_timeout(minute).unwrap(), "EVENT_STATUS_REJECTED_QUOTA: suspended");
}

#[test]
fn a_suspension_is_remembered_for_a_second_and_no_longer_in_an_outage() {
    let shared = Shared::start(embedded());
    let me = shared.user().with_scope("meter:admin");
    let (plan, customer) = plan_and_suspended_customer(&me);
    let (wired, wire) = Wire::start(&me, Duration::ZERO);
    let (snug, cut_off) = (client(&me), client(&wired));
    let check = |snug: &Snug| wait(snug.check(&plan, &customer)).unwrap();
    let calls = || shared.server.metric("snug_rpc_duration_seconds_count{method=\"ThrottleService/");
    let (before, started) = (calls(), Instant::now());
    assert!((0..200).all(|_| check(&snug).is_suspended()));
    assert!(calls() - before <= started.elapsed().as_secs_f64() + 1.0);
    assert!(check(&cut_off).is_suspended());

    wire.cut();
    set_suspended(&snug, &customer, false);
    until(10, "Snug allows it", || me.spend(&plan, json!({"subject": customer})).data()["allowed"] == true);
    std::thread::sleep(Duration::from_secs(1));
    let seen = [&snug, &cut_off].map(check).map(|decision| (decision.allowed, decision.degraded));
    assert_eq!(seen, [(true, false), (true, true)]);
}
