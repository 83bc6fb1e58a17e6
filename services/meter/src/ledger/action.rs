//! What every action has, and how actions of different kinds share a transaction.

use std::any::Any;
use std::sync::Arc;

use snug_runtime::time::Micros;
use snug_runtime::{Error, Result};

use super::draft::Draft;
use super::working_set::{AccountPath, Metrics, Need, WorkingSet};
use crate::values::metric::Metric;
use crate::values::names::{MetricId, UserId};

pub trait Action: Send + Sync + 'static {
    /// What can become of it, refusals included.
    type Outcome: Send;

    /// Whether it can move the account's windows, so that the actions after it must be loaded afresh.
    const MOVES_WINDOWS: bool = false;

    /// The metrics that it names besides its own.
    fn others(&self) -> Vec<MetricId> {
        Vec::new()
    }

    /// Everything that [`Self::decide`] reads. `own` is its metric.
    fn needs(&self, own: MetricId) -> Vec<Need>;

    /// The draft's changes are posted, unless it fails. An error fails this action alone.
    fn decide(&self, draft: &mut Draft<'_>) -> Result<Self::Outcome>;
}

/// An action of any kind, for one user.
pub struct Operation {
    pub metric: Arc<Metric>,
    pub user: UserId,
    pub others: Vec<MetricId>,
    pub moves_windows: bool,
    action: Box<dyn AnyAction>,
}

impl Operation {
    pub fn new<A: Action>(metric: Arc<Metric>, user: UserId, action: A) -> Self {
        Self { metric, user, others: action.others(), moves_windows: A::MOVES_WINDOWS, action: Box::new(action) }
    }

    /// Opens its accounts. Its own metric is among `metrics`.
    pub fn reach(&self, book: &mut WorkingSet, metrics: &Metrics) -> AccountPath {
        let mut reach = AccountPath::new(self.user.clone());
        book.extend(&mut reach, self.metric.id, metrics);
        // Its lock covers no others.
        let is_joint = |metric: &MetricId| metrics.get(metric).is_some_and(|metric| metric.links.joint);
        for other in self.others.iter().filter(|other| is_joint(other) && is_joint(&self.metric.id)) {
            book.extend(&mut reach, *other, metrics);
        }
        reach
    }

    pub fn needs(&self) -> Vec<Need> {
        self.action.needs(self.metric.id)
    }

    pub fn apply(&self, book: &mut WorkingSet, reach: &AccountPath, now: Micros) -> AnyOutcome {
        let mut draft = Draft::new(book, reach, now);
        let outcome = self.action.decide(&mut draft);
        if outcome.is_ok() {
            draft.into_changes().into_iter().for_each(|(place, change)| book.accounts[place].post(change));
        }
        AnyOutcome(outcome)
    }
}

pub struct AnyOutcome(Result<Box<dyn Any + Send>>);

impl AnyOutcome {
    pub fn failed(error: Error) -> Self {
        Self(Err(error))
    }

    pub fn of<A: Action>(self) -> Result<A::Outcome> {
        self.0?.downcast().map(|outcome| *outcome).map_err(|_| Error::internal("an outcome is another action's"))
    }
}

trait AnyAction: Send + Sync {
    fn needs(&self, own: MetricId) -> Vec<Need>;

    fn decide(&self, draft: &mut Draft<'_>) -> Result<Box<dyn Any + Send>>;
}

impl<A: Action> AnyAction for A {
    fn needs(&self, own: MetricId) -> Vec<Need> {
        Action::needs(self, own)
    }

    fn decide(&self, draft: &mut Draft<'_>) -> Result<Box<dyn Any + Send>> {
        Ok(Box::new(Action::decide(self, draft)?))
    }
}
