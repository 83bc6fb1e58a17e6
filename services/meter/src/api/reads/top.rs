//! The users, or a dimension's values, with the most usage.

use snug_api::principal::Principal;
use snug_api::range::range;
use snug_api::{Result, zone};
use snug_proto::meter::{Entry, GetTopRequest, GetTopResponse};

use super::grouping::{by_user, grouping};
use super::ranking::{Leader, Ranking};
use crate::api::access::read;
use crate::api::range::{default_start, readable};
use crate::engine::Engine;
use crate::engine::budget_usage::tallies;
use crate::store::usage::{Grouping, UsageQuery};
use crate::values::tally::Tally;

pub async fn top(engine: &Engine, caller: &Principal, request: GetTopRequest) -> Result<GetTopResponse> {
    let is_by_user = matches!(request.by.as_str(), "" | "user");
    let all_users = request.all_users || (is_by_user && request.user_id.is_empty());
    let (metric, whose) = read(engine, caller, &request.metric, request.user_id, all_users).await?;
    let mut ranking = Ranking::new(metric.definition.aggregation, request.limit.unwrap_or(10))?;
    let range = range(&request.from, &request.to, &zone::named(&request.timezone)?, default_start(engine.clock.now()))?;
    let range = readable(engine, &metric, &whose, range, &request.from).await?;
    // Here `user` is the default, so no dimension can take the name.
    let by = if is_by_user { by_user(&metric, &whose) } else { grouping("by", &request.by, &metric, &whose)? };

    let query = UsageQuery { by: Some(by), ..UsageQuery::of(&metric, &whose, range) };
    let mut scan = engine.scans.begin().await?;
    let is_ranked =
        |tally: &Tally| !tally.is_nameless() && !matches!(by, Grouping::Below(user) if user.as_ref() == tally.key);
    tallies(engine, &mut scan, query, |tally| if is_ranked(&tally) { ranking.add(&tally) } else { Ok(()) }).await?;
    let entry = |Leader { key, total }| Entry { key, value: total.into() };
    Ok(GetTopResponse { entries: ranking.leaders().map(entry).collect() })
}
