//! Overrides in SQL.

use sea_orm::ConnectionTrait;
use snug_api::{Editor, Result, audit};
use snug_proto::throttle as proto;
use snug_sql::Change;

use super::load::{self, find};
use super::plans::Plans;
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
        let sql = &self.sql;
        let mut plan = Plan::try_from(find(&change.transaction, &caller.owner, id).await?)?;
        plan.overrides = load::overrides(sql, &change.transaction, &plan, known.as_deref()).await?;
        plan.overrides.check_change(subject, choice.as_ref(), &plan.definition.tiers)?;
        caller.check(format_args!("the override for {subject:?}"), plan.overrides.get(subject).map(|it| it.etag()))?;
        match &choice {
            Some(choice) => self.write_override(&change, &plan, subject, choice).await?,
            None => self.write_deletion(&change, &plan, subject).await?,
        }

        let message = |plan: &Plan| plan.overrides.get(subject).map(|live| live.message());
        let (before, earlier) = (message(&plan), plan.terms(subject).limits);
        plan.overrides.set(subject, Entry { choice, changed_at: change.at });
        if let Some(seconds) = plan.terms(subject).limits.slower_than(&earlier) {
            sweeps::queue(sql, &change, plan.space, Sweep::KeepSubject { subject, seconds }).await?;
        }
        let after = message(&plan);
        let log = || audit(caller, "throttle override", id, before.as_ref(), after.as_ref());
        self.publish(change, caller, id, log).await?;
        Ok(after)
    }

    async fn write_override(&self, change: &Change, plan: &Plan, subject: &str, choice: &Choice) -> Result<()> {
        let json = versioned::write(&StoredChoice { choice: choice.clone() })?;
        let upsert = "INSERT INTO throttle_overrides (space, subject, choice, changed_at) VALUES ($1, $2, $3, $4) \
            ON CONFLICT (space, subject) DO UPDATE SET choice = excluded.choice, changed_at = excluded.changed_at";
        let values = [plan.space.0.into(), subject.into(), json.into(), change.at.into()];
        change.transaction.execute_raw(self.sql.statement(upsert, values)).await?;
        Ok(())
    }

    /// The row stays, with its time, until it is among the oldest of many.
    async fn write_deletion(&self, change: &Change, plan: &Plan, subject: &str) -> Result<()> {
        let empty = "UPDATE throttle_overrides SET choice = NULL, changed_at = $3 WHERE space = $1 AND subject = $2";
        let values = [plan.space.0.into(), subject.into(), change.at.into()];
        change.transaction.execute_raw(self.sql.statement(empty, values)).await?;
        let deleted = "FROM throttle_overrides WHERE space = $1 AND choice IS NULL";
        let forget = format!(
            "DELETE {deleted} AND changed_at <= (SELECT changed_at {deleted} ORDER BY changed_at DESC LIMIT 1 OFFSET {MAX_OVERRIDES})"
        );
        change.transaction.execute_raw(self.sql.statement(forget, [plan.space.0.into()])).await?;
        Ok(())
    }
}
