//! Makes a history's calls, holds their answers to the model, and notes in it what they did.
//!
//! A twin has the team's grants, prices and closes, but hears of its events as late as it can, and in another order.

use std::collections::BTreeMap;
use std::sync::Arc;

use futures_util::future::join_all;
use proptest::prelude::*;
use serde_json::{Value, json};
use snug_api::principal::Principal;
use snug_api::{Code, Error, Result};
use snug_base::time::Micros;
use snug_proto::meter as proto;

use super::history::{Act, Metric, Pick, Usage, User};
use super::model::{Entry, Grant, Kind, Model, root};
use super::{DAY, HOUR, Outcome, admin, message, needs_dropped_events, rfc3339};
use crate::api;
use crate::engine::Engine;

pub const TWIN: User = "twin";
const DROPPED: &str = "dropped";

pub struct Replay<'a> {
    /// The first takes every change of the catalog.
    pub engines: &'a [Arc<Engine>; 2],
    /// Keeps this history's users apart from others'.
    pub prefix: String,
    pub model: Model,
    /// The end of the last close for all.
    pub closed_until: Micros,
    /// What the twin has been told of each of the team's events, by its place.
    pub told: BTreeMap<usize, Kind>,
    /// The twin's hold for each of the team's.
    pub twin_holds: BTreeMap<String, String>,
    /// What statements have said of usage and grants that are gone. `None` if that is not known.
    pub written_off: BTreeMap<(User, Metric), Option<i64>>,
}

/// An act, with the entry that it picked, and the one that it would make.
#[derive(Debug)]
struct Call {
    act: Act,
    target: Option<usize>,
    entry: Entry,
}

pub fn name(metric: Metric) -> String {
    format!("{metric:?}").to_lowercase()
}

pub fn with_twin(user: User) -> impl Iterator<Item = User> {
    [user].into_iter().chain((user == "acme").then_some(TWIN))
}

fn event(usage: Usage) -> Value {
    let dimensions = if usage.large { json!({"model": "large"}) } else { json!({}) };
    json!({"metric": name(usage.metric), "units": usage.units, "dimensions": dimensions})
}

