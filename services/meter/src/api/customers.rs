//! Reading and changing one customer, and its subscription.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::json;
use snug_api::principal::Principal;
use snug_api::zone::instant;
use snug_api::{Audit, Editor, Error, Result, mask, text};
use snug_proto::meter::{
    self as proto, CancelSubscriptionRequest, CancelSubscriptionResponse, GetCustomerRequest, GetCustomerResponse,
    GetUpcomingRequest, GetUpcomingResponse, SubscribeRequest, SubscribeResponse, UpdateCustomerRequest,
    UpdateCustomerResponse,
};

use super::access::acting_for;
use super::profiles::{customer_id, customer_message, customer_shown, details, etag, no_customer, subscription_etag};
use super::statement_lines::{statement_message, unsaved_message};
use crate::billing::{Change, Wanted, When};
use crate::engine::{Engine, cycles};
use crate::store::customers::LockedCustomer;
use crate::store::locks::Timeout;
use crate::store::tables::profiles;
use crate::values::names::UserId;

const MAX_SEATS: u32 = 1_000_000;

pub async fn get(engine: &Engine, caller: &Principal, request: GetCustomerRequest) -> Result<GetCustomerResponse> {
    let user = readable(caller, request.id)?;
    let row = profiles::find(engine.sql.reader(), &user).await?;
    let profile = row.ok_or_else(|| no_customer(&user))?.profile(&engine.catalog.fresh().await?.packages)?;
    Ok(GetCustomerResponse { customer: Some(customer_shown(caller, &profile, engine.clock.now())) })
}

pub async fn upcoming(engine: &Engine, caller: &Principal, request: GetUpcomingRequest) -> Result<GetUpcomingResponse> {
    let user = readable(caller, request.id)?;
    profiles::find(engine.sql.reader(), &user).await?.ok_or_else(|| no_customer(&user))?;
    let statements = cycles::upcoming(engine, &user).await?;
    Ok(GetUpcomingResponse { statements: statements.iter().map(unsaved_message).collect() })
}

pub async fn update(
    engine: &Engine,
    editor: &Editor,
    request: UpdateCustomerRequest,
) -> Result<UpdateCustomerResponse> {
    let (user, changes) = (customer_id(request.id)?, request.customer.unwrap_or_default());
    let fields = request.update_mask.ok_or_else(|| Error::invalid("update_mask is required"))?;
    if !changes.id.is_empty() && changes.id != user.as_ref() {
        return Err(Error::invalid("the body's id is not the one being changed"));
    }
    let mut locked = LockedCustomer::open(&engine.catalog, &user, Timeout::Usual).await?;
    editor.check(format_args!("the customer {:?}", user.as_ref()), locked.exists.then(|| etag(&locked.profile)))?;
    let (before, now) = (customer_message(&locked.profile, locked.now), locked.now);
    let wanted = mask::apply(before.clone(), changes, &fields)?;
    (locked.profile.details, locked.profile.suspended) = (details(&wanted)?, wanted.suspended);
    let audit = |what| Audit::new(editor, what, &user).about(&user);
    let [was, is] = [&before, &customer_message(&locked.profile, now)].map(details_shown);
    if was != is || !locked.exists {
        let audit = Audit { is_personal: true, ..audit("meter customer") };
        locked.transaction.audit(now, audit.change(Some(was).filter(|_| locked.exists), Some(is))).await?;
    }
    let [was, is] = [before.suspended, wanted.suspended];
    locked.transaction.audit(now, audit("meter suspension").change(Some(was), Some(is))).await?;
    let profile = locked.commit(&[], was != is, engine.announcers).await?;
    Ok(UpdateCustomerResponse { customer: Some(customer_message(&profile, now)) })
}

pub async fn subscribe(engine: &Engine, caller: &Editor, request: SubscribeRequest) -> Result<SubscribeResponse> {
    text::name("package", &request.package, usize::MAX)?;
    let wanted = Wanted {
        version: request.version.map(|version| text::number("version", version, 1..=u32::MAX)).transpose()?,
        seats: request.seats.map(|seats| text::number("seats", seats, 1..=MAX_SEATS)).transpose()?,
        anchor: instant("billing_anchor", request.billing_anchor)?,
        package: request.package,
    };
    let asked = Change { wanted: Some(wanted), when: when(&request.when)?, prorates: request.prorate.unwrap_or(true) };
    change(engine, caller, &customer_id(request.id)?, &asked, request.dry_run).await
}

pub async fn cancel(
    engine: &Engine,
    caller: &Editor,
    request: CancelSubscriptionRequest,
) -> Result<CancelSubscriptionResponse> {
    let asked = Change { wanted: None, when: when(&request.when)?, prorates: request.prorate.unwrap_or(true) };
    let changed = change(engine, caller, &customer_id(request.id)?, &asked, request.dry_run).await?;
    Ok(CancelSubscriptionResponse { customer: changed.customer, statements: changed.statements })
}

async fn change(
    engine: &Engine,
    caller: &Editor,
    user: &UserId,
    asked: &Change,
    is_dry: bool,
) -> Result<SubscribeResponse> {
    let mut locked = LockedCustomer::open(&engine.catalog, user, Timeout::Usual).await?;
    if !locked.exists && asked.wanted.is_none() {
        return Err(no_customer(user));
    }
    let before = customer_message(&locked.profile, locked.now);
    // The customer's own etag serves too.
    let check =
        |etag| caller.check(format_args!("the subscription of {:?}", user.as_ref()), locked.exists.then_some(etag));
    check(subscription_etag(&before)).or_else(|refusal| check(etag(&locked.profile)).map_err(|_| refusal))?;
    let made = locked.change(asked).await?;
    let after = customer_message(&locked.profile, locked.now);
    let statements = made.iter().flatten().map(if is_dry { unsaved_message } else { statement_message }).collect();
    if let Some(made) = made.filter(|_| !is_dry) {
        let audit = Audit::new(caller, "meter subscription", user).about(user);
        locked
            .transaction
            .audit(locked.now, audit.change(subscription_shown(&before), subscription_shown(&after)))
            .await?;
        locked.commit(&made, true, engine.announcers).await?;
    }
    Ok(SubscribeResponse { customer: Some(after), statements })
}

/// The part of a customer that an edit of its details changes.
#[derive(PartialEq, Serialize)]
struct DetailsShown {
    name: Option<String>,
    email: Option<String>,
    address: String,
    #[serde(serialize_with = "snug_proto::json::write_values")]
    metadata: BTreeMap<String, String>,
}

fn details_shown(customer: &proto::Customer) -> DetailsShown {
    let proto::Customer { name, email, address, metadata, .. } = customer.clone();
    DetailsShown { name, email, address, metadata }
}

/// With no package, only the one that it is due to be on, if any.
fn subscription_shown(customer: &proto::Customer) -> Option<serde_json::Value> {
    let pending = || customer.pending.as_ref().map(|pending| json!({"package": null, "pending": pending}));
    customer.subscription.as_ref().map(|subscription| json!(subscription)).or_else(pending)
}

/// A customer can read its own.
fn readable(caller: &Principal, id: String) -> Result<UserId> {
    acting_for(caller, id.clone())?;
    customer_id(id)
}

fn when(text: &str) -> Result<Option<When>> {
    match text {
        "" => Ok(None),
        "now" => Ok(Some(When::Now)),
        "term_end" => Ok(Some(When::TermEnd)),
        _ => Err(Error::invalid(format!("when must be now or term_end, not {text:?}"))),
    }
}
