#![doc = include_str!("../README.md")]

mod builder;
mod check;
mod coalesce;
mod decision;
mod error;
mod hold;
mod layer;
mod link;
mod recorder;
mod slot;
mod snug;
mod subject;
mod usage;

pub use builder::Builder;
pub use check::Check;
pub use decision::Decision;
pub use error::{Error, Result};
pub use hold::{Hold, Reserve};
pub use layer::{RateLimit, RateLimitLayer};
pub use link::Transport;
pub use recorder::Undelivered;
pub use slot::Slot;
pub use snug::Snug;
pub use subject::subject;
pub use usage::{Amount, Usage};

/// Every message and client of the contracts.
pub mod proto {
    mod headers;

    pub mod keys {
        tonic::include_proto!("snug.keys.v1");
    }
    pub mod meter {
        tonic::include_proto!("snug.meter.v1");
    }
    pub mod platform_limiter {
        tonic::include_proto!("snug.platform_limiter.v1");
    }
    pub mod throttle {
        tonic::include_proto!("snug.throttle.v1");
    }
}
