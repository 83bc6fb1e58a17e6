//! Putting an amount on a user's next statement, and listing those.

use snug_api::list::Page;
use snug_api::principal::Principal;
use snug_api::{Error, Result, text};
use snug_proto::meter::{
    self as proto, CreateChargeRequest, CreateChargeResponse, ListChargesRequest, ListChargesResponse,
};

use super::access::acting_for;
use crate::engine::Engine;
use crate::store::locks::{self, Timeout};
use crate::store::tables::charges;
use crate::values::money::{Currency, Money};
use crate::values::names::{Key, UserId};
use crate::values::price::Price;
use crate::values::statement::Charge;

pub async fn create(engine: &Engine, admin: &Principal, request: CreateChargeRequest) -> Result<CreateChargeResponse> {
    text::description(&request.description)?;
    if request.description.is_empty() {
        return Err(Error::invalid("description is required, since the statement shows it"));
    }
    let amount = match request.amount.strip_prefix('-') {
        Some(size) => -Money::from(Price::parse("the size of amount", size)?),
        None => Price::parse("amount", &request.amount)?.into(),
    };
    let charge = Charge {
        user: UserId::parse("user_id", request.user_id)?,
        key: Key::parse("idempotency_key", request.idempotency_key)?,
        currency: Currency::optional(&request.currency)?.unwrap_or_default(),
        description: request.description,
        created_at: engine.clock.now(),
        statement_id: None,
        amount,
    };
    let transaction = locks::begin(&engine.sql, Timeout::Usual).await?;
    locks::take(&transaction, [charge.user.customer()].into()).await?;
    if let Some(first) = charges::find(&transaction, &charge.user, &charge.key).await? {
        let differs = first.amount != charge.amount || first.currency != charge.currency;
        return Ok(CreateChargeResponse { differs, ..created(&first, true) });
    }
    charges::save(&transaction, std::slice::from_ref(&charge)).await?;
    transaction.commit().await?;
    snug_api::audit(admin, "meter charge", charge.user.as_ref(), None, Some(message(&charge)));
    Ok(created(&charge, false))
}

pub async fn list(engine: &Engine, caller: &Principal, request: ListChargesRequest) -> Result<ListChargesResponse> {
    let user = acting_for(caller, request.user_id)?;
    let page = Page::new(request.page, request.page_size);
    let charges = charges::list(&engine.sql, &user, page).await?.iter().map(message).collect();
    let total = charges::count(&engine.sql, &user).await?;
    Ok(ListChargesResponse { charges, total, page: page.number, page_size: page.size })
}

fn created(charge: &Charge, duplicate: bool) -> CreateChargeResponse {
    let proto::Charge { user_id, amount, currency, description, idempotency_key, created_at, statement_id } =
        message(charge);
    CreateChargeResponse {
        user_id,
        amount,
        currency,
        description,
        idempotency_key,
        created_at,
        statement_id,
        duplicate,
        differs: false,
    }
}

fn message(charge: &Charge) -> proto::Charge {
    proto::Charge {
        user_id: charge.user.to_string(),
        amount: charge.amount.to_string(),
        currency: charge.currency.name().to_owned(),
        description: charge.description.clone(),
        idempotency_key: charge.key.to_string(),
        created_at: snug_proto::timestamp(charge.created_at),
        statement_id: charge.statement_id.clone(),
    }
}
