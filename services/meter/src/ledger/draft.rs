//! One action's changes, before any is posted. It carries usage to every budget and every level of a team.

use snug_api::{Audit, Error, Result};
use snug_base::time::Micros;

use super::account::{Account, OpenAccount};
use super::alarms::{self, NewAlarm};
use super::balance::{Balance, Column};
use super::reservation::{Reservation, ReservationKey, UsageLine};
use super::window_balance::{Shortfall, WindowBalance};
use super::working_set::WorkingSet;
use crate::values::alarm::{Breach, Threshold};
use crate::values::event::Recorded;
use crate::values::grant::Grant;
use crate::values::names::{AccountId, AccountKey, UserId};
use crate::values::refusal::Blocker;
use crate::values::units::Direction;

pub struct Draft<'a> {
    pub set: &'a WorkingSet,
    pub(super) changes: Changes,
}

#[derive(Default)]
pub struct Changes {
    /// In the order in which they were first touched.
    accounts: Vec<Touched>,
    pub events: Vec<(AccountKey, Recorded)>,
    pub reservation: Option<(ReservationKey, Reservation)>,
    pub grant: Option<(AccountKey, Grant)>,
    pub new_alarms: Vec<NewAlarm>,
    pub audit: Option<Box<Audit>>,
}

struct Touched {
    id: AccountId,
    account: Account,
    /// What a rise is measured from, if that is not the balance as it was loaded.
    baseline: Option<Box<Balance>>,
    has_risen: bool,
    /// Its balance has been allocated, and so its invariants checked, since it last changed.
    is_checked: bool,
}

/// When an account that would be over its limit refuses. It always does if a window's debt rises.
#[derive(Clone, Copy, PartialEq)]
pub enum Refuse {
    /// Also in the usage's own window, unless it costs nothing.
    IfOver,
    /// Even then.
    IfOverAtAll,
    OnlyIfRaised,
}

/// An account that refuses.
pub struct Refusal {
    pub account: AccountId,
    pub shortfall: Shortfall,
}

impl<'a> Draft<'a> {
    pub fn new(set: &'a WorkingSet) -> Self {
        Self { set, changes: Changes::default() }
    }

    /// Forgets all that has been drafted.
    pub fn discard(&mut self) {
        self.changes = Changes::default();
    }

    /// A copy to change.
    pub fn account(&mut self, id: &AccountId) -> Result<&mut Account> {
        Ok(&mut self.touch(id)?.account)
    }

    fn touch(&mut self, id: &AccountId) -> Result<&mut Touched> {
        let accounts = &mut self.changes.accounts;
        let known = accounts.iter().position(|touched| touched.id == *id);
        if known.is_none() {
            let account = self.set.account(id)?.account.clone();
            accounts.push(Touched { id: id.clone(), account, baseline: None, has_risen: false, is_checked: true });
        }
        let place = known.unwrap_or(accounts.len() - 1);
        Ok(&mut accounts[place])
    }

    /// Carries a line to every account that counts it.
    pub fn post(
        &mut self,
        user: &UserId,
        at: Micros,
        line: &UsageLine,
        column: Column,
        direction: Direction,
    ) -> Result<()> {
        let set = self.set;
        for id in set.catalog.counting(line.metric, &line.feeds, at).flat_map(|metric| metric.levels(user)) {
            let OpenAccount { rules, account, is_stored, drops_balance, .. } = set.account(&id)?;
            // An account that keeps no balance needs only to exist.
            if account.balance.is_none() && *is_stored && !drops_balance {
                continue;
            }
            let is_counted = account.balance.is_some() && rules.metric.definition.adds_up();
            let measured = is_counted.then(|| set.measure(rules, user, at, line)).flatten();
            let touched = self.touch(&id)?;
            if let Some((balance, usage)) = touched.account.balance.as_mut().zip(measured) {
                (touched.has_risen, touched.is_checked) = (touched.has_risen || direction == Direction::In, false);
                match column {
                    Column::Used => balance.record(rules, at, &usage, direction)?,
                    _ => balance.post(rules, at, &usage, column, direction)?,
                }
            }
        }
        Ok(())
    }

    /// What follows is judged as if all so far had been posted.
    pub fn rebase(&mut self) {
        for Touched { account, baseline, .. } in &mut self.changes.accounts {
            *baseline = account.balance.clone().map(Box::new);
        }
    }

