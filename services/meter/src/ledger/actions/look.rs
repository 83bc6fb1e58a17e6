//! Says whether some units would fit, where that takes more than one stored counter.

use snug_runtime::Result;

use crate::ledger::action::Action;
use crate::ledger::draft::Draft;
use crate::ledger::window_balance::{Balance, Shortfall};
use crate::ledger::working_set::Need;
use crate::values::calendar::Window;
use crate::values::dimensions::Dimensions;
use crate::values::names::MetricId;
use crate::values::quota::Limits;
use crate::values::units::Units;

#[derive(Clone)]
pub struct Look {
    pub planned: Units,
    pub dimensions: Dimensions,
}

/// The user's own account, and the first of any that would refuse.
pub struct Seen {
    pub window: Window,
    pub limits: Limits,
    pub used: Units,
    pub reserved: Units,
    pub shortfall: Option<Shortfall>,
}

impl Seen {
    pub fn new(&Balance { window, limits, used, reserved, .. }: &Balance<'_>, shortfall: Option<Shortfall>) -> Self {
        Self { window, limits, used, reserved, shortfall }
    }
}

impl Action for Look {
    type Outcome = Seen;

    fn needs(&self, _: MetricId) -> Vec<Need> {
        Vec::new()
    }

    fn decide(&self, draft: &mut Draft<'_>) -> Result<Seen> {
        let shares = draft.shares(draft.own(), self.planned, &self.dimensions)?;
        let shortfall = draft.shortfalls(&shares)?.into_iter().next().map(|(_, shortfall)| shortfall);
        let seen = Seen::new(&draft.tab(draft.own())?.balance()?, shortfall);
        draft.keep_only_payments();
        Ok(seen)
    }
}
