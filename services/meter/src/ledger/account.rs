//! The part of one user's account that a batch of actions needs, and what they changed.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use snug_proto::meter::ReservationStatus;
use snug_runtime::time::Micros;

use crate::amount::Amount;
use crate::quota::Standing;
use crate::window::Window;

/// What is missing from a map does not exist: the store loads everything that the actions could touch.
#[derive(Default)]
pub struct Account {
    pub standing: Tracked<Standing>,
    pub balances: BTreeMap<Window, Tracked<Balance>>,
    /// By key.
    pub events: BTreeMap<String, Tracked<Recorded>>,
    /// By id.
    pub reservations: BTreeMap<String, Tracked<Reservation>>,
    /// Reservations' ids, by key.
    pub reservation_keys: BTreeMap<String, String>,
    /// By key.
    pub grants: BTreeMap<String, Tracked<Grant>>,
    /// Those raised by this batch.
    pub alarms: Vec<Alarm>,
}

/// A value, and whether the store must write it.
#[derive(Default)]
pub struct Tracked<T> {
    value: T,
    pub stored: bool,
    pub changed: bool,
}

impl<T> Tracked<T> {
    pub fn loaded(value: T) -> Self {
        Self { value, stored: true, changed: false }
    }

    pub fn new(value: T) -> Self {
        Self { value, stored: false, changed: true }
    }

    pub fn edit(&mut self) -> &mut T {
        self.changed = true;
        &mut self.value
    }
}

impl<T> std::ops::Deref for Tracked<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

/// One window's quota counter. Held and settled units are kept apart.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Balance {
    pub used: Amount,
    pub reserved: Amount,
    /// The thresholds that have fired, separated by spaces.
    #[serde(skip)]
    pub alarmed: String,
}

/// An accepted event.
#[derive(Clone, Debug)]
pub struct Recorded {
    pub at: Micros,
    pub window: Window,
    pub units: Amount,
    pub dimensions: String,
    pub price: String,
    pub rank: String,
    pub voided: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Reservation {
    pub key: Option<String>,
    pub window: Window,
    pub units: Amount,
    pub created_at: Micros,
    pub expires_at: Micros,
    pub status: ReservationStatus,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Grant {
    pub units: Amount,
    pub created_at: Micros,
}

#[derive(Clone, Debug)]
pub struct Alarm {
    pub threshold: String,
    pub used: Amount,
    pub level: Amount,
}
