//! What units cost.

use super::prices::Quote;
use crate::values::money::Money;
use crate::values::rate::Stretch;
use crate::values::units::Units;

/// The cost of each sum. Steps count all the units of a source under one `when`, whatever prices those have had.
///
/// The whole does not depend on how the units under one quote are divided, so neither on the order of their arrival.
pub fn rate(sums: &[(&Quote, Units)]) -> Vec<Money> {
    sums.iter().zip(stretches(sums)).map(|((quote, _), stretch)| quote.rate.cost(stretch)).collect()
}

/// Where each sum lies among those that are counted with it.
pub fn stretches(sums: &[(&Quote, Units)]) -> Vec<Stretch> {
    let mut stretches = vec![Stretch::default(); sums.len()];
    for group in counted_together(sums) {
        let total = group.iter().map(|&place| sums[place].1).sum();
        let mut start = Units::ZERO;
        for place in group {
            let end = [start, sums[place].1].into_iter().sum();
            stretches[place] = Stretch { start, end, total };
            start = end;
        }
    }
    stretches
}

/// As [`rate`], with that part of the units `held` beside each sum which costs the most.
///
/// That is all of them, but for volume steps, under which the end of a step can cost more than what follows it.
pub fn rate_at_most(sums: &[(&Quote, Units)], held: &[Units]) -> Vec<Money> {
    let mut costs = vec![Money::ZERO; sums.len()];
    for group in counted_together(sums) {
        let used: Units = group.iter().map(|&place| sums[place].1).sum();
        let all_held: Units = group.iter().map(|&place| held[place]).sum();
        let with = |mut more: Units| {
            let raised = group.iter().map(|&place| {
                let part = held[place].min(more);
                more = more.saturating_sub(part);
                (sums[place].0, [sums[place].1, part].into_iter().sum())
            });
            rate(&raised.collect::<Vec<_>>())
        };
        let by_volume = group.iter().map(|&place| &sums[place].0.rate).filter(|rate| rate.is_by_volume());
        let ends = by_volume.flat_map(|rate| rate.steps()).filter_map(|step| Some(step.up_to?.saturating_sub(used)));
        let choices = ends.filter(|&more| more < all_held).chain([Units::ZERO, all_held]).map(with);
        let dearest = choices.max_by_key(|costs| costs.iter().copied().sum::<Money>()).unwrap_or_default();
        group.iter().zip(dearest).for_each(|(&place, cost)| costs[place] = cost);
    }
    costs
}

/// The places of the sums whose steps count together, each group in order of time.
fn counted_together(sums: &[(&Quote, Units)]) -> Vec<Vec<usize>> {
    let mut places: Vec<_> = (0..sums.len()).collect();
    places.sort_by_key(|&place| sums[place].0);
    let rule = |place: usize| (sums[place].0.source, &sums[place].0.when);
    places.chunk_by(|&a, &b| rule(a) == rule(b)).map(<[usize]>::to_vec).collect()
}
