//! A copy of one account's counter for one window, with the limits and the grants that pay for it.

use snug_runtime::Result;
use snug_runtime::time::Micros;

use super::account::{Account, Change};
use super::alarms::{self, Tripped};
use super::owed::{Funding, Payment, Spot, Undone};
use super::purse::Purse;
use super::records::{Counter, Earmark};
use crate::values::alarm::Threshold;
use crate::values::calendar::Window;
use crate::values::grant::Grant;
use crate::values::metric::Metric;
use crate::values::names::UserId;
use crate::values::quota::Limits;
use crate::values::units::Units;

pub struct WindowBalance<'a> {
    account: &'a Account,
    pub window: Window,
    /// Whose action it is: the account's own user, or one below it.
    user: &'a UserId,
    /// The time in the window that the action is about.
    at: Micros,
    now: Micros,
    /// Its hard limit is the window's own allowance.
    limits: Limits,
    counter: Counter,
    purse: Purse<'a>,
    /// What a released hold had of the allowance. That much fits, even under a limit that has been lowered since.
    assured: Units,
    tripped: Vec<Tripped>,
    payments: Vec<Payment>,
}

/// How an account stands in a window.
pub struct Balance<'a> {
    pub metric: &'a Metric,
    pub user: &'a UserId,
    pub window: Window,
    /// Its hard limit has the credit too.
    pub limits: Limits,
    pub used: Units,
    pub reserved: Units,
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

#[derive(Clone, Debug, PartialEq)]
pub struct Blocker {
    pub metric: String,
    pub user: UserId,
}

impl Balance<'_> {
    /// `None` if `more` units fit, as any do under a disabled quota.
    pub fn shortfall(&self, more: Units) -> Result<Option<Shortfall>> {
        let taken = self.used.plus(self.reserved)?;
        let wanted = taken.plus(more)?;
        let passed = self.limits.hard.filter(|&hard| self.metric.quota().enabled && wanted > hard);
        let blocker = || Blocker { metric: self.metric.name.clone(), user: self.user.clone() };
        Ok(passed.map(|hard_limit| Shortfall {
            hard_limit,
            remaining: hard_limit.saturating_sub(taken),
            window: self.window,
            blocker: self.metric.links.joint.then(blocker),
        }))
    }
}

impl<'a> WindowBalance<'a> {
    pub(super) fn open(
        account: &'a Account,
        window: Window,
        user: &'a UserId,
        at: Micros,
        now: Micros,
    ) -> Result<Self> {
        let quota = account.metric.quota();
        let standing = account.standing()?;
        let mut tab = Self {
            limits: if account.parent.is_some() { quota.member_limits(standing) } else { quota.limits_for(standing) },
            counter: account.counters.get(&window)?.cloned().unwrap_or_default(),
            purse: Purse::new(account, window.range(), at, now),
            assured: Units::ZERO,
            tripped: Vec::new(),
            payments: Vec::new(),
            account,
            window,
            user,
            at,
            now,
        };
        if tab.is_prepaid() {
            // Release 0.1.0 ends a hold without freeing the credit that it set aside.
            tab.purse.free_beyond(tab.counter.reserved);
        }
        tab.pay_arrears()?;
        Ok(tab)
    }

