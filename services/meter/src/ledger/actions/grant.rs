//! Giving credit, once for each key, and taking back what is left of it.

use snug_runtime::{Error, Result};

use crate::ledger::account::Change;
use crate::ledger::action::Action;
use crate::ledger::draft::Draft;
use crate::ledger::working_set::Need;
use crate::values::grant::{Details, Grant};
use crate::values::names::{Key, MetricId};
use crate::values::quota::AccountTerms;
use crate::values::units::Units;

const MAX_LIVE_GRANTS: usize = 1000;

pub struct AddGrant {
    pub key: Key,
    pub units: Units,
    pub details: Details,
}

pub struct Granted {
    pub grant: Grant,
    /// All of the account's grants together.
    pub total: Units,
    pub duplicate: bool,
}

impl Action for AddGrant {
    type Outcome = Granted;

    fn needs(&self, _: MetricId) -> Vec<Need> {
        vec![Need::Grant(self.key.clone())]
    }

    fn decide(&self, draft: &mut Draft<'_>) -> Result<Granted> {
        let own = draft.own();
        let now = draft.now;
        let account = draft.account(own);
        let standing = account.standing()?;
        if let Some(first) = account.grants.get(&self.key)? {
            return Ok(Granted { grant: first.clone(), total: standing.granted, duplicate: true });
        }
        account.metric.check_grant(&account.id.user)?;
        if self.details.expires_at.is_some_and(|end| end <= self.details.effective_at.unwrap_or(now).max(now)) {
            return Err(Error::invalid("expires_at must be ahead of now, and of effective_at"));
        }
        let tab = draft.tab(own)?;
        if tab.grants().filter(|grant| grant.remaining(now) > Units::ZERO).count() >= MAX_LIVE_GRANTS {
            return Err(Error::invalid(format!("an account holds at most {MAX_LIVE_GRANTS} grants that are live")));
        }
        let details = Details { ordinal: account.written, ..self.details.clone() };
        let grant = Grant { key: self.key.clone(), units: self.units, created_at: now, details };
        tab.put_grant(grant.clone())?;
        let total = standing.granted.plus(self.units)?;
        draft.change(own, Change::AccountTerms(AccountTerms { granted: total, ..standing.clone() }));
        Ok(Granted { grant, total, duplicate: false })
    }
}

pub struct VoidGrant {
    pub key: Key,
}

pub struct TakenBack {
    pub grant: Grant,
    pub units: Units,
}

impl Action for VoidGrant {
    /// `None` if there is no such grant.
    type Outcome = Option<TakenBack>;

    fn needs(&self, _: MetricId) -> Vec<Need> {
        vec![Need::Grant(self.key.clone())]
    }

    fn decide(&self, draft: &mut Draft<'_>) -> Result<Option<TakenBack>> {
        let now = draft.now;
        let tab = draft.tab(draft.own())?;
        let Some(mut grant) = tab.grants().find(|grant| grant.key == self.key).cloned() else { return Ok(None) };
        let units = grant.remaining(now).saturating_sub(grant.set_aside(0..i64::MAX));
        grant.details.voided = true;
        tab.put_grant(grant.clone())?;
        Ok(Some(TakenBack { grant, units }))
    }
}

/// Reads the grants that can still pay, once they have paid what is due.
pub struct OpenGrants;

impl Action for OpenGrants {
    type Outcome = Vec<Grant>;

    fn needs(&self, _: MetricId) -> Vec<Need> {
        Vec::new()
    }

    fn decide(&self, draft: &mut Draft<'_>) -> Result<Vec<Grant>> {
        let grants = draft.tab(draft.own())?.grants().cloned().collect();
        draft.keep_only_payments();
        Ok(grants)
    }
}
