//! Holds what can be read to the model, and closes to the invariants of billing.

use std::collections::BTreeMap;

use bigdecimal::{BigDecimal, ToPrimitive};
use proptest::prelude::*;
use sea_orm::ConnectionTrait;
use serde_json::json;
use snug_api::{Code, Result};
use snug_base::time::{Micros, SECOND};
use snug_proto::meter as proto;

use super::history::{LIMITED, Metric, ROOTS, SOURCES, USERS, User};
use super::model::{ENDLESS, Kind, Model, Span, holds, root};
use super::replay::{Replay, TWIN, name, with_twin};
use super::{Outcome, admin, message, rfc3339};
use crate::api;
use crate::store::locks::{self, Timeout};
use crate::values::calendar::{BUCKET, DAY};

fn whole(text: &str) -> i64 {
    let amount: BigDecimal = text.parse().unwrap();
    assert!(amount.is_integer(), "{text}");
    amount.to_i64().unwrap()
}

fn micros(time: Option<prost_types::Timestamp>) -> Option<Micros> {
    time.map(|time| time.seconds * SECOND + Micros::from(time.nanos) / 1000)
}

/// Without what differs between a statement and its preview, or its twin's.
fn lines(statements: &[proto::Statement]) -> Vec<proto::StatementLine> {
    let lines = statements.iter().flat_map(|statement| statement.lines.clone());
    lines.map(|line| proto::StatementLine { statement_id: None, ..line }).collect()
}

