//! An account's grants, as one action on one window changes them.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use snug_runtime::Result;
use snug_runtime::time::Micros;

use super::account::Account;
use super::records::{Credit, Earmark};
use crate::values::calendar::bucket_of;
use crate::values::grant::{Draw, Grant};
use crate::values::names::Key;
use crate::values::units::Units;

pub(super) struct Purse<'a> {
    account: &'a Account,
    window: Range<Micros>,
    /// The time in the window that the action is about.
    at: Micros,
    now: Micros,
    pub changed: BTreeMap<Key, Grant>,
    /// What the action has released. It can pay for this action, even if its grant has ended since.
    pub released: Vec<Earmark>,
}

impl<'a> Purse<'a> {
    pub fn new(account: &'a Account, window: Range<Micros>, at: Micros, now: Micros) -> Self {
        Self { account, window, at, now, changed: BTreeMap::new(), released: Vec::new() }
    }

    pub fn grants(&self) -> impl Iterator<Item = &Grant> {
        let unchanged = self.account.grants.values().filter(|grant| !self.changed.contains_key(&grant.key));
        unchanged.chain(self.changed.values())
    }

    pub fn put(&mut self, grant: Grant) {
        self.changed.insert(grant.key.clone(), grant);
    }

    pub fn free(&self) -> Units {
        self.grants().map(|grant| grant.free(self.now)).sum()
    }

    /// By the holds of this window.
    pub fn set_aside(&self) -> Units {
        self.grants().map(|grant| grant.set_aside(self.window.clone())).sum()
    }

    /// Sets aside as much of `units` as is free.
    pub fn earmark(&mut self, mut units: Units) -> Result<Vec<Earmark>> {
        // Holds of about the same time share an entry, so that a grant stays small however many there are.
        let slot = bucket_of(self.at).max(self.window.start);
        let mut earmarks = Vec::new();
        while let Some((mut grant, part)) = self.next_to_pay(&mut units) {
            let aside = grant.details.aside.entry(slot).or_default();
            *aside = aside.plus(part)?;
            earmarks.push(Earmark {
                holder: self.account.id.user.clone(),
                grant: grant.key.clone(),
                slot,
                units: part,
            });
            self.put(grant);
        }
        Ok(earmarks)
    }

    /// Frees those of the earmarks that are on this account's grants, and returns their sum.
    pub fn release(&mut self, earmarks: &[Earmark]) -> Units {
        for earmark in earmarks.iter().filter(|earmark| earmark.holder == self.account.id.user) {
            let Some(mut grant) = self.copy_of(&earmark.grant) else { continue };
            let aside = &mut grant.details.aside;
            aside.entry(earmark.slot).and_modify(|units| *units = units.saturating_sub(earmark.units));
            aside.retain(|_, units| *units > Units::ZERO);
            self.put(grant);
            self.released.push(earmark.clone());
        }
        self.released.iter().map(|earmark| earmark.units).sum()
    }

    /// Frees whatever this window has set aside beyond `held`.
    pub fn free_beyond(&mut self, held: Units) {
        let mut stranded = self.set_aside().saturating_sub(held);
        if stranded == Units::ZERO {
            return;
        }
        let holding = self.grants().filter(|grant| !grant.details.aside.is_empty());
        for mut grant in holding.cloned().collect::<Vec<_>>() {
            let aside = &mut grant.details.aside;
            aside.values_mut().for_each(|units| _ = units.take_up_to(&mut stranded));
            aside.retain(|_, units| *units > Units::ZERO);
            self.put(grant);
        }
    }

    /// Pays as much of `units` as it can, and returns how much.
    pub fn draw(&mut self, units: Units, credit: &mut Credit) -> Result<Units> {
        let mut rest = units;
        while let Some((mut grant, part)) = self.next_released(&mut rest).or_else(|| self.next_to_pay(&mut rest)) {
            if credit.payer.as_ref() != Some(&grant.key) {
                credit.payer = Some(grant.key.clone());
                credit.turn += 1;
            }
            credit.payer_ends_at = grant.details.expires_at;
            credit.paid = credit.paid.plus(part)?;
            grant.draw(Draw { at: self.at, turn: credit.turn, units: part }, &self.window)?;
            self.put(grant);
        }
        units.minus(rest)
    }

    /// Undoes the window's last draws. After a change of calendar, they can seem to be another window's.
    pub fn give_back(&mut self, mut units: Units) {
        while units > Units::ZERO
            && let Some((mut grant, index)) = self.last_draw()
        {
            let draws = &mut grant.details.draws;
            draws[index].units.take_up_to(&mut units);
            draws.retain(|draw| draw.units > Units::ZERO);
            self.put(grant);
        }
    }

    fn last_draw(&self) -> Option<(Grant, usize)> {
        let draws = self.grants().flat_map(|grant| (0..grant.details.draws.len()).map(move |index| (grant, index)));
        let lateness = |&(grant, index): &(&Grant, usize)| {
            let Draw { at, turn, .. } = grant.details.draws[index];
            if self.window.contains(&at) { (Reverse(0), turn) } else { (Reverse(at.abs_diff(self.at)), turn) }
        };
        draws.max_by_key(lateness).map(|(grant, index)| (grant.clone(), index))
    }

    /// A copy of the grant that is next in line, and its part of `rest`, which that is taken from.
    fn next_to_pay(&self, rest: &mut Units) -> Option<(Grant, Units)> {
        if *rest == Units::ZERO {
            return None;
        }
        let grant =
            self.grants().filter(|grant| grant.free(self.now) > Units::ZERO).min_by_key(|grant| grant.precedence())?;
        Some((grant.clone(), grant.free(self.now).take_up_to(rest)))
    }

    fn next_released(&mut self, rest: &mut Units) -> Option<(Grant, Units)> {
        let earmark = self.released.iter_mut().find(|earmark| earmark.units > Units::ZERO && *rest > Units::ZERO)?;
        let part = earmark.units.take_up_to(rest);
        let key = earmark.grant.clone();
        Some((self.copy_of(&key)?, part))
    }

    fn copy_of(&self, key: &Key) -> Option<Grant> {
        self.grants().find(|grant| grant.key == *key).cloned()
    }
}
