//! What a caller asks of a new key, checked against what the caller has.

use snug_api::principal::{NO_OWNER, Principal, Scope};
use snug_api::{Error, Result, text, zone};
use snug_base::time::Micros;
use snug_proto::keys::{Access, CreateKeyRequest};

const MAX_NAME_BYTES: usize = 256;
const MAX_SCOPE_BYTES: usize = 128;

pub struct KeySpec {
    pub name: String,
    pub sub: String,
    pub owner: String,
    pub scopes: Vec<String>,
    pub access: Access,
    pub bypass: bool,
    pub expires_at: Option<Micros>,
    pub is_link: bool,
}

impl KeySpec {
    pub fn new(maker: &Principal, request: CreateKeyRequest) -> Result<Self> {
        text::name("name", &request.name, MAX_NAME_BYTES)?;
        text::optional_name("sub", &request.sub, text::MAX_PRINCIPAL_BYTES)?;
        let access = text::choice("access", request.access, Access::Full)?;
        if access == Access::None && (!request.scopes.is_empty() || request.bypass == Some(true)) {
            return Err(Error::invalid(
                "a key with no access opens nothing in Snug, so it has no scopes and no bypass",
            ));
        }
        let (sub, owner) = if request.sub.is_empty() || request.sub == maker.id {
            (maker.id.clone(), maker.owner.clone())
        } else {
            maker.require(if access == Access::None { Scope::MeterCustomers } else { Scope::Admin })?;
            // Plans are private even from an admin, who would otherwise read them through such a key.
            (request.sub, NO_OWNER.to_owned())
        };
        let mut scopes = request.scopes;
        for scope in &scopes {
            check_scope(scope)?;
            maker.require_named(scope)?;
        }
        scopes.sort();
        scopes.dedup();
        let is_for_own_backend = access == Access::Use && sub == maker.id;
        let bypass = request.bypass.unwrap_or(is_for_own_backend && maker.has(Scope::RateLimitAdmin));
        if bypass {
            maker.require(Scope::RateLimitAdmin)?;
        }
        let expires_at = zone::instant("expires_at", request.expires_at)?;
        Ok(Self { name: request.name, sub, owner, scopes, access, bypass, expires_at, is_link: false })
    }

    /// The secret of a link to a customer's page. It reads what is that customer's, and has no plans.
    pub fn link(customer: &str, expires_at: Micros) -> Self {
        Self {
            name: "portal link".into(),
            sub: customer.into(),
            owner: NO_OWNER.into(),
            scopes: Vec::new(),
            access: Access::Read,
            bypass: false,
            expires_at: Some(expires_at),
            is_link: true,
        }
    }
}

fn check_scope(scope: &str) -> Result<()> {
    text::optional_name("a scope", scope, MAX_SCOPE_BYTES)?;
    if scope.is_empty() || scope.contains(char::is_whitespace) {
        return Err(Error::invalid(format!("each of scopes must be one word, not {scope:?}")));
    }
    Ok(())
}
