//! The meter as its manual describes it. It keeps no counter: each figure is summed from the history, in decimals.

use std::collections::BTreeMap;
use std::ops::Range;

use bigdecimal::{BigDecimal, RoundingMode, Zero};
use jiff::tz::Offset;
use jiff::{Timestamp, ToSpan};
use snug_proto::meter::Window;
use snug_runtime::time::Micros;

use super::history::{Act, Price, Setup, TIER_LIMIT};
use crate::tests::DAY;

pub const ALERT_PERCENT: u8 = 80;

pub struct Model {
    setup: Setup,
    first_price: Option<Price>,
    price_changes: Vec<(Micros, Option<Price>)>,
    pub accounts: [Account; 2],
}

#[derive(Default)]
pub struct Account {
    pub events: BTreeMap<String, Event>,
    holds: Vec<Hold>,
    grants: BTreeMap<u8, BigDecimal>,
    anchor: Option<Micros>,
    on_tier: bool,
    own_hard: Option<BigDecimal>,
    pub alarms: Vec<Alarm>,
}

pub struct Event {
    pub at: Micros,
    pub units: BigDecimal,
    pub model: &'static str,
    pub voided: bool,
    /// The metric's first price, if it had had one by then.
    first_price_on_arrival: Option<Price>,
}

struct Hold {
    id: String,
    key: u8,
    by_delegate: bool,
    at: Micros,
    until: Micros,
    units: BigDecimal,
    settled: Option<Settled>,
}

struct Settled {
    key: Option<u8>,
    answer: String,
    unrecorded: BigDecimal,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Alarm {
    /// `None` for a prepaid quota.
    pub window: Option<(Micros, Micros)>,
    pub threshold: String,
    pub level: BigDecimal,
    pub used: BigDecimal,
}

/// An act, with the event or reservation that it picked.
#[derive(Debug)]
pub struct Call {
    pub act: Act,
    pub target: String,
}

/// One user's budget in one window.
pub struct Budget {
    pub window: Option<(Micros, Micros)>,
    pub used: BigDecimal,
    pub reserved: BigDecimal,
    pub hard: Option<BigDecimal>,
}

impl Budget {
    pub fn remaining(&self) -> Option<BigDecimal> {
        self.hard.as_ref().map(|hard| (hard - &self.used - &self.reserved).max(BigDecimal::zero()))
    }
}

pub fn text(number: &BigDecimal) -> String {
    number.normalized().to_plain_string()
}

impl Model {
    pub fn new(setup: Setup) -> Self {
        Self { first_price: setup.price.clone(), setup, price_changes: Vec::new(), accounts: Default::default() }
    }

    pub fn change(&mut self, setup: Setup, now: Micros) {
        if setup.price != self.setup.price {
            self.first_price = self.first_price.take().or(setup.price.clone());
            self.price_changes.push((now, setup.price.clone()));
        }
        self.setup = setup;
    }

    pub fn erase(&mut self, user: usize) {
        self.accounts[user] = Account::default();
    }

    pub fn price_of<'a>(&'a self, event: &'a Event) -> Option<&'a Price> {
        let change = self.price_changes.iter().rfind(|(from, _)| *from <= event.at);
        change.map_or(&event.first_price_on_arrival, |(_, price)| price).as_ref()
    }

    fn window(&self, user: usize, at: Micros) -> Option<Range<Micros>> {
        let offset = self.setup.zone.offset;
        let local = |at| Offset::UTC.to_datetime(Timestamp::from_microsecond(at + offset).unwrap());
        let first = match (self.setup.window, self.accounts[user].anchor) {
            (Window::Prepaid, _) => return None,
            (Window::Day, _) => {
                let start = at - (at + offset) % DAY;
                return Some(start..start + DAY);
            }
            (Window::BillingCycle, Some(anchor)) => local(anchor),
            _ => local(at).date().first_of_month().into(),
        };
        let start = |months: i32| Offset::UTC.to_timestamp(first + months.months()).unwrap().as_microsecond() - offset;
        (-6..60).map(|months| start(months)..start(months + 1)).find(|cycle| cycle.contains(&at))
    }

