//! What the ledger keeps for an account.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use snug_runtime::time::Micros;

use crate::values::alarm::Threshold;
use crate::values::calendar::Window;
use crate::values::event::{Event, Rank};
use crate::values::names::{Key, ReservationId};
use crate::values::price::Price;
use crate::values::units::Units;

/// One window's count. Held and settled units are kept apart.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Counter {
    pub used: Units,
    pub reserved: Units,
    /// Each with the level at which it last did.
    pub fired: BTreeMap<Threshold, Units>,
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

#[derive(Clone, Debug, PartialEq)]
pub struct Grant {
    pub key: Key,
    pub units: Units,
    pub created_at: Micros,
}
