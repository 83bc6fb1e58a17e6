//! Reads a metric's usage over a range, each part with the prices that hold for it. A team's are its root's.

use std::collections::{BTreeMap, HashMap};

use snug_api::{Error, Result};
use snug_base::time::Micros;
use snug_sql::Scan;

use super::running::Engine;
use crate::billing::{Prices, Rated, Rating};
use crate::ledger::OwnPrices;
use crate::store::usage::{UsageQuery, tallies};
use crate::values::calendar::Window;
use crate::values::metric::Metric;
use crate::values::names::{UserId, Whose};
use crate::values::tally::{Tally, ValueCount};

const MAX_USERS: usize = 500_000;

/// By payer.
pub async fn rate(
    engine: &Engine,
    scan: &mut Scan,
    metric: &Metric,
    whose: &Whose,
    range: Window,
) -> Result<Vec<(String, Rated)>> {
    if metric.measure().is_some() || metric.is_below_a_root(whose) {
        return Ok(Vec::new());
    }
    let own = engine.catalog.own_prices.of(engine.sql.reader(), &engine.catalog.copy().packages, metric, whose).await?;
    let (mut ratings, mut count, now) = (BTreeMap::<_, Rating>::new(), ValueCount::default(), engine.clock.now());
    let add = |prices: Prices<'_>, at, tally: Tally| {
        if ratings.len() > MAX_USERS {
            return Err(Error::invalid(format!("that covers over {MAX_USERS} users; ask for fewer")));
        }
        let tally = Tally { at, feeds: Default::default(), ..tally };
        ratings.entry(tally.payer.clone()).or_default().add(prices.quote_in(range, now, &tally), &tally, &mut count)
    };
    priced_tallies(scan, UsageQuery { by_payer: true, ..UsageQuery::of(metric, whose, range.range()) }, &own, &[], add)
        .await?;
    Ok(ratings.into_iter().map(|(payer, rating)| (payer, rating.finish(metric))).collect())
}

/// Visits each tally with its prices, and a time at which those hold for all of it. None spans one of `cuts`.
pub async fn priced_tallies(
    scan: &mut Scan,
    query: UsageQuery<'_>,
    own: &OwnPrices,
    cuts: &[Micros],
    mut visit: impl FnMut(Prices<'_>, Micros, Tally) -> Result<()>,
) -> Result<()> {
    let metric = query.metric;
    let range = Window { start: query.range.start, end: query.range.end };
    let spans = |prices: Prices<'_>| prices.spans(range, cuts.iter().copied());
    let usual = spans(Prices::of(metric));
    // Those whose own price changes within the range are read one by one, and all the others together.
    let own_spans = own.payers().map(|user| (user.as_ref(), spans(own.of(metric, user))));
    let apart: HashMap<_, _> = own_spans.filter(|(_, spans)| *spans != usual).collect();
    let mut reads = Vec::from_iter(matches!(query.whose, Whose::Everyone).then_some((Whose::Everyone, &usual)));
    match query.whose {
        Whose::Everyone => reads.extend(apart.iter().map(|(&user, spans)| (Whose::User(UserId::trusted(user)), spans))),
        whose => reads.push((whose.clone(), apart.values().next().unwrap_or(&usual))),
    }

    let has_rules = |user| own.of(metric, user).histories().any(|history| history.has_rules());
    let by_dimensions = query.by_dimensions || metric.prices.has_rules() || own.payers().any(has_rules);
    let by_payer = query.by_payer || own.payers().next().is_some();
    for (whose, spans) in &reads {
        for span in *spans {
            let query =
                UsageQuery { whose, range: span.range(), by_payer, by_arrival: true, by_dimensions, ..query.clone() };
            let visit = |tally: Tally| match whose {
                Whose::Everyone if apart.contains_key(tally.payer.as_str()) => Ok(()),
                _ => visit(own.of(metric, &UserId::trusted(tally.payer.as_str())), span.start, tally),
            };
            tallies(scan, query, visit).await?;
        }
    }
    Ok(())
}
