//! Whether some units would fit a user's budget. It changes nothing, so it may read a copy.

use snug_proto::meter::{CheckRequest, CheckResponse};
use snug_runtime::Result;
use snug_runtime::auth::Principal;

use crate::amount::Amount;
use crate::meter::Meter;
use crate::quota::limit_text;
use crate::users::acting_for;
use crate::window::Window;

impl Meter {
    pub async fn check(&self, caller: &Principal, request: CheckRequest) -> Result<CheckResponse> {
        let user = acting_for(caller, request.user_id)?;
        let metric = self.metrics.get(&request.metric).await?;
        let planned = Amount::optional("planned_units", &request.planned_units)?.unwrap_or_default();
        let (quota, now) = (metric.quota(), self.clock.now());

        let copy = self.copies.read(metric.id, &user, now).await;
        let (standing, window, balance) =
            match copy.filter(|copy| copy.window == quota.window(now, copy.standing.anchor())) {
                Some(copy) => (copy.standing, copy.window, copy.balance),
                None => {
                    let standing = self.queries.standing(&metric, &user).await?;
                    let window = quota.window(now, standing.anchor());
                    (standing, window, self.queries.balance(&metric, &user, window).await?)
                }
            };
        let limits = quota.limits_for(&standing);
        let exceeds =
            |limit: Option<Amount>| limit.is_some_and(|limit| balance.used + balance.reserved + planned > limit);
        let bound = |at| snug_proto::timestamp(at).filter(|_| window != Window::default());
        Ok(CheckResponse {
            allowed: !(quota.enabled && exceeds(limits.hard)),
            current_usage: balance.used.into(),
            reserved_units: balance.reserved.into(),
            planned_units: planned.into(),
            soft_limit: limit_text(limits.soft),
            soft_limit_exceeded: exceeds(limits.soft),
            hard_limit: limit_text(limits.hard),
            hard_limit_exceeded: exceeds(limits.hard),
            window_start: bound(window.start),
            window_end: bound(window.end),
        })
    }
}
