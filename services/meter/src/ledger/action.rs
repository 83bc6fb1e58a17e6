//! What every action has, and how actions of different kinds share a transaction.

use std::any::Any;
use std::sync::Arc;

use snug_runtime::time::Micros;
use snug_runtime::{Error, Result};

use super::account::{Account, Change, Need};
use crate::values::metric::Metric;
use crate::values::names::UserId;

pub trait Action: Send + Sync + 'static {
    /// What can become of it, refusals included.
    type Outcome: Send;

    /// Whether it can move the account's windows, so that the actions after it must be loaded afresh.
    const MOVES_WINDOWS: bool = false;

    /// Everything that [`Self::decide`] reads.
    fn needs(&self) -> Vec<Need>;

    /// An error fails this action alone, and changes nothing.
    fn decide(&self, account: &Account, now: Micros) -> Result<Decision<Self::Outcome>>;
}

pub struct Decision<T> {
    pub outcome: T,
    pub changes: Vec<Change>,
}

impl<T> Decision<T> {
    pub fn unchanged(outcome: T) -> Self {
        Self { outcome, changes: Vec::new() }
    }
}

/// An action of any kind, on one account.
pub struct Operation {
    pub metric: Arc<Metric>,
    pub user: UserId,
    pub moves_windows: bool,
    action: Box<dyn AnyAction>,
}

impl Operation {
    pub fn new<A: Action>(metric: Arc<Metric>, user: UserId, action: A) -> Self {
        Self { metric, user, moves_windows: A::MOVES_WINDOWS, action: Box::new(action) }
    }

    pub fn needs(&self) -> Vec<Need> {
        self.action.needs()
    }

    pub fn apply(&self, account: &mut Account, now: Micros) -> AnyOutcome {
        AnyOutcome(self.action.apply(account, now))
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
    fn needs(&self) -> Vec<Need>;

    fn apply(&self, account: &mut Account, now: Micros) -> Result<Box<dyn Any + Send>>;
}

impl<A: Action> AnyAction for A {
    fn needs(&self) -> Vec<Need> {
        Action::needs(self)
    }

    fn apply(&self, account: &mut Account, now: Micros) -> Result<Box<dyn Any + Send>> {
        let Decision { outcome, changes } = self.decide(account, now)?;
        changes.into_iter().for_each(|change| account.post(change));
        Ok(Box::new(outcome))
    }
}
