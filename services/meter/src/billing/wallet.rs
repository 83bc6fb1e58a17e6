//! What a wallet's grants pay in the periods of one close, and the settlements that freeze it.

use std::collections::BTreeMap;

use snug_api::Result;
use snug_base::time::Micros;

use super::allocate::{Allocation, Cost, allocate};
use super::credit::{Credit, Draw, Rise, Settlement, SourceCost};
use super::rating::{Part, Rated};
use crate::values::amount::Amount;
use crate::values::calendar::Window;
use crate::values::grant::Grant;
use crate::values::invariant::assert;
use crate::values::metric::Metric;
use crate::values::money::Money;
use crate::values::ranges::Ranges;
use crate::values::sources::Measure;
use crate::values::statement::GrantPayment;

/// One payer's usage of one metric over a range.
pub struct Usage<'a> {
    pub metric: &'a Metric,
    pub range: Window,
    pub rated: Rated,
}

pub struct Wallet<'a> {
    pub metric: &'a Metric,
    pub credit: Credit,
    /// Those of its credit.
    pub grants: Vec<Grant>,
}

impl<'a> Wallet<'a> {
    pub fn new(metric: &'a Metric, grants: &[Grant], settlements: Vec<Settlement>) -> Self {
        Self { metric, credit: Credit::new(grants, settlements), grants: grants.to_vec() }
    }

    /// The grants that paid in a settlement, in the order in which they pay.
    pub fn payers(&self, settlement: &Settlement) -> Vec<GrantPayment> {
        let payment = |grant: &Grant| {
            let paid: Amount = settlement.draws().filter(|draw| draw.grant == grant.number).map(|it| it.amount).sum();
            let (key, description) = (grant.key.clone(), grant.options.description.clone());
            (!paid.is_zero()).then_some((grant.precedence(), GrantPayment { key, description, amount: Money(paid) }))
        };
        BTreeMap::from_iter(self.grants.iter().filter_map(payment)).into_values().collect()
    }

    pub fn pays_for(&self, part: &Part) -> bool {
        part.feeds.has(self.metric.id)
            && self.metric.measure().and_then(Measure::currency) == Some(&part.quote.currency)
    }

    /// Its usage, and what its settlements have of sources that are deleted.
    pub fn costs(&self, usage: &[Usage<'_>]) -> Vec<SourceCost> {
        let mut costs = BTreeMap::<_, Amount>::new();
        for part in usage.iter().flat_map(|usage| &usage.rated.parts).filter(|part| self.pays_for(part)) {
            *costs.entry((part.at, part.quote.source)).or_default() += part.amount.0;
        }
        let costs = costs.into_iter().map(|((at, source), amount)| SourceCost { source, at, amount });
        costs.chain(self.credit.costs_of_deleted(self.metric)).filter(|cost| !cost.amount.is_zero()).collect()
    }

    /// A settlement for each of `periods`, and for what those leave of any that an upgrade froze. Each period comes with the
    /// minimum that this wallet pays in it.
    ///
    /// `usage` also holds all open time before them, which has the first claim on credit.
    pub fn settle(&self, periods: &[(Window, Amount)], usage: &[Usage<'_>]) -> Result<Vec<Settlement>> {
        let by_source = self.costs(usage);
        let mut by_time = BTreeMap::new();
        by_source.iter().for_each(|cost| cost_at(&mut by_time, cost.at).amount += cost.amount);
        for part in usage.iter().flat_map(|usage| &usage.rated.late).filter(|part| self.pays_for(part)) {
            cost_at(&mut by_time, part.at).late += part.amount.0;
        }
        let billed = |span: Window| self.credit.settlements.iter().find(|it| it.span == span && it.open_to.is_none());
        let mut settlements = Vec::new();
        for &(period, minimum) in periods {
            let before = billed(period).cloned().unwrap_or(Settlement::new(period));
            if !minimum.is_zero() || !before.minimum.is_zero() {
                let last = cost_at(&mut by_time, period.end - 1);
                (last.amount, last.late) = (last.amount + minimum, last.late + minimum - before.minimum);
            }
            settlements.push(Settlement { minimum, ..before });
        }
        let costs: Vec<_> = by_time.into_values().collect();
        let allocation = allocate(&costs, &self.credit)?;

        let closed: Ranges = periods.iter().map(|&(period, _)| period).collect();
        for &Settlement { span, open_to, .. } in self.credit.settlements.iter().filter(|it| it.open_to.is_some()) {
            settlements.extend(closed.gaps(span).map(|rest| Settlement { open_to, ..Settlement::new(rest) }));
        }
        for settlement in &mut settlements {
            settlement.rises = self.rises(settlement, &costs, &allocation)?;
            settlement.costs = by_source.iter().filter(|cost| settlement.span.contains(cost.at)).copied().collect();
            settlement.is_revised = false;
        }
        Ok(settlements)
    }

    /// Its rises as they stand after a fall, and one more for whatever is new.
    fn rises(&self, settlement: &Settlement, costs: &[Cost], allocation: &Allocation) -> Result<Vec<Rise>> {
        let is_within = |cost: &Cost| settlement.span.contains(cost.at);
        let cost = costs.iter().filter(|cost| is_within(cost)).map(|cost| cost.amount).sum();
        let kept = settlement.after_fall(cost);
        let mut rises: Vec<_> = kept.iter().map(|kept| Rise { money: kept.owed(), draws: Vec::new() }).collect();
        let mut money = cost - rises.iter().map(|rise| rise.money).sum();
        rises.push(Rise::default());
        for payment in allocation.payments.iter().filter(|payment| is_within(&costs[payment.cost])) {
            let draws = &mut rises[payment.rise.unwrap_or(kept.len()).min(kept.len())].draws;
            let covers = payment.covers.within(settlement.span).unwrap_or(payment.covers);
            let grant = self.credit.grants[payment.grant].number;
            match draws.iter_mut().find(|draw| draw.grant == grant && draw.covers == covers) {
                Some(draw) => draw.amount += payment.amount,
                None => draws.push(Draw { grant, amount: payment.amount, covers }),
            }
            money -= payment.amount;
        }
        assert(money >= Amount::ZERO, "credit does not become money")?;
        rises[kept.len()].money = money;
        rises.retain(|rise| *rise != Rise::default());
        Ok(rises)
    }
}

/// On a wallet grants pay first, so windows make no difference.
fn cost_at(costs: &mut BTreeMap<Micros, Cost>, at: Micros) -> &mut Cost {
    let zero = Amount::ZERO;
    costs.entry(at).or_insert(Cost { at, amount: zero, late: zero, window: Window::ENDLESS, allowance: Some(zero) })
}
