//! Gathers one payer's usage of one metric over a range, and rates it.

use std::collections::BTreeMap;

use snug_api::Result;
use snug_base::time::Micros;

use super::prices::Quote;
use super::rate::stretches;
use crate::values::metric::Metric;
use crate::values::money::Money;
use crate::values::rate::Stretch;
use crate::values::sources::Feeds;
use crate::values::tally::{Tally, Total, ValueCount};
use crate::values::units::{SignedUnits, Units};

#[derive(Default)]
pub struct Rating {
    totals: BTreeMap<PartKey, Total>,
    unpriced: Option<Total>,
    late: Vec<Part>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct PartKey {
    quote: Quote,
    at: Micros,
    feeds: Feeds,
}

pub struct Rated {
    /// In the order of their quotes.
    pub parts: Vec<Part>,
    /// If any usage had no price.
    pub unpriced: Option<Units>,
    /// What has changed since the range was billed. Only their amounts count, and those can be negative.
    pub late: Vec<Part>,
}

pub struct Part {
    pub quote: Quote,
    /// The start of the time that it covers.
    pub at: Micros,
    pub feeds: Feeds,
    pub units: Units,
    pub stretch: Stretch,
    pub amount: Money,
}

impl Rating {
    pub fn add(&mut self, quote: Option<Quote>, tally: &Tally, count: &mut ValueCount) -> Result<()> {
        let (at, feeds) = (tally.at, tally.feeds.clone());
        match (quote, tally.late) {
            (Some(quote), None) => self.totals.entry(PartKey { quote, at, feeds }).or_default().add(tally, count)?,
            (None, None) => self.unpriced.get_or_insert_default().add(tally, count)?,
            (Some(quote), Some(SignedUnits { size: units, direction })) => {
                let amount = direction.signed(quote.rate.highest().times(units));
                self.late.push(Part { quote, at, feeds, units, stretch: Stretch::default(), amount });
            }
            (None, Some(_)) => {}
        }
        Ok(())
    }

    pub fn finish(self, metric: &Metric) -> Rated {
        let units = |total: &Total| total.value(metric.definition.aggregation);
        let stretches =
            stretches(&self.totals.iter().map(|(key, total)| (&key.quote, units(total))).collect::<Vec<_>>());
        let part = |((PartKey { quote, at, feeds }, total), stretch): ((PartKey, Total), _)| Part {
            amount: quote.rate.cost(stretch),
            quote,
            at,
            feeds,
            units: units(&total),
            stretch,
        };
        Rated {
            parts: self.totals.into_iter().zip(stretches).map(part).collect(),
            unpriced: self.unpriced.as_ref().map(units),
            late: self.late,
        }
    }
}
