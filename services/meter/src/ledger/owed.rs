//! What a wallet's grants did not pay in a window, in the order in which it was spent.
//!
//! Grants pay first there. So credit that a void frees would have paid for what came after that event, and for nothing
//! that came before it. Each run knows whose usage it is, and when, so that late credit lands on the right statement.

use serde::{Deserialize, Serialize};
use snug_runtime::Result;
use snug_runtime::time::Micros;

use crate::values::names::UserId;
use crate::values::units::Units;

/// Past this the two that are closest in time are joined.
const MAX_RUNS: usize = 32;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Owed {
    /// The number of the run that is under way, or of the next. Each event keeps it as its mark.
    pub(super) mark: u64,
    runs: Vec<Run>,
}

/// Whose usage, and when.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Spot {
    pub user: UserId,
    pub at: Micros,
}

/// A change in what an account's grants have paid for the usage at one spot.
pub struct Payment {
    pub spot: Spot,
    /// A void makes it negative.
    pub billionths: i128,
}

/// How a wallet paid for an event. It is stored as JSON.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Funding {
    pub paid: Units,
    /// Its [`Owed::mark`].
    pub mark: u64,
}

/// Usage that no grant paid for when it arrived, with no payment in between.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Run {
    number: u64,
    spot: Spot,
    /// Still unpaid.
    units: Units,
    /// Overage that a later grant has paid.
    covered: Units,
    /// The grant before it had ended, and would not have paid even with credit to spare.
    sealed: bool,
}

/// What voiding an event comes to.
pub(super) struct Undone {
    /// For the grants.
    pub returned: Units,
    /// To other usage.
    pub payments: Vec<Payment>,
}

impl Owed {
    /// What is owed next is a new run.
    pub(super) fn interrupt(&mut self) {
        self.mark += u64::from(self.runs.last().is_some_and(|run| run.number == self.mark));
    }

    pub(super) fn add(&mut self, units: Units, spot: Spot, sealed: bool) -> Result<()> {
        if let Some(run) = self.runs.last_mut().filter(|run| run.number == self.mark && run.sealed == sealed) {
            run.spot.share_with(&spot.user);
            run.units = run.units.plus(units)?;
            return Ok(());
        }
        self.interrupt();
        self.runs.push(Run { number: self.mark, spot, units, covered: Units::ZERO, sealed });
        if self.runs.len() > MAX_RUNS {
            let closest = (1..self.runs.len()).min_by_key(|&place| self.runs[place - 1].distance(&self.runs[place]));
            let place = closest.unwrap_or(1) - 1;
            let earlier = self.runs.remove(place);
            self.runs[place].absorb(earlier)?;
        }
        Ok(())
    }

    /// A grant has paid for overage.
    pub(super) fn cover(&mut self, units: Units) -> Result<Vec<Payment>> {
        let before = self.unpaid();
        cover_the_last(&mut self.runs, units)?;
        Ok(self.payments_since(before))
    }

    /// Takes out an event. `overage` is what is still unpaid over the limit.
    pub(super) fn void(&mut self, cost: Units, funding: Funding, overage: Units) -> Result<Undone> {
        let mut before = self.unpaid();
        let first = self.runs.partition_point(|run| run.number < funding.mark);
        // What the event itself left unpaid goes with it, and is no payment.
        let never_paid = cost.saturating_sub(funding.paid);
        if let Some(own) = before.get_mut(first) {
            *own = own.saturating_sub(never_paid);
        }
        let later = &mut self.runs[first..];
        let covered = later.iter().map(|run| run.covered).sum();
        let own_runs = usize::from(never_paid > Units::ZERO);
        let mut rest = cost;
        let mut freed = Units::ZERO;
        for (_, run) in later.iter_mut().enumerate().take_while(|(place, run)| *place < own_runs || !run.sealed) {
            run.units.take_up_to(&mut rest);
            freed = freed.plus(run.covered.take_up_to(&mut rest))?;
        }

        // Less is now owed, so less was over the limit, and later grants need not have covered as much.
        let spare = cost.minus(rest)?.saturating_sub(overage).min(covered);
        uncover_the_first(later, spare.saturating_sub(freed))?;
        cover_the_last(&mut self.runs, freed.saturating_sub(spare))?;
        Ok(Undone { returned: rest.plus(spare)?, payments: self.payments_since(before) })
    }

    /// Drops the usage of a user and those below it, and returns whether there was any.
    pub fn forget(&mut self, user: &UserId) -> bool {
        let before = self.runs.len();
        self.runs.retain(|run| run.spot.user != *user && !run.spot.user.is_below(user.as_ref()));
        self.runs.len() < before
    }

    pub(super) fn total(&self) -> Units {
        self.runs.iter().map(|run| run.units).sum()
    }

    fn unpaid(&self) -> Vec<Units> {
        self.runs.iter().map(|run| run.units).collect()
    }

    fn payments_since(&self, unpaid: Vec<Units>) -> Vec<Payment> {
        let changed = self.runs.iter().zip(unpaid).filter(|(run, before)| run.units != *before);
        changed
            .map(|(run, before)| Payment { spot: run.spot.clone(), billionths: before.signed() - run.units.signed() })
            .collect()
    }
}

/// Overage is the last to have been spent.
fn cover_the_last(runs: &mut [Run], mut units: Units) -> Result<()> {
    for run in runs.iter_mut().rev() {
        run.covered = run.covered.plus(run.units.take_up_to(&mut units))?;
    }
    Ok(())
}

fn uncover_the_first(runs: &mut [Run], mut units: Units) -> Result<()> {
    for run in runs {
        run.units = run.units.plus(run.covered.take_up_to(&mut units))?;
    }
    Ok(())
}

impl Spot {
    /// What is several members' is their root's, so that erasing one of them does not take it all.
    fn share_with(&mut self, other: &UserId) {
        if self.user != *other && self.user.as_ref() != other.root() {
            self.user = UserId::trusted(other.root().to_owned());
        }
    }
}

impl Run {
    fn distance(&self, other: &Self) -> impl Ord + use<> {
        (self.sealed != other.sealed, self.spot.at.abs_diff(other.spot.at))
    }

    fn absorb(&mut self, earlier: Self) -> Result<()> {
        self.spot.share_with(&earlier.spot.user);
        if earlier.units > self.units {
            self.spot.at = earlier.spot.at;
        }
        self.units = self.units.plus(earlier.units)?;
        self.covered = self.covered.plus(earlier.covered)?;
        self.sealed &= earlier.sealed;
        Ok(())
    }
}
