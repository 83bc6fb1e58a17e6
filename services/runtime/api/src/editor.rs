//! A caller who changes something, and the version that the change was made for.

use std::fmt::Display;
use std::ops::Deref;
use std::sync::Arc;

use tonic::Request;

use crate::etag::{Etag, Etags};
use crate::principal::{self, Principal};
use crate::{Code, Result};

/// A store that takes one calls [`Editor::check`] in the transaction that writes.
#[derive(Clone)]
pub struct Editor {
    principal: Arc<Principal>,
    if_match: Option<Etags>,
    if_none_match: Option<Etags>,
}

impl Editor {
    /// As [`principal::open`], with the call's preconditions.
    pub fn open<T>(request: Request<T>) -> Result<(Self, T)> {
        let etags = |name: &str| {
            let values = request.metadata().as_ref().get_all(name).iter();
            let lines: Vec<_> = values.map(|line| String::from_utf8_lossy(line.as_bytes())).collect();
            (!lines.is_empty()).then(|| Etags::parse(&lines.join(",")))
        };
        let (if_match, if_none_match) = (etags("if-match"), etags("if-none-match"));
        principal::open(request).map(|(principal, message)| (Self { principal, if_match, if_none_match }, message))
    }

    /// Refuses the change unless the caller has seen the thing as it is. `current` is `None` if it does not exist.
    pub fn check(&self, what: impl Display, current: Option<Etag>) -> Result<()> {
        let fault = match (&self.if_match, &self.if_none_match, &current) {
            (Some(_), _, None) => "does not exist, so it has no etag to match",
            (Some(seen), _, Some(current)) if !seen.match_weakly(current) => {
                "has changed since it was read; read it again, and repeat the change"
            }
            (Some(seen), _, Some(current)) if !seen.match_strongly(current) => {
                "matches no weak etag; send the one in its data, without W/"
            }
            (_, Some(unwanted), Some(current)) if unwanted.match_weakly(current) => "already exists",
            _ => return Ok(()),
        };
        Err(Code::PreconditionFailed.because(format!("{what} {fault}")))
    }
}

/// One with no precondition.
impl From<Principal> for Editor {
    fn from(principal: Principal) -> Self {
        Self { principal: Arc::new(principal), if_match: None, if_none_match: None }
    }
}

impl Deref for Editor {
    type Target = Principal;

    fn deref(&self) -> &Principal {
        &self.principal
    }
}
