//! A grant of credit, and what has become of it.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};
use snug_runtime::Result;
use snug_runtime::time::Micros;

use super::names::Key;
use super::units::Units;

pub const USUAL_PRIORITY: u8 = 50;
/// Past this the oldest two are joined, which only blurs the order in which a void gives back.
const MAX_DRAWS: usize = 64;

#[derive(Clone, Debug, PartialEq)]
pub struct Grant {
    pub key: Key,
    pub units: Units,
    pub created_at: Micros,
    pub details: Details,
}

/// What release 0.1.0 did not store. It is stored as JSON.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Details {
    pub effective_at: Option<Micros>,
    pub expires_at: Option<Micros>,
    pub priority: u8,
    pub description: String,
    pub voided: bool,
    /// Tells apart the grants that one transaction made.
    pub ordinal: i64,
    /// What it has paid, oldest first.
    pub draws: Vec<Draw>,
    /// What holds have set aside, by a time in the window of each.
    pub aside: BTreeMap<Micros, Units>,
}

/// What a grant paid in one window, with no other paying in between.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Draw {
    /// A time in that window.
    pub at: Micros,
    /// Higher for a later draw in the window.
    pub turn: u64,
    pub units: Units,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum GrantStatus {
    Pending,
    Active,
    Spent,
    Expired,
    Voided,
}

impl Default for Details {
    fn default() -> Self {
        Self {
            effective_at: None,
            expires_at: None,
            priority: USUAL_PRIORITY,
            description: String::new(),
            voided: false,
            ordinal: 0,
            draws: Vec::new(),
            aside: BTreeMap::new(),
        }
    }
}

impl Grant {
    pub fn spent(&self) -> Units {
        self.details.draws.iter().map(|draw| draw.units).sum()
    }

    pub fn set_aside(&self, within: Range<Micros>) -> Units {
        self.details.aside.range(within).map(|(_, &units)| units).sum()
    }

    pub fn status(&self, now: Micros) -> GrantStatus {
        match &self.details {
            Details { voided: true, .. } => GrantStatus::Voided,
            _ if self.spent() >= self.units => GrantStatus::Spent,
            Details { expires_at: Some(end), .. } if now >= *end => GrantStatus::Expired,
            Details { effective_at: Some(start), .. } if now < *start => GrantStatus::Pending,
            _ => GrantStatus::Active,
        }
    }

    /// What it can still pay, now or later.
    pub fn remaining(&self, now: Micros) -> Units {
        match self.status(now) {
            GrantStatus::Pending | GrantStatus::Active => self.units.saturating_sub(self.spent()),
            GrantStatus::Spent | GrantStatus::Expired | GrantStatus::Voided => Units::ZERO,
        }
    }

    /// What it can pay now, and no hold has set aside.
    pub fn free(&self, now: Micros) -> Units {
        let is_live = self.status(now) == GrantStatus::Active;
        if is_live {
            self.units.saturating_sub(self.spent()).saturating_sub(self.set_aside(0..Micros::MAX))
        } else {
            Units::ZERO
        }
    }

    /// Until then a decision on its account needs it.
    pub fn open_until(&self) -> Micros {
        match &self.details {
            Details { aside, .. } if !aside.is_empty() => Micros::MAX,
            Details { voided, .. } if *voided || self.spent() >= self.units => 0,
            Details { expires_at, .. } => expires_at.unwrap_or(Micros::MAX),
        }
    }

    /// The lowest pays first.
    pub fn precedence(&self) -> impl Ord + use<> {
        let Details { priority, expires_at, ordinal, .. } = self.details;
        (priority, expires_at.unwrap_or(Micros::MAX), self.created_at, ordinal)
    }

    /// It joins the draw of the same turn in `window`, if there is one.
    pub fn draw(&mut self, draw: Draw, window: &Range<Micros>) -> Result<()> {
        let draws = &mut self.details.draws;
        match draws.iter_mut().rfind(|other| other.turn == draw.turn && window.contains(&other.at)) {
            Some(same) => same.units = same.units.plus(draw.units)?,
            None => draws.push(draw),
        }
        if draws.len() > MAX_DRAWS {
            let oldest = draws.remove(0);
            draws[0].units = draws[0].units.plus(oldest.units)?;
        }
        Ok(())
    }
}
