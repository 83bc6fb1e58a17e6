//! Reads a metric's usage over a range, and prices it for each user. A team's is its root's.

use std::collections::BTreeMap;
use std::ops::Range;

use snug_runtime::sql::Scan;
use snug_runtime::time::Micros;
use snug_runtime::{Error, Result};

use crate::billing::{Prices, Rated, Rating, Span};
use crate::store::tables::own_prices;
use crate::store::usage::{Grouping, Question, tallies};
use crate::values::history::PriceHistory;
use crate::values::metric::Metric;
use crate::values::names::{UserId, Whose};
use crate::values::tally::{Held, Tally};

pub const MAX_USERS: usize = 500_000;

pub async fn rate(
    scan: &mut Scan,
    metric: &Metric,
    whose: &Whose,
    range: &Range<Micros>,
    now: Micros,
) -> Result<Vec<(String, Rated)>> {
    if metric.measure().is_some() || metric.is_below_a_root(whose) {
        return Ok(Vec::new());
    }
    let own = own_prices::by_user(scan, metric.id, whose).await?;
    let usual = Prices { metric, own: None }.spans(range, now);
    // Those whose own price changes within the range are read one by one, and all the others together.
    let spans_of = |prices| Prices { metric, own: Some(prices) }.spans(range, now);
    let mut apart: BTreeMap<_, _> = own.iter().map(|(user, prices)| (user.as_str(), spans_of(prices))).collect();
    apart.retain(|_, spans| *spans != usual);

    let mut reader = Reader { scan, metric, own: &own, ratings: BTreeMap::new(), held: Held::default() };
    reader.read(whose, &usual, |user| !apart.contains_key(user)).await?;
    for (&user, spans) in &apart {
        reader.read(&Whose::User(UserId::trusted(user.to_owned())), spans, |_| true).await?;
    }
    reader.ratings.into_iter().map(|(user, rating)| Ok((user, rating.finish(metric)?))).collect()
}

struct Reader<'a> {
    scan: &'a mut Scan,
    metric: &'a Metric,
    own: &'a BTreeMap<String, PriceHistory>,
    ratings: BTreeMap<String, Rating>,
    held: Held,
}

impl Reader<'_> {
    async fn read(&mut self, whose: &Whose, spans: &[Span], is_wanted: impl Fn(&str) -> bool) -> Result<()> {
        let Self { scan, metric, own, ratings, held } = self;
        let by_dimensions = metric.prices_by_rule || own.values().any(PriceHistory::has_rules);
        for Span { range, priced_at } in spans {
            let question = Question {
                by: Some(Grouping::User),
                by_price: true,
                by_dimensions,
                ..Question::of(metric, whose, range.clone())
            };
            let add = |tally: Tally| {
                if ratings.len() > MAX_USERS {
                    return Err(Error::invalid(format!("that covers over {MAX_USERS} users; ask for fewer")));
                }
                if !is_wanted(&tally.key) {
                    return Ok(());
                }
                let prices = Prices { metric, own: own.get(&tally.key) };
                ratings.entry(tally.key.clone()).or_default().add(prices, *priced_at, &tally, held)
            };
            tallies(scan, question, add).await?;
        }
        Ok(())
    }
}
