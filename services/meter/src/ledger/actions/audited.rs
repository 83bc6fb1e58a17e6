//! Puts an action's change in the audit trail, in the transaction that makes it.

use snug_api::{Audit, Result};

use crate::ledger::action::Action;
use crate::ledger::draft::Draft;
use crate::ledger::working_set::WorkingSet;
use crate::values::names::Customer;

pub struct Audited<A, F> {
    action: A,
    describe: F,
}

impl<A: Action, F: Fn(&A::Outcome) -> Audit> Audited<A, F> {
    /// `describe` is not called for a repeat, which changes nothing.
    pub fn new(action: A, describe: F) -> Self {
        Self { action, describe }
    }
}

impl<A: Action, F: Fn(&A::Outcome) -> Audit + Send + Sync + 'static> Action for Audited<A, F> {
    type Outcome = A::Outcome;
    const CHANGES_RULES: bool = A::CHANGES_RULES;

    fn customer(&self) -> Customer {
        self.action.customer()
    }

    fn want(&self, set: &mut WorkingSet) -> Option<()> {
        self.action.want(set)
    }

    fn decide(&self, draft: &mut Draft<'_>) -> Result<A::Outcome> {
        let outcome = self.action.decide(draft)?;
        draft.changes.audit = (!draft.changes.is_empty()).then(|| Box::new((self.describe)(&outcome)));
        Ok(outcome)
    }
}
