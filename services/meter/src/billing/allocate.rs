//! What credit pays.

use std::ops::Range;

use snug_api::{Error, Result};
use snug_base::time::Micros;

use super::credit::{Credit, Draw, Settlement};
use crate::values::amount::Amount;
use crate::values::calendar::Window;
use crate::values::invariant::assert;

/// The cost of some time that spans none of [`Credit::cuts`].
#[derive(Clone, Copy)]
pub struct Cost {
    pub at: Micros,
    pub amount: Amount,
    /// Within a settlement, its change since that was frozen.
    pub late: Amount,
    pub window: Window,
    /// What its window can owe before grants pay. `None` is any amount.
    pub allowance: Option<Amount>,
}

pub struct Allocation {
    pub payments: Vec<Payment>,
    /// For each cost.
    pub owed: Vec<Amount>,
    /// For each grant.
    pub left: Vec<Amount>,
    /// The end of the last settlement that gives credit back, or 0.
    pub returns_until: Micros,
}

#[derive(Clone, Copy)]
pub struct Payment {
    /// Its place among the costs.
    pub cost: usize,
    /// Its place among the grants.
    pub grant: usize,
    pub amount: Amount,
    pub covers: Window,
    /// Where its settlement had this credit already, the place of that rise.
    pub rise: Option<usize>,
}

/// A settlement, beside its costs as they are now.
struct Settled<'a> {
    settlement: &'a Settlement,
    costs: Range<usize>,
    has_changed: bool,
}

/// A draw that a settlement has had.
#[derive(Clone, Copy)]
struct Offer {
    rise: usize,
    grant: usize,
    draw: Draw,
}

/// `costs` are in order of time. Each settlement is paid by the credit that it has had, and then all that is still open
/// in order of time, by what grants have left.
pub fn allocate(costs: &[Cost], credit: &Credit) -> Result<Allocation> {
    let owed = costs.iter().map(|cost| cost.amount).collect();
    let left = credit.grants.iter().map(|grant| grant.left).collect();
    let mut allocation = Allocation { payments: Vec::new(), owed, left, returns_until: 0 };
    let settled: Vec<_> = credit.settlements.iter().map(|settlement| Settled::new(settlement, costs, credit)).collect();
    allocation.pay_again(costs, credit, &settled)?;
    allocation.pay_anew(costs, credit, &settled);
    allocation.check(costs, credit)?;
    Ok(allocation)
}

impl<'a> Settled<'a> {
    fn new(settlement: &'a Settlement, costs: &[Cost], credit: &Credit) -> Self {
        let [start, end] =
            [settlement.span.start, settlement.span.end].map(|at| costs.partition_point(|it| it.at < at));
        let has_late = costs[start..end].iter().any(|cost| !cost.late.is_zero());
        // A void can take back credit that a settlement is about to return.
        let mut cut_short = credit.grants.iter().filter(|grant| grant.left < Amount::ZERO);
        let has_lost = cut_short.any(|grant| settlement.draws().any(|draw| draw.grant == grant.number));
        let has_changed = has_late || has_lost || settlement.is_revised || settlement.open_to.is_some();
        Self { settlement, costs: start..end, has_changed }
    }

    fn offers(&self, credit: &Credit) -> Result<Vec<Offer>> {
        let rises = self.settlement.rises.iter().enumerate();
        let offer = |(rise, draw): (usize, Draw)| {
            let grant = credit.grants.iter().position(|grant| grant.number == draw.grant);
            grant
                .map(|grant| Offer { rise, grant, draw })
                .ok_or_else(|| Error::internal("a draw's grant is not loaded"))
        };
        rises.flat_map(|(place, rise)| rise.draws.iter().map(move |&draw| (place, draw))).map(offer).collect()
    }

