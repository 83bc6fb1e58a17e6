//! Holds everything that can be read to the model.

use std::collections::BTreeMap;
use std::ops::Range;

use bigdecimal::BigDecimal;
use proptest::prelude::*;
use snug_proto::meter::*;
use snug_runtime::time::{Micros, SECOND};

use super::calls::Replica;
use super::history::{Cut, USERS};
use super::model::{self, Model};
use crate::api;
use crate::tests::{admin, rfc3339};

type Audit = Result<(), TestCaseError>;

fn decimal(text: &str) -> Option<BigDecimal> {
    (!text.is_empty()).then(|| text.parse().unwrap())
}

fn micros(time: Option<prost_types::Timestamp>) -> Option<Micros> {
    time.map(|time| time.seconds * SECOND + Micros::from(time.nanos) / 1000)
}

pub async fn budgets(replica: &Replica<'_>, model: &Model) -> Audit {
    let now = replica.engine.clock.now();
    for (user, name) in USERS.into_iter().enumerate() {
        let request = CheckRequest { metric: replica.metric.into(), user_id: name.into(), ..Default::default() };
        let found = api::check::check(replica.engine, &admin(), request).await?;
        let wanted = model.budget(user, now, now);
        prop_assert_eq!(micros(found.window_start).zip(micros(found.window_end)), wanted.window);
        prop_assert_eq!(decimal(&found.remaining), wanted.remaining());
        prop_assert_eq!(decimal(&found.hard_limit), wanted.hard);
        prop_assert_eq!(decimal(&found.current_usage), Some(wanted.used));
        prop_assert_eq!(decimal(&found.reserved_units), Some(wanted.reserved));
    }
    Ok(())
}

/// Units and money, by user and currency.
#[derive(Debug, Default, PartialEq)]
struct Bill(BTreeMap<(String, Option<String>), [BigDecimal; 2]>);

impl Bill {
    fn add(&mut self, user: &str, currency: Option<&str>, units: &BigDecimal, amount: BigDecimal) {
        let [all_units, all_money] = self.0.entry((user.into(), currency.map(Into::into))).or_default();
        *all_units += units;
        *all_money += amount;
    }

    fn add_row(&mut self, row: &Row) {
        let units = decimal(&row.units).unwrap();
        self.add(&row.user_id, row.currency.as_deref(), &units, decimal(&row.amount).unwrap_or_default());
    }

    fn of_events(model: &Model, range: &Range<Micros>) -> Self {
        let mut bill = Self::default();
        for (user, event) in counted(model, range) {
            let price = model.price_of(event);
            let amount = price.map(|price| &price.per_unit * &event.units).unwrap_or_default();
            bill.add(user, price.map(|price| price.currency), &event.units, amount);
        }
        bill
    }
}

fn counted<'a>(model: &'a Model, range: &Range<Micros>) -> impl Iterator<Item = (&'static str, &'a model::Event)> {
    let all = USERS.into_iter().zip(&model.accounts);
    let all = all.flat_map(|(user, account)| account.events.values().map(move |event| (user, event)));
    all.filter(|(_, event)| !event.voided && range.contains(&event.at))
}

/// However time is cut into ranges, each report is of exactly its events, and together they are of all.
pub async fn reports(replica: &Replica<'_>, model: &Model, cuts: &[Cut]) -> Audit {
    let all_time = 0..Micros::MAX;
    let mut times: Vec<_> = counted(model, &all_time).map(|(_, event)| event.at).collect();
    times.push(replica.engine.clock.now());
    times.sort_unstable();
    let mut bounds: Vec<_> = cuts.iter().map(|cut| cut.event.get(&times) + cut.shift).collect();
    bounds.extend([all_time.start, all_time.end]);
    bounds.sort_unstable();

    let mut together = Bill::default();
    for range in bounds.windows(2).map(|pair| pair[0]..pair[1]) {
        let metric = || replica.metric.to_owned();
        let from = rfc3339(range.start);
        let to = if range.end == all_time.end { String::new() } else { rfc3339(range.end) };
        let request = GetReportRequest {
            metric: metric(),
            from: from.clone(),
            to: to.clone(),
            all_users: true,
            ..Default::default()
        };
        let mut bill = Bill::default();
        for row in api::reads::report(replica.engine, &admin(), request).await?.rows {
            bill.add_row(&row);
            together.add_row(&row);
        }
        prop_assert_eq!(bill, Bill::of_events(model, &range), "from {} to {}", from, to);

        let user_id = USERS[0].into();
        let request =
            GetUsageRequest { metric: metric(), from, to, user_id, group_by: "model".into(), ..Default::default() };
        let groups = api::reads::usage(replica.engine, &admin(), request).await?.groups;
        let found: BTreeMap<_, _> = groups.iter().map(|group| (&*group.key, decimal(&group.total).unwrap())).collect();
        let mut wanted = BTreeMap::<_, BigDecimal>::new();
        for (_, event) in counted(model, &range).filter(|(user, _)| *user == USERS[0]) {
            *wanted.entry(event.model).or_default() += &event.units;
        }
        prop_assert_eq!(found, wanted);
    }
    prop_assert_eq!(together, Bill::of_events(model, &all_time));
    Ok(())
}

/// Read in small pages, the lists hold each event and alarm once.
pub async fn lists(replica: &Replica<'_>, model: &Model) -> Audit {
    let metric = || replica.metric.to_owned();
    let page_size = Some(7);
    let mut events = Vec::new();
    let mut next = Some(String::new());
    while let Some(cursor) = next {
        let request = ListEventsRequest {
            metric: metric(),
            from: "0".into(),
            all_users: true,
            page_size,
            cursor,
            ..Default::default()
        };
        let page = api::events::list(replica.engine, &admin(), request).await?;
        events.extend(page.events);
        next = page.next_cursor;
    }
    let found = events.iter().map(|event| {
        (
            micros(event.timestamp).unwrap(),
            &*event.user_id,
            &event.idempotency_key,
            decimal(&event.units).unwrap(),
            event.voided,
        )
    });
    let mut wanted = Vec::new();
    for (user, account) in USERS.into_iter().zip(&model.accounts) {
        wanted
            .extend(account.events.iter().map(|(key, event)| (event.at, user, key, event.units.clone(), event.voided)));
    }
    wanted.sort();
    prop_assert_eq!(found.rev().collect::<Vec<_>>(), wanted);

    let mut alarms = Vec::new();
    let mut next = Some(String::new());
    while let Some(cursor) = next {
        let request = ListAlarmsRequest { metric: metric(), all_users: true, page_size, cursor, ..Default::default() };
        let page = api::alarms::list(replica.engine, &admin(), request).await?;
        alarms.extend(page.alarms);
        next = page.next_cursor;
    }
    for (user, account) in USERS.into_iter().zip(&model.accounts) {
        let own = alarms.iter().filter(|alarm| alarm.scope == format!("user:{user}"));
        let modelled = |alarm: &Alarm| model::Alarm {
            window: micros(alarm.window_start).zip(micros(alarm.window_end)),
            threshold: alarm.threshold.clone(),
            level: decimal(&alarm.limit).unwrap(),
            used: decimal(&alarm.usage).unwrap(),
        };
        let mut found: Vec<_> = own.map(modelled).collect();
        let mut wanted = account.alarms.clone();
        found.sort();
        wanted.sort();
        prop_assert_eq!(found, wanted);
    }
    Ok(())
}