impl Replay<'_> {
    /// What each has spent.
    async fn spent(&self, metric: Metric, user: User) -> Result<BTreeMap<String, i64>> {
        let request = proto::ListGrantsRequest { metric: name(metric), user_id: self.id(user), ..Default::default() };
        let grants = api::grants::list(&self.engines[0], &admin(), request).await?.grants;
        Ok(grants.into_iter().map(|grant| (grant.idempotency_key, whole(&grant.spent))).collect())
    }

    /// What all of a root's wallets have paid, as statements sign it.
    pub async fn credit(&self, payer: User) -> Result<Option<i64>> {
        let spent: i64 = self.spent(Metric::Wallet, payer).await?.values().sum();
        Ok(self.written_off.get(&(payer, Metric::Wallet)).unwrap_or(&Some(0)).map(|earlier| earlier - spent))
    }

    async fn statements(&self, payer: User) -> Result<Vec<proto::Statement>> {
        let request = message(json!({"user_id": self.id(payer), "from": "0", "page_size": 100}));
        Ok(api::statements::list(&self.engines[0], &admin(), request).await?.statements)
    }

    pub async fn billed(&self, payer: User) -> Result<BTreeMap<Metric, i64>> {
        let lines = lines(&self.statements(payer).await?);
        let sum = |metric| lines.iter().filter(|it| it.metric() == name(metric)).map(|it| whole(&it.amount)).sum();
        Ok(SOURCES.into_iter().chain([Metric::Wallet]).map(|metric| (metric, sum(metric))).collect())
    }

    async fn checks(&self) -> Result<Vec<(Metric, User, proto::CheckResponse)>> {
        let mut checks = Vec::new();
        for (metric, user) in LIMITED.into_iter().flat_map(|metric| USERS.map(|user| (metric, user))) {
            let request = proto::CheckRequest { metric: name(metric), user_id: self.id(user), ..Default::default() };
            checks.push((metric, user, api::check::check(&self.engines[0], &admin(), request).await?));
        }
        Ok(checks)
    }

    pub async fn audit_limits(&self, empties_cache: bool) -> Outcome {
        let (model, sql, checks) = (&self.model, &self.engines[0].sql, self.checks().await?);
        for &(metric, user, ref it) in &checks {
            let window = micros(it.window_start).zip(micros(it.window_end)).unwrap_or(ENDLESS);
            prop_assert_eq!(window, model.window(metric, user, model.now));
            let known = match model.knows_credit(metric, user) {
                true => 4,
                // A wallet still counts what was billed of a deleted source.
                false if self.written_off.contains_key(&(user, Metric::Tokens)) => 0,
                false => 2,
            };
            let found = [&it.current_usage, &it.reserved_units, &it.hard_limit, &it.remaining].map(|it| whole(it));
            prop_assert_eq!(&found[..known], &model.check(metric, user, model.now)[..known], "{:?} {}", metric, user);
        }
        // A list of grants counts its balance again, so only these audits leave a cache to grow old.
        if !empties_cache {
            return Ok(());
        }
        let mut lists = Vec::new();
        for &(metric, user, _) in checks.iter().filter(|it| model.grants_of(it.0, it.1).next().is_some()) {
            lists.push((metric, user, self.spent(metric, user).await?));
        }
        let transaction = locks::begin(sql, Timeout::Usual).await?;
        transaction.execute_unprepared("UPDATE meter_accounts SET balance = ''").await?;
        transaction.commit().await?;
        for (counted, cached) in self.checks().await?.iter().zip(&checks) {
            prop_assert_eq!(counted, cached);
        }
        for (metric, user, spent) in lists {
            prop_assert_eq!(&self.spent(metric, user).await?, &spent);
            let account = model.account(metric, user, false);
            let wanted =
                model.grants_of(metric, user).map(|(at, it)| (it.key.clone(), it.on_statements + account.paid_by(at)));
            if model.knows_credit(metric, user) {
                prop_assert_eq!(spent, wanted.collect::<BTreeMap<_, _>>(), "{:?} {}", metric, user);
            }
        }
        Ok(())
    }

    /// Read in small pages, the lists hold each event and alarm once. Days are the sums of quarter hours, and those of events.
    pub async fn audit_lists(&self) -> Outcome {
        let (engine, model) = (&self.engines[0], &self.model);
        let (mut found, mut next) = (Vec::new(), Some(String::new()));
        while let Some(cursor) = next {
            let page = message(json!({"all_users": true, "from": "0", "page_size": 7, "cursor": cursor}));
            let page =
                api::events::list(engine, &admin(), proto::ListEventsRequest { metric: name(Metric::Tokens), ..page })
                    .await?;
            let events = page.events.into_iter().filter(|it| it.user_id != self.id(TWIN));
            found.extend(events.map(|it| (micros(it.timestamp).unwrap(), it.user_id, it.idempotency_key, it.voided)));
            next = page.next_cursor;
        }
        let listed = model.entries.iter().filter(|it| it.usage.metric == Metric::Tokens && !it.key.is_empty());
        let listed = listed.filter(|it| matches!(it.kind, Kind::Event | Kind::Voided));
        let mut wanted: Vec<_> =
            listed.map(|it| (it.at, self.id(it.usage.user), it.key.clone(), it.kind == Kind::Voided)).collect();
        wanted.sort_by(|a, b| b.cmp(a));
        prop_assert_eq!(found, wanted);

        let (mut found, mut next) = (Vec::new(), Some(String::new()));
        while let Some(cursor) = next {
            let page = message(json!({"all_users": true, "page_size": 7, "cursor": cursor}));
            let page =
                api::alarms::list(engine, &admin(), proto::ListAlarmsRequest { metric: name(Metric::Images), ..page })
                    .await?;
            let alarms = page.alarms.into_iter().filter(|it| !it.scope.ends_with(TWIN));
            found.extend(alarms.map(|it| (it.scope, micros(it.window_start).unwrap_or(0), it.threshold)));
            next = page.next_cursor;
        }
        found.sort();
        let wanted =
            model.alarms.iter().map(|(user, start, it)| (format!("user:{}", self.id(user)), *start, it.clone()));
        prop_assert_eq!(found, wanted.collect::<Vec<_>>());

        let sums = |table, sign| format!("SELECT *, {sign}events AS number, {sign}ones AS amount FROM meter_{table}");
        let events = "SELECT *, -1 AS number, -CAST(units AS BIGINT) AS amount FROM meter_events WHERE voided = 0";
        let kept_from = model.sealed.values().copied().max().unwrap_or(0);
        for (sums, parts, length, from) in
            [(sums("days", ""), sums("rollups", "-"), DAY, 0), (sums("rollups", ""), events.into(), BUCKET, kept_from)]
        {
            let key = "metric_id, user_id, dimensions, price, feeds";
            let [sums, parts] =
                [sums, parts].map(|rows| format!("SELECT {key}, at, number, amount FROM ({rows}) stored"));
            let select = format!(
                "SELECT 1 FROM ({sums} UNION ALL {parts}) signed WHERE at >= {from} GROUP BY {key}, at / {length} \
                 HAVING sum(number) <> 0 OR sum(amount) <> 0"
            );
            prop_assert!(
                engine.sql.reader().query_one_raw(engine.sql.statement(&select, [])).await?.is_none(),
                "{}",
                select
            );
        }
        Ok(())
    }

    pub async fn close(
        &self,
        user: Option<User>,
        from: Option<Micros>,
        to: Micros,
        dry_run: bool,
    ) -> Result<Vec<proto::Statement>> {
        let request = json!({
            "from": from.map(rfc3339), "to": rfc3339(to), "allow_gap": from.is_some(), "dry_run": dry_run,
            "user_id": user.map(|user| self.id(user)), "all_users": user.is_none(),
        });
        let caller = admin();
        if dry_run || user == Some(TWIN) {
            return Ok(api::closes::close(&self.engines[1], &caller, message(request)).await?.statements);
        }
        // Both replicas close it at once. On a busy machine one can tire of waiting for the other, and asks again.
        let [first, second] = self.engines.each_ref().map(async |engine| {
            let close = || api::closes::close(engine, &caller, message(request.clone()));
            match close().await {
                Err(error) if error.code == Code::Unavailable => close().await,
                answer => answer,
            }
        });
        let (first, second) = futures_util::future::try_join(first, second).await?;
        assert_eq!(first.statements, second.statements);
        Ok(first.statements)
    }

    fn last_end(&self, payer: User) -> Micros {
        self.model.closed.iter().filter(|it| it.0 == payer).map(|it| it.1.1).fold(self.closed_until, Micros::max)
    }

    pub async fn close_next(&mut self, payer: Option<User>, to: Micros, gap: Option<Micros>) -> Outcome {
        let payers = || ROOTS.into_iter().filter(|&it| payer.is_none_or(|payer| payer == it));
        let from = gap.and_then(|gap| payers().map(|it| self.last_end(it) + gap).max());
        let start = from.or(payer.map(|payer| self.last_end(payer))).unwrap_or(self.closed_until);
        let period = |payer| {
            let start = from.or(Some(self.last_end(payer)).filter(|&end| end < to)).unwrap_or(start);
            let is_in_the_way = |it: &(User, Span)| it.0 == payer && it.1.0 < to && start < it.1.1;
            (!self.model.closed.iter().any(is_in_the_way)).then_some((payer, (start, to)))
        };
        let periods = payers().filter_map(period).collect();
        if start >= to {
            return Ok(());
        }
        let preview = self.close(payer, from, to, true).await;
        match self.unless_dropped(preview, &[from.unwrap_or(to), to])? {
            Some(_) => self.audit_close(payer, from, to, periods).await,
            None => Ok(()),
        }
    }

    pub async fn audit_report(&self, payer: User, period: Span) -> Outcome {
        let range = json!({"user_id": self.id(payer), "from": rfc3339(period.0), "to": rfc3339(period.1)});
        let rows = api::reads::report(&self.engines[1], &admin(), message(range)).await?.rows;
        for metric in SOURCES {
            let reported: i64 = rows.iter().filter(|it| it.metric == name(metric)).map(|it| whole(&it.amount)).sum();
            prop_assert_eq!(reported, self.model.bill(metric, payer, period), "{:?} {}", metric, payer);
        }
        Ok(())
    }

    /// A close makes what its preview showed, moves no credit, and leaves statements equal to the reports.
    async fn audit_close(
        &mut self,
        user: Option<User>,
        from: Option<Micros>,
        to: Micros,
        periods: Vec<(User, Span)>,
    ) -> Outcome {
        self.tell_twin().await?;
        let mut spent = Vec::new();
        for (payer, _) in &periods {
            spent.push(self.spent(Metric::Wallet, payer).await?);
        }
        let preview = self.close(user, from, to, true).await?;
        let made = self.close(user, from, to, false).await?;
        if user == Some("acme") {
            self.close(Some(TWIN), from, to, false).await?;
        }
        self.closed_until = if user.is_none() { to } else { self.closed_until };
        for ((payer, period), spent) in periods.into_iter().zip(spent) {
            let own = |all: &[proto::Statement]| {
                lines(&Vec::from_iter(all.iter().filter(|it| it.user_id == self.id(payer)).cloned()))
            };
            let own_lines = own(&made);
            prop_assert_eq!(&own(&preview), &own_lines);
            prop_assert_eq!(&self.spent(Metric::Wallet, payer).await?, &spent, "a close moves no credit");
            self.model.close(payer, period);
            let (model, billed) = (&self.model, self.billed(payer).await?);
            self.audit_report(payer, period).await?;
            for metric in SOURCES {
                let closed = model.closed.iter().filter(|it| it.0 == payer).map(|it| model.bill(metric, payer, it.1));
                let gone = self.written_off.get(&(payer, metric)).copied().flatten();
                prop_assert_eq!(billed[&metric], closed.chain(gone).sum::<i64>(), "{:?} {}", metric, payer);
            }

            // No statement asks for money while a grant that covers that usage has any left.
            let cost = |entries| {
                let part = Model { entries, ..model.clone() };
                SOURCES.into_iter().map(|metric| part.bill(metric, payer, period)).sum::<i64>()
            };
            let credit =
                own_lines.iter().filter(|it| it.kind() == proto::LineKind::Credit).map(|it| -whole(&it.amount));
            let left =
                || model.grants_of(Metric::Wallet, payer).filter(|(_, it)| !it.is_voided && spent[&it.key] < it.units);
            let covered =
                model.entries.iter().filter(|it| it.feeds.contains(&Metric::Wallet) && root(it.usage.user) == payer);
            let covered = covered.filter(|it| left().any(|(_, grant)| holds(grant.covers, it.at)));
            prop_assert!(credit.sum::<i64>() >= cost(covered.cloned().collect()), "{:?}", own_lines);

            for twin in with_twin(payer).skip(1) {
                let own_period = |all: Vec<proto::Statement>| {
                    lines(&Vec::from_iter(all.into_iter().filter(|it| micros(it.to) == Some(to))))
                };
                prop_assert_eq!(&own_period(self.statements(twin).await?), &own_lines);
                prop_assert_eq!(&self.spent(Metric::Wallet, twin).await?, &spent);
            }
        }
        Ok(())
    }

    /// With the gaps. What grants have spent is then the credit on statements.
    pub async fn close_everything(&mut self, start: Micros) -> Outcome {
        for payer in ROOTS {
            let mut closed: Vec<_> = self.model.closed.iter().filter(|it| it.0 == payer).map(|it| it.1).collect();
            closed.sort_unstable();
            let starts = [start].into_iter().chain(closed.iter().map(|period| period.1));
            let ends = closed.iter().map(|period| period.0).chain([self.model.now]);
            for (from, to) in starts.zip(ends).filter(|(from, to)| from < to) {
                self.audit_close(Some(payer), Some(from), to, vec![(payer, (from, to))]).await?;
            }
            if let Some(credit) = self.credit(payer).await? {
                prop_assert_eq!(self.billed(payer).await?[&Metric::Wallet], credit, "{}", payer);
            }
        }
        Ok(())
    }
}
