//! The terms that admins set for single users.

use snug_proto::meter::{
    DeleteUserRequest, DeleteUserResponse, GetUserRequest, GetUserResponse, ListUsersRequest, ListUsersResponse,
    SetUserRequest, SetUserResponse, User,
};
use snug_runtime::auth::Principal;
use snug_runtime::{Code, Error, Result, listing, telemetry};

use super::convert::{terms, user_message};
use crate::engine::{Engine, Order};
use crate::ledger::actions::ChangeTerms;
use crate::store::tables::accounts;
use crate::values::names::{AccountId, UserId};
use crate::values::quota::{Quota, Terms};

pub async fn get(engine: &Engine, _: &Principal, request: GetUserRequest) -> Result<GetUserResponse> {
    let metric = engine.catalog.get(&request.metric).await?;
    let account = AccountId { metric: metric.id, user: UserId::parse("user_id", request.user_id)? };
    let standing = accounts::standing(engine.sql.reader(), &account).await?;
    let terms = standing.terms.ok_or_else(|| no_terms(&account.user))?;
    Ok(GetUserResponse { user: Some(user_message(&account.user, terms)) })
}

pub async fn list(engine: &Engine, _: &Principal, request: ListUsersRequest) -> Result<ListUsersResponse> {
    let listing = listing!(request, &["user_id"])?;
    let metric = engine.catalog.get(&request.metric).await?;
    let page = listing.page;
    let mut reply = ListUsersResponse { users: Vec::new(), total: 0, page: page.number, page_size: page.size };
    let visit = |user: UserId, terms: Terms| {
        if listing.matches(&format!("{user} {}", terms.tier.as_deref().unwrap_or_default())) {
            reply.total += 1;
            if reply.total > page.offset() && (reply.users.len() as i64) < page.size {
                reply.users.push(user_message(&user, terms));
            }
        }
    };
    let _turn = engine.long_reads.turn().await?;
    accounts::each_with_terms(&engine.sql, metric.id, listing.descending, visit).await?;
    Ok(reply)
}

pub async fn set(engine: &Engine, admin: &Principal, request: SetUserRequest) -> Result<SetUserResponse> {
    let user = UserId::parse("user_id", request.user_id)?;
    let wanted = request.user.unwrap_or_default();
    if !wanted.user_id.is_empty() && wanted.user_id != user.as_ref() {
        return Err(Error::invalid("the body's user_id is not the one being set"));
    }
    let replace = move |_: Option<&Terms>, quota: &Quota| {
        let terms = terms(wanted.clone())?;
        check_tier(&terms, quota)?;
        Ok(Some(terms))
    };
    Ok(SetUserResponse { user: change(engine, admin, &request.metric, user, replace).await? })
}

pub async fn delete(engine: &Engine, admin: &Principal, request: DeleteUserRequest) -> Result<DeleteUserResponse> {
    let user = UserId::parse("user_id", request.user_id)?;
    let missing = no_terms(&user);
    let remove = move |stored: Option<&Terms>, _: &Quota| stored.map(|_| None).ok_or_else(|| missing.clone());
    change(engine, admin, &request.metric, user, remove).await?;
    Ok(DeleteUserResponse { deleted: true })
}

/// Returns the terms that result.
async fn change(
    engine: &Engine,
    admin: &Principal,
    metric: &str,
    user: UserId,
    edit: impl Fn(Option<&Terms>, &Quota) -> Result<Option<Terms>> + Send + Sync + 'static,
) -> Result<Option<User>> {
    let order = Order { metric: engine.catalog.get(metric).await?, user: user.clone(), action: ChangeTerms(edit) };
    let changed = engine.ledger.run(order).await?;
    let before = changed.before.map(|terms| user_message(&user, terms));
    let after = changed.after.map(|terms| user_message(&user, terms));
    telemetry::audit(admin, "meter user", &format!("{metric} {user}"), before.as_ref(), after.as_ref());
    Ok(after)
}

fn check_tier(terms: &Terms, quota: &Quota) -> Result<()> {
    match terms.tier.as_ref().filter(|tier| !quota.tiers.contains_key(*tier)) {
        Some(tier) => Err(Error::invalid(format!("the metric's quota has no tier {tier:?}"))),
        None => Ok(()),
    }
}

fn no_terms(user: &UserId) -> Error {
    Code::NotFound.because(format!("the user {:?} has no limits of its own for this metric", user.as_ref()))
}
