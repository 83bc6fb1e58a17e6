//! Tables of what one team owes. A unit costs $1 unless a row says otherwise, and times are small numbers.

use std::sync::Arc;

use serde_json::{from_value, json};
use snug_api::Code;
use snug_base::time::Micros;

use super::*;
use crate::values::amount::Amount;
use crate::values::budget_links::{relink, retired};
use crate::values::calendar::Window;
use crate::values::catalog::Catalog;
use crate::values::dimensions::Dimensions;
use crate::values::grant::{Grant, GrantNumber, GrantOptions};
use crate::values::metric::{Metric, NewMetric};
use crate::values::money::Money;
use crate::values::names::{Key, UserId};
use crate::values::statement::{ClosedBy, ClosedPeriod};
use crate::values::tally::{Tally, ValueCount};
use crate::values::tariff::Tariff;
use crate::values::units::{Direction, SignedUnits, Units};

const NEVER: Micros = 1000;
const ONE: &str = r#"{"rate": {"per_unit": "1"}}"#;
const HALF: &str = r#"{"rate": {"per_unit": "0.5"}}"#;
const UNDER_A_CENT: &str = r#"{"rate": {"per_unit": "0.005"}}"#;
const NONE_THAT_FITS: &str = r#"{"rules": [{"when": {"model": "large"}, "rate": {"per_unit": "9"}}]}"#;
const FIRST_100_FREE: &str =
    r#"{"rate": {"steps": {"mode": "graduated", "steps": [{"up_to": "100", "per_unit": "0"}, {"per_unit": "1"}]}}}"#;

