//! How an account stands in one window, and whether that is within its limit.

use snug_api::Result;
use snug_base::time::Micros;

use super::balance::Balance;
use super::rules::Rules;
use crate::values::amount::Amount;
use crate::values::calendar::Window;
use crate::values::quota::Limits;
use crate::values::refusal::Blocker;
use crate::values::units::Units;

#[derive(Clone, Copy)]
pub struct WindowBalance {
    pub window: Window,
    pub used: Amount,
    /// With the most that holds could add.
    pub taken: Amount,
    /// The part of that which no grant pays.
    pub owed: Amount,
    /// The most that it may owe.
    allowance: Option<Amount>,
    /// What is left in the grants that cover the time that was asked about.
    free: Amount,
    soft: Option<Units>,
}

/// Why some units do not fit.
#[derive(Clone, Debug, PartialEq)]
pub struct Shortfall {
    pub hard_limit: Units,
    pub remaining: Units,
    pub window: Window,
    /// Named only where it could be another account than the one that was asked.
    pub blocker: Option<Blocker>,
}

impl WindowBalance {
    /// The window around `at` comes first, and then every other that the balance holds whole.
    pub fn all(balance: &Balance, rules: &Rules, at: Micros) -> Result<Vec<Self>> {
        let taken = balance.costs(rules, true);
        let allocation = balance.pay(&taken)?;
        let covering =
            balance.credit.grants.iter().zip(&allocation.left).filter(|(grant, _)| grant.covers.contains(at));
        let free = covering.map(|(_, &left)| left).sum();
        let new = |window| {
            let (used, owed) = (balance.earlier.cost, balance.earlier.owed());
            Self {
                window,
                used,
                taken: used,
                owed,
                allowance: rules.hard_limit(window, at),
                free,
                soft: rules.soft_limit(window, at),
            }
        };
        let mut all = vec![new(balance.window(rules, at))];
        for ((taken, used), owed) in taken.iter().zip(balance.costs(rules, false)).zip(allocation.owed) {
            if taken.window.end <= balance.from {
                continue;
            }
            let place = [0, all.len() - 1].into_iter().find(|&place| all[place].window == taken.window);
            let place = place.unwrap_or_else(|| {
                all.push(new(taken.window));
                all.len() - 1
            });
            all[place].used += used.amount;
            all[place].taken += taken.amount;
            all[place].owed += owed;
        }
        Ok(all)
    }

    pub fn is_overdrawn(&self) -> bool {
        self.allowance.is_some_and(|allowance| self.owed > allowance)
    }

    /// The hard limit has the credit too: what grants pay in this window, and what is free in them.
    pub fn limits(&self) -> Limits {
        let hard = self.allowance.map(|allowance| (allowance + self.taken - self.owed + self.free).rounded_down());
        Limits { soft: self.soft, hard }
    }

    pub fn reserved(&self) -> Amount {
        self.taken - self.used
    }

    pub fn remaining(&self) -> Option<Units> {
        let room = |allowance| if self.is_overdrawn() { Amount::ZERO } else { allowance - self.owed + self.free };
        self.allowance.map(room).map(Amount::rounded_down)
    }

    /// As it would be with nothing in it.
    pub(super) fn emptied(self) -> Self {
        Self { used: Amount::ZERO, taken: Amount::ZERO, owed: Amount::ZERO, ..self }
    }
}
