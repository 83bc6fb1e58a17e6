//! The accounts of one transaction, and how each action's needs reach them.

use std::collections::HashMap;
use std::sync::Arc;

use snug_runtime::time::Micros;
use snug_runtime::{Error, Result};

use super::account::{Account, GrantsWanted};
use crate::values::calendar::Window;
use crate::values::metric::Metric;
use crate::values::names::{Key, MetricId, ReservationId, UserId};

/// As they are under the lock. One that has been deleted is absent.
pub type Metrics = HashMap<MetricId, Arc<Metric>>;

#[derive(Default)]
pub struct WorkingSet {
    pub accounts: Vec<Account>,
    places: HashMap<MetricId, HashMap<UserId, usize>>,
}

/// The places of one user's accounts that an action can touch: under its own metric first, and then under the others that
/// it names and the budgets that any of those feed. It can touch the accounts above them too.
pub struct AccountPath {
    user: UserId,
    pub(super) places: Vec<usize>,
}

/// Something that an action reads. Every action may read the standings, the open grants and the counters of the present.
pub enum Need {
    Event(MetricId, Key),
    /// An event, what budgets counted for it, their counters, and the grants that may have paid.
    CountedEvent(Key),
    /// A reservation with its parts, and their counters.
    Reservation(ReservationId),
    /// The same, by its key.
    KeyedReservation(Key),
    Grant(Key),
    CounterAt(Micros),
    Prices,
}

impl WorkingSet {
    /// Opens the accounts that `user` has under a metric and its budgets, and adds them to a reach.
    pub(super) fn extend(&mut self, reach: &mut AccountPath, metric: MetricId, metrics: &Metrics) {
        let Some(metric) = metrics.get(&metric) else { return };
        let budgets = metric.links.budgets.iter().filter_map(|budget| metrics.get(budget));
        for reached in [metric].into_iter().chain(budgets.clone()) {
            let place = self.open(reached, &reach.user);
            if !reach.places.contains(&place) {
                reach.places.push(place);
            }
        }
        // A user's own price can decide whether an event is valid, and what it costs a budget.
        if metric.prices_by_rule || budgets.clone().any(|budget| budget.counts_cost()) {
            let place = self.open(metric, &reach.user);
            let root = self.accounts[place].root;
            self.accounts[root].prices.want(());
        }
    }

    fn open(&mut self, metric: &Arc<Metric>, user: &UserId) -> usize {
        if let Some(&place) = self.places.get(&metric.id).and_then(|places| places.get(user)) {
            return place;
        }
        let above = if metric.definition.nested { user.parent() } else { None };
        let parent = above.map(|above| self.open(metric, &above));
        let place = self.accounts.len();
        let root = parent.map_or(place, |parent| self.accounts[parent].root);
        self.accounts.push(Account::new(metric.clone(), user.clone(), parent, root));
        self.places.entry(metric.id).or_default().insert(user.clone(), place);
        place
    }

    /// The first round of loading: what is found by a key.
    pub fn want_records(&mut self, reach: &AccountPath, needs: &[Need]) {
        let own = reach.places[0];
        for need in needs {
            match need {
                Need::Event(metric, key) => {
                    if let Some(place) = self.find(reach, *metric) {
                        self.accounts[place].events.want(key.clone());
                    }
                }
                Need::CountedEvent(key) => {
                    let counted = key.counted_from(self.accounts[own].id.metric);
                    for &place in &reach.places {
                        self.accounts[place].events.want(if place == own { key.clone() } else { counted.clone() });
                        self.each_level(place, |account| account.grants_wanted = GrantsWanted::Drawn);
                    }
                }
                Need::Reservation(id) => {
                    reach.places.iter().for_each(|&place| self.accounts[place].reservations.want(id.clone()));
                }
                Need::KeyedReservation(key) => self.accounts[own].reservation_ids.want(key.clone()),
                Need::Grant(key) => self.accounts[own].grants.want(key.clone()),
                Need::Prices => self.accounts[own].prices.want(()),
                Need::CounterAt(_) => {}
            }
        }
    }

    /// The second: each reservation that the first has found, with the other metrics on which it holds units.
    pub fn parts(&self, reach: &AccountPath, needs: &[Need]) -> Result<Vec<(ReservationId, MetricId)>> {
        let own = &self.accounts[reach.places[0]];
        let mut parts = Vec::new();
        for need in needs {
            let found = match need {
                Need::Reservation(id) => own.reservations.get(id)?,
                Need::KeyedReservation(key) => own.keyed_reservation(key)?,
                _ => None,
            };
            parts.extend(found.iter().flat_map(|held| held.spread.parts.iter().map(|&part| (held.id.clone(), part))));
        }
        Ok(parts)
    }

    pub fn want_part(&mut self, reach: &mut AccountPath, id: ReservationId, metric: MetricId, metrics: &Metrics) {
        self.extend(reach, metric, metrics);
        reach.places.iter().for_each(|&place| self.accounts[place].reservations.want(id.clone()));
    }

    /// The last: the counters, whose windows depend on the standings and the records.
    pub fn want_counters(&mut self, reach: &AccountPath, needs: &[Need], now: Micros) -> Result<()> {
        let own = &self.accounts[reach.places[0]];
        let mut times = vec![now];
        for need in needs {
            times.extend(match need {
                Need::CounterAt(at) => Some(*at).filter(|&at| at != now),
                Need::CountedEvent(key) => own.events.get(key)?.map(|recorded| recorded.event.at),
                Need::Reservation(id) => own.reservations.get(id)?.map(|held| held.created_at),
                Need::KeyedReservation(key) => own.keyed_reservation(key)?.map(|held| held.created_at),
                Need::Event(..) | Need::Grant(_) | Need::Prices => None,
            });
        }
        for &place in &reach.places {
            for &at in &times {
                let window = self.window_at(place, at)?;
                self.each_level(place, |account| account.counters.want(window));
            }
        }
        Ok(())
    }

    /// Whatever counts, counts in the window that holds its time under today's calendar.
    pub fn window_at(&self, place: usize, at: Micros) -> Result<Window> {
        let root = &self.accounts[self.accounts[place].root];
        Ok(root.window_at(at, root.standing()?))
    }

    /// A place, and those above it.
    pub(super) fn levels(&self, place: usize) -> impl Iterator<Item = usize> + use<'_> {
        std::iter::successors(Some(place), |&place| self.accounts[place].parent)
    }

    pub(super) fn find(&self, reach: &AccountPath, metric: MetricId) -> Option<usize> {
        reach.places.iter().copied().find(|&place| self.accounts[place].id.metric == metric)
    }

    pub(super) fn place(&self, reach: &AccountPath, metric: MetricId) -> Result<usize> {
        self.find(reach, metric).ok_or_else(|| Error::invalid("a metric that this names has just been deleted"))
    }

    fn each_level(&mut self, place: usize, mut change: impl FnMut(&mut Account)) {
        let mut next = Some(place);
        while let Some(place) = next {
            change(&mut self.accounts[place]);
            next = self.accounts[place].parent;
        }
    }
}

impl AccountPath {
    pub(super) fn new(user: UserId) -> Self {
        Self { user, places: Vec::new() }
    }
}