    /// Each account in which what has been posted at a time does not fit, in the order in which they were touched.
    pub fn refusals(&mut self, at: Micros, refuse: Refuse) -> Result<Vec<Refusal>> {
        let mut refusals = Vec::new();
        for Touched { id, account, baseline, has_risen, is_checked } in &mut self.changes.accounts {
            let OpenAccount { account: loaded, rules, .. } = self.set.account(id)?;
            let Some(balance) = account.balance.as_ref().filter(|_| *has_risen && rules.has_limits()) else { continue };
            let after = WindowBalance::all(balance, rules, at)?;
            *is_checked = true;
            if !after.iter().any(WindowBalance::is_overdrawn) {
                continue;
            }
            let before = baseline.as_deref().or(loaded.balance.as_ref());
            let before = before.map(|balance| WindowBalance::all(balance, rules, at)).transpose()?.unwrap_or_default();
            let refusing = after.iter().filter(|after| after.is_overdrawn()).find_map(|after| {
                let before = before.iter().find(|it| it.window == after.window).copied().unwrap_or(after.emptied());
                let is_free = rules.metric.counts_cost() && after.taken <= before.taken;
                let is_strict = refuse == Refuse::IfOverAtAll || (refuse == Refuse::IfOver && !is_free);
                (after.owed > before.owed || (is_strict && after.window.contains(at))).then_some(before)
            });
            let metric = &rules.metric;
            let is_alone = !metric.definition.nested
                && metric.measure().is_none()
                && self.set.catalog.feeds(metric.id).0.is_empty();
            refusals.extend(refusing.map(|before| Refusal {
                account: id.clone(),
                shortfall: Shortfall {
                    hard_limit: before.limits().hard.unwrap_or_default(),
                    remaining: before.remaining().unwrap_or_default(),
                    window: before.window,
                    blocker: (!is_alone).then(|| Blocker { metric: metric.name.clone(), user: id.user.clone() }),
                },
            }));
        }
        Ok(refusals)
    }

    /// Raises the alarms that warn, as an event does once it is counted.
    pub fn warn(&mut self, at: Micros) -> Result<()> {
        let mut met = Vec::new();
        for Touched { id, account, .. } in self.changes.accounts.iter().filter(|touched| touched.has_risen) {
            let rules = &self.set.account(id)?.rules;
            let quota = rules.metric.quota();
            if let Some(balance) = account.balance.as_ref().filter(|_| quota.enabled) {
                met.extend(alarms::warnings(rules, balance, at)?.into_iter().map(|breach| (id.clone(), breach)));
            }
        }
        met.into_iter().try_for_each(|(id, breach)| self.raise(&id, breach))
    }

    pub fn raise_hard_limits(&mut self, refusals: &[Refusal]) -> Result<()> {
        for Refusal { account: id, shortfall: Shortfall { hard_limit, window, .. } } in refusals {
            let OpenAccount { account, rules, .. } = self.set.account(id)?;
            let drafted = self.changes.accounts.iter().find(|touched| touched.id == *id);
            let Some(balance) = &drafted.map_or(account, |touched| &touched.account).balance else { continue };
            let used = WindowBalance::all(balance, rules, window.start)?[0].used.rounded_up();
            self.raise(id, Breach { threshold: Threshold::HardLimit, level: *hard_limit, used, window: *window })?;
        }
        Ok(())
    }

    fn raise(&mut self, id: &AccountId, breach: Breach) -> Result<()> {
        let quota = self.set.account(id)?.rules.metric.quota();
        let count = self.changes.accounts.len();
        let balance = self.account(id)?.balance.as_mut().ok_or_else(|| Error::internal("an alarm has no balance"))?;
        if alarms::fire(quota, balance, breach) {
            self.changes.new_alarms.push(NewAlarm { account: id.clone(), breach, quiet: false });
        } else {
            // A flood of refusals then writes nothing.
            self.changes.accounts.truncate(count);
        }
        Ok(())
    }

    /// `allocate` checks them.
    pub(super) fn check_invariants(&self) -> Result<()> {
        for Touched { id, account, .. } in self.changes.accounts.iter().filter(|touched| !touched.is_checked) {
            let rules = &self.set.account(id)?.rules;
            account.balance.as_ref().map(|balance| balance.allocate(rules, true)).transpose()?;
        }
        Ok(())
    }

    pub(super) fn into_changes(self) -> Changes {
        self.changes
    }
}

impl Changes {
    pub fn is_empty(&self) -> bool {
        self.accounts.is_empty() && self.events.is_empty() && self.reservation.is_none() && self.grant.is_none()
    }

    /// The only way in which a working set changes. It cannot fail.
    pub(super) fn post(self, set: &mut WorkingSet) {
        for Touched { id, account, .. } in self.accounts {
            set.accounts.entry(id).and_modify(|open| (open.account, open.is_changed) = (account, true));
        }
        set.written += self.events.len() as i64;
        self.events.into_iter().for_each(|(key, recorded)| set.events.put(key, recorded));
        if let Some((id, reservation)) = self.reservation {
            if let Some(key) = &reservation.key {
                set.reservation_keys
                    .put(AccountKey::new(&AccountId::new(id.metric, &reservation.user), key), id.clone());
            }
            set.reservations.put(id, reservation);
        }
        self.grant.into_iter().for_each(|(key, grant)| set.grants.put(key, grant));
        set.new_alarms.extend(self.new_alarms);
        set.audits.extend(self.audit.map(|audit| *audit));
    }

    /// After a fault, the balances that the action touched are counted again in the next transaction.
    pub(super) fn distrust(self, set: &mut WorkingSet) {
        for Touched { id, .. } in self.accounts {
            set.accounts.entry(id).and_modify(|open| (open.drops_balance, open.is_changed) = (true, true));
        }
    }
}
