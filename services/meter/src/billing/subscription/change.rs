//! When a change of subscription takes effect, and what it does to the cycle.

use std::sync::Arc;

use snug_api::{Code, Error, Result};
use snug_base::time::Micros;

use super::history::{Choice, History, Pending};
use super::timeline::{Held, Timeline, Turn};
use crate::values::calendar::Window;
use crate::values::catalog::Catalog;
use crate::values::money::Money;
use crate::values::package::Packages;

/// A history is held whole.
const MAX_PHASES: usize = 10_000;

#[derive(Clone)]
pub struct Change {
    /// `None` for a cancellation.
    pub wanted: Option<Wanted>,
    pub when: Option<When>,
    pub prorates: bool,
}

#[derive(Clone)]
pub struct Wanted {
    pub package: String,
    pub version: Option<u32>,
    pub seats: Option<u32>,
    pub anchor: Option<Micros>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum When {
    Now,
    TermEnd,
}

/// The two sides of a change.
struct Sides<'a> {
    old: Option<Held<'a>>,
    new: Option<Held<'a>>,
    /// An earlier package of the current cycle, if that keeps the cycle from being cut short.
    keeper: Option<Held<'a>>,
}

impl Change {
    /// The timeline that results, unless that is the same. `at` is within a cycle, and after every earlier change.
    pub(super) fn apply(
        &self,
        before: Option<&Timeline>,
        has_had_trial: bool,
        catalog: &Catalog,
        at: Micros,
    ) -> Result<Option<Timeline>> {
        let old = before.and_then(|before| before.held(at));
        let new = self.wanted.as_ref().map(|wanted| wanted.held(old, &catalog.packages)).transpose()?;
        let choice = new.map(|new| new.choice);
        let history = before.map(|before| before.history_until(at)).unwrap_or_default();
        let had_pending = history.pending.is_some();
        let mut after = Timeline::draft(History { pending: None, changed_at: at, ..history }, &catalog.packages);
        let anchor = self.wanted.as_ref().and_then(|wanted| wanted.anchor);
        let moves_anchor = anchor.is_some_and(|anchor| after.run(at).is_none_or(|run| !run.turns_on(anchor)));
        if choice == old.map(|old| old.choice) && !moves_anchor {
            return Ok(had_pending.then(|| after.finish()));
        }
        if let Some(new) = new {
            new.offer.check(catalog, at)?;
            if after.size() >= MAX_PHASES {
                return Err(Error::invalid(format!("a customer's subscription can change at most {MAX_PHASES} times")));
            }
        }

        let in_cycle = before.into_iter().flat_map(|it| it.spans(Window { end: at, ..it.cycle(at).span }));
        // So that no round of changes can reset a limit, only a first step to some worth starts a cycle anew.
        let keeps = |held: &Held<'_>| held.worth() > Money::ZERO || new.is_none_or(|new| new.worth() == Money::ZERO);
        let sides = Sides { old, new, keeper: in_cycle.filter_map(|(_, held)| held).filter(keeps).last() };
        let when = sides.when(self.when.filter(|_| before.is_some()))?;
        if sides.is_one_trial() && when == When::TermEnd {
            return Err(Error::invalid("this trial is over at term_end, so it can only be changed now"));
        }
        let begins_trial = new.is_some_and(Held::is_trial) && !sides.is_one_trial();
        if begins_trial && (has_had_trial || before.is_some_and(|before| before.has_had_trial(at))) {
            return Err(Code::TrialUsed.because("this customer has had a trial, and gets only one"));
        }
        if when == When::TermEnd {
            let follows_migration = self.wanted.iter().all(|it| it.version.is_none());
            let (at, anchor) = (after.term_end(at), anchor.filter(|_| moves_anchor || begins_trial));
            after.history.pending = Some(Pending { at, choice, follows_migration, anchor });
            return Ok(Some(after.finish()));
        }
        if moves_anchor && !sides.starts_cycle() {
            return Err(Error::invalid(
                "this change keeps the current cycle, so it cannot move billing_anchor; give when: term_end",
            ));
        }
        if let Some(ended) = after.history.phases.last_mut() {
            ended.keeps_credit = !self.prorates && !old.is_some_and(Held::is_trial);
        }
        after.begin(at, choice, if sides.starts_cycle() { Turn::Starts { anchor } } else { Turn::GoesOn });
        Ok(Some(after.finish()))
    }
}

impl Wanted {
    fn held<'a>(&self, old: Option<Held<'_>>, packages: &'a Arc<Packages>) -> Result<Held<'a>> {
        let (package, old) = (packages.named(&self.package)?, old.map(|old| old.choice));
        let kept = old.filter(|old| old.package == package.key).map(|old| old.version);
        let (latest, seats) = (package.latest().number, self.seats.or(old.map(|old| old.seats)).unwrap_or(1));
        let number = self.version.or(kept).unwrap_or(latest);
        let missing = || Error::invalid(format!("the package {:?} has the versions 1 to {latest}", package.id));
        let offer = &package.version(number).ok_or_else(missing)?.offer;
        Ok(Held { choice: Choice { package: package.key, version: number, seats }, package, offer })
    }
}

impl Held<'_> {
    fn is_trial(self) -> bool {
        self.offer.trial.is_some()
    }

    fn worth(self) -> Money {
        self.offer.worth(self.choice.seats)
    }
}

impl Sides<'_> {
    fn when(&self, asked: Option<When>) -> Result<When> {
        let Self { old, new, keeper } = *self;
        if let Some((old, new)) = old.or(keeper).zip(new).filter(|(old, new)| old.offer.currency != new.offer.currency)
        {
            let [from, to] = [old, new].map(|held| held.offer.currency.name());
            let why = format!("a change of currency, from {from} to {to}, can only be at term_end, and not now");
            return if asked == Some(When::Now) { Err(Error::invalid(why)) } else { Ok(When::TermEnd) };
        }
        let usual = match (old, new) {
            (None, _) => When::Now,
            (Some(old), _) if old.is_trial() => When::Now,
            (Some(old), Some(new)) if new.is_trial() && old.worth() > Money::ZERO => When::TermEnd,
            (Some(old), Some(new)) if new.is_trial() || (old.worth() == Money::ZERO && new.worth() > Money::ZERO) => {
                When::Now
            }
            (Some(old), Some(new)) if new.worth() >= old.worth() && new.offer.interval >= old.offer.interval => {
                When::Now
            }
            _ => When::TermEnd,
        };
        Ok(asked.unwrap_or(usual))
    }

    /// For a change that is made now.
    fn starts_cycle(&self) -> bool {
        let Self { old, new, keeper } = *self;
        if old.into_iter().chain(new).any(Held::is_trial) {
            return !self.is_one_trial();
        }
        let gains_worth =
            |old: Held<'_>| old.worth() == Money::ZERO && new.is_some_and(|new| new.worth() > Money::ZERO);
        keeper.is_none() && old.is_none_or(gains_worth)
    }

    /// New seats or a new version do not restart a trial.
    fn is_one_trial(&self) -> bool {
        self.old
            .zip(self.new)
            .is_some_and(|(old, new)| old.choice.package == new.choice.package && old.is_trial() && new.is_trial())
    }
}
