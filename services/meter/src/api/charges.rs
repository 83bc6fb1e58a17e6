//! Putting an amount on a user's next statement, taking it back, and listing those.

use snug_api::list::Page;
use snug_api::principal::Principal;
use snug_api::{Audit, Code, Error, Result, text};
use snug_proto::meter::{
    self as proto, CreateChargeRequest, CreateChargeResponse, ListChargesRequest, ListChargesResponse,
    VoidChargeRequest, VoidChargeResponse,
};
use snug_sql::{Connection, Transaction};

use super::access::acting_for;
use crate::engine::Engine;
use crate::store::closing::members_among;
use crate::store::locks::{self, Timeout};
use crate::store::tables::{charges, statements};
use crate::values::money::{Currency, Money};
use crate::values::names::{Key, UserId};
use crate::values::price::Price;
use crate::values::statement::{Charge, ChargeState};

pub async fn create(engine: &Engine, admin: &Principal, request: CreateChargeRequest) -> Result<CreateChargeResponse> {
    text::description(&request.description)?;
    if request.description.is_empty() {
        return Err(Error::invalid("description is required, since the statement shows it"));
    }
    let amount = match request.amount.strip_prefix('-') {
        Some(size) => -Money::from(Price::parse("the size of amount", size)?),
        None => Price::parse("amount", &request.amount)?.into(),
    };
    let (user, key) =
        (UserId::parse("user_id", request.user_id)?, Key::parse("idempotency_key", request.idempotency_key)?);
    let currency = Currency::optional(&request.currency)?;
    let transaction = lock(engine, &user).await?;
    if let Some(first) = charges::find(&transaction, &user, &key).await? {
        let differs = first.amount != amount || currency.is_some_and(|currency| currency != first.currency);
        return Ok(CreateChargeResponse { differs, ..created(&first, true) });
    }
    let currency = match currency {
        Some(currency) => currency,
        None => statements::last_currency(&transaction, &payer(engine, &transaction, &user).await?)
            .await?
            .unwrap_or_default(),
    };
    let (description, created_at) = (request.description, engine.clock.now());
    let charge = Charge { user, key, amount, currency, description, created_at, state: ChargeState::Unbilled };
    charges::save(&transaction, std::slice::from_ref(&charge)).await?;
    transaction.audit(created_at, audit(admin, &charge.user).change(None, Some(message(&charge)))).await?;
    transaction.commit().await?;
    Ok(created(&charge, false))
}

pub async fn void(engine: &Engine, admin: &Principal, request: VoidChargeRequest) -> Result<VoidChargeResponse> {
    let (user, key) =
        (UserId::parse("user_id", request.user_id)?, Key::parse("idempotency_key", request.idempotency_key)?);
    let transaction = lock(engine, &user).await?;
    let missing = || Code::NotFound.because(format!("this user has no charge {:?}", key.as_ref()));
    let before = charges::find(&transaction, &user, &key).await?.ok_or_else(missing)?;
    let after = Charge { state: ChargeState::Voided, ..before.clone() };
    match &before.state {
        ChargeState::Voided => {}
        ChargeState::Billed(id) => {
            let why = format!("this charge is on the statement {id}; undo it with a charge of the opposite amount");
            return Err(Code::PeriodClosed.because(why));
        }
        ChargeState::Unbilled => {
            charges::save(&transaction, std::slice::from_ref(&after)).await?;
            transaction.audit(engine.clock.now(), audit(admin, &user).change(Some(message(&before)), None)).await?;
            transaction.commit().await?;
        }
    }
    Ok(VoidChargeResponse { voided: true, charge: Some(message(&after)) })
}

pub async fn list(engine: &Engine, caller: &Principal, request: ListChargesRequest) -> Result<ListChargesResponse> {
    let user = acting_for(caller, request.user_id)?;
    let page = Page::new(request.page, request.page_size);
    let charges = charges::list(&engine.sql, &user, page).await?.iter().map(message).collect();
    let total = charges::count(&engine.sql, &user).await?;
    Ok(ListChargesResponse { charges, total, page: page.number, page_size: page.size })
}

fn audit(admin: &Principal, user: &UserId) -> Audit {
    Audit::new(admin, "meter charge", user).about(user)
}

async fn lock(engine: &Engine, user: &UserId) -> Result<Transaction> {
    let transaction = locks::begin(&engine.sql, Timeout::Usual).await?;
    locks::take(&transaction, [user.customer()].into()).await?;
    Ok(transaction)
}

/// Whose statement a user's charges are on.
pub(super) async fn payer(engine: &Engine, on: &impl Connection, user: &UserId) -> Result<UserId> {
    let is_member = !members_among(on, &engine.catalog.copy(), [user].into()).await?.is_empty();
    Ok(if is_member { UserId::trusted(user.root()) } else { user.clone() })
}

fn created(charge: &Charge, duplicate: bool) -> CreateChargeResponse {
    let proto::Charge { user_id, amount, currency, description, idempotency_key, created_at, statement_id, voided } =
        message(charge);
    CreateChargeResponse {
        user_id,
        amount,
        currency,
        description,
        idempotency_key,
        created_at,
        statement_id,
        voided,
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
        statement_id: if let ChargeState::Billed(id) = &charge.state { Some(id.clone()) } else { None },
        voided: charge.state == ChargeState::Voided,
    }
}
