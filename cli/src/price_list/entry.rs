//! Reads one model's entry in LiteLLM's list.

use bigdecimal::{ToPrimitive, Zero};
use serde_json::{Map, Value};

use super::amount;
use super::dimensions::{Kind, Request, Service};
use super::gaps::Gap;
use super::model::{Figure, Model, Tier};

const TIERS: &str = "tiered_pricing";
/// A key with one of these in it bears on what is charged.
const PRICE_WORDS: [&str; 4] = ["cost", "pric", "multiplier", "provider_specific_entry"];
/// Keys that price a kind in some other unit, by how they start.
const OTHER_UNITS: [(&str, Kind); 6] = [
    ("input_cost_per_audio_per_second", Kind::AudioInput),
    ("input_cost_per_second", Kind::AudioInput),
    ("output_cost_per_second", Kind::AudioOutput),
    ("output_cost_per_character", Kind::AudioOutput),
    ("output_cost_per_image", Kind::ImageOutput),
    ("output_cost_per_pixel", Kind::ImageOutput),
];

type Fields = Map<String, Value>;

pub struct Entry<'a>(pub &'a Fields);

impl Entry<'_> {
    /// The keys of the prices that no rule can express, in its tiers too.
    pub fn left_out(&self) -> impl Iterator<Item = &str> {
        let is_tiered = !self.listed_tiers().is_empty();
        let is_used = move |key: &str| meaning(key).is_some_and(|(_, request)| !is_tiered || request == Request::PLAIN);
        let in_tiers = self.listed_tiers().iter().filter_map(Value::as_object).flatten();
        let unused = self.0.iter().filter(move |(key, _)| *key != TIERS && !is_used(key));
        let is_charged = |value: &Value| !value.is_null() && !amount::read(value).is_some_and(|price| price.is_zero());
        unused
            .chain(in_tiers.filter(|(key, _)| meaning(key).is_none()))
            .filter(move |(key, value)| PRICE_WORDS.iter().any(|word| key.contains(word)) && is_charged(value))
            .map(|(key, _)| key.as_str())
    }

    /// The gap says why there is none.
    pub fn model(&self, allow_free: bool) -> Result<Model, Gap> {
        let other_units: Vec<_> =
            self.left_out().filter(|key| key.contains("cost") && !key.contains("token")).collect();
        let is_sold_so = |(start, _): &(&str, Kind)| other_units.iter().any(|key| key.starts_with(start));
        let in_other_units = OTHER_UNITS.into_iter().filter(is_sold_so).map(|(_, kind)| kind).collect();
        // A 0 only fills its place if the model is paid for in other units, or if it varies another price.
        let is_price =
            |figure: &Figure| !figure.price.is_zero() || (other_units.is_empty() && figure.request == Request::PLAIN);
        let mut tiers = self.tiers()?;
        tiers.iter_mut().for_each(|tier| tier.figures.retain(is_price));
        let model = Model::new(tiers, in_other_units);
        if model.figures().next().is_none() {
            return Err(Gap::NoTokenPrice);
        }
        if !allow_free && model.figures().all(|figure| figure.price.is_zero()) {
            return Err(Gap::AllZero);
        }
        // A rule for short prompts would also match the long ones that have no price.
        let is_priced = |kind, tier: &Tier| model.price(kind, Request { service: None, over: tier.over }).is_some();
        let is_even = |kind| model.tiers.is_sorted_by_key(|tier| is_priced(kind, tier));
        if Kind::ALL.into_iter().all(is_even) { Ok(model) } else { Err(Gap::Unreadable(TIERS.into())) }
    }

    fn listed_tiers(&self) -> &[Value] {
        self.0.get(TIERS).and_then(Value::as_array).map_or(&[], Vec::as_slice)
    }

    fn tiers(&self) -> Result<Vec<Tier>, Gap> {
        let misfit = || Gap::Unreadable(TIERS.into());
        let mut shared = figures(self.0)?;
        if self.0.get(TIERS).is_some_and(|listed| !listed.is_array() && !listed.is_null()) {
            return Err(misfit());
        }
        if self.listed_tiers().is_empty() {
            return Ok(vec![Tier { over: 0, figures: shared }]);
        }
        // Those that a tier leaves out follow its own input and output instead.
        let follow = [Kind::CacheRead, Kind::CacheWrite, Kind::CacheWrite1h, Kind::Reasoning];
        shared.retain(|figure| figure.request == Request::PLAIN && !follow.contains(&figure.kind));
        let mut tiers = Vec::new();
        let mut end = 0;
        for listed in self.listed_tiers() {
            let bound = |index: usize| amount::read(&listed["range"][index])?.to_u64();
            let over = bound(0).filter(|&start| start == end).ok_or_else(misfit)?;
            end = bound(1).filter(|&end| end > over).ok_or_else(misfit)?;
            let own = figures(listed.as_object().ok_or_else(misfit)?)?;
            let inherited = shared.iter().filter(|figure| own.iter().all(|own| own.kind != figure.kind));
            tiers.push(Tier { over, figures: inherited.chain(&own).cloned().collect() });
        }
        Ok(tiers)
    }
}

fn figures(fields: &Fields) -> Result<Vec<Figure>, Gap> {
    let figure = |(key, value): (&String, &Value)| {
        let (kind, request) = meaning(key).filter(|_| !value.is_null())?;
        Some(
            amount::read(value)
                .map(|price| Figure { kind, request, price })
                .ok_or_else(|| Gap::Unreadable(key.clone())),
        )
    };
    fields.iter().filter_map(figure).collect()
}

/// What a key such as `input_cost_per_token_above_200k_tokens_priority` is the price of.
fn meaning(key: &str) -> Option<(Kind, Request)> {
    let service = Service::ALL.into_iter().find(|&service| key.ends_with(suffix(service)));
    let key = key.strip_suffix(service.map_or("", suffix))?;
    let (key, over) = match key.strip_suffix("_tokens").and_then(|rest| rest.rsplit_once("_above_")) {
        Some((key, size)) => (key, size.replace('k', "000").parse().ok()?),
        None => (key, 0),
    };
    Some((Kind::ALL.into_iter().find(|&kind| stem(kind) == key)?, Request { service, over }))
}

fn stem(kind: Kind) -> &'static str {
    match kind {
        Kind::Input => "input_cost_per_token",
        Kind::CacheRead => "cache_read_input_token_cost",
        Kind::CacheWrite => "cache_creation_input_token_cost",
        Kind::CacheWrite1h => "cache_creation_input_token_cost_above_1hr",
        Kind::AudioInput => "input_cost_per_audio_token",
        Kind::AudioCacheRead => "cache_read_input_audio_token_cost",
        Kind::Output => "output_cost_per_token",
        Kind::Reasoning => "output_cost_per_reasoning_token",
        Kind::AudioOutput => "output_cost_per_audio_token",
        Kind::ImageOutput => "output_cost_per_image_token",
    }
}

fn suffix(service: Service) -> &'static str {
    match service {
        Service::Batch => "_batches",
        Service::Flex => "_flex",
        Service::Priority => "_priority",
    }
}