    pub fn budget(&self, user: usize, at: Micros, now: Micros) -> Budget {
        let account = &self.accounts[user];
        let window = self.window(user, at);
        let within = |at: Micros| window.as_ref().is_none_or(|window| window.contains(&at));
        let events = account.events.values().filter(|event| within(event.at) && !event.voided);
        let holds = || account.holds.iter().filter(|hold| within(hold.at));
        let commits = holds().filter_map(|hold| hold.settled.as_ref()).map(|settled| &settled.unrecorded);
        let open = holds().filter(|hold| hold.settled.is_none() && now <= hold.until);
        let tier = account.on_tier.then(|| TIER_LIMIT.into());
        let mut hard = account.own_hard.clone().or(tier).or(self.setup.hard.clone());
        if self.setup.window == Window::Prepaid {
            hard = Some(hard.iter().chain(account.grants.values()).sum());
        }
        Budget {
            used: events.map(|event| &event.units).chain(commits).sum(),
            reserved: open.map(|hold| &hold.units).sum(),
            window: window.map(|window| (window.start, window.end)),
            hard,
        }
    }

    /// The budget, if `more` would take it past its hard limit.
    fn passed(&self, user: usize, at: Micros, now: Micros, more: &BigDecimal) -> Option<Budget> {
        let budget = self.budget(user, at, now);
        let wanted = &budget.used + &budget.reserved + more;
        (self.setup.enabled && budget.hard.as_ref().is_some_and(|hard| wanted > *hard)).then_some(budget)
    }

    fn raise(&mut self, user: usize, budget: &Budget, threshold: &str, level: &BigDecimal) {
        let alarms = &mut self.accounts[user].alarms;
        let last = alarms.iter().rfind(|alarm| alarm.window == budget.window && alarm.threshold == threshold);
        if last.is_none_or(|last| self.setup.rearm_alerts && *level > last.level) {
            let used = budget.used.clone();
            alarms.push(Alarm { window: budget.window, threshold: threshold.into(), level: level.clone(), used });
        }
    }

    fn raise_hard_limit(&mut self, user: usize, at: Micros, now: Micros) {
        let budget = self.budget(user, at, now);
        self.raise(user, &budget, "hard_limit", budget.hard.as_ref().unwrap());
    }

    fn record(&mut self, user: usize, key: String, event: Event, now: Micros) {
        let at = event.at;
        self.accounts[user].events.insert(key, event);
        let budget = self.budget(user, at, now);
        if !self.setup.enabled || budget.used.is_zero() {
            return;
        }
        let share = |hard: &BigDecimal| hard * BigDecimal::new(ALERT_PERCENT.into(), 2);
        if let Some(level) = budget.hard.as_ref().map(share).filter(|level| budget.used >= *level) {
            self.raise(
                user,
                &budget,
                &format!("percent_{ALERT_PERCENT}"),
                &level.with_scale_round(9, RoundingMode::Up),
            );
        }
        if let Some(soft) = self.setup.soft.clone().filter(|soft| budget.used > *soft) {
            self.raise(user, &budget, "soft_limit", &soft);
        }
    }

    fn event(&self, at: Micros, units: &BigDecimal, model: &'static str) -> Event {
        Event { at, units: units.clone(), model, voided: false, first_price_on_arrival: self.first_price.clone() }
    }

    pub fn aim(&self, user: usize, act: Act) -> Call {
        let account = &self.accounts[user];
        let (pick, mut names): (_, Vec<_>) = match &act {
            Act::Void(pick) => (pick, account.events.keys().collect()),
            Act::Commit { which, .. } => (which, account.holds.iter().map(|hold| &hold.id).collect()),
            _ => return Call { act, target: String::new() },
        };
        let missing = "missing".to_owned();
        // By time, since ids are random and a seed must give one history.
        names.sort_by_key(|name| account.events.get(*name).map(|event| (event.at, &event.units)));
        names.push(&missing);
        Call { target: (*pick.get(&names)).clone(), act }
    }