impl Replay<'_> {
    pub fn id(&self, user: User) -> String {
        format!("{}{user}", self.prefix)
    }

    pub fn tick(&mut self, by: Micros) {
        self.engines[0].clock.advance(by);
        self.model.now = self.engines[0].clock.now();
    }

    pub async fn batch(&mut self, acts: &[Act], replica: usize) -> Outcome {
        let calls: Vec<_> = acts.iter().enumerate().filter_map(|(number, &act)| self.aim(act, number)).collect();
        // On one thread they all reach the queue, in order, before a transaction begins.
        let answers = join_all(calls.iter().map(|call| self.make(&self.engines[replica], call))).await;
        for (call, answer) in calls.into_iter().zip(answers) {
            self.note(call, answer?).await?;
        }
        Ok(())
    }

    /// Whichever of them are accepted, they pass no limit together.
    pub async fn race(&mut self, events: &[Usage]) -> Outcome {
        let before = self.model.clone();
        let entry = |(number, &usage)| before.entry(usage, Kind::Event, format!("{}.{number}", before.now), before.now);
        let entries: Vec<_> = events.iter().enumerate().map(entry).collect();
        let sent = entries.iter().zip(self.engines.iter().cycle()).map(|(it, engine)| self.ingest(engine, it, false));
        for (entry, answer) in entries.iter().zip(join_all(sent).await) {
            self.model.entries.extend((answer? == "accepted").then(|| entry.clone()));
        }
        for entry in &entries {
            prop_assert_eq!(self.model.refusals(&before, entry, true), []);
        }
        Ok(())
    }

    fn aim(&self, act: Act, number: usize) -> Option<Call> {
        let (model, now) = (&self.model, self.model.now);
        let pick = |which: Pick, fits: &dyn Fn(&Entry) -> bool| {
            let places: Vec<_> = (0..model.entries.len()).filter(|&place| fits(&model.entries[place])).collect();
            (!places.is_empty()).then(|| places[which % places.len()])
        };
        let (target, entry) = match act {
            Act::Ingest { usage, key, age, overage } => {
                // Only a delegate can backfill, pass a limit, or write under volume steps.
                let by_user = age <= DAY && !overage && usage.metric != Metric::Calls;
                (None, Entry { by_user, ..model.entry(usage, Kind::Event, key.to_string(), now - age) })
            }
            Act::Void(which) => {
                let place = pick(which, &|it| it.kind == Kind::Event && !it.key.is_empty())?;
                (Some(place), model.entries[place].clone())
            }
            Act::Reserve { usage, on_budget, hours } => {
                let entry = model.entry(usage, Kind::Event, String::new(), now);
                let on = entry.feeds.first().copied().filter(|_| on_budget).unwrap_or(usage.metric);
                (None, Entry { kind: Kind::Hold { on, until: now + hours * HOUR }, ..entry })
            }
            Act::Commit { which, percent, plain } => {
                let place = pick(which, &|it| model.is_held(it))?;
                let Entry { usage, kind: Kind::Hold { on, .. }, at, .. } = model.entries[place] else { unreachable!() };
                let (usage, key) = (Usage { units: usage.units * percent / 100, ..usage }, format!("{now}.{number}"));
                let event = model.entry(usage, Kind::Event, key.clone(), at);
                let plain_entry = model.entry(Usage { metric: on, ..usage }, Kind::PlainCommit, key, at);
                let is_plain = plain && on != Metric::Wallet && !plain_entry.feeds.contains(&Metric::Wallet);
                let is_linked = on == usage.metric || event.feeds.contains(&on);
                (Some(place), if is_plain { plain_entry } else { is_linked.then_some(event)? })
            }
            Act::Grant { metric, user, units, age, .. } => {
                let usage = Usage { user, metric, units, large: false };
                (None, model.entry(usage, Kind::Released, format!("{now}.{number}"), now - age.unwrap_or(0)))
            }
        };
        Some(Call { act, target, entry })
    }

    /// Returns its status, or the id of its hold. Any error but these refusals fails the history.
    async fn make(&self, engine: &Engine, Call { act, target, entry }: &Call) -> Result<String> {
        let done = match (*act, entry.kind) {
            (Act::Ingest { overage, .. }, _) => self.ingest(engine, entry, overage).await,
            (Act::Void(_), _) => self.void(engine, entry).await,
            (_, Kind::Hold { on, until }) => self.reserve(engine, entry.usage, on, until).await,
            (Act::Commit { .. }, _) => self.commit(engine, &self.model.entries[target.unwrap()], entry).await,
            _ => self.grant(engine, *act, entry).await,
        };
        done.or_else(|error| match error.code {
            Code::QuotaExceeded => Ok("rejected_quota".into()),
            _ if needs_dropped_events(&error) => Ok(DROPPED.into()),
            _ if error.reason.as_deref() == Some("already_committed") => Ok("duplicate".into()),
            _ => Err(error),
        })
    }

    async fn note(&mut self, Call { act, target, mut entry }: Call, answer: String) -> Outcome {
        let twin = (root(entry.usage.user) == "acme").then_some(Usage { user: TWIN, ..entry.usage });
        let (engine, model) = (&self.engines[0], &mut self.model);
        let identity = |it: &Entry| (it.usage.metric, it.usage.user, it.key.clone());
        let first = model.entries.iter().position(|it| !it.key.is_empty() && identity(it) == identity(&entry));
        let is_sealed = |it: &Entry| model.has_sealed(it.usage.metric, it.at);
        let needs_dropped = match act {
            Act::Ingest { .. } | Act::Void(_) if is_sealed(&entry) => true,
            Act::Ingest { .. } => {
                let replaced = first.map(|place| &model.entries[place]).filter(|it| it.by_user && !entry.by_user);
                replaced.is_some_and(is_sealed)
            }
            Act::Grant { life, .. } => {
                answer == DROPPED && [entry.at, entry.at + life.unwrap_or(0)].iter().any(|&at| model.may_refuse(at))
            }
            _ => false,
        };
        prop_assert_eq!(answer == DROPPED, needs_dropped, "{:?}", entry);
        if needs_dropped {
            return Ok(());
        }
        let is_repeated = match (act, target, first) {
            (Act::Grant { metric, user, units, age, life, priority }, ..) => {
                let (key, effective_at) = (entry.key.clone(), entry.at);
                let start = age.map_or(model.window(metric, user, model.now).0, |_| effective_at);
                let end = life.map_or(Micros::MAX, |life| effective_at + life);
                let (made_at, covers, rank, on_statements, is_voided) =
                    (model.now, (start, end), (priority, end), 0, false);
                let grant =
                    Grant { metric, user, key, units, made_at, effective_at, covers, rank, on_statements, is_voided };
                model.grants.push(grant);
                if let Some(usage) = twin.filter(|_| metric == Metric::Wallet) {
                    self.grant(engine, act, &Entry { usage, ..entry }).await?;
                }
                return Ok(());
            }
            (Act::Void(_), _, Some(place)) => {
                model.entries[place].kind = Kind::Voided;
                model.touch(place);
                self.lose_track_of_deleted_wallets();
                return Ok(());
            }
            (_, Some(place), _) => model.entries[place].kind == Kind::Released,
            (_, _, Some(first)) if model.entries[first].by_user && !entry.by_user => {
                let first = &mut model.entries[first];
                first.by_user = (first.usage, first.at, first.kind) != (entry.usage, entry.at, entry.kind);
                !first.by_user
            }
            _ => first.is_some(),
        };
        prop_assert_eq!(answer == "duplicate", is_repeated, "{:?}", entry);
        if is_repeated {
            return Ok(());
        }

        if let Act::Reserve { .. } = act {
            entry.key.clone_from(&answer);
        }
        // A delegate's event replaces the user's own, if it fits without that.
        let mut before = model.clone();
        if let Some(place) = first {
            (before.entries[place].kind, before.entries[place].key) = (Kind::Voided, String::new());
            before.touch(place);
        }
        let mut after = before.clone();
        target.into_iter().for_each(|place| after.entries[place].kind = Kind::Released);
        after.entries.push(entry.clone());
        after.touch(model.entries.len());
        let refusals = after.refusals(&before, &entry, target.is_some());
        let is_known = [&after, model].iter().all(|it| it.knows_credit(Metric::Wallet, root(entry.usage.user)));
        let (is_refused, may_pass) = (answer == "rejected_quota", matches!(act, Act::Ingest { overage: true, .. }));
        if is_known || may_pass || !refusals.is_empty() || !entry.feeds.contains(&Metric::Wallet) {
            prop_assert_eq!(is_refused, !refusals.is_empty() && !may_pass, "{:?} {:?}", entry, refusals);
        }
        if let Some(hold) = target.map(|place| &model.entries[place]) {
            let is_as_held = hold.feeds == entry.feeds && hold.usage.metric == entry.usage.metric;
            prop_assert!(!(is_refused && is_as_held && entry.usage.units <= hold.usage.units), "{:?} was held", entry);
        }
        if !is_refused {
            *model = after;
            (entry.kind == Kind::Event).then(|| model.warn(&entry));
        }
        if matches!(act, Act::Ingest { .. }) {
            let of_images = refusals.into_iter().filter(|refusal| refusal.0 == Metric::Images);
            model.alarms.extend(of_images.map(|(_, user, window)| (user, window.0, "hard_limit".to_owned())));
        }
        match (twin.filter(|_| !is_refused), entry.kind, target) {
            (Some(usage), Kind::Hold { until, .. }, _) => {
                let id = self.reserve(engine, usage, usage.metric, until).await?;
                self.twin_holds.insert(answer, id);
            }
            (Some(_), _, Some(place)) => self.release_twins(place).await?,
            _ => {}
        }
        if first.is_some() {
            self.lose_track_of_deleted_wallets();
        }
        Ok(())
    }

    /// No call shows what their grants pay after a change.
    pub fn lose_track_of_deleted_wallets(&mut self) {
        self.written_off.iter_mut().filter(|((_, metric), _)| *metric == Metric::Wallet).for_each(|(_, it)| *it = None);
    }

    async fn ingest(&self, engine: &Engine, entry: &Entry, allow_overage: bool) -> Result<String> {
        let (user_id, idempotency_key, timestamp) = (self.id(entry.usage.user), entry.key.clone(), rfc3339(entry.at));
        let event = proto::Event { user_id, idempotency_key, timestamp, allow_overage, ..message(event(entry.usage)) };
        let backfill = self.model.now - entry.at > Micros::from(engine.config.max_event_age_days) * DAY;
        let request = proto::IngestRequest { events: vec![event], backfill, ..Default::default() };
        let caller = if entry.by_user { Principal::named(&self.id(entry.usage.user)).into() } else { admin() };
        let result = api::ingest::ingest(engine, &caller, request).await?.results.remove(0);
        if result.status() == proto::EventStatus::RejectedInvalid {
            return Err(Error::invalid(result.msg));
        }
        Ok(message(json!(result.status())))
    }

    async fn void(&self, engine: &Engine, Entry { usage, key, .. }: &Entry) -> Result<String> {
        let request = proto::VoidRequest {
            metric: name(usage.metric),
            user_id: self.id(usage.user),
            idempotency_key: key.clone(),
        };
        Ok(api::ingest::void(engine, &admin(), request).await?.units)
    }

    async fn reserve(&self, engine: &Engine, usage: Usage, on: Metric, until: Micros) -> Result<String> {
        let held = event(usage);
        let held = if on == usage.metric {
            json!({"units": held["units"], "dimensions": held["dimensions"]})
        } else {
            json!({"events": [held]})
        };
        let (user_id, ttl_seconds) = (self.id(usage.user), Some((until - self.model.now) / HOUR * 3600));
        let request = proto::ReserveRequest { metric: name(on), user_id, ttl_seconds, ..message(held) };
        Ok(api::reservations::reserve(engine, &admin(), request).await?.reservation_id)
    }

    async fn commit(&self, engine: &Engine, hold: &Entry, used: &Entry) -> Result<String> {
        let Kind::Hold { on, .. } = hold.kind else { unreachable!() };
        let event = proto::ReservedEvent { idempotency_key: used.key.clone(), ..message(event(used.usage)) };
        let spent = if used.kind == Kind::Event {
            json!({"events": [event]})
        } else {
            json!({"actual_units": used.usage.units})
        };
        let request = proto::CommitRequest { metric: name(on), reservation_id: hold.key.clone(), ..message(spent) };
        Ok(api::reservations::commit(engine, &admin(), request).await?.committed_units)
    }

    pub async fn release(&self, on: Metric, id: String) -> Result<()> {
        let request =
            proto::CommitRequest { metric: name(on), reservation_id: id, ..message(json!({"actual_units": 0})) };
        api::reservations::commit(&self.engines[0], &admin(), request).await.map(drop)
    }

    pub async fn release_twins(&mut self, place: usize) -> Result<()> {
        let Entry { usage, key, .. } = &self.model.entries[place];
        let Some(id) = self.twin_holds.remove(key) else { return Ok(()) };
        self.release(usage.metric, id).await
    }

    async fn grant(&self, engine: &Engine, act: Act, Entry { usage, key, at, .. }: &Entry) -> Result<String> {
        let Act::Grant { age, life, priority, .. } = act else { unreachable!() };
        let fields = json!({
            "user_id": self.id(usage.user), "units": usage.units, "idempotency_key": key, "priority": priority,
            "effective_at": age.map(|_| rfc3339(*at)), "expires_at": life.map(|life| rfc3339(at + life)),
        });
        let request = proto::CreateGrantRequest { metric: name(usage.metric), ..message(fields) };
        Ok(api::grants::create(engine, &admin(), request).await?.total_granted)
    }

    /// It comes before each step for which the time of arrival matters.
    pub async fn tell_twin(&mut self) -> Result<()> {
        let is_news = |&(place, it): &(usize, &Entry)| {
            let is_event = matches!(it.kind, Kind::Event | Kind::Voided);
            is_event && root(it.usage.user) == "acme" && self.told.get(&place) != Some(&it.kind)
        };
        let twins = |(place, it): (usize, &Entry)| {
            (
                place,
                Entry { usage: Usage { user: TWIN, ..it.usage }, key: place.to_string(), by_user: false, ..it.clone() },
            )
        };
        let mut news: Vec<_> = self.model.entries.iter().enumerate().filter(is_news).map(twins).collect();
        news.sort_by_key(|(place, _)| place.wrapping_mul(0x9e37_79b9) % 251);
        let engine = &self.engines[1];
        let sent = join_all(news.iter().map(|(_, entry)| self.ingest(engine, entry, true))).await;
        let voided =
            join_all(news.iter().filter(|(_, it)| it.kind == Kind::Voided).map(|(_, it)| self.void(engine, it)));
        sent.into_iter().chain(voided.await).try_for_each(|answer| answer.map(drop))?;
        self.told.extend(news.into_iter().map(|(place, entry)| (place, entry.kind)));
        Ok(())
    }
}
