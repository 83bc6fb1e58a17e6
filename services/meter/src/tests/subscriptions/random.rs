//! Random subscriptions, changes, usage, late events and outages, beside the model.
//!
//! Two customers take the same steps. One's cycles close after each step, and the other's only now and then, so a job
//! that is late is held to the same bills.

use bigdecimal::{BigDecimal, Zero};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner, contextualize_config};
use serde_json::json;
use snug_base::time::SECOND;
use snug_proto::meter::{LineKind, Statement};
use snug_testkit::Postgres;

use super::model::{Bill, Fee, Model, PACKAGES, TRIAL_DAYS, Terms, Time};
use super::{Shop, decimal, micros};
use crate::api;
use crate::engine::cycles;
use crate::tests::{Outcome, Replicas, admin, message};
use crate::values::names::{Key, UserId};

const HOUR: Time = 3600;

#[derive(Clone, Debug)]
enum Step {
    /// A package's place and seats; whether it is for now; and whether it prorates.
    Change(Option<(usize, u32)>, Option<bool>, bool),
    Use {
        tokens: u32,
        hours_ago: Time,
        allows_overage: bool,
    },
    /// The last event that is still there.
    Void,
    RaiseFee(usize),
    Migrate(usize),
    /// The end of an outage of the job.
    CloseAll,
}

/// Each step comes with the hours before it.
fn any_history() -> impl Strategy<Value = (u32, Vec<(Time, Step)>)> {
    let wanted = prop::option::weighted(0.85, (0..PACKAGES.len(), 1..4_u32));
    let step = prop_oneof![
        6 => (wanted, any::<Option<bool>>(), prop::bool::weighted(0.85)).prop_map(|(to, now, prorates)| Step::Change(to, now, prorates)),
        8 => (1..60_u32, prop_oneof![Just(0), 0..700_i64], prop::bool::weighted(0.3))
            .prop_map(|(tokens, hours_ago, allows_overage)| Step::Use { tokens, hours_ago, allows_overage }),
        1 => Just(Step::Void),
        1 => (0..4_usize).prop_map(Step::RaiseFee),
        1 => (0..4_usize).prop_map(Step::Migrate),
        1 => Just(Step::CloseAll),
    ];
    let hours = prop_oneof![6 => 0..48_i64, 6 => 48..500_i64, 1 => 500..5000_i64];
    (prop_oneof![Just(0), 1..400_u32], prop::collection::vec((hours, step), 1..40))
}

struct Replay<'a> {
    shop: &'a Shop,
    model: Model,
    /// Starts the ids of its packages and customers.
    prefix: String,
    customers: [String; 2],
    /// Of each of the model's events, for each customer.
    keys: Vec<[Option<String>; 2]>,
}

impl<'a> Replay<'a> {
    fn new(shop: &'a Shop, prepaid: u32) -> Self {
        let prefix = Key::random().to_string()[..9].to_owned();
        for Terms { id, fee, by_seat, months, credit, minimum, waives, is_trial } in PACKAGES {
            let credits = [
                json!({"metric": "spend", "units": credit, "per_seat": by_seat, "rollover_cycles": u32::from(by_seat)}),
            ];
            shop.package(json!({
                "id": format!("{prefix}{id}"), fee_field(by_seat): fee, "tier": "pro", "credits": credits, "waive_usage": waives,
                "interval": if months == 12 { "year" } else { "month" },
                "minimum": (minimum > 0).then(|| json!({"amount": minimum, "wallet": "spend"})),
                "prices": (minimum > 0).then(|| json!({"tokens": {"factor": 0.8}})),
                "trial": is_trial.then(|| json!({"days": TRIAL_DAYS, "then": format!("{prefix}pro")})),
            }));
        }
        let customers = ["prompt", "late"].map(|name| format!("{prefix}{name}"));
        customers.iter().for_each(|customer| shop.grant(customer, prepaid));
        Self { shop, model: Model::new(shop.now() / SECOND, prepaid), prefix, customers, keys: Vec::new() }
    }

    /// The odd seconds keep a step from falling on the turn of a cycle that an earlier one began.
    fn wait(&mut self, hours: Time) {
        self.model.wait_until(self.model.now + hours * HOUR + 7);
        self.shop.go_to(self.model.now * SECOND);
    }