    /// Pays in order of time, each cost by the offers in the order that `rank` gives. `left` bounds each grant.
    fn pay<R: Ord>(
        &self,
        costs: &[Cost],
        mut offers: Vec<Offer>,
        mut left: Vec<Amount>,
        rank: impl Fn(&Offer, Micros) -> R,
    ) -> Vec<Payment> {
        let mut owed: Vec<_> = costs[self.costs.clone()].iter().map(|cost| cost.amount).collect();
        let cost = owed.iter().copied().sum();
        let rises = self.settlement.after_fall(cost);
        // The money that a fall has left stays money.
        let mut room = cost - rises.iter().map(|rise| rise.owed()).sum();
        let mut payments = Vec::new();
        // What the fall has undone pays only where the rest does not cover the time.
        for mut kept in [rises.iter().map(|rise| rise.paid).collect(), vec![room; rises.len()]] {
            for (place, owed) in self.costs.clone().zip(&mut owed) {
                offers.sort_by_key(|offer| rank(offer, costs[place].at));
                for Offer { rise, grant, draw } in
                    offers.iter_mut().filter(|it| it.draw.covers.contains(costs[place].at))
                {
                    let bounds = [&mut *owed, &mut draw.amount, &mut kept[*rise], &mut left[*grant], &mut room];
                    if let Some(amount) = take_from_all(bounds) {
                        payments.push(Payment {
                            cost: place,
                            grant: *grant,
                            amount,
                            covers: draw.covers,
                            rise: Some(*rise),
                        });
                    }
                }
            }
        }
        payments
    }
}

