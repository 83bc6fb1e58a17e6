//! The users, or a dimension's values, with the most usage.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use snug_proto::meter::{Entry, GetTopRequest, GetTopResponse};
use snug_runtime::auth::Principal;
use snug_runtime::{Result, text};

use super::grouping::grouping;
use super::total::{Held, Total};
use crate::api::access::whose;
use crate::api::range::{default_start, range};
use crate::engine::Engine;
use crate::store::usage::{Grouping, Question, Tally, tallies};
use crate::values::calendar;
use crate::values::metric::Aggregation;
use crate::values::units::Units;

pub async fn top(engine: &Engine, caller: &Principal, request: GetTopRequest) -> Result<GetTopResponse> {
    let by_user = matches!(request.by.as_str(), "" | "user");
    let all_users = request.all_users || (by_user && request.user_id.is_empty());
    let whose = whose(caller, request.user_id, all_users)?;
    let metric = engine.catalog.get(&request.metric).await?;
    let limit = text::number("limit", request.limit.unwrap_or(10), 1..=1000)? as usize;
    let range =
        range(&request.from, &request.to, &calendar::zone(&request.timezone)?, default_start(engine.clock.now()))?;
    // Here `user` is the default, so no dimension can take the name.
    let by = if by_user { Grouping::User } else { grouping("by", &request.by, &metric)? };

    let mut ranking =
        Ranking { aggregation: metric.definition.aggregation, limit, leaders: BTreeSet::new(), running: None };
    let question = Question { metric: &metric, whose: &whose, range, by: Some(by), by_bucket: false, by_price: false };
    let mut scan = engine.scans.begin(&caller.id).await?;
    tallies(&mut scan, question, |tally| ranking.add(&tally)).await?;
    ranking.close_running();
    let entry = |(Reverse(value), key): (Reverse<Units>, String)| Entry { key, value: value.into() };
    Ok(GetTopResponse { entries: ranking.leaders.into_iter().map(entry).collect() })
}

/// Tallies come in order of key, so only the leaders and one running total are held.
struct Ranking {
    aggregation: Aggregation,
    limit: usize,
    leaders: BTreeSet<(Reverse<Units>, String)>,
    running: Option<Running>,
}

#[derive(Default)]
struct Running {
    key: String,
    total: Total,
    held: Held,
}

impl Ranking {
    fn add(&mut self, tally: &Tally) -> Result<()> {
        if self.running.as_ref().is_some_and(|running| running.key != tally.key) {
            self.close_running();
        }
        let running = self.running.get_or_insert_with(|| Running { key: tally.key.clone(), ..Running::default() });
        running.total.add(tally, &mut running.held)
    }

    fn close_running(&mut self) {
        if let Some(Running { key, total, .. }) = self.running.take() {
            self.leaders.insert((Reverse(total.value(self.aggregation)), key));
        }
        if self.leaders.len() > self.limit {
            self.leaders.pop_last();
        }
    }
}
