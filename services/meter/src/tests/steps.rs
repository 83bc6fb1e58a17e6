//! A history from its start to its end, and the steps in it that an admin takes.

use std::sync::Arc;

use proptest::prop_assert_eq;
use serde_json::{Value, json};
use snug_api::{Code, Result};
use snug_base::time::Micros;
use snug_proto::meter as proto;

use super::history::{DropStage, History, LIMITED, Metric, OLDEST, ROOTS, Rate, SOURCES, Step, User};
use super::model::{ALERT_PERCENT, Kind, MEMBER_LIMIT, Model, Price, ROOT_LIMIT, SOFT_LIMIT, ZONE, is_within, root};
use super::replay::{Replay, TWIN, name, with_twin};
use super::{DAY, HOUR, Outcome, admin, mask, message, rfc3339};
use crate::api;
use crate::engine::{Engine, sweeps};
use crate::values::calendar::bucket_of;

pub async fn replay(engines: &[Arc<Engine>; 2], History { windows, steps }: History) -> Outcome {
    let start = engines[0].clock.now();
    let links = [Metric::Wallet, Metric::Cost].map(|budget| (budget, Micros::MAX)).into();
    let model = Model { windows: LIMITED.into_iter().zip(windows).collect(), links, ..Model::default() };
    let (told, twin_holds, written_off) = Default::default();
    let mut replay =
        Replay { engines, prefix: format!("h{start}-"), model, closed_until: start, told, twin_holds, written_off };
    let played = async {
        replay.close(None, Some(start - 1), start, false).await?;
        replay.tick(OLDEST);
        for metric in SOURCES.into_iter().chain([Metric::Wallet, Metric::Cost]) {
            replay.create(metric).await?;
        }
        for step in steps {
            replay.take(step).await?;
            replay.tick(10);
        }
        replay.finish_drop(DropStage::Delete).await?;
        replay.audit_limits(true).await?;
        replay.audit_lists().await?;
        replay.tick(HOUR);
        replay.close_everything(start).await
    };
    let played = played.await;
    // What a failure leaves unbilled could keep a source from being deleted.
    for user in ROOTS.into_iter().chain([TWIN]).filter(|_| played.is_err()) {
        api::users::erase(&engines[0], &admin(), proto::EraseRequest { user_id: replay.id(user) }).await?;
    }
    for metric in [Metric::Wallet, Metric::Cost].into_iter().chain(SOURCES) {
        replay.delete(metric).await?;
    }
    played
}

fn rate_fields(Rate { per_unit, above }: Rate) -> Value {
    above.map_or(json!({"per_unit": per_unit}), |above| {
        let steps =
            json!([{"up_to": Rate::STEP, "per_unit": per_unit}, {"per_unit": above.per_unit, "flat": above.flat}]);
        json!({"steps": steps, "mode": if above.by_volume { "volume" } else { "graduated" }})
    })
}

