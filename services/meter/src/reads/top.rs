//! The users, or a dimension's values, with the most usage.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use snug_proto::meter::{Entry, GetTopRequest, GetTopResponse};
use snug_runtime::auth::Principal;
use snug_runtime::{Result, text};

use super::total::{Held, Total};
use super::{range, split_by};
use crate::meter::Meter;
use crate::store::{Split, Tally};
use crate::users::whose;
use crate::window;

impl Meter {
    pub async fn top(&self, caller: &Principal, request: GetTopRequest) -> Result<GetTopResponse> {
        let by = if request.by.is_empty() { "user" } else { &request.by };
        let all_users = request.all_users || (by == "user" && request.user_id.is_empty());
        let whose = whose(caller, request.user_id, all_users)?;
        let metric = self.metrics.get(&request.metric).await?;
        let limit = text::number("limit", request.limit.unwrap_or(10), 1..=1000)? as usize;
        let range = range(&request.from, &request.to, &window::zone(&request.timezone)?, self.clock.now())?;
        // Here `user` is the default, so no dimension can take the name.
        let split = if by == "user" { Split { user: true, ..Split::default() } } else { split_by("by", by, &metric)? };

        // Tallies come in order of key, so only the leaders and one running total are held.
        let (mut leaders, mut running) = (BTreeSet::new(), None::<(String, Total, Held)>);
        let mut rank = |finished: Option<(String, Total, Held)>| {
            leaders.extend(finished.map(|(key, total, _)| (Reverse(total.value(metric.definition.aggregation)), key)));
            if leaders.len() > limit {
                leaders.pop_last();
            }
        };
        let add = |tally: Tally| {
            rank(running.take_if(|(key, ..)| *key != tally.key));
            let (_, total, held) =
                running.get_or_insert_with(|| (tally.key.clone(), Total::default(), Held::default()));
            total.add(&tally, held)
        };
        let _turn = self.long_read().await?;
        self.queries.tallies(&metric, (&whose, &range), split, add).await?;
        rank(running);
        Ok(GetTopResponse {
            entries: leaders.into_iter().map(|(Reverse(value), key)| Entry { key, value: value.into() }).collect(),
        })
    }
}