impl Allocation {
    fn pay_again(&mut self, costs: &[Cost], credit: &Credit, settled: &[Settled<'_>]) -> Result<()> {
        let offers = settled.iter().map(|settled| settled.offers(credit)).collect::<Result<Vec<_>>>()?;
        for (_, offers) in settled.iter().zip(&offers).filter(|(settled, _)| settled.has_changed) {
            offers.iter().for_each(|offer| self.left[offer.grant] += offer.draw.amount);
        }
        for (settled, offers) in settled.iter().zip(offers).filter(|(_, offers)| !offers.is_empty()) {
            let had = settled.settlement.total().paid;
            let left = if settled.has_changed { self.left.clone() } else { vec![had; self.left.len()] };
            let in_order = |offer: &Offer, at| (at < credit.grants[offer.grant].effective_at, offer.grant);
            let mut payments = settled.pay(costs, offers.clone(), left.clone(), in_order);
            if total(&payments) < had {
                // Grants that came at different closes can be in each other's way. This order always pays the most.
                let by_expiry = settled.pay(costs, offers, left, |offer, _| offer.draw.covers.end);
                payments = if total(&by_expiry) > total(&payments) { by_expiry } else { payments };
            }
            if settled.has_changed {
                payments.iter().for_each(|payment| self.left[payment.grant] -= payment.amount);
                self.returns_until =
                    if total(&payments) < had { settled.settlement.span.end } else { self.returns_until };
            }
            payments.iter().for_each(|payment| self.owed[payment.cost] -= payment.amount);
            self.payments.extend(payments);
        }
        Ok(())
    }

    fn pay_anew(&mut self, costs: &[Cost], credit: &Credit, settled: &[Settled<'_>]) {
        // What each settlement owes beyond the money that it has been billed.
        let beyond = |Settled { settlement, costs, has_changed }: &Settled<'_>| {
            let owed: Amount = self.owed[costs.clone()].iter().copied().sum();
            if *has_changed { owed.saturating_sub(settlement.total().owed()) } else { Amount::ZERO }
        };
        let mut anew: Vec<_> = settled.iter().map(beyond).collect();
        let mut window_owes = Amount::ZERO;
        let (mut stretch_end, mut net_late) = (0, Amount::ZERO);
        for (place, &Cost { at, late, window, allowance, .. }) in costs.iter().enumerate() {
            if place > 0 && costs[place - 1].window != window {
                window_owes = Amount::ZERO;
            }
            let within = settled.get(settled.partition_point(|it| it.costs.end <= place)..).unwrap_or_default();
            let frozen = within.first().filter(|it| it.costs.contains(&place)).map(|it| it.settlement);
            if let Some(settlement) = frozen.filter(|_| !late.is_zero() && at >= stretch_end) {
                stretch_end = self.stretch_end(at, settlement, credit);
                net_late = costs[place..].iter().take_while(|it| it.at < stretch_end).map(|it| it.late).sum();
            }
            let owed = &mut self.owed[place];
            let mut due = allowance.map_or(Amount::ZERO, |allowance| (window_owes + *owed).saturating_sub(allowance));
            // Only a rise is open to new credit: what came late, or what has lost its credit to that.
            let may_have_risen = |it: &Settlement| {
                it.is_revised || it.open_to.is_some() || it.draws().any(|draw| draw.covers.contains(at))
            };
            let mut risen = if frozen.is_none_or(may_have_risen) { *owed } else { late.min(net_late) };
            net_late -= late.min(net_late).max(Amount::ZERO);

            let covering = credit.grants.iter().enumerate().filter(|(_, grant)| grant.covers.contains(at));
            let effective = covering.clone().filter(|(_, grant)| grant.effective_at <= at);
            for (grant, balance) in effective.chain(covering.filter(|(_, grant)| grant.effective_at > at)) {
                if due.min(*owed).is_zero() {
                    break;
                }
                let left = &mut self.left[grant];
                let amount = match frozen.filter(|it| it.open_to.is_none_or(|first| balance.number < first)) {
                    None => take_from_all([&mut *owed, &mut due, left]),
                    Some(_) => {
                        take_from_all([&mut *owed, &mut due, left, &mut risen, &mut anew[settled.len() - within.len()]])
                    }
                };
                let covers = balance.covers;
                self.payments.extend(amount.map(|amount| Payment { cost: place, grant, amount, covers, rise: None }));
            }
            window_owes += *owed;
        }
    }

    /// Until then the same credit can pay. So late usage and voids offset each other, however finely that time is cut.
    fn stretch_end(&self, at: Micros, settlement: &Settlement, credit: &Credit) -> Micros {
        let open = credit.grants.iter().zip(&self.left).filter(|(_, left)| !left.is_zero());
        let edges = open.flat_map(|(grant, _)| [grant.covers.start, grant.effective_at, grant.covers.end]);
        let drawn = settlement.draws().flat_map(|draw| [draw.covers.start, draw.covers.end]);
        edges.chain(drawn).filter(|&edge| edge > at).fold(settlement.span.end, Micros::min)
    }

    fn check(&self, costs: &[Cost], credit: &Credit) -> Result<()> {
        let mut accounted = self.owed.clone();
        for Payment { cost, grant, amount, covers, rise } in &self.payments {
            accounted[*cost] += *amount;
            let span = if rise.is_some() { *covers } else { credit.grants[*grant].covers };
            assert(span.contains(costs[*cost].at), "each draw is inside its grant's span")?;
        }
        assert(accounted.into_iter().eq(costs.iter().map(|cost| cost.amount)), "paid and owed add up to the cost")?;
        assert(self.owed.iter().all(|&owed| owed >= Amount::ZERO), "no cost is overpaid, or below 0")?;
        assert(self.left.iter().all(|&left| left >= Amount::ZERO), "no grant is overdrawn")
    }
}

/// Takes the least of some amounts from each of them. `None` if there is nothing to take.
fn take_from_all<const N: usize>(amounts: [&mut Amount; N]) -> Option<Amount> {
    let least = amounts.iter().map(|amount| **amount).min().filter(|&least| least > Amount::ZERO)?;
    amounts.into_iter().for_each(|amount| *amount -= least);
    Some(least)
}

fn total(payments: &[Payment]) -> Amount {
    payments.iter().map(|payment| payment.amount).sum()
}
