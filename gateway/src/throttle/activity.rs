//! A plan's activity. One route serves two calls, by whether it names a subject.

use axum::extract::State;
use serde::{Deserialize, Serialize};
use snug_proto::throttle::{GetActivityRequest, GetActivityResponse, ListDenialsRequest, ListDenialsResponse};
use utoipa::{IntoParams, ToSchema};

use crate::caller::Caller;
use crate::reply::{Envelope, Reply, ok};
use crate::request::{Path, Query};
use crate::routes::throttle::{Client, GET_ACTIVITY};
use crate::upstream::call;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ActivityQuery {
    /// How far back to look: 1 to 1,440. Defaults to 60.
    minutes: Option<i64>,
    /// Gives this subject's denials instead.
    subject: Option<String>,
}

#[derive(Serialize, ToSchema)]
#[serde(untagged)]
enum Activity {
    OfPlan(GetActivityResponse),
    OfSubject(ListDenialsResponse),
}

/// Says who was limited, when, and by what
#[utoipa::path(get, path = GET_ACTIVITY, tag = "Throttle", params(ActivityQuery),
    responses((status = 200, description = "The plan's activity, or the subject's denials", body = Envelope<Activity>)))]
pub async fn activity(
    mut throttle: State<Client>,
    caller: Caller,
    Path(plan_id): Path<String>,
    Query(ActivityQuery { minutes, subject }): Query<ActivityQuery>,
) -> Reply {
    ok(match subject {
        None => {
            Activity::OfPlan(call(throttle.get_activity(caller.asks(GetActivityRequest { plan_id, minutes }))).await?)
        }
        Some(subject) => {
            let request = ListDenialsRequest { plan_id, minutes, subject };
            Activity::OfSubject(call(throttle.list_denials(caller.asks(request))).await?)
        }
    })
}
