//! Snug's gRPC contracts. The generated messages are also REST's bodies: their options say how the two differ.

pub mod bounded;
pub mod codec;
mod headers;
pub mod json;
pub mod options;
pub mod shape;

pub use options::DESCRIPTORS;

/// `snug.throttle.v1`
pub mod throttle {
    tonic::include_proto!("snug.throttle.v1");
}

/// `snug.platform_limiter.v1`
pub mod platform_limiter {
    tonic::include_proto!("snug.platform_limiter.v1");
}

/// `snug.meter.v1`
pub mod meter {
    tonic::include_proto!("snug.meter.v1");

    /// A tier's or user's limit that lifts the one that it would inherit.
    pub const NO_LIMIT: &str = "none";
    /// A user's limit that is inherited again, where to leave it out would keep it.
    pub const INHERIT: &str = "inherit";
}

/// `snug.keys.v1`
pub mod keys {
    tonic::include_proto!("snug.keys.v1");
}

/// `snug.admission.v1`
pub mod admission {
    pub use self::nested::v1::*;

    /// The generated code finds other packages as `super::super::meter::v1`.
    mod nested {
        pub mod v1 {
            tonic::include_proto!("snug.admission.v1");
        }
    }
    mod meter {
        pub use crate::meter as v1;
    }
    mod throttle {
        pub use crate::throttle as v1;
    }
}

/// `snug.audit.v1`
pub mod audit {
    tonic::include_proto!("snug.audit.v1");
}

/// `snug.caller.v1`
pub mod caller {
    tonic::include_proto!("snug.caller.v1");
}

/// `snug.relay.v1`
pub mod relay {
    tonic::include_proto!("snug.relay.v1");

    /// In one request.
    pub const MAX_CALLS: usize = 64;
    pub const MAX_BYTES: usize = 64 << 10;
    /// On one stream.
    pub const MAX_UNANSWERED: usize = 1024;

    impl From<tonic::Status> for Failure {
        fn from(status: tonic::Status) -> Self {
            let details = status.details().to_vec().into();
            Self { code: status.code().into(), message: status.message().to_owned(), details }
        }
    }

    impl From<Failure> for tonic::Status {
        fn from(Failure { code, message, details }: Failure) -> Self {
            Self::with_details(code.into(), message, details)
        }
    }
}

/// `envoy.service.ratelimit.v3`
pub mod envoy {
    tonic::include_proto!("envoy.service.ratelimit.v3");
}

/// A time in Unix microseconds, as a message field.
pub fn timestamp(micros: i64) -> Option<prost_types::Timestamp> {
    let nanos = micros.rem_euclid(1_000_000) as i32 * 1000;
    Some(prost_types::Timestamp { seconds: micros.div_euclid(1_000_000), nanos })
}
