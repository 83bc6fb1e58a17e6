//! A reservation, open or not.

use serde::{Deserialize, Serialize};
use snug_base::time::Micros;

use crate::values::dimensions::Dimensions;
use crate::values::names::{Author, Customer, Key, MetricId, ReservationId, UserId};
use crate::values::price::StoredPrice;
use crate::values::sources::Feeds;
use crate::values::units::Units;

/// It names no user, since a commit does not.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ReservationKey {
    pub customer: Customer,
    pub metric: MetricId,
    pub id: ReservationId,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Reservation {
    pub user: UserId,
    /// As [`Key::of`] its author gives it.
    pub key: Option<Key>,
    pub author: Author,
    /// What it came to on its own metric.
    pub units: Units,
    /// When it was made, which is when it counts.
    pub at: Micros,
    pub expires_at: Micros,
    pub status: Status,
    pub holding: Holding,
    /// If its commit had a key.
    pub receipt: Option<Receipt>,
}

/// It is stored as JSON.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Holding {
    /// They priced its units, and its commit inherits them.
    pub dimensions: Dimensions,
    pub lines: Vec<UsageLine>,
    /// Its maker's, which a repeat is given.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub note: String,
}

/// Some units of one metric, with what prices them and what counts them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct UsageLine {
    pub metric: MetricId,
    pub units: Units,
    pub dimensions: Dimensions,
    pub price: StoredPrice,
    pub feeds: Feeds,
}

/// The answer to a commit, kept for a retry. It is stored as JSON.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Receipt {
    pub key: Key,
    #[serde(rename = "settlement")]
    pub answer: CommitAnswer,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CommitAnswer {
    pub committed: Units,
    pub released: Units,
    /// The key of the event that holds the usage, if that was asked for.
    pub event: Option<Key>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Status {
    Open = 1,
    Committed = 2,
    Expired = 3,
}

impl Reservation {
    /// Whether or not a sweeper has been.
    pub fn status_at(&self, now: Micros) -> Status {
        if self.status == Status::Open && now > self.expires_at { Status::Expired } else { self.status }
    }
}