/// In the order of arrival. A first number is a time.
#[derive(Clone, Copy)]
enum Act {
    Use(Micros, u64),
    /// Of the usage with this time.
    Void(Micros),
    /// An amount, from a time until a time.
    Give(u64, Micros, Micros),
    Price(Micros, &'static str),
    Unlink,
    DeleteWallet,
    /// Of the member who used what has this time.
    Erase(Micros),
    /// Until a time, for this total.
    Close(Micros, &'static str),
}

struct Team {
    source: Metric,
    wallet: Metric,
    usage: Vec<Tally>,
    grants: Vec<Grant>,
    periods: Vec<ClosedPeriod>,
    settlements: Vec<Settlement>,
}

fn amount(text: &str) -> Amount {
    text.parse().unwrap()
}

fn tariff(sheet: &str) -> Tariff {
    serde_json::from_str(&sheet.replacen('{', r#"{"currency": "USD", "#, 1)).unwrap()
}

fn metric(name: &str, id: i64, sources: serde_json::Value, price: Option<Tariff>) -> Metric {
    let definition = json!({
        "description": "", "unit": "", "aggregation": "sum", "dimensions": [], "unique_by": "", "sources": sources,
    });
    NewMetric { definition: from_value(definition).unwrap(), price }.into_metric(name.into(), id)
}

impl Team {
    fn new() -> Self {
        let source = metric("calls", 1, json!(null), Some(tariff(ONE)));
        let wallet = metric("wallet", 2, json!({"metrics": ["calls"], "measure": {"wallet": "USD"}}), None);
        let (usage, grants, periods, settlements) = Default::default();
        let mut team = Self { source, wallet, usage, grants, periods, settlements };
        team.wallet.links = relink(&team.catalog(), &team.wallet, 0).unwrap();
        team
    }

    fn catalog(&self) -> Catalog {
        Catalog::new([&self.source, &self.wallet].into_iter().cloned().map(Arc::new), Arc::default(), 0, 0)
    }

    fn closed_until(&self) -> Micros {
        self.periods.iter().map(|closed| closed.period.end).max().unwrap_or(0)
    }

    fn take(&mut self, act: Act, row: &str) {
        match act {
            Act::Use(at, units) => {
                let price = Prices::of(&self.source).to_store(at, &Dimensions::NONE, false);
                let (units, feeds) = (Units::whole(units), self.catalog().feeds(self.source.id).clone());
                self.usage.push(Tally { member: format!("team/{at}"), at, price, feeds, units, ..Tally::default() });
                self.mark_late(self.usage.len() - 1, Direction::In);
            }
            Act::Void(at) => {
                let place = self.usage.iter().position(|tally| tally.at == at).unwrap();
                self.mark_late(place, Direction::Out);
                self.usage.remove(place);
            }
            Act::Give(units, from, until) => self.grants.push(Grant {
                key: Key::random(),
                number: GrantNumber(self.grants.len() as u64),
                units: Units::whole(units),
                created_at: 0,
                options: GrantOptions {
                    effective_at: Some(from),
                    expires_at: Some(until),
                    priority: 50,
                    description: String::new(),
                },
                covers_from: from,
                voided: None,
                settled: Amount::ZERO,
                settled_until: 0,
                usual_expiry: None,
                withdrawn: Amount::ZERO,
            }),
            Act::Price(from, sheet) => {
                Arc::make_mut(&mut self.source.prices).set(from, Some(tariff(sheet)), NEVER).unwrap();
                self.settlements.iter_mut().for_each(|settlement| settlement.is_revised |= settlement.span.end > from);
            }
            Act::Unlink => {
                self.wallet.definition.sources.as_mut().unwrap().metrics.clear();
                self.wallet.links = relink(&self.catalog(), &self.wallet, NEVER).unwrap();
            }
            Act::DeleteWallet => self.wallet = retired(&self.wallet, NEVER),
            Act::Erase(at) => self.usage.iter_mut().filter(|it| it.at == at).for_each(|it| it.member = "team/".into()),
            Act::Close(end, total) => assert_eq!(self.close(end), Money(amount(total)), "{row}, until {end}"),
        }
    }

    fn mark_late(&mut self, place: usize, direction: Direction) {
        let Tally { at, price, feeds, units, .. } = &self.usage[place];
        let late = Some(SignedUnits { size: *units, direction });
        let tally = Tally { at: *at, price: price.clone(), feeds: feeds.clone(), late, ..Tally::default() };
        if tally.at < self.closed_until() {
            self.usage.push(tally);
        }
    }

    fn close(&mut self, end: Micros) -> Money {
        let (user, by) = (&UserId::trusted("team"), ClosedBy::CloseForUser);
        let period = ClosedPeriod::new(user.clone(), Window { start: self.closed_until(), end }, by);
        let heading = Heading { user, period: period.period, zone: "UTC", by, last_number: 0, now: NEVER };
        let changed = std::mem::take(&mut self.periods);
        let rated = |&ClosedPeriod { period: range, .. }| {
            let (prices, mut rating) = (Prices::of(&self.source), Rating::default());
            for tally in self.usage.iter().filter(|tally| range.contains(tally.at)) {
                rating
                    .add(prices.quote(tally.at, &tally.dimensions, &tally.price), tally, &mut ValueCount::default())
                    .unwrap();
            }
            Usage { metric: &self.source, range, rated: rating.finish(&self.source) }
        };
        let usage = changed.iter().chain([&period]).map(rated).collect();
        let wallets = vec![Wallet::new(&self.wallet, &self.grants, self.settlements.clone())];
        let bill = Bill { period, changed, usage, wallets, charges: Vec::new(), subscriber: None };
        let Closed { statements, periods, mut settlements, .. } = bill.close(&self.catalog(), heading).unwrap();
        (self.periods, self.settlements) = (periods, settlements.remove(0));
        self.periods.sort_by_key(|closed| closed.period);
        self.usage.retain(|tally| tally.late.is_none());
        for grant in &mut self.grants {
            let draws = self.settlements.iter().flat_map(Settlement::draws);
            grant.settled = draws.filter(|draw| draw.grant == grant.number).map(|draw| draw.amount).sum();
        }
        statements.iter().map(|statement| statement.total()).sum()
    }
}

/// Each row ends with what is left in its grants.
fn run(rows: &[(&str, &[Act], &[&str])]) {
    for &(row, acts, left) in rows {
        let mut team = Team::new();
        acts.iter().for_each(|&act| team.take(act, row));
        let found: Vec<_> = team.grants.iter().map(|grant| grant.capacity() - grant.settled).collect();
        assert_eq!(found, left.iter().copied().map(amount).collect::<Vec<_>>(), "{row}");
    }
}

#[test]
#[rustfmt::skip]
fn credit_pays_by_the_time_of_use() {
    use Act::*;
    run(&[
        ("a commit has its hold's time", &[Give(10, 0, NEVER), Use(2, 4), Use(1, 1), Close(10, "0")], &["5"]),
        ("a grant after the usage", &[Use(1, 30), Give(20, 0, NEVER), Close(10, "10")], &["0"]),
        ("used before the expiry", &[Give(10, 0, 5), Use(4, 6), Close(10, "0")], &["4"]),
        ("used at the expiry", &[Give(10, 0, 5), Use(5, 6), Close(10, "6")], &["10"]),
        ("used before it is effective", &[Give(20, 5, NEVER), Use(4, 8), Close(10, "8")], &["20"]),
        ("the earliest expiry pays first", &[Give(9, 0, NEVER), Give(9, 0, 5), Use(1, 10), Close(10, "0")], &["8", "0"]),
        ("a void undoes money first",
            &[Give(10, 0, NEVER), Use(1, 6), Use(2, 9), Close(10, "5"), Void(2), Close(20, "-5")], &["4"]),
        ("new credit pays only a rise",
            &[Use(1, 30), Close(10, "30"), Give(20, 0, NEVER), Use(2, 2), Close(20, "0")], &["18"]),
        ("an event and its void cancel",
            &[Use(1, 30), Close(10, "30"), Give(20, 0, NEVER), Use(2, 2), Close(20, "0"), Void(2), Close(30, "0")], &["20"]),
        ("a credit line equals the lines that it pays in full",
            &[Price(0, UNDER_A_CENT), Give(1, 0, NEVER), Use(1, 1), Close(10, "0")], &["0.995"]),
    ]);
}

#[test]
#[rustfmt::skip]
fn credit_never_becomes_money_and_is_never_lost() {
    use Act::*;
    run(&[
        ("a late event under earlier steps",
            &[Price(0, FIRST_100_FREE), Price(5, ONE), Give(100, 0, NEVER), Use(1, 100), Close(10, "0")], &["100"]),
        ("a correction of a source that was taken out",
            &[Give(10, 0, NEVER), Use(1, 10), Close(10, "0"), Unlink, Price(0, HALF), Close(20, "0")], &["5"]),
        ("usage after it was taken out", &[Give(10, 0, NEVER), Use(2, 3), Unlink, Use(1, 4), Close(10, "4")], &["7"]),
        ("a void under a deleted wallet",
            &[Give(10, 0, NEVER), Use(1, 10), Close(10, "0"), DeleteWallet, Void(1), Close(20, "0")], &["10"]),
        ("a past price that leaves usage out", &[Use(1, 100), Close(10, "100"), Price(0, NONE_THAT_FITS), Close(20, "0")], &[]),
        ("a teammate of an erased member",
            &[Use(1, 30), Use(2, 20), Close(10, "50"), Void(2), Erase(1), Close(20, "-20")], &[]),
    ]);
}

#[test]
fn steps_count_all_units_together_and_holds_add_the_most_that_they_could() {
    let steps = json!([{"up_to": "10", "per_unit": "2"}, {"per_unit": "1", "flat": "4"}]);
    // Two sums and what the second holds; their costs; and the most that those could come to.
    for (mode, units, held, costs, most) in [
        ("graduated", [6, 4], 0, ["12", "8"], "20"),
        ("graduated", [6, 4], 1, ["12", "8"], "25"),
        ("graduated", [6, 6], 0, ["12", "14"], "26"),
        ("volume", [6, 6], 0, ["6", "10"], "16"),
        ("volume", [6, 0], 6, ["12", "0"], "20"),
        ("volume", [6, 0], 20, ["12", "0"], "30"),
    ] {
        let sheet = json!({"rate": {"steps": {"mode": mode, "steps": steps}}}).to_string();
        let metric = metric("calls", 1, json!(null), Some(tariff(&sheet)));
        let quote = Prices::of(&metric).listed(0, &Dimensions::NONE).unwrap();
        let sums = units.map(|units| (&quote, Units::whole(units)));
        assert_eq!(rate(&sums), costs.map(|cost| Money(amount(cost))), "{mode} {units:?}");
        let dearest = rate_at_most(&sums, &[Units::ZERO, Units::whole(held)]);
        assert_eq!(dearest.into_iter().sum::<Money>(), Money(amount(most)), "{mode} {units:?} {held}");
    }
}

#[test]
fn a_breach_of_an_invariant_is_an_error() {
    let mut team = Team::new();
    [Act::Give(10, 0, NEVER), Act::Use(1, 6), Act::Close(10, "0")].into_iter().for_each(|act| team.take(act, "whole"));
    let overdrawn = [Grant { settled: amount("11"), ..team.grants[0].clone() }];
    for (cost, credit, breach) in [
        ("-1", Credit::default(), "a cost below 0"),
        ("6", Credit::new(&overdrawn, Vec::new()), "an overdrawn grant"),
        ("6", Credit::new(&[], team.settlements), "a draw with no grant"),
    ] {
        let cost = Cost { at: 1, amount: amount(cost), late: Amount::ZERO, window: Window::ENDLESS, allowance: None };
        assert_eq!(allocate(&[cost], &credit).err().map(|error| error.code), Some(Code::Internal), "{breach}");
    }
}

#[test]
fn a_close_for_all_bills_each_payer_whose_own_periods_are_not_in_the_way() {
    let window = |(start, end)| Window { start, end };
    for (start, closed, billed) in [
        (Start::Omitted, (0, 5), Some((5, 20))),
        (Start::Omitted, (0, 15), Some((15, 20))),
        (Start::Omitted, (15, 25), None),
        (Start::Omitted, (25, 30), Some((10, 20))),
        (Start::Given, (0, 15), None),
        (Start::Given, (25, 30), Some((10, 20))),
        (Start::AfterGap, (0, 5), Some((10, 20))),
    ] {
        let close = CloseForAll { zone: "UTC".into(), period: window((10, 20)), start, reached: None };
        assert_eq!(close.period_for(&[window(closed)].into_iter().collect()), billed.map(window), "{closed:?}");
    }
}

#[test]
fn what_credit_pays_of_a_rise_does_not_depend_on_how_finely_time_is_cut() {
    let mut team = Team::new();
    [Act::Use(2, 30), Act::Close(10, "30"), Act::Give(20, 0, 5)].into_iter().for_each(|act| team.take(act, "billed"));
    let credit = Credit::new(&team.grants, team.settlements);
    // Where the grant covers, 5 came late and 3 were voided. A limit cuts that at its windows, and a close does not.
    for costs in [&[(0, "32", "2"), (5, "4", "4")][..], &[(0, "5", "5"), (2, "27", "-3"), (5, "4", "4")]] {
        let (window, allowance) = (Window::ENDLESS, Some(Amount::ZERO));
        let cost = |&(at, cost, late)| Cost { at, amount: amount(cost), late: amount(late), window, allowance };
        assert_eq!(
            allocate(&Vec::from_iter(costs.iter().map(cost)), &credit).unwrap().left,
            [amount("18")],
            "{costs:?}"
        );
    }
}
