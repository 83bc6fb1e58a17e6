//! What a model's tokens cost, also where its entry leaves a price out.

use std::collections::BTreeSet;
use std::iter::successors;

use bigdecimal::{BigDecimal, Zero};

use super::amount;
use super::dimensions::{Kind, Request, Service, THRESHOLDS};
use super::gaps::Gap;

/// One price in a list.
#[derive(Clone)]
pub struct Figure {
    pub kind: Kind,
    pub request: Request,
    pub price: BigDecimal,
}

/// The figures for prompts of more than `over` tokens. They replace all those of the tier before.
pub struct Tier {
    pub over: u64,
    pub figures: Vec<Figure>,
}

pub struct Model {
    /// In order, from 0.
    pub tiers: Vec<Tier>,
    /// The kinds that are sold by the second or the image, for which the price of text would be far too low.
    in_other_units: Vec<Kind>,
    /// The kinds with a figure that is not the list's.
    scaled: BTreeSet<Kind>,
}

impl Model {
    pub fn new(mut tiers: Vec<Tier>, in_other_units: Vec<Kind>) -> Self {
        let mut scaled = BTreeSet::new();
        for tier in &mut tiers {
            let figures: Vec<_> = tier.figures.iter().flat_map(|figure| tier.for_other_services(figure)).collect();
            scaled.extend(figures.iter().map(|figure| figure.kind));
            tier.figures.extend(figures);
        }
        Self { tiers, in_other_units, scaled }
    }

    pub fn price(&self, kind: Kind, request: Request) -> Option<&BigDecimal> {
        self.figure(self.tier(request)?, kind, request).map(|figure| &figure.price)
    }

    pub fn figures(&self) -> impl Iterator<Item = &Figure> {
        self.tiers.iter().flat_map(|tier| &tier.figures)
    }

    pub fn gaps(&self) -> BTreeSet<Gap> {
        let unpriced = Kind::ALL.into_iter().filter(|&kind| self.price(kind, Request::PLAIN).is_none());
        let zeros = self.figures().filter(|figure| figure.price.is_zero()).map(|figure| Gap::Zero(figure.kind));
        let sizes = self.figures().map(|figure| figure.request.over).chain(self.tiers.iter().map(|tier| tier.over));
        let unknown = sizes.filter(|over| *over > 0 && !THRESHOLDS.contains(over)).map(Gap::Threshold);
        let inexact =
            self.tiers.iter().flat_map(|tier| self.inexact(tier)).chain(self.scaled.clone()).map(Gap::Estimated);
        unpriced.map(Gap::Unpriced).chain(zeros).chain(unknown).chain(inexact).collect()
    }

    /// The kinds with no figure for some mix of the services and sizes that the tier prices.
    fn inexact(&self, tier: &Tier) -> BTreeSet<Kind> {
        let listed: BTreeSet<_> = tier.figures.iter().map(|figure| figure.request).collect();
        let mixes =
            || listed.iter().flat_map(|&one| listed.iter().map(move |other| Request { over: other.over, ..one }));
        let is_inexact = |kind, request| self.figure(tier, kind, request).is_some_and(|found| found.request != request);
        let mut kinds: BTreeSet<_> = tier.figures.iter().map(|figure| figure.kind).collect();
        kinds.retain(|&kind| mixes().any(|request| is_inexact(kind, request)));
        kinds
    }

    fn tier(&self, request: Request) -> Option<&Tier> {
        self.tiers.iter().rfind(|tier| tier.over <= request.over)
    }

    fn figure<'a>(&self, tier: &'a Tier, kind: Kind, request: Request) -> Option<&'a Figure> {
        let inherited = || self.figure(tier, tier.fallback(kind)?, request);
        match tier.nearest(kind, request) {
            Some(_) if tier.repeats_its_fallback(kind) => inherited(),
            None if !self.in_other_units.contains(&kind) => inherited(),
            own => own,
        }
    }
}

impl Tier {
    fn of(&self, kind: Kind) -> impl Iterator<Item = &Figure> {
        self.figures.iter().filter(move |figure| figure.kind == kind)
    }

    /// Where one figure is for the request's service and another for its size, the higher holds.
    fn nearest(&self, kind: Kind, request: Request) -> Option<&Figure> {
        let longest = |service| {
            let fits = |figure: &&Figure| figure.request.service == service && figure.request.over <= request.over;
            self.of(kind).filter(fits).max_by_key(|figure| figure.request.over)
        };
        match (longest(request.service), longest(None)) {
            (Some(own), Some(standard)) if standard.request.over > own.request.over && standard.price > own.price => {
                Some(standard)
            }
            (own, standard) => own.or(standard),
        }
    }

    /// Lists repeat the price of output for reasoning, say, and then give only output's for services and long prompts.
    fn repeats_its_fallback(&self, kind: Kind) -> bool {
        let mut fallbacks = successors(self.fallback(kind), |&kind| self.fallback(kind));
        let plain = fallbacks.find_map(|kind| self.nearest(kind, Request::PLAIN));
        plain.is_some_and(|plain| self.of(kind).all(|own| own.request == Request::PLAIN && own.price == plain.price))
    }

    /// A standard figure, scaled as text is for each service that its kind lacks. Where lists give both, they nearly
    /// always agree with that, except for reading a cache.
    fn for_other_services(&self, figure: &Figure) -> impl Iterator<Item = Figure> {
        let kind = figure.kind;
        let text = match kind {
            _ if figure.request.service.is_some() || self.repeats_its_fallback(kind) => None,
            Kind::CacheWrite | Kind::CacheWrite1h | Kind::AudioInput => Some(Kind::Input),
            Kind::Reasoning | Kind::AudioOutput | Kind::ImageOutput => Some(Kind::Output),
            Kind::Input | Kind::Output | Kind::CacheRead | Kind::AudioCacheRead => None,
        };
        let of_text = move |service| Some(&self.of(text?).find(|it| it.request == Request { service, over: 0 })?.price);
        let is_lacking = move |&service: &Option<Service>| self.of(kind).all(|own| own.request.service != service);
        Service::ALL.map(Some).into_iter().filter(is_lacking).filter_map(move |service| {
            let price = amount::scaled(&figure.price, of_text(service)?, of_text(None)?)?;
            Some(Figure { kind, request: Request { service, ..figure.request }, price })
        })
    }

    /// The kind whose price holds for one that has none.
    fn fallback(&self, kind: Kind) -> Option<Kind> {
        match kind {
            Kind::Input | Kind::Output => None,
            Kind::CacheRead | Kind::CacheWrite | Kind::AudioInput => Some(Kind::Input),
            Kind::CacheWrite1h => Some(Kind::CacheWrite),
            Kind::AudioCacheRead if self.of(Kind::CacheRead).next().is_some() => Some(Kind::CacheRead),
            Kind::AudioCacheRead => Some(Kind::AudioInput),
            Kind::Reasoning | Kind::AudioOutput | Kind::ImageOutput => Some(Kind::Output),
        }
    }
}
