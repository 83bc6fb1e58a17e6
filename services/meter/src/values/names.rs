//! The texts that name things, each a type of its own so that none can stand in for another.

use std::fmt;

use serde::{Deserialize, Serialize};
use snug_runtime::{Result, text};

macro_rules! names {
    ($($(#[$doc:meta])* $Name:ident, at most $max:expr;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $Name(String);

        impl $Name {
            pub fn parse(field: &str, text: String) -> Result<Self> {
                text::name(field, &text, $max)?;
                Ok(Self(text))
            }

            /// For a text that Snug made, stored or has checked already.
            pub fn trusted(text: String) -> Self {
                Self(text)
            }
        }

        impl From<&$Name> for String {
            fn from(name: &$Name) -> Self {
                name.0.clone()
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

impl Key {
    /// `None` if the text is empty.
    pub fn optional(text: String) -> Result<Option<Self>> {
        Ok(text::idempotency_key(text)?.map(Self))
    }

    /// The key as it is kept. No caller can write the mark on a user's own, so none can meet a delegate's.
    pub fn of(&self, author: Author) -> Self {
        match author {
            Author::Delegate => self.clone(),
            Author::User => Self(format!("\u{1f}{self}")),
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
    pub fn random() -> Self {
        Self(format!("rsv_{}", uuid::Uuid::new_v4()))
    }

    /// The key of the event that its commit records.
    pub fn event_key(&self) -> Key {
        Key(self.0.clone())
    }

    /// A key for that event that no one can have taken.
    pub fn spare_event_key(&self) -> Key {
        Key(format!("{self}:{}", uuid::Uuid::new_v4().simple()))
    }
}

/// The time of a metric's creation, so one that is made again starts empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MetricId(pub i64);

/// One user's part of one metric. Every row of the ledger belongs to one.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AccountId {
    pub metric: MetricId,
    pub user: UserId,
}

/// Whose usage a read covers.
#[derive(Clone, Debug)]
pub enum Whose {
    User(UserId),
    Everyone,
}
