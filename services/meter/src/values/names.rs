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

impl UserId {
    /// In a team, the one above it.
    pub fn parent(&self) -> Option<Self> {
        self.0.rsplit_once('/').map(|(above, _)| Self(above.to_owned()))
    }

    /// In a team, the one at its top.
    pub fn root(&self) -> &str {
        self.0.split('/').next().unwrap_or_default()
    }

    pub fn is_below(&self, other: &str) -> bool {
        self.0.strip_prefix(other).is_some_and(|rest| rest.starts_with('/'))
    }
}

impl Key {
    /// The key under which a budget counts this event of one of its sources.
    pub fn counted_from(&self, source: MetricId) -> Self {
        Self(format!("{}:{self}", source.0))
    }

    pub fn numbered(&self, number: impl fmt::Display) -> Self {
        Self(format!("{self}:{number}"))
    }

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
}

/// The time of a metric's creation, so one that is made again starts empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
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
    /// A user, and everyone below it.
    Team(UserId),
    /// The users whose ids are in a range.
    Users(IdRange),
    /// The teams whose roots are.
    Teams(IdRange),
    Everyone,
}

/// In the order of their bytes.
#[derive(Clone, Debug, PartialEq)]
pub struct IdRange {
    pub start: String,
    /// Excluded.
    pub end: Option<String>,
}

impl Whose {
    /// The same, with those below them if a metric is nested.
    pub fn with_members(&self, nested: bool) -> Self {
        match self.clone() {
            Self::User(user) if nested => Self::Team(user),
            Self::Users(range) if nested => Self::Teams(range),
            same => same,
        }
    }
}
