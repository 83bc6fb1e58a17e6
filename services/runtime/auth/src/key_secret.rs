//! An API key's secret, and what is kept of it.

use std::borrow::Cow;
use std::fmt;

use hex::FromHex;
use sha2::{Digest as _, Sha256};
use snug_base::time::{Micros, SECOND};

const PREFIX: &str = "snug_";
/// No other key starts so, since `k` is no digit.
const CUSTOMERS_PREFIX: &str = "snug_ck_";
const TIME_DIGITS: usize = 9;
const HINT_DIGITS: usize = 4;

/// The prefix, the second of its making and 192 random bits, both in hexadecimal. Has no `Debug`, so that it cannot
/// reach a log.
pub struct KeySecret<'a>(Cow<'a, str>);

/// A secret has too many random bits to be guessed from this, so it needs neither salt nor a slow hash.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Digest([u8; 32]);

impl<'a> KeySecret<'a> {
    pub fn generate(now: Micros) -> Self {
        let random = hex::encode(rand::random::<[u8; 24]>());
        Self(format!("{PREFIX}{:0TIME_DIGITS$x}{random}", now / SECOND).into())
    }

    /// A key with no access has a form of its own, so that no process has to look one up to refuse it.
    pub fn generate_for_customer() -> Self {
        Self(format!("{CUSTOMERS_PREFIX}{}", hex::encode(rand::random::<[u8; 24]>())).into())
    }

    pub fn is_for_customer(&self) -> bool {
        self.0.starts_with(CUSTOMERS_PREFIX)
    }

    /// `None` for a token that is not meant as a key.
    pub fn new(token: &'a str) -> Option<Self> {
        token.starts_with(PREFIX).then_some(Self(token.into()))
    }

    pub fn digest(&self) -> Digest {
        Digest(Sha256::digest(&*self.0).into())
    }

    pub fn hint(&self) -> String {
        format!("{PREFIX}...{}", self.0.get(self.0.len() - HINT_DIGITS..).unwrap_or_default())
    }

    pub fn reveal(self) -> String {
        self.0.into_owned()
    }

    /// Only a claim, since anyone can write it.
    pub fn made_at(&self) -> Option<Micros> {
        let digits = self.0.get(PREFIX.len()..PREFIX.len() + TIME_DIGITS)?;
        Some(Micros::from_str_radix(digits, 16).ok()? * SECOND)
    }
}

impl Digest {
    pub fn parse(text: &str) -> Option<Self> {
        FromHex::from_hex(text).ok().map(Self)
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex::encode(self.0))
    }
}
