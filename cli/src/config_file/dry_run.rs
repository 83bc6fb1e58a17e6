//! Asks each service which of a file's changes it would refuse.

use anyhow::{Context, Result};
use serde_json::{Value, json};
use snug_api::{MAX_LARGE_MESSAGE_BYTES, MAX_MESSAGE_BYTES};
use snug_proto::options::{descriptor, max_entries};
use snug_proto::throttle::DryRunRequest;

use super::changes::Change;
use super::kinds::Kind;
use crate::api::{Api, METER_DRY_RUN, refusal};
use crate::typed;

/// The sections that a service has, and its route.
const SERVICES: [(&[Kind], &str); 3] = [
    (&[Kind::Plan, Kind::Override], "/api/v1/throttle/dry-run"),
    (&[Kind::Default, Kind::Tier, Kind::Module, Kind::Endpoint, Kind::User], "/admin/rate-limits/dry-run"),
    (&[Kind::Metric, Kind::Price, Kind::Package], METER_DRY_RUN),
];
/// Room for what surrounds the list.
const ENVELOPE_BYTES: usize = 1024;

pub fn refusals<'a>(api: &Api, changes: &'a [Change]) -> Result<Vec<(&'a Change, anyhow::Error)>> {
    let max_changes = descriptor::<DryRunRequest>().fields().map(|list| max_entries(&list)).sum();
    let mut refusals = Vec::new();
    for (kinds, route) in SERVICES {
        let own: Vec<_> = changes.iter().filter(|change| kinds.contains(&change.kind)).collect();
        // A change depends on those before it, so only the first ones can be tried without the rest.
        let max_bytes = if route == METER_DRY_RUN { MAX_LARGE_MESSAGE_BYTES } else { MAX_MESSAGE_BYTES };
        let mut bytes = ENVELOPE_BYTES;
        let fits = |message: &Value| {
            bytes += message.to_string().len() + 1;
            bytes <= max_bytes
        };
        let tried: Vec<_> = own.iter().take(max_changes).map(|change| message(change)).take_while(fits).collect();
        if let Some(first_untried) = own.get(tried.len()) {
            let (section, count) = (first_untried.kind.section(), own.len() - tried.len());
            eprintln!(
                "warning: one call cannot hold all changes, so the server has not tried {count}, from {section} on"
            );
        }
        if tried.is_empty() {
            continue;
        }
        let body = typed::to_json(&json!({ "changes": tried }));
        for refused in api.send_patiently(|| api.post(route).json(&body))?.items("refusals") {
            let change =
                own.get(refused.text("index").parse::<usize>()?).context("the server refused no change of ours")?;
            refusals.push((*change, refusal(refused)));
        }
    }
    Ok(refusals)
}

fn message(Change { kind, before, after, .. }: &Change) -> Value {
    let item = after.as_ref().or(before.as_ref()).unwrap_or(&Value::Null);
    let mut body = kind.body_of(item);
    if let Some(fields) = body.as_object_mut() {
        fields.retain(|name, _| after.is_some() || kind.naming_fields().contains(&name.as_str()));
        fields.extend(before.as_ref().and_then(|before| before.get("id")).map(|id| ("id".to_owned(), id.clone())));
    }
    let mut message = match kind {
        Kind::Override => json!({ "entry": body, "plan_id": kind.parent_of(item) }),
        Kind::Price => json!({ "price": body, "metric_name": kind.parent_of(item) }),
        _ => json!({ kind.noun(): body }),
    };
    message["delete"] = after.is_none().into();
    message
}
