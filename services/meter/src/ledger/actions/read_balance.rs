//! Says whether some units would fit. It changes nothing.

use snug_api::{Error, Result};

use super::usage::{Kind, Writer};
use crate::ledger::account::Reading;
use crate::ledger::action::Action;
use crate::ledger::balance::Column;
use crate::ledger::draft::{Draft, Refuse};
use crate::ledger::window_balance::{Shortfall, WindowBalance};
use crate::ledger::working_set::WorkingSet;
use crate::values::dimensions::Dimensions;
use crate::values::names::{AccountId, Author, Customer};
use crate::values::units::{Direction, Units};

#[derive(Clone)]
pub struct ReadBalance {
    pub account: AccountId,
    pub planned: Units,
    pub dimensions: Dimensions,
}

/// The user's own account, and the first of any that would refuse.
pub struct BalanceRead {
    pub own: WindowBalance,
    pub shortfall: Option<Shortfall>,
    pub is_suspended: bool,
}

impl Action for ReadBalance {
    type Outcome = BalanceRead;

    fn customer(&self) -> Customer {
        self.account.user.customer()
    }

    fn want(&self, set: &mut WorkingSet) -> Option<()> {
        set.want_counting(&self.account, None, Reading::at(set.now));
        set.want_account(&self.account, Reading { is_read: true, ..Reading::at(set.now) });
        Some(())
    }

    fn decide(&self, draft: &mut Draft<'_>) -> Result<BalanceRead> {
        let (AccountId { metric, user }, at) = (&self.account, draft.set.now);
        let writer = Writer { user, author: Author::Delegate, at, kind: Kind::Event };
        let line = writer.units(draft, *metric, self.planned, &self.dimensions)?;
        draft.post(user, at, &line, Column::Used, Direction::In)?;
        let refusals = draft.refusals(at, if self.planned.is_zero() { Refuse::IfOverAtAll } else { Refuse::IfOver })?;
        draft.discard();
        let open = draft.set.account(&self.account)?;
        let balance = open.account.balance.as_ref().ok_or_else(|| Error::internal("a balance was not counted"))?;
        let shortfall = refusals.into_iter().next().map(|refusal| refusal.shortfall);
        Ok(BalanceRead {
            own: WindowBalance::all(balance, &open.rules, at)?[0],
            shortfall,
            is_suspended: draft.set.is_suspended(&self.account),
        })
    }
}
