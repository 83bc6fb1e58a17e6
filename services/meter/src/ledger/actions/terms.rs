//! Changes a user's terms. It is the ledger's work, since decisions depend on them.

use snug_runtime::Result;
use snug_runtime::time::Micros;

use crate::ledger::account::{Account, Change, Need};
use crate::ledger::action::{Action, Decision};
use crate::values::quota::{Quota, Standing, Terms};

/// Holds a function from the stored terms to the new ones, where `None` is no terms.
pub struct ChangeTerms<F>(pub F);

pub struct TermsChanged {
    pub before: Option<Terms>,
    pub after: Option<Terms>,
}

impl<F> Action for ChangeTerms<F>
where
    F: Fn(Option<&Terms>, &Quota) -> Result<Option<Terms>> + Send + Sync + 'static,
{
    type Outcome = TermsChanged;
    const MOVES_WINDOWS: bool = true;

    fn needs(&self) -> Vec<Need> {
        Vec::new()
    }

    fn decide(&self, account: &Account, _: Micros) -> Result<Decision<TermsChanged>> {
        let Standing { terms: before, granted } = account.standing()?.clone();
        let after = self.0(before.as_ref(), account.metric.quota())?;
        let changes = vec![Change::Standing(Standing { terms: after.clone(), granted })];
        Ok(Decision { outcome: TermsChanged { before, after }, changes })
    }
}
