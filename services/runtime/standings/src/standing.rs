//! What is published, and what it entitles a customer to.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use sha2::Sha256;
use snug_base::time::Micros;

/// It is stored as JSON.
#[derive(Default, Serialize, Deserialize)]
pub struct Standing {
    pub suspended: bool,
    /// The current one, and those that are due, in order.
    pub stays: Vec<Stay>,
}

/// Time on one package, or on none. It lasts until the next.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Stay {
    pub from: Micros,
    /// The package's key.
    pub package: Option<i64>,
}

/// A package's. An edit of them holds for all of its subscribers at once, so no standing has a copy.
#[derive(Clone, Default, PartialEq)]
pub struct Tiers {
    pub tier: Option<Arc<str>>,
    pub platform_tier: Option<Arc<str>>,
}

/// What holds for a customer now. The default is for one that has no standing, or cannot be looked up.
#[derive(Clone, Default)]
pub struct Entitlement {
    pub tiers: Tiers,
    /// When they may last have changed.
    pub since: Micros,
    pub suspended: bool,
}

impl Standing {
    /// The first also serves a clock that is just behind the meter's.
    pub(crate) fn stay(&self, now: Micros) -> Option<Stay> {
        self.stays.iter().rfind(|stay| stay.from <= now).or(self.stays.first()).copied()
    }
}

/// Of a customer's id.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Digest(u128);

impl Digest {
    pub fn of(customer: &str) -> Self {
        let hash = <Sha256 as sha2::Digest>::digest(customer);
        Self(u128::from_be_bytes(std::array::from_fn(|place| hash[place])))
    }

    pub fn parse(text: &str) -> Option<Self> {
        u128::from_str_radix(text, 16).ok().map(Self)
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", self.0)
    }
}