    pub fn balance(&self) -> Result<Balance<'a>> {
        let credit = self.counter.credit.paid.plus(self.purse.set_aside())?.plus(self.purse.free())?;
        let hard = self.limits.hard.map(|allowance| allowance.plus(credit)).transpose()?;
        let Counter { used, reserved, .. } = self.counter;
        let Account { metric, id, .. } = self.account;
        Ok(Balance {
            metric,
            user: &id.user,
            window: self.window,
            limits: Limits { hard, ..self.limits },
            used,
            reserved,
        })
    }

    /// Those that were loaded, as they now stand.
    pub fn grants(&self) -> impl Iterator<Item = &Grant> {
        self.purse.grants()
    }

    /// Adds a grant, or replaces one.
    pub fn put_grant(&mut self, grant: Grant) -> Result<()> {
        if grant.details.voided && self.counter.credit.payer.as_ref() == Some(&grant.key) {
            self.counter.credit.payer_ends_at = Some(self.now);
        }
        self.purse.put(grant);
        self.pay_arrears()
    }

    pub fn hold(&mut self, units: Units) -> Result<Vec<Earmark>> {
        let needed = if self.is_wallet() { units } else { self.beyond_allowance(units)? };
        self.counter.reserved = self.counter.reserved.plus(units)?;
        self.purse.earmark(needed)
    }

    pub fn release(&mut self, units: Units, earmarks: &[Earmark]) -> Result<()> {
        self.counter.reserved = self.counter.reserved.minus(units)?;
        self.assured = units.saturating_sub(self.purse.release(earmarks));
        Ok(())
    }

    /// Releases a hold that has run out, and so has no claim on what it held.
    pub fn lapse(&mut self, units: Units, earmarks: &[Earmark]) -> Result<()> {
        self.release(units, earmarks)?;
        self.assured = Units::ZERO;
        self.purse.released.clear();
        Ok(())
    }

    /// It counts the units whether they fit or not.
    pub fn spend(&mut self, units: Units, allow_overage: bool) -> Result<Funding> {
        let due = if self.is_wallet() { units } else { self.beyond_allowance(units)? };
        let paid = self.purse.draw(due, &mut self.counter.credit)?;
        self.note_payment(self.at, paid.signed(), Vec::new());
        self.counter.used = self.counter.used.plus(paid)?;

        let unpaid = units.minus(paid)?;
        let over = self.beyond_allowance(unpaid)?;
        self.counter.used = self.counter.used.plus(unpaid)?;
        self.assured = self.assured.saturating_sub(unpaid);
        let holds_money = self.is_wallet() && self.account.parent.is_none();
        let credit = &mut self.counter.credit;
        let is_overage = allow_overage && over > Units::ZERO;
        if is_overage {
            credit.overage = credit.overage.plus(over)?;
            credit.overage_at = self.at;
        }
        if !holds_money {
            return Ok(Funding::default());
        }
        let sealed = paid == Units::ZERO && credit.payer_ends_at.is_some_and(|end| end <= self.now);
        // What a grant may yet pay for, as overage or after a void, is kept apart from what came before it.
        if is_overage || (credit.paid > Units::ZERO && !sealed) {
            credit.owed.interrupt();
        }
        if unpaid > Units::ZERO {
            credit.owed.add(unpaid, Spot { user: self.user.clone(), at: self.at }, sealed)?;
        }
        Ok(Funding { paid, mark: credit.owed.mark })
    }

    /// Takes an event out, and gives back to the grants whatever they would not have had to pay without it.
    pub fn void(&mut self, units: Units, funding: Funding) -> Result<()> {
        let paid = self.counter.credit.paid;
        let unpaid = self.counter.used.saturating_sub(paid);
        self.counter.used = self.counter.used.minus(units)?;
        let undone = if self.is_wallet() {
            let credit = &mut self.counter.credit;
            // A window that was counted again knows how much is unpaid, and not in which runs.
            let outside_runs = units.saturating_sub(funding.paid).min(unpaid.saturating_sub(credit.owed.total()));
            credit.owed.void(units.saturating_sub(outside_runs), funding, credit.overage)?
        } else {
            let needed = self.limits.hard.map_or(Units::ZERO, |allowance| self.counter.used.saturating_sub(allowance));
            Undone { returned: paid.saturating_sub(needed).min(units), payments: Vec::new() }
        };
        let returned = undone.returned.min(paid);
        self.note_payment(self.at, -returned.signed(), undone.payments);
        self.purse.give_back(returned);
        self.counter.credit.paid = paid.minus(returned)?;
        self.counter.credit.overage = self.counter.credit.overage.min(self.excess());
        Ok(())
    }

    /// Raises the alarms that warn, as an event does once it is counted.
    pub fn warn(&mut self) -> Result<()> {
        let quota = self.account.metric.quota();
        if quota.alert_percents.is_empty() && self.limits.soft.is_none() {
            return Ok(());
        }
        for met in alarms::warnings(quota, self.balance()?.limits, self.counter.used) {
            self.tripped.extend(alarms::raise(quota, &mut self.counter, self.window, met));
        }
        Ok(())
    }

    pub fn raise_hard_limit(&mut self, shortfall: &Shortfall) {
        let met = (Threshold::HardLimit, shortfall.hard_limit);
        self.tripped.extend(alarms::raise(self.account.metric.quota(), &mut self.counter, self.window, met));
    }

    pub(super) fn has_paid(&self) -> bool {
        !self.payments.is_empty()
    }

    pub(super) fn hush_if_ended(&mut self) {
        let has_ended = self.window.range().end <= self.now;
        self.tripped.iter_mut().for_each(|tripped| tripped.quiet = has_ended);
    }

    pub(super) fn into_changes(self) -> impl Iterator<Item = Change> {
        let Self { window, counter, tripped, purse, payments, .. } = self;
        let grants = purse.changed.into_values().map(Change::Grant);
        [Change::Counter { window, counter, tripped }]
            .into_iter()
            .chain(grants)
            .chain(payments.into_iter().map(Change::Payment))
    }

    /// Pays for overage from a grant that has arrived in the same window.
    ///
    /// Release 0.1.0 only adds to a prepaid counter, and takes nothing from a grant. So there all of the excess is due.
    fn pay_arrears(&mut self) -> Result<()> {
        let is_prepaid = self.is_prepaid();
        let due = if is_prepaid { self.excess() } else { self.excess().min(self.counter.credit.overage) };
        if due == Units::ZERO || !self.window.range().contains(&self.now) {
            return Ok(());
        }
        let credit = &mut self.counter.credit;
        let paid = self.purse.draw(due, credit)?;
        credit.overage = credit.overage.saturating_sub(paid);
        let placed = credit.owed.cover(paid)?;
        let at = if is_prepaid { self.at } else { credit.overage_at };
        self.note_payment(at, paid.signed(), placed);
        Ok(())
    }

    /// What is used beyond the allowance, and not paid for.
    fn excess(&self) -> Units {
        self.limits.hard.map_or(Units::ZERO, |allowance| {
            self.counter.used.saturating_sub(self.counter.credit.paid).saturating_sub(allowance)
        })
    }

    /// The part of some more units that the allowance has no room for.
    fn beyond_allowance(&self, units: Units) -> Result<Units> {
        let Some(allowance) = self.limits.hard else { return Ok(Units::ZERO) };
        let Counter { used, reserved, credit, .. } = &self.counter;
        let taken = used.saturating_sub(credit.paid).plus(reserved.saturating_sub(self.purse.set_aside()))?;
        Ok(units.saturating_sub(allowance.saturating_sub(taken).max(self.assured)))
    }

    /// Grants have paid `billionths` more in all. What is not `placed` elsewhere is for the user's usage at `at`.
    fn note_payment(&mut self, at: Micros, billionths: i128, placed: Vec<Payment>) {
        let rest = billionths - placed.iter().map(|payment| payment.billionths).sum::<i128>();
        self.payments.extend(placed);
        if rest != 0 {
            self.payments.push(Payment { spot: Spot { user: self.user.clone(), at }, billionths: rest });
        }
    }

    fn is_prepaid(&self) -> bool {
        self.window == Window::ENDLESS && !self.is_wallet()
    }

    fn is_wallet(&self) -> bool {
        self.account.metric.is_wallet()
    }
}
