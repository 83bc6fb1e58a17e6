//! What every action has, and how actions of different kinds share a transaction.

use std::any::Any;

use snug_api::{Code, Error, Result};

use super::draft::Draft;
use super::working_set::WorkingSet;
use crate::values::names::Customer;

pub trait Action: Send + Sync + 'static {
    /// What can become of it, refusals included.
    type Outcome: Send;

    /// Whether it changes how an account counts, so that its customer's later actions must be loaded afresh.
    const CHANGES_RULES: bool = false;

    /// All that it touches is this customer's.
    fn customer(&self) -> Customer;

    /// Asks for everything that [`Self::decide`] reads. It is called again, with more loaded, until it returns `Some`.
    fn want(&self, set: &mut WorkingSet) -> Option<()>;

    /// The draft's changes are posted, unless it fails. An error fails this action alone.
    fn decide(&self, draft: &mut Draft<'_>) -> Result<Self::Outcome>;
}

/// An action of any kind.
pub struct Operation {
    pub customer: Customer,
    pub changes_rules: bool,
    action: Box<dyn AnyAction>,
}

impl Operation {
    pub fn new<A: Action>(action: A) -> Self {
        Self { customer: action.customer(), changes_rules: A::CHANGES_RULES, action: Box::new(action) }
    }

    /// Returns whether it has asked for all that it needs.
    pub fn want(&self, set: &mut WorkingSet) -> bool {
        self.action.want(set).is_some()
    }

    pub fn apply(&self, set: &mut WorkingSet) -> AnyOutcome {
        let mut draft = Draft::new(set);
        let outcome = self.action.decide(&mut draft).and_then(|outcome| draft.check_invariants().map(|()| outcome));
        let changes = draft.into_changes();
        match &outcome {
            Ok(_) => changes.post(set),
            Err(error) if error.code == Code::Internal => changes.distrust(set),
            Err(_) => {}
        }
        AnyOutcome(outcome)
    }
}

pub struct AnyOutcome(Result<Box<dyn Any + Send>>);

impl AnyOutcome {
    pub fn of<A: Action>(self) -> Result<A::Outcome> {
        self.0?.downcast().map(|outcome| *outcome).map_err(|_| Error::internal("an outcome is another action's"))
    }
}

trait AnyAction: Send + Sync {
    fn want(&self, set: &mut WorkingSet) -> Option<()>;

    fn decide(&self, draft: &mut Draft<'_>) -> Result<Box<dyn Any + Send>>;
}

impl<A: Action> AnyAction for A {
    fn want(&self, set: &mut WorkingSet) -> Option<()> {
        Action::want(self, set)
    }

    fn decide(&self, draft: &mut Draft<'_>) -> Result<Box<dyn Any + Send>> {
        Ok(Box::new(Action::decide(self, draft)?))
    }
}
