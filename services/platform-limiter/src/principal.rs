//! Who is metered.

use std::net::{IpAddr, Ipv6Addr};

use snug_api::principal::Principal;
use snug_api::{Error, Result, text};

const ADDRESS_PREFIX: &str = "ip:";

pub struct Metered {
    /// As it is shown, and as an admin assigns it.
    pub id: String,
    pub anonymous: bool,
    /// The request came with a key that spends no budget.
    pub bypass: bool,
    /// Its token could not be checked, so the same request may next be another principal's.
    pub provisional: bool,
}

impl Metered {
    pub fn named(id: String) -> Self {
        Self { id, anonymous: false, bypass: false, provisional: false }
    }

    pub fn caller(caller: &Principal) -> Self {
        Self { bypass: caller.has_bypass(), ..Self::named(caller.id.clone()) }
    }

    /// One subscriber has a whole IPv6 /64, so that is one caller.
    pub fn address(address: IpAddr) -> Self {
        let address = match address.to_canonical() {
            IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
            address => address,
        };
        Self { id: format!("{ADDRESS_PREFIX}{address}"), anonymous: true, bypass: false, provisional: false }
    }

    /// The principal that an admin means by `id`.
    pub fn from_id(id: String) -> Result<Self> {
        text::name("principal_id", &id, text::MAX_PRINCIPAL_BYTES)?;
        match id.strip_prefix(ADDRESS_PREFIX) {
            Some(address) => address.parse().map(Self::address).map_err(|_| {
                Error::invalid(format!(
                    "a principal_id that starts with {ADDRESS_PREFIX} must go on with one IP address"
                ))
            }),
            None => Ok(Self::named(id)),
        }
    }

    /// `None` for a `sub` that only looks like an address.
    pub fn assignable_id(&self) -> Option<&str> {
        (self.anonymous == self.id.starts_with(ADDRESS_PREFIX)).then_some(&self.id)
    }
}
