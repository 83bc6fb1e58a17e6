//! What was refused, counted by the minute.

use serde::{Deserialize, Serialize};
use snug_base::time::{Micros, SECOND};

use super::calendar::DAY;
use super::names::UserId;
use super::units::Units;

pub const MINUTE: Micros = 60 * SECOND;
pub const KEPT_FOR: Micros = 35 * DAY;

/// The account whose limit refuses.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Blocker {
    pub metric: String,
    pub user: UserId,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Cause {
    Budget(Blocker),
    Suspended,
}

/// The refusals that are counted together.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct RefusalKey {
    pub minute: Micros,
    pub user: UserId,
    /// Empty if the call named none.
    pub metric: String,
    pub cause: Cause,
}

#[derive(Clone, Copy, Default)]
pub struct RefusalCount {
    pub count: i64,
    pub largest: Units,
}

impl RefusalCount {
    pub fn add(&mut self, more: Self) {
        *self = Self { count: self.count + more.count, largest: self.largest.max(more.largest) };
    }
}
