//! A copy of one window's counter, beside the limits that hold for it. Changing it changes no account.

use snug_runtime::Result;

use super::records::Counter;
use crate::values::alarm::{Breach, Threshold};
use crate::values::calendar::Window;
use crate::values::quota::{Limits, Quota, Standing};
use crate::values::units::Units;

pub struct Budget<'a> {
    quota: &'a Quota,
    pub window: Window,
    pub limits: Limits,
    pub counter: Counter,
    pub(super) tripped: Vec<Tripped>,
}

/// An alarm to be raised.
pub struct Tripped {
    pub breach: Breach,
    /// It is to be listed, but not sent.
    pub quiet: bool,
}

/// Why some units do not fit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shortfall {
    pub hard_limit: Units,
    pub remaining: Units,
    pub window: Window,
}

impl<'a> Budget<'a> {
    pub fn new(quota: &'a Quota, standing: &Standing, window: Window, counter: Counter) -> Result<Self> {
        Ok(Self { quota, window, limits: quota.limits_for(standing)?, counter, tripped: Vec::new() })
    }

    /// What is used and reserved.
    pub fn taken(&self) -> Result<Units> {
        self.counter.used.plus(self.counter.reserved)
    }

    /// `None` without a hard limit.
    pub fn remaining(&self) -> Result<Option<Units>> {
        let taken = self.taken()?;
        Ok(self.limits.hard.map(|hard| hard.above(taken)))
    }

    /// `None` if `more` units fit, as any do under a disabled quota.
    pub fn shortfall(&self, more: Units) -> Result<Option<Shortfall>> {
        let taken = self.taken()?;
        let wanted = taken.plus(more)?;
        let passed = self.limits.hard.filter(|&hard| self.quota.enabled && wanted > hard);
        Ok(passed.map(|hard_limit| Shortfall { hard_limit, remaining: hard_limit.above(taken), window: self.window }))
    }

    pub(super) fn spend(&mut self, units: Units) -> Result<()> {
        self.counter.used = self.counter.used.plus(units)?;
        Ok(())
    }

    pub(super) fn give_back(&mut self, units: Units) -> Result<()> {
        self.counter.used = self.counter.used.minus(units)?;
        Ok(())
    }

    pub(super) fn hold(&mut self, units: Units) -> Result<()> {
        self.counter.reserved = self.counter.reserved.plus(units)?;
        Ok(())
    }

    pub(super) fn release(&mut self, units: Units) -> Result<()> {
        self.counter.reserved = self.counter.reserved.minus(units)?;
        Ok(())
    }

    /// Raises the alarms that warn, as an event does once it is counted.
    pub(super) fn warn(&mut self) {
        let used = self.counter.used;
        if !self.quota.enabled || used == Units::ZERO {
            return;
        }
        for &percent in &self.quota.alert_percents {
            if let Some(level) = self.limits.hard.map(|hard| hard.percent(percent)).filter(|&level| used >= level) {
                self.raise(Threshold::Percent(percent), level);
            }
        }
        if let Some(soft) = self.limits.soft.filter(|&soft| used > soft) {
            self.raise(Threshold::SoftLimit, soft);
        }
    }

    pub(super) fn raise_hard_limit(&mut self, shortfall: Shortfall) {
        self.raise(Threshold::HardLimit, shortfall.hard_limit);
    }

    /// Keeps the alarms raised so far from the webhook.
    pub(super) fn hush(&mut self) {
        self.tripped.iter_mut().for_each(|tripped| tripped.quiet = true);
    }

    fn raise(&mut self, threshold: Threshold, level: Units) {
        let armed = self.counter.fired.get(&threshold).is_none_or(|&last| self.quota.rearm_alerts && level > last);
        if armed {
            self.counter.fired.insert(threshold, level);
            let breach = Breach { threshold, level, used: self.counter.used, window: self.window };
            self.tripped.push(Tripped { breach, quiet: false });
        }
    }
}
