#![doc = include_str!("../README.md")]

mod admission;
mod background;
mod builder;
mod check;
mod coalesce;
mod decision;
mod denials;
mod error;
mod hold;
mod id;
mod layer;
mod link;
mod recorder;
mod slot;
mod snug;
mod subject;
mod token;
mod transport;
mod usage;
mod wait;

pub use admission::{Admit, Ticket};
pub use builder::Builder;
pub use check::Check;
pub use decision::Decision;
pub use error::{Error, Result};
pub use hold::{Hold, Reserve};
pub use id::Id;
pub use layer::{Peer, RateLimit, RateLimitLayer, by_address};
pub use recorder::Undelivered;
pub use slot::Slot;
pub use snug::Snug;
pub use subject::{Subject, subject};
pub use transport::Transport;
pub use usage::{Amount, Usage};

/// No lock here is held across a user's code, so a poisoned one still guards a whole value.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

/// Every message and client of the contracts.
pub mod proto {
    mod headers;

    pub use self::packages::snug::admission::v1 as admission;
    pub use self::packages::snug::audit::v1 as audit;
    pub use self::packages::snug::keys::v1 as keys;
    pub use self::packages::snug::meter::v1 as meter;
    pub use self::packages::snug::platform_limiter::v1 as platform_limiter;
    pub use self::packages::snug::throttle::v1 as throttle;

    /// Nested as the contracts are, since that is how one finds another.
    #[allow(dead_code, reason = "the options that the contracts import are generated too")]
    mod packages {
        include!(concat!(env!("OUT_DIR"), "/packages.rs"));
    }
}
