//! The terms that admins set for single users, and erasing a user.

use snug_api::principal::Principal;
use snug_api::zone::instant;
use snug_api::{Audit, Code, Editor, Error, Result, mask};
use snug_proto::meter::{
    DeleteUserRequest, DeleteUserResponse, EraseRequest, EraseResponse, GetUserRequest, GetUserResponse,
    SetUserRequest, SetUserResponse, UpdateUserRequest, UpdateUserResponse, User,
};

use super::convert::{terms, user_message};
use crate::engine::{Engine, cycles, erasure};
use crate::ledger::actions::{Audited, ChangeTerms, TermsChanged};
use crate::store::splits;
use crate::store::tables::accounts;
use crate::values::names::{AccountId, UserId, Whose};
use crate::values::quota::{AccountTerms, Quota};

pub async fn get(engine: &Engine, _: &Principal, request: GetUserRequest) -> Result<GetUserResponse> {
    let metric = engine.catalog.get(&request.metric).await?;
    let account = AccountId { metric: metric.id, user: UserId::parse("user_id", request.user_id)? };
    let stored = accounts::load(engine.sql.reader(), vec![&account]).await?.remove(&account);
    let terms = stored.and_then(|stored| stored.terms).ok_or_else(|| no_terms(&account.user))?;
    Ok(GetUserResponse { user: Some(user_message(&account.user, terms)) })
}

pub async fn set(engine: &Engine, admin: &Editor, request: SetUserRequest) -> Result<SetUserResponse> {
    let user = UserId::parse("user_id", request.user_id)?;
    let wanted = body_for(&user, request.user)?;
    check_anchor(engine, &request.metric, &user, &wanted).await?;
    let replace = move |_: Option<&AccountTerms>, quota: &Quota| {
        let terms = terms(wanted.clone())?;
        check_tier(&terms, quota)?;
        Ok(Some(terms))
    };
    Ok(SetUserResponse { user: change(engine, admin, &request.metric, user, replace).await? })
}

pub async fn update(engine: &Engine, admin: &Editor, request: UpdateUserRequest) -> Result<UpdateUserResponse> {
    let user = UserId::parse("user_id", request.user_id)?;
    let changes = body_for(&user, request.user)?;
    let fields = request.update_mask.ok_or_else(|| Error::invalid("update_mask is required"))?;
    check_anchor(engine, &request.metric, &user, &changes).await?;
    let named = user.clone();
    let patch = move |stored: Option<&AccountTerms>, quota: &Quota| {
        let stored = stored.cloned().unwrap_or_default();
        let terms = terms(mask::apply(user_message(&named, stored.clone()), changes.clone(), &fields)?)?;
        // A user can be on a tier that has been removed since.
        if terms.tier != stored.tier {
            check_tier(&terms, quota)?;
        }
        Ok(Some(terms))
    };
    Ok(UpdateUserResponse { user: change(engine, admin, &request.metric, user, patch).await? })
}

pub async fn delete(engine: &Engine, admin: &Editor, request: DeleteUserRequest) -> Result<DeleteUserResponse> {
    let user = UserId::parse("user_id", request.user_id)?;
    let missing = no_terms(&user);
    let remove = move |stored: Option<&AccountTerms>, _: &Quota| stored.map(|_| None).ok_or_else(|| missing.clone());
    change(engine, admin, &request.metric, user, remove).await?;
    Ok(DeleteUserResponse { deleted: true })
}

pub async fn erase(engine: &Engine, admin: &Principal, request: EraseRequest) -> Result<EraseResponse> {
    let user = UserId::parse("user_id", request.user_id)?;
    // So that a job which is late changes no bill.
    cycles::close_due_for(engine, &user).await?;
    erasure::erase(engine, admin, &user).await?;
    Ok(EraseResponse { erased: true })
}

fn body_for(user: &UserId, body: Option<User>) -> Result<User> {
    let body = body.unwrap_or_default();
    if !body.user_id.is_empty() && body.user_id != user.as_ref() {
        return Err(Error::invalid("the body's user_id is not the one being set"));
    }
    Ok(body)
}

/// Returns the terms that result.
async fn change(
    engine: &Engine,
    admin: &Editor,
    metric: &str,
    user: UserId,
    edit: impl Fn(Option<&AccountTerms>, &Quota) -> Result<Option<AccountTerms>> + Send + Sync + 'static,
) -> Result<Option<User>> {
    let account = AccountId::new(engine.catalog.get(metric).await?.id, &user);
    let (editor, what) = (admin.clone(), format!("the user {:?}", user.as_ref()));
    let edit = move |stored: Option<&AccountTerms>, quota: &Quota| {
        let terms = edit(stored, quota)?;
        editor.check(&what, stored.map(AccountTerms::etag)).map(|()| terms)
    };
    let (audit, owner) = (Audit::new(admin, "meter user", format!("{metric} {user}")).about(&user), user.clone());
    let describe = move |TermsChanged { before, after }: &TermsChanged| {
        let [before, after] = [before, after].map(|terms| terms.clone().map(|terms| user_message(&owner, terms)));
        audit.clone().change(before, after)
    };
    let changed = engine.ledger.run(Audited::new(ChangeTerms { account, edit }, describe)).await?;
    Ok(changed.after.map(|terms| user_message(&user, terms)))
}

/// Refuses one that would start the current cycle inside a quarter hour whose events are dropped.
async fn check_anchor(engine: &Engine, metric: &str, user: &UserId, wanted: &User) -> Result<()> {
    let Some(anchor) = instant("billing_anchor", wanted.billing_anchor)? else { return Ok(()) };
    let catalog = engine.catalog.having([metric].into_iter()).await?;
    let metric = catalog.named(metric)?;
    // The quota may come to use it later.
    let start = metric.quota().cycles(anchor).window(engine.clock.now()).start;
    splits::check(engine.sql.reader(), &catalog.counted_by(metric.id), &Whose::User(user.clone()), &[start]).await
}

fn check_tier(terms: &AccountTerms, quota: &Quota) -> Result<()> {
    match terms.tier.as_ref().filter(|tier| !quota.tiers.contains_key(*tier)) {
        Some(tier) => Err(Error::invalid(format!("the metric's quota has no tier {tier:?}"))),
        None => Ok(()),
    }
}

fn no_terms(user: &UserId) -> Error {
    Code::NotFound.because(format!("the user {:?} has no limits of its own for this metric", user.as_ref()))
}
