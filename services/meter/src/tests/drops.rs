//! Drops a history's old events, or stops part of the way. The model keeps them all, so no figure may move.

use proptest::prop_assert;
use serde_json::json;
use snug_api::Result;
use snug_base::time::Micros;
use snug_proto::meter as proto;

use super::history::{DropStage, Metric, SOURCES};
use super::model::{Kind, Model};
use super::replay::{Replay, name};
use super::{DAY, Outcome, admin, mask, message, needs_dropped_events};
use crate::api;
use crate::engine::retention::{self, Cleared};
use crate::values::calendar::{BUCKET, bucket_of};

impl Model {
    pub fn has_sealed(&self, metric: Metric, at: Micros) -> bool {
        self.sealed.get(&metric).is_some_and(|&until| at < until)
    }

    /// Whether a new bound there can be refused.
    pub fn may_refuse(&self, bound: Micros) -> bool {
        bound != bucket_of(bound) && self.sealed.values().any(|&until| bound < until)
    }
}

impl Replay<'_> {
    pub async fn drop_events(&mut self, days: u32, stage: DropStage) -> Outcome {
        self.tell_twin().await?;
        let days = days.max(self.engines[0].config.max_event_age_days);
        for metric in SOURCES.into_iter().chain([Metric::Wallet, Metric::Cost]) {
            let request = proto::UpdateMetricRequest {
                name: name(metric),
                metric: Some(message(json!({"retain_days": days}))),
                update_mask: mask("retain_days"),
            };
            api::metrics::update(&self.engines[0], &admin(), request).await?;
            self.tick(1);
        }
        for metric in SOURCES.into_iter().chain([Metric::Wallet, Metric::Cost]) {
            let sealed = self.model.sealed.entry(metric).or_default();
            *sealed = bucket_of(self.model.now - Micros::from(days) * DAY).max(*sealed);
        }
        retention::seal(&self.engines[0], BUCKET).await?;
        self.tick(10);
        if stage > DropStage::Seal {
            self.finish_drop(stage).await?;
        }
        self.audit_limits(true).await
    }

    /// The other replica goes on with it, and then both do.
    pub async fn finish_drop(&mut self, stage: DropStage) -> Outcome {
        for engine in self.engines.iter().rev() {
            engine.catalog.fresh().await?;
            retention::split(engine).await?;
            self.tick(10);
        }
        if stage == DropStage::Delete {
            retention::delete(&self.engines[1], &mut Cleared::new()).await?;
            let Model { entries, sealed, .. } = &mut self.model;
            let events = entries.iter_mut().filter(|it| matches!(it.kind, Kind::Event | Kind::Voided));
            events.filter(|it| sealed.get(&it.usage.metric) > Some(&it.at)).for_each(|it| it.key.clear());
        }
        for (payer, period) in self.model.closed.clone() {
            self.audit_report(payer, period).await?;
        }
        Ok(())
    }

    /// `None` if it was refused, as it may be for one of these new bounds.
    pub fn unless_dropped<T>(
        &self,
        answer: Result<T>,
        bounds: &[Micros],
    ) -> Result<Option<T>, proptest::prelude::TestCaseError> {
        match answer {
            Err(error) if needs_dropped_events(&error) => {
                prop_assert!(bounds.iter().any(|&bound| self.model.may_refuse(bound)), "{:?}", error);
                Ok(None)
            }
            answer => Ok(Some(answer?)),
        }
    }
}