    /// Returns the answer in words. `id` is the one that the meter gave, if the call made a reservation.
    pub fn take(&mut self, user: usize, Call { act, target }: &Call, id: String, now: Micros) -> String {
        let account = &mut self.accounts[user];
        match act {
            Act::Ingest { key, units, age, model, overage, backfill } => {
                if let Some(first) = account.events.get(&key.to_string()) {
                    return format!("Duplicate {}", first.units != *units || first.model != *model);
                }
                if *age > 35 * DAY && !backfill {
                    return "RejectedInvalid false".into();
                }
                let at = now - age;
                let over = self.passed(user, at, now, units).is_some();
                if !over || *overage {
                    self.record(user, key.to_string(), self.event(at, units, model), now);
                }
                if over {
                    self.raise_hard_limit(user, at, now);
                }
                if !over || *overage { "Accepted false" } else { "RejectedQuota false" }.into()
            }
            Act::Void(_) => account.events.get_mut(target).map_or("not_found".into(), |event| {
                event.voided = true;
                text(&event.units)
            }),
            Act::Reserve { key, units, hours, by_delegate } => {
                if let Some(first) =
                    account.holds.iter().find(|hold| hold.key == *key && hold.by_delegate == *by_delegate)
                {
                    return format!("{} {}", first.id, text(&first.units));
                }
                if let Some(budget) = self.passed(user, now, now, units) {
                    if self.setup.alert_on_reserve {
                        self.raise_hard_limit(user, now, now);
                    }
                    return format!("quota_exceeded {}", text(&budget.remaining().unwrap()));
                }
                let answer = format!("{id} {}", text(units));
                let until = now + hours * DAY / 24;
                let hold = Hold {
                    id,
                    key: *key,
                    by_delegate: *by_delegate,
                    at: now,
                    until,
                    units: units.clone(),
                    settled: None,
                };
                self.accounts[user].holds.push(hold);
                answer
            }
            Act::Commit { .. } => match account.holds.iter().position(|hold| hold.id == *target) {
                Some(place) => self.commit(user, place, act, now),
                None => "reservation_not_found".into(),
            },
            Act::Grant { key, units } => {
                account.grants.entry(*key).or_insert(units.clone());
                text(&account.grants.values().sum())
            }
            Act::Anchor(age) => {
                account.anchor = age.map(|age| now - age);
                "set".into()
            }
            Act::Terms { on_tier, hard } => {
                account.on_tier = *on_tier;
                account.own_hard.clone_from(hard);
                "set".into()
            }
        }
    }

    fn commit(&mut self, user: usize, place: usize, act: &Act, now: Micros) -> String {
        let Act::Commit { key, units, record, overage, .. } = act else { unreachable!() };
        let hold = &self.accounts[user].holds[place];
        let held = match &hold.settled {
            Some(first) if key.is_some() && first.key == *key => return first.answer.clone(),
            Some(_) => return "already_committed".into(),
            None if now <= hold.until => hold.units.clone(),
            None if *overage => BigDecimal::zero(),
            None => return "expired".into(),
        };
        let at = hold.at;
        let id = hold.id.clone();
        let over = self.passed(user, at, now, &(units - &held)).filter(|_| *units > held);
        if let Some(budget) = over.as_ref().filter(|_| !overage) {
            return format!("quota_exceeded {}", text(&budget.remaining().unwrap()));
        }
        let answer = format!("{} {}", text(units), text(&(held - units).max(BigDecimal::zero())));
        let unrecorded = if *record { BigDecimal::zero() } else { units.clone() };
        self.accounts[user].holds[place].settled = Some(Settled { key: *key, answer: answer.clone(), unrecorded });
        if *record {
            self.record(user, id, self.event(at, units, ""), now);
        }
        if over.is_some() {
            self.raise_hard_limit(user, at, now);
        }
        answer
    }
}
