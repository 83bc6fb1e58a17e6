//! Why a call failed.

use std::error::Error as _;

use tonic::{Code, Status};
use tonic_types::StatusExt;

use crate::decision::{Decision, SUSPENDED};
use crate::proto::admission::AdmitResponse;
use crate::proto::meter::BlockedBy;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A mistake that was found before anything was sent.
    #[error("{0}")]
    Invalid(String),
    /// A mistake that Snug found, such as `unauthorized`, `forbidden`, `plan_not_found` or `package_in_use`.
    #[error("{code}: {message}")]
    Refused { code: String, message: String },
    /// An outage. The call may have taken effect.
    #[error("Snug is unavailable: {0}")]
    Unavailable(String),
    /// The token function failed.
    #[error("could not get a token: {0}")]
    Token(String),
    /// The server did not say who is connected, so a caller's address cannot be known.
    #[error("to limit by address, serve the app with `into_make_service_with_connect_info::<snug_client::Peer>()`")]
    NoPeer,
    /// Its turn did not come in time, or never will.
    #[error("{}", why_denied(.0))]
    RateLimited(Box<Decision>),
    /// That many of a hold's events did not fit its commit, and were then not stored. The callback has had them.
    #[error("{0} of the hold's events were not stored")]
    Undelivered(usize),
    #[error("{message}")]
    QuotaExceeded {
        message: String,
        /// What the limit has room for, as a decimal.
        remaining: String,
        /// In RFC 3339.
        window_end: Option<String>,
        /// Under budgets or teams, whose limit it is.
        blocked_by: Option<BlockedBy>,
    },
    /// A hold was refused for this, and not for a limit.
    #[error("this customer is suspended")]
    Suspended,
    /// A request was refused, and has taken nothing. Its `reason()` says why, and its `headers` are for your reply.
    #[error("the request was not admitted: {}", .0.reason().as_str_name().trim_start_matches("REASON_").to_lowercase())]
    NotAdmitted(Box<AdmitResponse>),
}

fn why_denied(denial: &Decision) -> String {
    if denial.is_suspended() {
        return Error::Suspended.to_string();
    }
    format!("rate limited for {} s", denial.reset_after_seconds)
}

impl Error {
    pub(crate) fn coded(code: String, message: String) -> Self {
        match code.as_str() {
            "unavailable" | "internal" => Self::Unavailable(message),
            _ => Self::Refused { code, message },
        }
    }

    pub(crate) fn is_outage(&self) -> bool {
        matches!(self, Self::Unavailable(_))
    }

    pub(crate) fn is_refusal(&self, wanted: &str) -> bool {
        matches!(self, Self::Refused { code, .. } if code == wanted)
    }
}

impl From<Status> for Error {
    fn from(status: Status) -> Self {
        if let Some(own) = status.source().and_then(|source| source.downcast_ref::<Self>()) {
            return own.clone();
        }
        let message = status.message().to_owned();
        let Some(mut info) = status.get_details_error_info() else {
            // It is from the transport, or from a proxy.
            let code = match status.code() {
                Code::Unauthenticated => "unauthorized",
                Code::PermissionDenied => "forbidden",
                Code::NotFound | Code::Unimplemented => "not_found",
                Code::OutOfRange => "payload_too_large",
                _ => "unavailable",
            };
            return Self::coded(code.into(), message);
        };
        if info.reason != "quota_exceeded" {
            return Self::coded(info.reason, message);
        }
        let mut take = |name| info.metadata.remove(name);
        if take("reason").is_some_and(|reason| reason == SUSPENDED) {
            return Self::Suspended;
        }
        let blocker = take("blocked_by_metric").zip(take("blocked_by_user_id"));
        Self::QuotaExceeded {
            message,
            remaining: take("remaining").unwrap_or_default(),
            window_end: take("window_end"),
            blocked_by: blocker.map(|(metric, user_id)| BlockedBy { metric, user_id }),
        }
    }
}
