//! Reading and changing one customer, and its subscription.

use snug_api::principal::Principal;
use snug_api::zone::instant;
use snug_api::{Editor, Error, Result, mask, text};
use snug_proto::meter::{
    self as proto, CancelSubscriptionRequest, CancelSubscriptionResponse, GetCustomerRequest, GetCustomerResponse,
    GetUpcomingRequest, GetUpcomingResponse, SubscribeRequest, SubscribeResponse, UpdateCustomerRequest,
    UpdateCustomerResponse,
};

use super::access::acting_for;
use super::profiles::{customer_id, customer_message, details, etag, no_customer};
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
    let row = profiles::rows(engine.sql.reader(), std::slice::from_ref(&user)).await?.remove(0);
    let profile = row.ok_or_else(|| no_customer(&user))?.profile(&engine.catalog.fresh().await?.packages)?;
    Ok(GetCustomerResponse { customer: Some(customer_message(&profile, engine.clock.now())) })
}

pub async fn upcoming(engine: &Engine, caller: &Principal, request: GetUpcomingRequest) -> Result<GetUpcomingResponse> {
    let user = readable(caller, request.id)?;
    let statements = cycles::upcoming(engine, &user).await?.ok_or_else(|| no_customer(&user))?;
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
    let profile = locked.commit(&[], wanted.suspended != before.suspended, engine.announcers).await?;
    let after = customer_message(&profile, now);
    // Its details are left out, since a log outlasts an erasure.
    if after.suspended != before.suspended {
        snug_api::audit(editor, "meter suspension", user.as_ref(), Some(before.suspended), Some(after.suspended));
    }
    Ok(UpdateCustomerResponse { customer: Some(after) })
}

pub async fn subscribe(engine: &Engine, caller: &Principal, request: SubscribeRequest) -> Result<SubscribeResponse> {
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
    caller: &Principal,
    request: CancelSubscriptionRequest,
) -> Result<CancelSubscriptionResponse> {
    let asked = Change { wanted: None, when: when(&request.when)?, prorates: request.prorate.unwrap_or(true) };
    let changed = change(engine, caller, &customer_id(request.id)?, &asked, request.dry_run).await?;
    Ok(CancelSubscriptionResponse { customer: changed.customer, statements: changed.statements })
}

async fn change(
    engine: &Engine,
    caller: &Principal,
    user: &UserId,
    asked: &Change,
    is_dry: bool,
) -> Result<SubscribeResponse> {
    let mut locked = LockedCustomer::open(&engine.catalog, user, Timeout::Usual).await?;
    if !locked.exists && asked.wanted.is_none() {
        return Err(no_customer(user));
    }
    let before = customer_message(&locked.profile, locked.now);
    let made = locked.change(asked).await?;
    let after = customer_message(&locked.profile, locked.now);
    let statements = made.iter().flatten().map(if is_dry { unsaved_message } else { statement_message }).collect();
    if let Some(made) = made.filter(|_| !is_dry) {
        locked.commit(&made, true, engine.announcers).await?;
        let state = |customer: &proto::Customer| Some((customer.subscription.clone(), customer.pending.clone()));
        snug_api::audit(caller, "meter subscription", user.as_ref(), state(&before), state(&after));
    }
    Ok(SubscribeResponse { customer: Some(after), statements })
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
