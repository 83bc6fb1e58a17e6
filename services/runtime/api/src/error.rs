//! The API's errors, and the one place where they become gRPC statuses.

use std::collections::HashMap;
use std::fmt;

use snug_proto::meter::BlockedBy;
use tonic::Status;
use tonic_types::{ErrorDetails, StatusExt};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What a service's method returns.
pub type Reply<T> = Result<tonic::Response<T>, Status>;

macro_rules! codes {
    ($($variant:ident = $name:literal, $http:literal, $grpc:ident;)*) => {
        /// What went wrong, for a program.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Code {
            $($variant,)*
        }

        impl Code {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            fn row(self) -> (&'static str, u16, tonic::Code) {
                match self {
                    $(Self::$variant => ($name, $http, tonic::Code::$grpc),)*
                }
            }
        }
    };
}

codes! {
    InvalidValue = "invalid_value", 400, InvalidArgument;
    InvalidPlanId = "invalid_plan_id", 400, InvalidArgument;
    InvalidSubject = "invalid_subject", 400, InvalidArgument;
    InvalidCost = "invalid_cost", 400, InvalidArgument;
    PlanLimitExceeded = "plan_limit_exceeded", 400, InvalidArgument;
    Unauthorized = "unauthorized", 401, Unauthenticated;
    Forbidden = "forbidden", 403, PermissionDenied;
    NotFound = "not_found", 404, NotFound;
    PlanNotFound = "plan_not_found", 404, NotFound;
    TokenNotFoundOrExpired = "token_not_found_or_expired", 404, NotFound;
    MetricNotFound = "metric_not_found", 404, NotFound;
    ReservationNotFound = "reservation_not_found", 404, NotFound;
    PackageNotFound = "package_not_found", 404, NotFound;
    MethodNotAllowed = "method_not_allowed", 405, Unimplemented;
    PlanAlreadyExists = "plan_already_exists", 409, AlreadyExists;
    MetricAlreadyExists = "metric_already_exists", 409, AlreadyExists;
    AlreadyExists = "already_exists", 409, AlreadyExists;
    TierInUse = "tier_in_use", 409, FailedPrecondition;
    MetricInUse = "metric_in_use", 409, FailedPrecondition;
    PackageInUse = "package_in_use", 409, FailedPrecondition;
    TrialUsed = "trial_used", 409, FailedPrecondition;
    PeriodClosed = "period_closed", 409, FailedPrecondition;
    PeriodGap = "period_gap", 409, FailedPrecondition;
    PreconditionFailed = "precondition_failed", 412, Aborted;
    PayloadTooLarge = "payload_too_large", 413, OutOfRange;
    RateLimited = "rate_limited", 429, ResourceExhausted;
    QuotaExceeded = "quota_exceeded", 429, ResourceExhausted;
    Internal = "internal", 500, Internal;
    Unavailable = "unavailable", 503, Unavailable;
}

impl Code {
    pub fn name(self) -> &'static str {
        self.row().0
    }

    pub fn http_status(self) -> u16 {
        self.row().1
    }

    /// An error of this kind, with a message for a person.
    pub fn because(self, message: impl Into<String>) -> Error {
        let mut message = message.into();
        // A message can quote the caller's input, and gRPC carries it in headers, which peers keep small.
        if message.len() > MAX_TEXT_BYTES {
            message.truncate(message.floor_char_boundary(MAX_TEXT_BYTES));
            message.push('…');
        }
        Error { code: self, message, reason: None, headroom: None }
    }
}

const MAX_TEXT_BYTES: usize = 600;

/// A failure that the caller is told about.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub code: Code,
    pub message: String,
    /// A finer cause, where one code has several.
    pub reason: Option<String>,
    /// Beside `quota_exceeded`.
    pub headroom: Option<Box<Headroom>>,
}

/// What a quota would still take, and until when.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Headroom {
    /// A decimal.
    pub remaining: String,
    /// RFC 3339. A prepaid quota has none.
    pub window_end: Option<String>,
    /// Where it could be another's quota than the one that was asked.
    pub blocked_by: Option<BlockedBy>,
}

impl Error {
    /// Says in which part of the request the fault is.
    pub fn within(self, part: impl fmt::Display) -> Self {
        Self { message: format!("{part}: {}", self.message), ..self }
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Code::InvalidValue.because(message)
    }

    pub fn unavailable(message: impl Into<String>) -> Self {
        Code::Unavailable.because(message)
    }

    /// A fault in Snug itself. The cause goes to the log, not to the caller.
    pub fn internal(cause: impl fmt::Display) -> Self {
        tracing::error!(%cause, "internal error");
        Code::Internal.because("something went wrong in the server; its log has the cause")
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

impl From<Error> for Status {
    fn from(error: Error) -> Self {
        let (name, _, code) = error.code.row();
        let mut metadata = HashMap::new();
        metadata.extend(error.reason.map(|reason| ("reason".to_owned(), reason)));
        if let Some(headroom) = error.headroom {
            metadata.insert("remaining".to_owned(), headroom.remaining);
            metadata.extend(headroom.window_end.map(|end| ("window_end".to_owned(), end)));
            if let Some(BlockedBy { metric, user_id }) = headroom.blocked_by {
                metadata.extend([("blocked_by_metric".to_owned(), metric), ("blocked_by_user_id".to_owned(), user_id)]);
            }
        }
        Status::with_error_details(code, error.message, ErrorDetails::with_error_info(name, "snug", metadata))
    }
}

impl From<Status> for Error {
    fn from(status: Status) -> Self {
        if let Some(mut info) = status.get_details_error_info()
            && let Some(&code) = Code::ALL.iter().find(|code| code.name() == info.reason)
        {
            let mut take = |name| info.metadata.remove(name);
            let blocker = take("blocked_by_metric").zip(take("blocked_by_user_id"));
            let blocked_by = blocker.map(|(metric, user_id)| BlockedBy { metric, user_id });
            let headroom = take("remaining")
                .map(|remaining| Box::new(Headroom { remaining, window_end: take("window_end"), blocked_by }));
            return Self { code, message: status.message().to_owned(), reason: take("reason"), headroom };
        }
        // Without an `ErrorInfo`, the status came from the transport and not from a service.
        match status.code() {
            tonic::Code::OutOfRange => Code::PayloadTooLarge.because(status.message()),
            _ => Self::unavailable(format!("the service cannot be reached: {}", status.message())),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_code_survives_grpc() {
        for &code in Code::ALL {
            let blocked_by = Some(BlockedBy { metric: "m".into(), user_id: "u".into() });
            let headroom =
                Some(Box::new(Headroom { remaining: "0.5".into(), window_end: Some("then".into()), blocked_by }));
            let error = Error { reason: Some("why".into()), headroom, ..code.because("é") };
            assert_eq!(Error::from(Status::from(error.clone())), error);
        }
    }

    #[test]
    fn a_long_message_is_cut_between_characters() {
        assert_eq!(Error::invalid(format!("a{}", "é".repeat(9000))).message.chars().count(), 301);
    }
}
