//! What a check asks, and the limits that it is held to.

use serde::{Deserialize, Serialize};
use snug_base::time::Micros;

use crate::limit::{Limit, LimitSet};
use crate::subject::Target;

/// A valid check. It holds all that its decision depends on, so that a replay gives the same one after a plan changes.
#[derive(Clone)]
pub struct Check {
    pub ask: Ask,
    pub terms: Terms,
}

/// Pins hold this in postcard, so it cannot change. What is new goes in [`Terms`].
#[derive(Clone, Serialize, Deserialize)]
pub struct Ask {
    pub target: Target,
    pub cost: u32,
    pub refund_window_seconds: u32,
    pub shadow: bool,
}

/// Pins hold this as JSON, so a field that is added needs `#[serde(default)]`.
#[derive(Clone, Serialize, Deserialize)]
pub struct Terms {
    pub limits: LimitSet,
    /// When the subject's limits last changed.
    pub since: Micros,
    pub manner: Manner,
    /// How long it may wait in line.
    #[serde(default)]
    pub max_wait_ms: u32,
    /// The subject's customer is.
    #[serde(default)]
    pub suspended: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Manner {
    Usual,
    /// For a caller that cannot release: it needs a free slot, and takes none.
    Slotless,
    /// For work that is already done: it needs no room, and takes no slot.
    Forced,
}

/// What a call asks of one limit.
#[derive(Clone, Copy)]
pub struct Part {
    pub need: u32,
    pub amount: u32,
}

impl Terms {
    /// A suspended customer needs more than any limit has, and so is denied as anyone else would be.
    pub fn need(&self, room: u32) -> u32 {
        if self.suspended && room > 0 { u32::MAX } else { room }
    }
}

impl Check {
    pub fn part(&self, limit: &Limit) -> Part {
        let measure = limit.measure(self.ask.cost);
        let manner = self.terms.manner;
        Part {
            need: self.terms.need(if manner == Manner::Forced { 0 } else { measure }),
            amount: if limit.is_slots() && manner != Manner::Usual { 0 } else { measure },
        }
    }
}

impl Part {
    pub fn needing(need: u32) -> Self {
        Self { need, amount: 0 }
    }

    pub fn giving(amount: u32) -> Self {
        Self { need: 0, amount }
    }
}
