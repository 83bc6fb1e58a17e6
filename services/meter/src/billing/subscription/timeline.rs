//! A history with all that is due to follow it: a pending change, a trial's end, and migrations.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use snug_api::zone::END_OF_TIME;
use snug_base::time::Micros;

use super::cycles::{Cycle, Run};
use super::history::{Choice, History, Pending, Phase};
use crate::values::calendar::{DAY, Window};
use crate::values::history::PriceHistory;
use crate::values::names::{MetricId, PackageKey};
use crate::values::offer::{Interval, Offer};
use crate::values::package::{Migration, Package, Packages};

pub struct Timeline {
    /// Every version that it names is among the packages.
    pub(super) history: History,
    packages: Arc<Packages>,
    /// One for each version that it has, so that no event has to go through its phases.
    versions: Vec<Choice>,
    prices: BTreeMap<MetricId, PriceHistory>,
}

/// A choice, with what it names.
#[derive(Clone, Copy)]
pub struct Held<'a> {
    pub choice: Choice,
    pub package: &'a Package,
    pub offer: &'a Offer,
}

/// It changes whenever a timeline does.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Stamp {
    own: Micros,
    packages: Micros,
}

/// What a change does to the cycle that it is in.
#[derive(Clone, Copy)]
pub(super) enum Turn {
    GoesOn,
    Starts { anchor: Option<Micros> },
}

impl Timeline {
    /// `None` if the history is later than the packages.
    pub fn new(history: History, packages: &Arc<Packages>) -> Option<Self> {
        let choices = history.phases.iter().map(|phase| phase.choice).chain(history.pending.map(|it| it.choice));
        choices.flatten().try_for_each(|choice| packages.get(choice.package)?.version(choice.version).map(drop))?;
        Some(Self::draft(history, packages).finish())
    }

    /// Only its history can be read, until it is finished.
    pub(super) fn draft(history: History, packages: &Arc<Packages>) -> Self {
        Self { history, packages: packages.clone(), versions: Vec::new(), prices: BTreeMap::new() }
    }

    pub(super) fn finish(mut self) -> Self {
        self.add_what_is_due();
        let version = |choice: Option<Choice>| choice.map(|choice| Choice { seats: 0, ..choice });
        let mut starts: Vec<_> = self.history.phases.iter().map(|phase| (phase.from, version(phase.choice))).collect();
        starts.dedup_by_key(|(_, version)| *version);
        self.versions = starts.iter().filter_map(|(_, version)| *version).collect();
        self.versions.sort_by_key(|choice| (choice.package, choice.version));
        self.versions.dedup();
        let prices = |metric| {
            let price =
                |&(from, choice): &(_, Option<_>)| (from, choice.and_then(|it| self.of(it).offer.price(metric)));
            (metric, PriceHistory::of(starts.iter().map(price)))
        };
        self.prices = self.versions().flat_map(|held| &held.offer.prices).map(|it| prices(it.metric.id)).collect();
        self
    }

    /// What to store of it. All that follows is worked out again, from the packages as they then are.
    pub fn history_until(&self, at: Micros) -> History {
        let History { runs, phases, pending, changed_at } = &self.history;
        History {
            runs: runs.iter().filter(|run| run.from <= at).copied().collect(),
            phases: phases.iter().filter(|phase| phase.from <= at).copied().collect(),
            pending: pending.filter(|pending| pending.at > at),
            changed_at: *changed_at,
        }
    }

    /// Of the first subscription.
    pub fn start(&self) -> Micros {
        self.history.phases[0].from
    }

    /// Of the last call that changed it. No reader takes an earlier time for now.
    pub fn changed_at(&self) -> Micros {
        self.history.changed_at
    }

    pub fn stamp(&self) -> Stamp {
        let packages = self.versions().map(|held| held.package.revised_at()).max().unwrap_or(0);
        Stamp { own: self.history.changed_at, packages }
    }

    /// How many phases it has.
    pub fn size(&self) -> usize {
        self.history.phases.len()
    }