    fn take(&mut self, step: Step) -> Outcome {
        let Self { shop, model, prefix, customers, keys } = self;
        let id = |place: usize| format!("{prefix}{}", PACKAGES[place].id);
        // A later cycle that has closed keeps its credit, which the model does not know of.
        let recent = model.cycles.iter().rev().take(2).map(|cycle| cycle.start).min().unwrap_or(Time::MAX);
        match step {
            Step::Change(wanted, now, prorates) => {
                let mut fields =
                    wanted.map_or(json!({}), |(place, seats)| json!({"package": id(place), "seats": seats}));
                fields["when"] = json!(now.map(|now| if now { "now" } else { "term_end" }));
                fields["prorate"] = json!(prorates);
                let had_worth = model.cycles.last().is_some_and(|cycle| cycle.has_had_worth());
                let is_allowed = model.change(wanted, now, prorates);
                for customer in customers.iter() {
                    let before = shop.check(customer);
                    prop_assert_eq!(shop.change(customer, fields.clone()).is_ok(), is_allowed);
                    if had_worth && wanted.is_none_or(|(place, _)| !PACKAGES[place].is_trial) {
                        let after = shop.check(customer);
                        let window = |check: snug_proto::meter::CheckResponse| (check.current_usage, check.window_end);
                        prop_assert_eq!(window(before), window(after), "no change resets a limit");
                    }
                }
            }
            Step::Use { tokens, hours_ago, allows_overage } if model.now - hours_ago * HOUR - 3 >= recent => {
                let at = model.now - hours_ago * HOUR - 3;
                let fits = model.use_tokens(at, tokens, allows_overage);
                let taken =
                    customers.each_ref().map(|customer| shop.use_tokens(customer, tokens, at * SECOND, allows_overage));
                prop_assert_eq!(taken.each_ref().map(Option::is_some), [fits; 2]);
                keys.extend(fits.then_some(taken));
            }
            Step::Void if model.events.last().is_some_and(|&(at, _)| at >= recent) => {
                model.events.pop();
                customers.iter().zip(keys.pop().unwrap()).for_each(|(customer, key)| shop.void(customer, key.unwrap()));
            }
            Step::Use { .. } | Step::Void => {}
            Step::RaiseFee(place) => {
                model.latest[place].fee += 10;
                shop.edit_package(&id(place), json!({fee_field(PACKAGES[place].by_seat): model.latest[place].fee}));
            }
            Step::Migrate(place) => {
                model.migrate(place);
                shop.migrate(&id(place));
            }
            Step::CloseAll => shop.close_due(),
        }
        for customer in customers.iter().filter(|_| !model.cycles.is_empty()) {
            prop_assert_eq!(decimal(&shop.check(customer).remaining), model.room(), "the room of {}", customer);
        }
        shop.run(cycles::close_due_for(shop.engine(), &UserId::trusted(customers[0].as_str()))).unwrap();
        Ok(())
    }

    /// Lets the current cycle close, with every adjustment, and compares.
    fn finish(&mut self) -> Outcome {
        let Some(end) = self.model.cycles.last().map(|cycle| cycle.end) else { return Ok(()) };
        self.wait((end - self.model.now) / HOUR + 3);
        self.shop.close_due();
        let Self { shop, model, customers, .. } = self;
        let credits = model.cycles.iter().flat_map(|cycle| [cycle.credit(false), cycle.credit(true)]);
        let credits: Vec<_> = credits.filter(|credit| !credit.is_zero()).collect();
        model.fees.sort();
        for customer in customers.iter() {
            let statements = shop.statements(customer);
            prop_assert_eq!(&shop.credits(customer), &credits, "credit is earned once");
            prop_assert_eq!(&fees(&statements), &model.fees);
            each_second_is_billed_once(&fees(&statements), model)?;
            for (cycle, bill) in model.cycles.iter().zip(model.bills()).filter(|(cycle, _)| cycle.end <= end) {
                prop_assert_eq!(billed(&statements, cycle.start, cycle.end), bill, "{} until {}", customer, cycle.end);
            }
            for statement in statements.iter().filter(|it| model.held(micros(it.to) / SECOND).is_some()) {
                prop_assert!(decimal(&statement.total) >= BigDecimal::zero(), "a subscriber's total is not below 0");
            }
        }
        Ok(())
    }

    /// A trial goes before the package that it leads to.
    fn clear(&self) {
        let (shop, admin) = (self.shop, &admin());
        for customer in &self.customers {
            shop.run(api::users::erase(shop.engine(), admin, message(json!({"user_id": customer})))).unwrap();
        }
        for Terms { id, .. } in PACKAGES.iter().rev() {
            let request = message(json!({"id": format!("{}{id}", self.prefix)}));
            shop.run(api::packages::delete(shop.engine(), admin, request)).unwrap();
        }
    }
}

