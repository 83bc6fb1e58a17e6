//! Unpacks what `decide.lua` answers. Each record has a tag, so one outcome is never read as part of another, however
//! many readings a replayed one has.

use snug_api::Result;
use snug_base::time::Micros;

use super::shares;
use crate::kinds::{Algorithm, Level};
use crate::{Blocked, Limits, Outcome, Policy, Reading};

/// What is left of the script's reply.
pub(super) struct Reply<'a>(pub &'a [u8]);

impl Reply<'_> {
    /// What became of the next operation, or `None` if that cannot be read.
    pub fn result(&mut self) -> Option<Result<Outcome>> {
        match self.take()? {
            [b'O'] => self.outcome().map(Ok),
            [b'X'] => Some(Err(shares::refusal())),
            _ => None,
        }
    }

    fn outcome(&mut self) -> Option<Outcome> {
        let now = self.time()?;
        let [applied] = self.take()?;
        let mut outcome = Outcome { now, applied: applied == 1, replayed: false, readings: Vec::with_capacity(1) };
        while self.0.first().is_some_and(|tag| !b"OX".contains(tag)) {
            match self.take()? {
                [b'b'] => outcome.readings.push(self.bucket(|_, max| Some(max))?),
                [b'B'] => outcome.readings.push(self.bucket(|reply, _| reply.number())?),
                [b'r'] => outcome.readings.push(self.reading()?),
                [b'w'] => outcome.readings.last_mut()?.entry_ends_at = Some(self.time()?),
                [b'R'] => outcome.replayed = true,
                _ => return None,
            }
        }
        Some(outcome)
    }

    /// A bucket as it is stored, and the need that it lacked or 0.
    fn bucket(&mut self, burst: fn(&mut Self, u32) -> Option<u32>) -> Option<Reading> {
        let tokens = f64::from_le_bytes(self.take()?);
        let at = self.time()?;
        let stamp = self.time()?;
        let since = self.time()?;
        let limits = Limits::new(self.number()?.into(), self.number()?.into()).ok()?;
        let level = Level { tokens, at, policy: Policy { limits, since }, burst: burst(self, limits.max)? };
        let lacked = Some(self.number()?).filter(|&need| need > 0);
        Some(Reading { stamp, ..level.report(lacked) })
    }

    fn reading(&mut self) -> Option<Reading> {
        Some(Reading {
            capacity: self.number()?,
            window_seconds: self.number()?,
            remaining: self.number()?,
            clear_at: self.time()?,
            blocked: match self.time()? {
                0 => None,
                -1 => Some(Blocked::Forever),
                time => Some(Blocked::Until(time)),
            },
            stamp: self.time()?,
            entry_ends_at: Some(self.time()?).filter(|&time| time > 0),
        })
    }

    fn time(&mut self) -> Option<Micros> {
        self.take().map(|bytes| f64::from_le_bytes(bytes) as Micros)
    }

    fn number(&mut self) -> Option<u32> {
        self.take().map(u32::from_le_bytes)
    }

    fn take<const N: usize>(&mut self) -> Option<[u8; N]> {
        let (bytes, rest) = self.0.split_first_chunk()?;
        self.0 = rest;
        Some(*bytes)
    }
}
