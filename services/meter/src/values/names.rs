//! The texts that name things, each a type of its own so that none can stand in for another.

use std::borrow::Borrow;
use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use snug_api::{Result, text};
use snug_base::time::{Micros, SECOND};

macro_rules! names {
    ($($(#[$doc:meta])* $Name:ident, at most $max:expr;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $Name(Arc<str>);

        impl $Name {
            pub fn parse(field: &str, text: String) -> Result<Self> {
                text::name(field, &text, $max)?;
                Ok(Self(text.into()))
            }

            /// For a text that Snug made, stored or has checked already.
            pub fn trusted(text: impl Into<Arc<str>>) -> Self {
                Self(text.into())
            }
        }

        impl From<&$Name> for String {
            fn from(name: &$Name) -> Self {
                name.as_ref().to_owned()
            }
        }

        impl AsRef<str> for $Name {
            fn as_ref(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $Name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(&self.0)
            }
        }
    )*};
}

names! {
    UserId, at most text::MAX_PRINCIPAL_BYTES;
    /// An idempotency key.
    Key, at most text::MAX_KEY_BYTES;
    ReservationId, at most text::MAX_KEY_BYTES;
}

/// Starts the last part of an erased member's id. No caller can write it.
pub const NAMELESS: char = '\u{1f}';

/// A hash of a team's root. Every key of the ledger leads with it, and it is what a transaction locks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Customer(pub u32);

impl From<Customer> for i64 {
    fn from(customer: Customer) -> Self {
        customer.0.into()
    }
}

impl Borrow<str> for UserId {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl UserId {
    /// In a team, the one above it.
    pub fn parent(&self) -> Option<Self> {
        self.0.rsplit_once('/').map(|(above, _)| Self(above.into()))
    }

    /// In a team, the one at its top.
    pub fn root(&self) -> &str {
        self.0.split('/').next().unwrap_or_default()
    }

    /// Whether it can be a customer's id.
    pub fn is_root(&self) -> bool {
        !self.0.contains('/')
    }

    pub fn customer(&self) -> Customer {
        Customer(snug_base::stable_hash([self.root().as_bytes()]))
    }

    pub fn is_below(&self, other: &str) -> bool {
        self.0.strip_prefix(other).is_some_and(|rest| rest.starts_with('/'))
    }
}

impl Key {
    /// For a row whose own key is forgotten.
    pub fn random() -> Self {
        Self::trusted(uuid::Uuid::new_v4().to_string())
    }

    pub fn numbered(&self, number: impl fmt::Display) -> Self {
        Self::trusted(format!("{self}:{number}"))
    }

    /// `None` if the text is empty.
    pub fn optional(text: String) -> Result<Option<Self>> {
        Ok(text::idempotency_key(text)?.map(Self::trusted))
    }

    /// The key as it is kept. No caller can write the mark on a user's own, so none can meet a delegate's.
    pub fn of(&self, author: Author) -> Self {
        match author {
            Author::Delegate => self.clone(),
            Author::User => Self::trusted(format!("\u{1f}{self}")),
        }
    }
}

/// Who writes to an account.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Author {
    /// The account's own, with no scope for others'.
    User,
    Delegate,
}

impl ReservationId {
    /// A version 8 UUID that starts with the customer, since a commit names no user. The hour comes next, so that new
    /// ids share a few pages of an index.
    pub fn random(customer: Customer, now: Micros) -> Self {
        let (new, hour) = (uuid::Uuid::new_v4(), now / (3600 * SECOND));
        let (_, _, random, more) = new.as_fields();
        let id = uuid::Uuid::from_fields(customer.0, hour as u16, random, more);
        Self::trusted(format!("rsv_{}", uuid::Builder::from_custom_bytes(id.into_bytes()).into_uuid()))
    }

    /// `None` for any other text, such as an id of format 1 or 2.
    pub fn customer(&self) -> Option<Customer> {
        let id = uuid::Uuid::try_parse(self.0.strip_prefix("rsv_")?).ok()?;
        (id.get_version_num() == 8).then(|| Customer(id.as_fields().0))
    }

    /// The key of the event that its commit records.
    pub fn event_key(&self) -> Key {
        Key(self.0.clone())
    }
}

/// The time of a metric's creation, so one that is made again starts empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct MetricId(pub i64);

impl MetricId {
    /// Where its plain commits are kept. They are summed as events are, and under this id no list or report finds them.
    pub fn of_commits(self) -> Self {
        Self(-self.0)
    }
}

/// The time of a package's creation, so one that is made again is another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct PackageKey(pub i64);

/// An id that follows from what it names: a version 8 UUID of some texts, none of which holds a NUL.
pub fn derived_id(kind: &str, parts: &[&str]) -> String {
    let hash = Sha256::digest(parts.join("\0"));
    format!("{kind}_{}", uuid::Builder::from_custom_bytes(std::array::from_fn(|place| hash[place])).into_uuid())
}

/// One user's part of one metric. Every row of the ledger belongs to one.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AccountId {
    pub metric: MetricId,
    pub user: UserId,
}

impl AccountId {
    pub fn new(metric: MetricId, user: &UserId) -> Self {
        Self { metric, user: user.clone() }
    }
}

/// One key of one account.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct AccountKey {
    pub account: AccountId,
    pub key: Key,
}

impl AccountKey {
    pub fn new(account: &AccountId, key: &Key) -> Self {
        Self { account: account.clone(), key: key.clone() }
    }
}

/// Whose usage a read covers.
#[derive(Clone, Debug)]
pub enum Whose {
    User(UserId),
    /// A user, and everyone below it.
    Team(UserId),
    Everyone,
}

impl Whose {
    /// The same, with those below a user if a metric is nested.
    pub fn with_members(&self, nested: bool) -> Self {
        match self.clone() {
            Self::User(user) if nested => Self::Team(user),
            same => same,
        }
    }
}