fn fee_field(by_seat: bool) -> &'static str {
    if by_seat { "seat_fee" } else { "fee" }
}

fn fees(statements: &[Statement]) -> Vec<Fee> {
    let lines = statements.iter().flat_map(|statement| &statement.lines).filter(|line| line.kind() == LineKind::Fee);
    let mut fees: Vec<_> = lines
        .map(|line| Fee {
            from: micros(line.from) / SECOND,
            to: micros(line.to) / SECOND,
            package: line.package[9..].to_owned(),
            amount: decimal(&line.amount),
        })
        .collect();
    fees.sort();
    fees
}

/// Between any two of their bounds, the fees less the refunds are that of the package which held.
fn each_second_is_billed_once(fees: &[Fee], model: &Model) -> Outcome {
    let mut bounds: Vec<_> =
        fees.iter().flat_map(|fee| [fee.from, fee.to]).chain(model.cycles.iter().map(|it| it.start)).collect();
    bounds.sort_unstable();
    // A fee for less than an hour can round to nothing.
    for at in
        bounds.windows(2).filter(|pair| pair[1] - pair[0] > 2 * HOUR).map(|pair| pair[0]).filter(|&at| at <= model.now)
    {
        for Terms { id, .. } in PACKAGES {
            let covers = |fee: &&Fee| fee.package == id && (fee.from..fee.to).contains(&at);
            let net: i32 =
                fees.iter().filter(covers).map(|fee| if fee.amount > BigDecimal::zero() { 1 } else { -1 }).sum();
            let is_held = model.held(at).is_some_and(|held| held.terms.id == id && held.fee() > 0);
            prop_assert_eq!(
                net as usize,
                usize::from(is_held) + model.forfeited.iter().filter(covers).count(),
                "{} at {}",
                id,
                at
            );
        }
    }
    Ok(())
}

/// A cycle's own statement, with its adjustments.
fn billed(statements: &[Statement], start: Time, end: Time) -> Bill {
    let mut bill = Bill::default();
    for statement in statements {
        for line in &statement.lines {
            let is_adjustment = line.kind() == LineKind::Adjustment;
            let period = if is_adjustment { [line.from, line.to] } else { [statement.from, statement.to] };
            let sum = match (line.kind(), line.metric(), line.description.as_str()) {
                _ if period.map(micros) != [start * SECOND, end * SECOND] => continue,
                (_, "tokens", _) => &mut bill.usage,
                (_, "spend", _) => &mut bill.credit,
                (LineKind::Minimum, ..) | (_, _, "minimum") => &mut bill.minimum,
                (LineKind::Waiver, ..) | (_, _, "waiver") => &mut bill.waiver,
                _ => continue,
            };
            *sum += decimal(&line.amount);
        }
    }
    bill
}

/// `PROPTEST_CASES` and `PROPTEST_RNG_SEED` make it try more.
fn replay_histories(replicas: Replicas, cases: u32, seed: u64) {
    let shop = Shop::open(replicas);
    let config = Config {
        cases,
        rng_seed: RngSeed::Fixed(seed),
        failure_persistence: None,
        max_shrink_time: 60_000,
        ..Config::default()
    };
    let outcome = TestRunner::new(contextualize_config(config)).run(&any_history(), |(prepaid, steps)| {
        let mut replay = Replay::new(&shop, prepaid);
        let taken = steps.into_iter().try_for_each(|(hours, step)| {
            replay.wait(hours);
            replay.take(step)
        });
        let outcome = taken.and_then(|()| replay.finish());
        replay.clear();
        outcome
    });
    outcome.unwrap();
}

#[test]
fn on_sqlite_subscriptions_match_the_model() {
    replay_histories(Replicas::on_sqlite(), 24, 1);
}

#[test]
fn on_postgres_subscriptions_match_the_model() {
    let postgres = Postgres::start();
    replay_histories(Replicas::open(postgres.settings(), postgres), 12, 2);
}

#[test]
fn on_postgres_with_citus_subscriptions_match_the_model() {
    if snug_testkit::has_citus() {
        let citus = Postgres::citus(2);
        replay_histories(Replicas::open(citus.settings(), citus), 2, 3);
    }
}