    pub fn pending(&self, now: Micros) -> Option<Pending> {
        self.history.pending.filter(|pending| pending.at > now)
    }

    /// `None` with no package.
    pub fn held(&self, at: Micros) -> Option<Held<'_>> {
        self.phase(at)?.choice.map(|choice| self.of(choice))
    }

    pub fn of(&self, choice: Choice) -> Held<'_> {
        let package = self.packages.get(choice.package).expect("a timeline has its packages");
        Held { choice, package, offer: &package.version(choice.version).expect("and their versions").offer }
    }

    /// Each that it has been on, or is due to be on. They have no seats.
    pub fn versions(&self) -> impl Iterator<Item = Held<'_>> {
        self.versions.iter().map(|&choice| self.of(choice))
    }

    /// Each phase that shares time with a range, whole.
    pub fn spans(&self, range: Window) -> impl Iterator<Item = (Window, Option<Held<'_>>)> {
        self.phases(range).map(|(span, phase)| (span, phase.choice.map(|choice| self.of(choice))))
    }

    /// Those that it is on at a time, or is due to be on.
    pub fn packages_from(&self, at: Micros) -> impl Iterator<Item = PackageKey> {
        self.phases(Window::from(at)).filter_map(|(_, phase)| Some(phase.choice?.package))
    }

    pub fn has_had_trial(&self, by: Micros) -> bool {
        self.history.runs.iter().any(|run| run.trial_end.is_some() && run.from <= by)
    }

    pub fn prices(&self, metric: MetricId) -> Option<&PriceHistory> {
        self.prices.get(&metric)
    }

    /// Before its start, the first.
    pub fn cycle(&self, at: Micros) -> Cycle {
        let (at, runs) = (at.max(self.start()), &self.history.runs);
        let next = runs.partition_point(|run| run.from <= at);
        let run = runs[next - 1];
        let whole = run.around(at, at, 1);
        let end = runs.get(next).map_or(whole.end, |next| next.from.min(whole.end));
        Cycle { span: Window { start: whole.start.max(run.from), end }, whole, run }
    }

    /// Those that share time with a range.
    pub fn cycles(&self, range: Window) -> impl Iterator<Item = Cycle> {
        let next = move |last: &Cycle| (last.span.end < range.end).then(|| self.cycle(last.span.end));
        std::iter::successors(Some(self.cycle(range.start)).filter(|first| first.span.start < range.end), next)
    }

    /// With no package, that of the cycle.
    pub fn term_end(&self, at: Micros) -> Micros {
        let at = at.max(self.start());
        self.phase(at).map_or(at, |phase| self.term(phase, at).end)
    }

    /// The times within a range at which a cycle, a credit, a price or a tier can change.
    pub fn cuts(&self, range: Window) -> impl Iterator<Item = Micros> {
        self.cycles(range).map(|cycle| cycle.span.start).chain(self.phases(range).map(|(span, _)| span.start))
    }

    pub(super) fn phase(&self, at: Micros) -> Option<&Phase> {
        self.history.phases[..self.history.phases.partition_point(|phase| phase.from <= at)].last()
    }

    pub(super) fn phases(&self, range: Window) -> impl Iterator<Item = (Window, &Phase)> {
        let phases = &self.history.phases;
        let first = phases.partition_point(|phase| phase.from <= range.start).saturating_sub(1);
        let within = (first..phases.len()).take_while(move |&place| phases[place].from < range.end);
        within.map(|place| {
            let end = phases.get(place + 1).map_or(END_OF_TIME, |next| next.from);
            (Window { start: phases[place].from, end }, &phases[place])
        })
    }

    pub(super) fn run(&self, at: Micros) -> Option<Run> {
        self.history.runs[..self.history.runs.partition_point(|run| run.from <= at)].last().copied()
    }

    /// The whole term of a phase that is around a time.
    pub(super) fn term(&self, phase: &Phase, at: Micros) -> Window {
        let run = self.run(phase.from).expect("a phase is in a run");
        run.around(at, phase.term_from, self.interval(phase.choice) as i32)
    }

    fn interval(&self, choice: Option<Choice>) -> Interval {
        choice.map_or(Interval::Month, |choice| self.of(choice).offer.interval)
    }

    /// Adds a phase, which is later than all others.
    pub(super) fn begin(&mut self, from: Micros, choice: Option<Choice>, turn: Turn) {
        let before = self.history.phases.last().map(|phase| (*phase, self.term(phase, from)));
        if let Turn::Starts { anchor } = turn {
            let trial = choice.and_then(|choice| self.of(choice).offer.trial.as_ref());
            let trial_end = trial.map(|trial| from + Micros::from(trial.days) * DAY);
            let anchor = anchor.or(self.run(from).and_then(Run::anchor_after_trial)).or(trial_end).unwrap_or(from);
            self.history.runs.push(Run { from, anchor, trial_end });
        }
        let run = self.run(from).expect("the first phase starts a run");
        let mut phase = Phase {
            from,
            choice,
            term_from: run.around(from, from, 1).start,
            migrations_from: from,
            keeps_credit: false,
        };
        if let Some((before, term)) = before {
            if run.from < from && [before.choice, choice].map(|it| self.interval(it)) == [Interval::Year; 2] {
                phase.term_from = term.start;
            }
            if before.choice.map(|it| it.package) == choice.map(|it| it.package) {
                phase.migrations_from = before.migrations_from.max(term.start);
            }
        }
        self.history.phases.push(phase);
    }

    /// It ends, since a trial leads to none, and a migration only raises the version.
    fn add_what_is_due(&mut self) {
        let mut pending = self.history.pending;
        while let Some((&last, run)) = self.history.phases.last().zip(self.history.runs.last().copied()) {
            if let Some(Pending { at, choice, follows_migration, anchor }) = pending.take() {
                let choice =
                    choice.map(|choice| if follows_migration { self.migrated(choice, &last, at) } else { choice });
                let is_trial = choice.is_some_and(|choice| self.of(choice).offer.trial.is_some());
                let starts = is_trial || run.trial_end.is_some() || anchor.is_some();
                self.begin(at, choice, if starts { Turn::Starts { anchor } } else { Turn::GoesOn });
            } else if let Some(end) = run.trial_end {
                self.begin(end, last.choice.and_then(|trial| self.after(trial, end)), Turn::Starts { anchor: None });
            } else if let Some(at) = self.next_migration(&last) {
                self.begin(at, last.choice.map(|choice| self.migrated(choice, &last, at)), Turn::GoesOn);
            } else {
                break;
            }
        }
    }

    /// The latest version, at its end, of the package that a trial leads to.
    fn after(&self, trial: Choice, end: Micros) -> Option<Choice> {
        let then = self.packages.get(self.of(trial).offer.then()?.id)?;
        let latest = then.versions.iter().rfind(|version| version.created_at < end && version.offer.trial.is_none())?;
        Some(Choice { package: then.key, version: latest.number, seats: trial.seats })
    }

    /// The end of the term at which a phase next moves to another version.
    fn next_migration(&self, phase: &Phase) -> Option<Micros> {
        Some(self.term(phase, self.migrations(phase.choice?, phase).next()?.at.max(phase.from)).end)
    }

    /// What a choice has become by a time, if it follows a phase.
    fn migrated(&self, choice: Choice, phase: &Phase, at: Micros) -> Choice {
        let versions = self.migrations(choice, phase).filter(|migration| migration.at < at).map(|it| it.version);
        Choice { version: versions.max().unwrap_or(choice.version), ..choice }
    }

    /// Those to later versions since a phase came under them. None is from a trial, or to one.
    fn migrations(&self, choice: Choice, phase: &Phase) -> impl Iterator<Item = &Migration> {
        let package = self.of(choice).package;
        let is_no_trial = |number| package.version(number).is_some_and(|version| version.offer.trial.is_none());
        let since = &package.migrations[package.migrations.partition_point(|it| it.at < phase.migrations_from)..];
        since
            .iter()
            .filter(move |it| it.version > choice.version && is_no_trial(choice.version) && is_no_trial(it.version))
    }
}
