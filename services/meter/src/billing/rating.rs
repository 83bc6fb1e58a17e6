//! Prices one user's usage of one metric over a range.

use std::collections::BTreeMap;
use std::ops::Range;

use bigdecimal::BigDecimal;
use snug_runtime::Result;
use snug_runtime::time::Micros;
use snug_runtime::zone::END_OF_TIME;

use crate::values::dimensions::Dimensions;
use crate::values::history::{Dated, PriceHistory};
use crate::values::metric::Metric;
use crate::values::money::Currency;
use crate::values::price::Price;
use crate::values::rate::Stretch;
use crate::values::tally::{Held, Tally, Total};
use crate::values::tariff::{Quote, Tariff};
use crate::values::units::Units;

/// The prices that hold for a user.
#[derive(Clone, Copy)]
pub struct Prices<'a> {
    pub metric: &'a Metric,
    pub own: Option<&'a PriceHistory>,
}

/// Gathers tallies, which must come in the order of their [`Prices::spans`].
#[derive(Default)]
pub struct Rating {
    parts: BTreeMap<PartKey, Part>,
    unpriced: Option<Total>,
}

/// What one rule of one price applied to.
struct Part {
    /// How many came before it.
    order: usize,
    quote: Quote,
    total: Total,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct PartKey {
    when: Dimensions,
    from: Option<Micros>,
    /// Tells apart the prices that have no start, and a user's from the metric's.
    origin: Origin,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Origin {
    Own,
    Metric,
    Stored(String),
}

pub struct Rated {
    /// By `when`, and then in order of time.
    pub lines: Vec<RatedLine>,
    /// If any usage had no price.
    pub unpriced: Option<Units>,
}

pub struct RatedLine {
    pub when: Dimensions,
    /// The start of its price.
    pub from: Option<Micros>,
    pub currency: Currency,
    pub units: Units,
    /// Exact.
    pub amount: BigDecimal,
}

/// A part of a range, all of which has the prices of one moment.
#[derive(PartialEq)]
pub struct Span {
    pub range: Range<Micros>,
    pub priced_at: Micros,
}

impl Prices<'_> {
    /// Usage that does not add up is one figure for the whole range, and has the price at its end.
    pub fn spans(self, range: &Range<Micros>, now: Micros) -> Vec<Span> {
        if !self.metric.definition.adds_up() {
            let priced_at = if range.end >= END_OF_TIME { now } else { range.end - 1 };
            return vec![Span { range: range.clone(), priced_at }];
        }
        let changes = self.metric.prices.cuts().chain(self.own.into_iter().flat_map(PriceHistory::cuts));
        let mut cuts: Vec<_> = changes.filter(|at| range.contains(at)).chain([range.start, range.end]).collect();
        cuts.sort_unstable();
        cuts.dedup();
        cuts.windows(2).map(|pair| Span { range: pair[0]..pair[1], priced_at: pair[0] }).collect()
    }

    fn quote(self, at: Micros, Tally { dimensions, price: stored, .. }: &Tally) -> Option<(PartKey, Quote)> {
        let keyed = |dated: Dated<'_>, origin| {
            let quote = dated.tariff?.quote(dimensions)?;
            Some((PartKey { when: quote.rule().when.clone(), from: dated.from, origin }, quote))
        };
        if let Some(own) = self.own.and_then(|own| keyed(own.at(at), Origin::Own)) {
            return Some(own);
        }
        let listed = keyed(self.metric.prices.at(at), Origin::Metric);
        if !self.metric.prices.is_as_stored(at) || listed.as_ref().map(|(_, quote)| quote.highest()) == stored.as_ref()
        {
            return listed;
        }
        // It arrived before the opening price, under another or none.
        let origin = Origin::Stored(Price::stored(stored.as_ref()).to_owned());
        keyed(Dated { from: None, tariff: Some(&Tariff::from(stored.as_ref()?)) }, origin)
    }
}

impl Rating {
    pub fn add(&mut self, prices: Prices<'_>, at: Micros, tally: &Tally, held: &mut Held) -> Result<()> {
        let order = self.parts.len();
        let total = match prices.quote(at, tally) {
            Some((key, quote)) => {
                &mut self.parts.entry(key).or_insert(Part { order, quote, total: Total::default() }).total
            }
            None => self.unpriced.get_or_insert_default(),
        };
        total.add(tally, held)
    }

    pub fn finish(self, metric: &Metric) -> Result<Rated> {
        let units = |total: &Total| total.value(metric.definition.aggregation);
        let mut parts: Vec<_> = self.parts.into_iter().collect();
        parts.sort_by(|(a, first), (b, second)| (&a.when, first.order).cmp(&(&b.when, second.order)));
        let mut lines = Vec::with_capacity(parts.len());
        // Steps count all the units under one `when`, whatever prices those have had.
        for counted in parts.chunk_by(|(a, _), (b, _)| a.when == b.when) {
            let total = counted.iter().map(|(_, part)| units(&part.total)).sum();
            let mut start = Units::ZERO;
            for (key, Part { quote, total: own, .. }) in counted {
                let end = start.plus(units(own))?;
                lines.push(RatedLine {
                    when: key.when.clone(),
                    from: key.from,
                    currency: quote.highest().currency().clone(),
                    units: units(own),
                    amount: quote.rule().rate.cost(Stretch { start, end, total }),
                });
                start = end;
            }
        }
        Ok(Rated { lines, unpriced: self.unpriced.as_ref().map(units) })
    }
}
