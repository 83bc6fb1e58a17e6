//! Changes a user's terms. It is the ledger's work, since decisions depend on them.

use snug_runtime::Result;

use crate::ledger::account::Change;
use crate::ledger::action::Action;
use crate::ledger::draft::Draft;
use crate::ledger::working_set::Need;
use crate::values::names::MetricId;
use crate::values::quota::{AccountTerms, Quota, Terms};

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

    fn needs(&self, _: MetricId) -> Vec<Need> {
        Vec::new()
    }

    fn decide(&self, draft: &mut Draft<'_>) -> Result<TermsChanged> {
        let account = draft.account(draft.own());
        let AccountTerms { terms: before, granted } = account.standing()?.clone();
        let after = self.0(before.as_ref(), account.metric.quota())?;
        if let Some(terms) = &after {
            account.metric.check_user(&account.id.user)?;
            terms.anchor.map_or(Ok(()), |_| account.metric.check_root(&account.id.user, "a billing_anchor"))?;
        }
        draft.change(draft.own(), Change::AccountTerms(AccountTerms { terms: after.clone(), granted }));
        Ok(TermsChanged { before, after })
    }
}
