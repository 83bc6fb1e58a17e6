//! Changes a user's own prices. It is the ledger's work, since what a budget is charged depends on them.

use snug_runtime::Result;
use snug_runtime::time::Micros;

use crate::ledger::account::Change;
use crate::ledger::action::Action;
use crate::ledger::draft::Draft;
use crate::ledger::working_set::Need;
use crate::values::names::MetricId;
use crate::values::price_change::PriceChange;

pub struct ChangePrices(pub PriceChange);

impl Action for ChangePrices {
    /// The start of the price that it set or deleted.
    type Outcome = Option<Micros>;

    fn needs(&self, _: MetricId) -> Vec<Need> {
        vec![Need::Prices]
    }

    fn decide(&self, draft: &mut Draft<'_>) -> Result<Option<Micros>> {
        let own = draft.own();
        let account = draft.account(own);
        account.metric.check_root(&account.id.user, "a price of its own")?;
        let budgets: Vec<_> = draft.budgets(own).map(|budget| &*draft.account(budget).metric).collect();
        // A user's first price does not reach into the past, as a metric's does.
        let change = self.0.clone().starting_by(draft.now);
        change.check(&account.metric, &budgets, draft.now)?;
        let mut prices = account.prices.get(&())?.cloned().unwrap_or_default();
        let start = change.apply(&mut prices, draft.now)?;
        draft.change(own, Change::Prices(prices));
        Ok(start)
    }
}
