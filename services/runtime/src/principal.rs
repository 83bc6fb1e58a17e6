//! A caller, and its scopes.

use crate::{Code, Result};

/// The caller that a valid token names.
#[derive(Debug)]
pub struct Principal {
    /// The token's `sub`.
    pub id: String,
    /// Who owns the plans that this caller makes and sees.
    pub owner: String,
    pub(crate) scopes: Vec<String>,
}

#[derive(Clone, Copy)]
pub enum Scope {
    ThrottleAdmin,
    RateLimitAdmin,
    MeterAdmin,
    MeterDelegate,
}

impl Scope {
    /// The scope's own name, then those that include it.
    fn granted_by(self) -> &'static [&'static str] {
        match self {
            Self::ThrottleAdmin => &["throttle:admin", "admin"],
            Self::RateLimitAdmin => &["rate-limit:admin", "admin"],
            Self::MeterAdmin => &["meter:admin", "admin"],
            Self::MeterDelegate => &["meter:delegate", "meter:admin", "admin"],
        }
    }
}

impl Principal {
    /// A caller with no scopes.
    pub fn named(id: &str) -> Self {
        Self { id: id.to_owned(), owner: id.to_owned(), scopes: Vec::new() }
    }

    pub fn with(mut self, scope: Scope) -> Self {
        self.scopes.push(scope.granted_by()[0].to_owned());
        self
    }

    pub fn has(&self, scope: Scope) -> bool {
        self.scopes.iter().any(|held| scope.granted_by().contains(&held.as_str()))
    }

    pub fn require(&self, scope: Scope) -> Result<()> {
        if self.has(scope) {
            return Ok(());
        }
        Err(Code::Forbidden.because(format!("this needs a token with the {} scope", scope.granted_by()[0])))
    }
}
