//! A minimum, as a limit sees it: one more cost at its cycle's last instant, which takes credit and is never owed.

use serde::{Deserialize, Serialize};
use snug_api::Result;

use crate::billing::{Allocation, Cost, Credit, allocate};
use crate::values::amount::Amount;
use crate::values::calendar::Window;

/// It is stored as JSON.
#[derive(Clone, Serialize, Deserialize)]
pub struct CycleMinimum {
    pub cycle: Window,
    /// What the wallet's own usage must reach to leave no shortfall. So a late event takes from the minimum what it adds.
    pub floor: Amount,
}

impl CycleMinimum {
    pub fn usage(&self, costs: &[Cost]) -> Amount {
        costs.iter().filter(|cost| self.cycle.contains(cost.at)).map(|cost| cost.amount).sum()
    }

    fn cost(&self, costs: &[Cost], credit: &Credit) -> Cost {
        let amount = self.floor.saturating_sub(self.usage(costs));
        let billed = credit.settlements.iter().find(|it| it.span == self.cycle).map_or(amount, |it| it.minimum);
        let (at, late) = (self.cycle.end - 1, amount - billed);
        Cost { at, amount, late, window: Window::ENDLESS, allowance: Some(Amount::ZERO) }
    }
}

/// As [`allocate`]. The minimums show only in what the grants have left.
pub(super) fn allocate_with(minimums: &[CycleMinimum], costs: &[Cost], credit: &Credit) -> Result<Allocation> {
    if minimums.is_empty() {
        return allocate(costs, credit);
    }
    let own = costs.iter().enumerate().map(|(place, cost)| (Some(place), *cost));
    let mut all: Vec<_> = own.chain(minimums.iter().map(|minimum| (None, minimum.cost(costs, credit)))).collect();
    all.sort_by_key(|(_, cost)| cost.at);
    let (places, all): (Vec<_>, Vec<_>) = all.into_iter().unzip();
    let mut allocation = allocate(&all, credit)?;
    allocation.owed = allocation.owed.iter().zip(&places).filter_map(|(&owed, place)| place.map(|_| owed)).collect();
    allocation.payments.retain_mut(|payment| places[payment.cost].map(|place| payment.cost = place).is_some());
    Ok(allocation)
}
