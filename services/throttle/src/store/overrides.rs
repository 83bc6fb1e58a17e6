//! Overrides in SQL.

use sea_orm::ConnectionTrait;
use snug_bucket::{Limits, Sweep};
use snug_proto::throttle::Override;
use snug_runtime::auth::Principal;
use snug_runtime::telemetry::audit;
use snug_runtime::{Code, Error, Result};

use super::load::{self, MAX_OVERRIDES, find};
use super::plans::Plans;
use super::sweeps;
use crate::plan::{Plan, limits_message};

impl Plans {
    /// Sets an override, or with `None` deletes it.
    pub async fn set_override(
        &self,
        caller: &Principal,
        id: &str,
        subject: &str,
        limits: Option<Limits>,
    ) -> Result<()> {
        let known = self.get(&caller.owner, id).await.ok();
        let change = self.log.begin().await?;
        let sql = &self.sql;
        let mut plan = Plan::try_from(find(&change.transaction, &caller.owner, id).await?)?;
        plan.overrides = load::overrides(sql, &change.transaction, &plan, known.as_deref()).await?;
        let before = plan.overrides.get(subject);
        match (before, limits) {
            (None, None) => return Err(Code::NotFound.because(format!("the plan has no override for {subject:?}"))),
            (None, _) if plan.overrides.live_count() >= MAX_OVERRIDES as usize => {
                return Err(Error::invalid(format!("a plan may have at most {MAX_OVERRIDES} overrides")));
            }
            _ => {}
        }

        let upsert = "INSERT INTO throttle_overrides VALUES ($1, $2, $3, $4, $5) ON CONFLICT (space, subject) DO UPDATE \
            SET max_requests = excluded.max_requests, window_seconds = excluded.window_seconds, changed_at = excluded.changed_at";
        let [max, window] =
            [Limits::max_requests, Limits::window_seconds].map(|part| limits.map(part).map(i64::from).into());
        change
            .transaction
            .execute_raw(sql.statement(upsert, [plan.space.0.into(), subject.into(), max, window, change.at.into()]))
            .await?;
        if limits.is_none() {
            let deleted = "FROM throttle_overrides WHERE space = $1 AND max_requests IS NULL";
            let forget = format!(
                "DELETE {deleted} AND changed_at <= (SELECT changed_at {deleted} ORDER BY changed_at DESC LIMIT 1 OFFSET {MAX_OVERRIDES})"
            );
            change.transaction.execute_raw(sql.statement(forget, [plan.space.0.into()])).await?;
        }
        let shorter = plan.policy(subject).limits.window_seconds();
        plan.overrides.set(subject, (limits, change.at));
        let seconds = plan.policy(subject).limits.window_seconds();
        if seconds > shorter {
            sweeps::queue(&change, plan.space, Sweep::Keep { seconds }).await?;
        }

        let message = |limits| Override { subject: subject.to_owned(), limits: limits_message(limits) };
        let log = || audit(caller, "throttle override", id, before.map(message), limits.map(message));
        self.publish(change, caller, id, log).await
    }
}
