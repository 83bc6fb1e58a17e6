//! Changes a user's terms. It is the ledger's work, since decisions depend on them.

use snug_api::Result;

use crate::ledger::account::Reading;
use crate::ledger::action::Action;
use crate::ledger::draft::Draft;
use crate::ledger::rules::{Holder, Rules};
use crate::ledger::working_set::WorkingSet;
use crate::values::names::{AccountId, Customer};
use crate::values::quota::{AccountTerms, Quota};

pub struct ChangeTerms<F> {
    pub account: AccountId,
    /// From the stored terms to the new ones, where `None` is no terms.
    pub edit: F,
}

pub struct TermsChanged {
    pub before: Option<AccountTerms>,
    pub after: Option<AccountTerms>,
}

impl<F> Action for ChangeTerms<F>
where
    F: Fn(Option<&AccountTerms>, &Quota) -> Result<Option<AccountTerms>> + Send + Sync + 'static,
{
    type Outcome = TermsChanged;
    const CHANGES_RULES: bool = true;

    fn customer(&self) -> Customer {
        self.account.user.customer()
    }

    fn want(&self, set: &mut WorkingSet) -> Option<()> {
        set.want_account(&self.account, Reading::NONE);
        Some(())
    }

    fn decide(&self, draft: &mut Draft<'_>) -> Result<TermsChanged> {
        let set = draft.set;
        let (metric, user) = (set.metric(self.account.metric)?, &self.account.user);
        metric.levels(user).try_for_each(|level| draft.account(&level).map(drop))?;
        let account = draft.account(&self.account)?;
        let after = (self.edit)(account.terms.as_ref(), metric.quota())?;
        if let Some(terms) = &after {
            metric.check_user(user)?;
            terms.anchor.map_or(Ok(()), |_| metric.check_root(user, "a billing_anchor"))?;
        }
        let before = std::mem::replace(&mut account.terms, after.clone());

        // They hold from this window, however long it is until the account is next read.
        let root = Some(metric.payer(user)).filter(|root| root != user);
        let root = root.map(|root| set.account(&AccountId::new(metric.id, &root))).transpose()?;
        let root = root.map(|root| root.account.terms.as_ref());
        let timeline = set.own_prices.timeline(metric, user);
        let holder = Holder { terms: account.terms.as_ref(), grants: &account.grants, root, timeline };
        let rules = Rules::new(metric.clone(), holder, set.now, set.now);
        account.follow(&rules);
        Ok(TermsChanged { before, after })
    }
}
