//! Reads the current window under the lock, for when its counter must first be counted again.

use snug_runtime::Result;
use snug_runtime::time::Micros;

use crate::ledger::account::{Account, Need};
use crate::ledger::action::{Action, Decision};
use crate::ledger::records::Counter;
use crate::values::calendar::Window;
use crate::values::quota::Standing;

pub struct Look;

pub struct Seen {
    pub standing: Standing,
    pub window: Window,
    pub counter: Counter,
}

impl Action for Look {
    type Outcome = Seen;

    fn needs(&self) -> Vec<Need> {
        Vec::new()
    }

    fn decide(&self, account: &Account, now: Micros) -> Result<Decision<Seen>> {
        let budget = account.budget_at(now)?;
        let standing = account.standing()?.clone();
        Ok(Decision::unchanged(Seen { standing, window: budget.window, counter: budget.counter }))
    }
}
