//! Adds to a prepaid limit, once for each key.

use snug_runtime::Result;
use snug_runtime::time::Micros;

use crate::ledger::account::{Account, Change, Need};
use crate::ledger::action::{Action, Decision};
use crate::ledger::records::Grant;
use crate::values::names::Key;
use crate::values::quota::Standing;
use crate::values::units::Units;

pub struct AddGrant {
    pub key: Key,
    pub units: Units,
}

pub struct Granted {
    pub grant: Grant,
    /// All of the account's grants together.
    pub total: Units,
    pub duplicate: bool,
}

impl Action for AddGrant {
    type Outcome = Granted;

    fn needs(&self) -> Vec<Need> {
        vec![Need::Grant(self.key.clone())]
    }

    fn decide(&self, account: &Account, now: Micros) -> Result<Decision<Granted>> {
        let standing = account.standing()?;
        if let Some(first) = account.grants.get(&self.key)? {
            return Ok(Decision::unchanged(Granted { grant: first.clone(), total: standing.granted, duplicate: true }));
        }
        let grant = Grant { key: self.key.clone(), units: self.units, created_at: now };
        let total = standing.granted.plus(self.units)?;
        let standing = Standing { granted: total, ..standing.clone() };
        let changes = vec![Change::Grant(grant.clone()), Change::Standing(standing)];
        Ok(Decision { outcome: Granted { grant, total, duplicate: false }, changes })
    }
}