impl Replay<'_> {
    async fn take(&mut self, step: Step) -> Outcome {
        let (engine, now) = (&self.engines[0], self.model.now);
        // Where grants pay after the allowance, a new calendar leaves earlier windows alone. The model has only one.
        let has_eras = |metric| metric != Metric::Wallet && self.model.grants.iter().any(|it| it.metric == metric);
        match step {
            Step::Anchor { metric, .. } | Step::Window { metric, .. } if has_eras(metric) => {}
            Step::Batch { acts, replica } => self.batch(&acts, replica).await?,
            Step::Race(events) => self.race(&events).await?,
            Step::VoidGrant(which) if !self.model.grants.is_empty() => {
                self.tell_twin().await?;
                let number = which % self.model.grants.len();
                let grant = &self.model.grants[number];
                for user in with_twin(grant.user).filter(|&user| user != TWIN || grant.metric == Metric::Wallet) {
                    let (metric, user_id, idempotency_key) = (name(grant.metric), self.id(user), grant.key.clone());
                    api::grants::void(engine, &admin(), proto::VoidGrantRequest { metric, user_id, idempotency_key })
                        .await?;
                }
                self.model.void_grant(number);
            }
            Step::Price { metric, root, age, rate, large } => {
                let repriced = self.reprice(Price { metric, root, from: now - age, rate, large }, true).await;
                self.unless_dropped(repriced, &[now - age])?;
            }
            Step::DeletePrice(which) if !self.model.prices.is_empty() => {
                self.reprice(self.model.prices[which % self.model.prices.len()].clone(), false).await?
            }
            Step::VoidGrant(_) | Step::DeletePrice(_) => {}
            Step::Limit { metric, user, hard } => {
                self.set_term(metric, user, "hard_limit", json!(hard)).await?;
                self.model.limits.push((metric, user, now, hard));
            }
            Step::Anchor { metric, root, age } => {
                // The model does not know how a new anchor's past windows divide a quarter hour that is dropped.
                let anchor = if self.model.sealed.is_empty() { now - age } else { bucket_of(now - age) };
                for user in with_twin(root) {
                    self.set_term(metric, user, "billing_anchor", json!(rfc3339(anchor))).await?;
                }
                self.model.anchors.insert((metric, root), anchor);
            }
            Step::Window { metric, window } => {
                self.model.windows.insert(metric, window);
                self.update(metric, "quota").await?;
            }
            Step::Relink(budget) => self.relink(budget).await?,
            Step::Remake(metric) => self.remake(metric).await?,
            Step::Erase(user) => self.erase(user).await?,
            Step::Close { root, age, gap } => self.close_next(root, now - age, gap).await?,
            Step::Wait(time) => {
                self.tick(time);
                sweeps::expire_overdue(engine.clone()).await?;
            }
            Step::Drop { days, stage } => self.drop_events(days, stage).await?,
            Step::Audit { empties_cache } => self.audit_limits(empties_cache).await?,
        }
        Ok(())
    }

    fn definition(&self, metric: Metric) -> Option<proto::Metric> {
        let mut fields = json!({"name": name(metric), "nested": true, "wallet": metric == Metric::Wallet});
        if let Some(window) = self.model.windows.get(&metric) {
            fields["quota"] = json!({
                "window": window, "timezone": ZONE.0, "hard_limit": ROOT_LIMIT, "soft_limit": SOFT_LIMIT,
                "alert_percents": [ALERT_PERCENT], "member": {"hard_limit": MEMBER_LIMIT},
            });
        }
        if SOURCES.contains(&metric) {
            (fields["dimensions"], fields["price"]) = (json!(["model"]), rate_fields(Rate::OPENING));
        } else {
            let own = if metric == Metric::Wallet { Metric::Images } else { Metric::Calls };
            let sources = self.model.links.get(&metric).map(|_| Metric::Tokens).into_iter().chain([own]);
            fields["sources"] = json!({"metrics": sources.map(name).collect::<Vec<_>>(), "measure": "cost"});
        }
        Some(message(fields))
    }

    async fn create(&mut self, metric: Metric) -> Result<()> {
        let request = proto::CreateMetricRequest { metric: self.definition(metric) };
        api::metrics::create(&self.engines[0], &admin(), request).await?;
        self.catch_up().await?;
        self.set_term(metric, TWIN, "hard_limit", json!(1_000_000)).await
    }

    async fn update(&mut self, metric: Metric, field: &str) -> Result<()> {
        let request = proto::UpdateMetricRequest {
            name: name(metric),
            metric: self.definition(metric),
            update_mask: mask(field),
        };
        api::metrics::update(&self.engines[0], &admin(), request).await?;
        self.catch_up().await
    }

    async fn delete(&mut self, metric: Metric) -> Result<()> {
        let request = proto::DeleteMetricRequest { name: name(metric), force: true };
        api::metrics::delete(&self.engines[0], &admin(), request).await?;
        sweeps::remove_what_is_left(self.engines[1].clone()).await?;
        self.catch_up().await
    }

    /// Lets the other replica hear of names and sources, as it soon would. It must find out prices by itself.
    async fn catch_up(&mut self) -> Result<()> {
        self.tick(10);
        self.engines[1].catalog.fresh().await.map(drop)
    }

    async fn set_term(&self, metric: Metric, user: User, field: &str, value: Value) -> Result<()> {
        let (user_id, user) = (self.id(user), Some(message(json!({field: value}))));
        let request = proto::UpdateUserRequest { metric: name(metric), user_id, user, update_mask: mask(field) };
        api::users::update(&self.engines[0], &admin(), request).await.map(drop)
    }

    /// Sets a price, or else deletes it.
    async fn reprice(&mut self, price: Price, sets: bool) -> Result<()> {
        let (engine, metric) = (&self.engines[0], name(price.metric));
        let users = price.root.map_or(vec![None], |root| with_twin(root).map(|user| Some(self.id(user))).collect());
        for user_id in users {
            let effective_from = snug_proto::timestamp(price.from);
            if sets {
                let when = || [("model".into(), "large".into())].into();
                let rules = price.large.iter().map(|&it| proto::PriceRule { when: when(), ..message(rate_fields(it)) });
                let dated = proto::DatedPrice {
                    effective_from,
                    user_id,
                    rules: rules.collect(),
                    ..message(rate_fields(price.rate))
                };
                api::prices::create(
                    engine,
                    &admin(),
                    proto::CreatePriceRequest { metric: metric.clone(), price: Some(dated) },
                )
                .await?;
            } else {
                let request = proto::ListPricesRequest { metric: metric.clone(), user_id: user_id.unwrap_or_default() };
                let listed = api::prices::list(engine, &admin(), request).await?.prices;
                let id = listed.into_iter().find(|it| it.effective_from == effective_from).unwrap().id;
                api::prices::delete(engine, &admin(), proto::DeletePriceRequest { metric: metric.clone(), id }).await?;
            }
            self.tick(1);
        }
        for place in 0..self.model.entries.len() {
            let entry = &self.model.entries[place];
            (entry.usage.metric == price.metric && entry.at >= price.from).then(|| self.model.touch(place));
        }
        self.lose_track_of_deleted_wallets();
        self.model.prices.retain(|it| (it.metric, it.root, it.from) != (price.metric, price.root, price.from));
        self.model.prices.extend(sets.then_some(price));
        Ok(())
    }

    async fn relink(&mut self, budget: Metric) -> Result<()> {
        self.tell_twin().await?;
        let model = &mut self.model;
        if model.links.remove(&budget).is_none() {
            let counts_from = match (budget, model.windows[&budget]) {
                (Metric::Wallet, _) | (_, "prepaid") => Micros::MAX,
                // By then every user's cycle had begun.
                (_, "billing_cycle") => bucket_of(model.now - 32 * DAY),
                _ => model.window(budget, TWIN, model.now).0,
            };
            model.links.insert(budget, counts_from);
        }
        self.update(budget, "sources").await
    }

    async fn remake(&mut self, metric: Metric) -> Outcome {
        self.tell_twin().await?;
        let budgets: Vec<_> = self.model.links.keys().copied().filter(|_| metric == Metric::Tokens).collect();
        for &budget in &budgets {
            self.relink(budget).await?;
        }
        for place in 0..self.model.entries.len() {
            let entry = self.model.entries[place].clone();
            if matches!(entry.kind, Kind::Hold { on, .. } if on == metric) && self.model.is_held(&entry) {
                self.release(metric, entry.key.clone()).await?;
                self.model.entries[place].kind = Kind::Released;
            }
            if self.model.is_held(&entry)
                && (entry.usage.metric == metric || self.model.entries[place].kind != entry.kind)
            {
                self.release_twins(place).await?;
            }
        }
        let credit = [self.credit(ROOTS[0]).await?, self.credit(ROOTS[1]).await?];
        if let Err(refusal) = self.delete(metric).await {
            prop_assert_eq!(refusal.code, Code::MetricInUse);
            self.close_next(None, self.model.now, None).await?;
            self.delete(metric).await?;
        }
        self.lose_track_of_deleted_wallets();
        for (root, credit) in ROOTS.into_iter().zip(credit) {
            let stands = if metric == Metric::Wallet { credit } else { Some(self.billed(root).await?[&metric]) };
            self.written_off.insert((root, metric), stands);
        }
        for place in 0..self.model.entries.len() {
            if self.model.entries[place].usage.metric == metric {
                self.model.touch(place);
                (self.model.entries[place].kind, self.model.entries[place].key) = (Kind::Released, String::new());
            }
            self.model.entries[place].feeds.retain(|&budget| budget != metric);
        }
        let Model { grants, prices, limits, anchors, sealed, .. } = &mut self.model;
        sealed.remove(&metric);
        grants.retain(|grant| grant.metric != metric);
        prices.retain(|price| price.metric != metric);
        limits.retain(|limit| limit.0 != metric);
        anchors.retain(|key, _| key.0 != metric);
        self.create(metric).await?;
        for budget in budgets {
            self.relink(budget).await?;
        }
        Ok(())
    }

    async fn erase(&mut self, erased: User) -> Outcome {
        let parent = erased.rsplit_once('/').map(|(parent, _)| parent);
        for place in 0..self.model.entries.len() {
            if is_within(self.model.entries[place].usage.user, erased) {
                let is_held = self.model.is_held(&self.model.entries[place]);
                if is_held {
                    self.release_twins(place).await?;
                }
                let entry = &mut self.model.entries[place];
                entry.kind = if is_held || parent.is_none() { Kind::Released } else { entry.kind };
                (entry.usage.user, entry.key) = (parent.unwrap_or(erased), String::new());
            }
        }
        for user in with_twin(erased) {
            api::users::erase(&self.engines[1], &admin(), proto::EraseRequest { user_id: self.id(user) }).await?;
        }
        let Model { grants, prices, limits, anchors, alarms, revised, .. } = &mut self.model;
        grants.retain(|grant| !is_within(grant.user, erased));
        prices.retain(|price| price.root != Some(erased));
        limits.retain(|limit| !is_within(limit.1, erased));
        anchors.retain(|key, _| key.1 != erased);
        alarms.retain(|alarm| !is_within(alarm.0, erased));
        revised.remove(erased);
        if root(erased) == erased {
            let billed = self.billed(erased).await?;
            self.written_off.extend(billed.into_iter().map(|(metric, amount)| ((erased, metric), Some(amount))));
            for metric in LIMITED {
                self.set_term(metric, TWIN, "hard_limit", json!(1_000_000)).await?;
            }
        }
        Ok(())
    }
}
