//! What the ledger keeps for an account.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use snug_runtime::time::Micros;

use super::owed::{Funding, Owed};
use crate::values::alarm::Threshold;
use crate::values::calendar::Window;
use crate::values::dimensions::Dimensions;
use crate::values::event::{Event, Rank};
use crate::values::names::{Key, MetricId, ReservationId, UserId};
use crate::values::price::Price;
use crate::values::units::Units;

/// One window's count. Held and settled units are kept apart.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Counter {
    pub used: Units,
    pub reserved: Units,
    /// Each with the level at which it last did.
    pub fired: BTreeMap<Threshold, Units>,
    pub credit: Credit,
}

/// What grants have had to do with a window. It is stored as JSON.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Credit {
    /// Their part of what is used.
    pub paid: Units,
    /// What `allow_overage` put over the limit, for the next grant to pay, and the time of the last of it.
    pub overage: Units,
    pub overage_at: Micros,
    /// The grant that paid last, and how often that has changed.
    pub payer: Option<Key>,
    pub payer_ends_at: Option<Micros>,
    pub turn: u64,
    pub owed: Owed,
}

/// An accepted event.
#[derive(Clone, Debug)]
pub struct Recorded {
    pub event: Event,
    /// As it was on arrival. Only replicas of 0.1.0 go by it.
    pub window: Window,
    pub price: Option<Price>,
    pub rank: Rank,
    pub voided: bool,
    pub funding: Funding,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Reservation {
    pub id: ReservationId,
    /// As [`Key::of`] its author gives it.
    pub key: Option<Key>,
    /// False also where 0.1.0 made it, which did not record that.
    pub by_delegate: bool,
    /// As it was when made. Only replicas of 0.1.0 go by it.
    pub window: Window,
    pub units: Units,
    pub created_at: Micros,
    pub expires_at: Micros,
    pub status: Status,
    /// What its commit counted against the quota and no event holds. 0.1.0 did not record it.
    pub unrecorded: Option<Units>,
    /// If its commit had a key.
    pub receipt: Option<Receipt>,
    pub spread: Spread,
}

/// What a reservation holds beyond its own units. It is stored as JSON.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Spread {
    /// They priced its units, and its commit inherits them.
    pub dimensions: Dimensions,
    /// The other metrics on which it holds units. Under each it has a row with the same id.
    pub parts: Vec<MetricId>,
    /// It is such a row, and cannot be committed on its own.
    pub is_part: bool,
    pub earmarks: Vec<Earmark>,
}

/// Credit that a hold has set aside.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Earmark {
    pub holder: UserId,
    pub grant: Key,
    /// Its entry among what that grant has aside.
    pub slot: Micros,
    pub units: Units,
}

/// The answer to a commit, kept for a retry. It is stored as JSON.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Receipt {
    pub key: Key,
    pub settlement: Settlement,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settlement {
    pub committed: Units,
    pub released: Units,
    /// The key of the event that holds the usage, if that was asked for.
    pub event: Option<Key>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Status {
    Open,
    Committed,
    Expired,
}

impl Reservation {
    /// Whether or not a sweeper has been.
    pub fn status_at(&self, now: Micros) -> Status {
        if self.status == Status::Open && now > self.expires_at { Status::Expired } else { self.status }
    }
}
