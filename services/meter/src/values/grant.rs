//! A grant of credit, and the times that it covers.

use serde::{Deserialize, Serialize};
use snug_api::zone::END_OF_TIME;
use snug_base::time::Micros;

use super::amount::Amount;
use super::calendar::{Window, rfc3339};
use super::names::Key;
use super::units::Units;

pub const USUAL_PRIORITY: u8 = 50;

/// Starts the key of each grant that a package gives, and of no other.
const CYCLE_PREFIX: &str = "snug:cycle:";

/// Counts an account's grants, oldest first. A package's have numbers that follow from their cycles, above all others.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct GrantNumber(pub u64);

/// It is stored as JSON.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Grant {
    pub key: Key,
    pub number: GrantNumber,
    pub units: Units,
    pub created_at: Micros,
    pub options: GrantOptions,
    /// The start of what it covers. With no `effective_at`, that of the window in which it was made.
    pub covers_from: Micros,
    pub voided: Option<Voided>,
    /// What settlements have drawn from it.
    pub settled: Amount,
    /// The end of the last of those.
    pub settled_until: Micros,
    /// Set if a package gives it: the expiry by which it takes its turn. No later change moves that, so what it has paid
    /// does not depend on when its cycle closes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub usual_expiry: Option<Micros>,
    /// What a void took back of a cycle's grant, which a change of package has since added to.
    #[serde(default, skip_serializing_if = "Amount::is_zero")]
    pub withdrawn: Amount,
}

/// What a package gives for one cycle. It is worked out from the subscription, and only its use is stored.
pub struct CycleGrant {
    pub start: Micros,
    pub rollover_cycles: u32,
    pub units: Units,
    pub expires_at: Micros,
    /// As that would be if the subscription went on unchanged.
    pub usual_expiry: Micros,
    pub description: String,
}

/// What an admin chooses.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GrantOptions {
    pub effective_at: Option<Micros>,
    pub expires_at: Option<Micros>,
    pub priority: u8,
    pub description: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Voided {
    pub at: Micros,
    /// What it had paid, and what open holds needed.
    pub kept: Amount,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum GrantStatus {
    Pending,
    Active,
    Spent,
    Expired,
    Voided,
}

/// A grant, and what has become of it.
pub struct GrantState {
    pub grant: Grant,
    pub spent: Amount,
    /// What open holds would add to that.
    pub reserved: Amount,
}

impl CycleGrant {
    pub fn is_key(key: &Key) -> bool {
        key.as_ref().starts_with(CYCLE_PREFIX)
    }

    /// That of the cycle which a key names.
    pub fn start_in(key: &Key) -> Option<Micros> {
        let time = key.as_ref().strip_prefix(CYCLE_PREFIX)?.split('+').next()?;
        time.parse().ok().map(jiff::Timestamp::as_microsecond)
    }
}

impl From<CycleGrant> for Grant {
    fn from(CycleGrant { start, rollover_cycles, units, expires_at, usual_expiry, description }: CycleGrant) -> Self {
        let rollover = if rollover_cycles > 0 { format!("+{rollover_cycles}") } else { String::new() };
        let (effective_at, expires_at) = (Some(start), Some(expires_at));
        Self {
            key: Key::trusted(format!("{CYCLE_PREFIX}{}{rollover}", rfc3339(start))),
            number: GrantNumber(start as u64 * 16 + u64::from(rollover_cycles)),
            units,
            created_at: start,
            options: GrantOptions { effective_at, expires_at, priority: USUAL_PRIORITY, description },
            covers_from: start,
            voided: None,
            settled: Amount::ZERO,
            settled_until: 0,
            usual_expiry: Some(usual_expiry),
            withdrawn: Amount::ZERO,
        }
    }
}

impl Grant {
    /// A cycle's grant, with what has been stored of its use.
    pub fn used_as(self, stored: Self) -> Self {
        let (units, &Self { settled, settled_until, .. }) = (Amount::from(self.units), &stored);
        let withdrawn = (Amount::from(stored.units) - stored.capacity()).min(units);
        // A void is of what the grant then had.
        let voided = stored.voided.filter(|_| self.units <= stored.units);
        let voided = voided.map(|voided| Voided { kept: voided.kept.min(units), ..voided });
        Self { voided, settled, settled_until, withdrawn, ..self }
    }

    pub fn effective_at(&self) -> Micros {
        self.options.effective_at.unwrap_or(self.created_at)
    }

    pub fn covers(&self) -> Window {
        let end = self.options.expires_at.unwrap_or(END_OF_TIME);
        match self.voided {
            // What was used in the very microsecond of the void came before it.
            Some(voided) => Window { start: self.effective_at(), end: end.min(voided.at + 1) },
            None => Window { start: self.covers_from, end },
        }
    }

    /// No later usage has anything to do with it.
    pub fn open_until(&self) -> Micros {
        if self.settled < self.capacity() { self.covers().end.max(self.settled_until) } else { self.settled_until }
    }

    /// The lowest pays first.
    pub fn precedence(&self) -> impl Ord + use<> {
        (self.options.priority, self.usual_expiry.or(self.options.expires_at).unwrap_or(END_OF_TIME), self.number)
    }

    /// The most that it can pay in all.
    pub fn capacity(&self) -> Amount {
        self.voided.map_or(Amount::from(self.units) - self.withdrawn, |voided| voided.kept)
    }
}

impl GrantState {
    pub fn status(&self, now: Micros) -> GrantStatus {
        match &self.grant {
            Grant { voided: Some(_), .. } => GrantStatus::Voided,
            grant if self.spent >= grant.capacity() => GrantStatus::Spent,
            grant if now >= grant.covers().end => GrantStatus::Expired,
            grant if now < grant.covers().start => GrantStatus::Pending,
            _ => GrantStatus::Active,
        }
    }

    /// What it can still pay, for usage from now on.
    pub fn remaining(&self, now: Micros) -> Amount {
        match self.status(now) {
            GrantStatus::Pending | GrantStatus::Active => self.grant.capacity() - self.spent,
            GrantStatus::Spent | GrantStatus::Expired | GrantStatus::Voided => Amount::ZERO,
        }
    }
}
