//! What the ledger keeps for an account.

use std::collections::BTreeSet;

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
    pub fired: BTreeSet<Threshold>,
}

/// An accepted event.
#[derive(Clone, Debug)]
pub struct Recorded {
    pub event: Event,
    pub window: Window,
    pub price: Option<Price>,
    pub rank: Rank,
    pub voided: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Reservation {
    pub id: ReservationId,
    pub key: Option<Key>,
    pub window: Window,
    pub units: Units,
    pub created_at: Micros,
    pub expires_at: Micros,
    pub status: Status,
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
