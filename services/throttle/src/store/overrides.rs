//! Overrides in SQL.

use sea_orm::sea_query::Expr;
use sea_orm::{ColumnTrait, EntityTrait, ExprTrait, IntoActiveModel, QueryFilter, QueryOrder, QuerySelect, QueryTrait};
use snug_api::{Audit, Editor, Result};
use snug_bucket::Space;
use snug_proto::throttle as proto;
use snug_sql::{Change, upsert};

use super::load::{self, find};
use super::plans::Plans;
use super::rows::overrides::{Column, Entity, Model};
use super::sweeps::{self, Sweep};
use crate::overrides::{Choice, Entry, MAX_OVERRIDES, StoredChoice};
use crate::plan::Plan;
use crate::versioned;

impl Plans {
    /// Sets an override, or with `None` deletes it, and returns it as it is stored.
    pub async fn set_override(
        &self,
        caller: &Editor,
        id: &str,
        subject: &str,
        choice: Option<Choice>,
    ) -> Result<Option<proto::Override>> {
        let known = self.get(&caller.owner, id).await.ok();
        let change = self.log.begin().await?;
        let mut plan = Plan::try_from(find(&change.transaction, &caller.owner, id).await?)?;
        plan.overrides = load::overrides(&change.transaction, &plan, known.as_deref()).await?;
        plan.overrides.check_change(subject, choice.as_ref(), &plan.definition.tiers)?;
        caller.check(format_args!("the override for {subject:?}"), plan.overrides.get(subject).map(|it| it.etag()))?;
        write(&change, plan.space, subject, choice.clone()).await?;
        if choice.is_none() {
            trim_deleted(&change, plan.space).await?;
        }

        let message = |plan: &Plan| plan.overrides.get(subject).map(|live| live.message());
        let (before, earlier) = (message(&plan), plan.terms(subject, &Default::default()).limits);
        plan.overrides.set(subject, Entry { choice, changed_at: change.at });
        if let Some(seconds) = plan.terms(subject, &Default::default()).limits.slower_than(&earlier) {
            sweeps::queue(&change, plan.space, Sweep::KeepSubject { subject, seconds }).await?;
        }
        let after = message(&plan);
        let audit = Audit::new(caller, "throttle override", id).change(before.as_ref(), after.as_ref());
        self.publish(change, caller, audit.about(plan.customer(subject).unwrap_or_default())).await?;
        Ok(after)
    }
}

async fn write(change: &Change, Space(space): Space, subject: &str, choice: Option<Choice>) -> Result<()> {
    let choice = choice.map(|choice| versioned::write(&StoredChoice { choice })).transpose()?;
    let row = Model { space, subject: subject.into(), choice, changed_at: change.at }.into_active_model();
    upsert(&change.transaction, row, &[Column::Choice, Column::ChangedAt]).await
}

/// A deleted override's row stays, with its time, until it is among the oldest of many.
async fn trim_deleted(change: &Change, Space(space): Space) -> Result<()> {
    let deleted = Column::Space.eq(space).and(Column::Choice.is_null());
    let times = Entity::find().filter(deleted.clone()).select_only().column(Column::ChangedAt);
    let cutoff = times.order_by_desc(Column::ChangedAt).offset(MAX_OVERRIDES as u64).limit(1).into_query();
    let oldest = deleted.and(Expr::col(Column::ChangedAt).lte(cutoff));
    Entity::delete_many().filter(oldest).exec(&change.transaction).await?;
    Ok(())
}
