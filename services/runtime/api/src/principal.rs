//! A caller, and what it may do.

use std::sync::Arc;

use snug_proto::keys::Access;

use crate::{Code, Error, Result};

/// The caller that a valid token names.
#[derive(Debug)]
pub struct Principal {
    /// The token's `sub`.
    pub id: String,
    /// Who owns the plans that this caller makes and sees. It is [`NO_OWNER`] for one that can have none.
    pub owner: String,
    pub scopes: Vec<String>,
    pub bearer: Bearer,
}

/// No token can name it, so it has no plans.
pub const NO_OWNER: &str = "";

/// What a caller has shown.
#[derive(Debug)]
pub enum Bearer {
    Jwt,
    Key { id: String, access: Access, bypass: bool, is_link: bool },
}

/// Snug's scopes. The one that a method needs is in its contract.
#[derive(Clone, Copy)]
pub enum Scope {
    Admin,
    ThrottleAdmin,
    RateLimitAdmin,
    MeterAdmin,
    MeterCustomers,
    MeterDelegate,
    KeysAdmin,
}

impl Scope {
    const ALL: [Self; 7] = [
        Self::Admin,
        Self::ThrottleAdmin,
        Self::RateLimitAdmin,
        Self::MeterAdmin,
        Self::MeterCustomers,
        Self::MeterDelegate,
        Self::KeysAdmin,
    ];

    fn name(self) -> &'static str {
        match self {
            Self::Admin => "admin",
            Self::ThrottleAdmin => "throttle:admin",
            Self::RateLimitAdmin => "rate-limit:admin",
            Self::MeterAdmin => "meter:admin",
            Self::MeterCustomers => "meter:customers",
            Self::MeterDelegate => "meter:delegate",
            Self::KeysAdmin => "keys:admin",
        }
    }
}

fn includes(held: &str, wanted: &str) -> bool {
    // Each includes those after it.
    let meter = [Scope::MeterAdmin, Scope::MeterCustomers, Scope::MeterDelegate].map(Scope::name);
    held == wanted || held == Scope::Admin.name() || meter.iter().skip_while(|it| **it != held).any(|it| *it == wanted)
}

fn word(access: Access) -> String {
    access.as_str_name().trim_start_matches("ACCESS_").to_lowercase()
}

impl Principal {
    /// A caller with no scopes.
    pub fn named(id: &str) -> Self {
        Self { id: id.to_owned(), owner: id.to_owned(), scopes: Vec::new(), bearer: Bearer::Jwt }
    }

    pub fn with(mut self, scope: Scope) -> Self {
        self.scopes.push(scope.name().to_owned());
        self
    }

    /// The id of the API key that the caller used.
    pub fn key_id(&self) -> Option<&str> {
        match &self.bearer {
            Bearer::Jwt => None,
            Bearer::Key { id, .. } => Some(id),
        }
    }

    /// Whether the caller used a key that spends no platform budget.
    pub fn has_bypass(&self) -> bool {
        matches!(self.bearer, Bearer::Key { bypass: true, .. })
    }

    /// Whether the caller has followed a link to a customer's page.
    pub fn has_link(&self) -> bool {
        matches!(self.bearer, Bearer::Key { is_link: true, .. })
    }

    pub fn has(&self, scope: Scope) -> bool {
        self.holds(scope.name())
    }

    /// The names of all that it has.
    pub fn granted(&self) -> impl Iterator<Item = &'static str> {
        Scope::ALL.into_iter().filter(|&scope| self.has(scope)).map(Scope::name)
    }

    /// The most that it can do, as a word.
    pub fn access(&self) -> String {
        word(if let Bearer::Key { access, .. } = self.bearer { access } else { Access::Full })
    }

    pub fn require(&self, scope: Scope) -> Result<()> {
        self.require_named(scope.name())
    }

    /// For a scope that a contract, a setting or a request names.
    pub fn require_named(&self, scope: &str) -> Result<()> {
        if self.holds(scope) {
            return Ok(());
        }
        Err(Code::Forbidden.because(format!("this needs a token with the {scope} scope")))
    }

    pub fn require_access(&self, needed: Access) -> Result<()> {
        match self.bearer {
            Bearer::Key { access, .. } if access < needed || access == Access::None => {
                let why = format!("this needs a key with {} access, and this one has {}", word(needed), word(access));
                Err(Code::Forbidden.because(why))
            }
            _ => Ok(()),
        }
    }

    fn holds(&self, scope: &str) -> bool {
        self.scopes.iter().any(|held| includes(held, scope))
    }
}

/// Splits a request into its message and its caller, whom its guard has left there.
pub fn open<T>(request: tonic::Request<T>) -> Result<(Arc<Principal>, T)> {
    let (_, mut extensions, message) = request.into_parts();
    Ok((extensions.remove().ok_or_else(|| Error::internal("a call has passed no guard"))?, message))
}
