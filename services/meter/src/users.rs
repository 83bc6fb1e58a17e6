//! Whom a call acts for, and what admins set for single users.

use snug_proto::meter::{CreateGrantRequest, CreateGrantResponse, User, Window as Period};
use snug_runtime::auth::{Principal, Scope};
use snug_runtime::{Code, Error, Result, telemetry, text};

use crate::amount::Amount;
use crate::ledger::{Action, Done, Operation};
use crate::meter::Meter;
use crate::quota::Terms;
use crate::store::Whose;

/// The user that a call names, or else the caller.
pub fn acting_for(caller: &Principal, user_id: String) -> Result<String> {
    if user_id.is_empty() || user_id == caller.id {
        return Ok(caller.id.clone());
    }
    caller.require(Scope::MeterDelegate)?;
    named(user_id)
}

fn named(user_id: String) -> Result<String> {
    text::name("user_id", &user_id, text::MAX_PRINCIPAL_BYTES).map(|()| user_id)
}

pub fn whose(caller: &Principal, user_id: String, all_users: bool) -> Result<Whose> {
    if !all_users {
        return acting_for(caller, user_id).map(Whose::User);
    }
    caller.require(Scope::MeterDelegate)?;
    if user_id.is_empty() { Ok(Whose::Everyone) } else { Err(Error::invalid("give user_id or all_users, not both")) }
}

fn no_terms(user: &str) -> Error {
    Code::NotFound.because(format!("the user {user:?} has no limits of its own for this metric"))
}

impl Meter {
    pub async fn user(&self, metric: &str, user_id: String) -> Result<User> {
        let (metric, user) = (self.metrics.get(metric).await?, named(user_id)?);
        Ok(self.queries.standing(&metric, &user).await?.terms.ok_or_else(|| no_terms(&user))?.message(&user))
    }

    /// Replaces a user's terms, or with `None` deletes them. It goes through the ledger, since decisions depend on them.
    pub async fn set_user(
        &self,
        admin: &Principal,
        metric: &str,
        user_id: String,
        wanted: Option<User>,
    ) -> Result<Option<User>> {
        let (metric, user) = (self.metrics.get(metric).await?, named(user_id)?);
        if wanted.as_ref().is_some_and(|wanted| !wanted.user_id.is_empty() && wanted.user_id != user) {
            return Err(Error::invalid("the body's user_id is not the one being set"));
        }
        let terms = wanted.map(|wanted| Terms::new(wanted, metric.quota())).transpose()?;
        let operation =
            Operation { metric: metric.clone(), user: user.clone(), action: Action::SetTerms(terms.clone()) };
        let Done::TermsSet { before } = self.ledger.run_one(operation).await? else {
            return Err(Error::internal("setting terms had another action's outcome"));
        };
        let [before, after] = [before, terms].map(|terms| terms.map(|terms| terms.message(&user)));
        before.as_ref().or(after.as_ref()).ok_or_else(|| no_terms(&user))?;
        telemetry::audit(admin, "meter user", &format!("{} {user}", metric.name), before.as_ref(), after.as_ref());
        Ok(after)
    }

    pub async fn grant(&self, admin: &Principal, request: CreateGrantRequest) -> Result<CreateGrantResponse> {
        let (metric, user, key) =
            (self.metrics.get(&request.metric).await?, named(request.user_id)?, request.idempotency_key);
        if metric.quota().period != Period::Prepaid {
            return Err(Error::invalid("a grant needs a metric whose quota's window is prepaid"));
        }
        text::name("idempotency_key", &key, text::MAX_KEY_BYTES)?;
        let action = Action::Grant { key: key.clone(), units: Amount::parse("units", &request.units)? };
        let Done::Granted { grant, total, duplicate } =
            self.ledger.run_one(Operation { metric, user: user.clone(), action }).await?
        else {
            return Err(Error::internal("a grant had another action's outcome"));
        };
        if !duplicate {
            telemetry::audit(
                admin,
                "meter grants",
                &format!("{} {user}", request.metric),
                Some(total - grant.units),
                Some(total),
            );
        }
        let (units, created_at) = (grant.units.into(), snug_proto::timestamp(grant.created_at));
        Ok(CreateGrantResponse {
            user_id: user,
            units,
            idempotency_key: key,
            total_granted: total.into(),
            created_at,
            duplicate,
        })
    }
}
