//! Prices, to and from their messages.

use snug_api::{Error, Result, text};
use snug_proto::meter::{self as proto, PriceRule, StepMode};

use super::convert::limit_text;
use crate::values::dimensions::Dimensions;
use crate::values::money::Currency;
use crate::values::price::Price;
use crate::values::rate::{Mode, Rate, Step};
use crate::values::tariff::{Rule, Sheet, Tariff};
use crate::values::units::Units;

/// One that names no currency is in `usual`.
pub fn tariff(price: proto::Price, usual: &Currency) -> Result<Tariff> {
    let mode = text::choice("mode", price.mode, StepMode::Graduated)?;
    let numbered = |(index, message)| rule(message, mode).map_err(|error| error.within(format_args!("rules[{index}]")));
    let rules = price.rules.into_iter().enumerate().map(numbered).collect::<Result<_>>()?;
    let currency = Currency::optional(&price.currency)?.unwrap_or_else(|| usual.clone());
    let factor = (!price.factor.is_empty()).then(|| Price::parse_factor(&price.factor)).transpose()?;
    Tariff::new(Sheet { currency, rate: rate(&price.per_unit, price.steps, mode)?, rules, factor })
}

/// `usual` is its price's mode.
fn rule(message: PriceRule, usual: StepMode) -> Result<Rule> {
    if message.when.is_empty() || message.when.values().any(String::is_empty) {
        return Err(Error::invalid("when needs at least one dimension, each with a value"));
    }
    let rate = rate(&message.per_unit, message.steps, text::choice("mode", message.mode, usual)?)?;
    Ok(Rule {
        when: Dimensions::new(message.when)?,
        rate: rate.ok_or_else(|| Error::invalid("per_unit or steps is required"))?,
    })
}

fn rate(per_unit: &str, steps: Vec<proto::Step>, mode: StepMode) -> Result<Option<Rate>> {
    let optional = |field, text: &str| (!text.is_empty()).then(|| Price::parse(field, text)).transpose();
    if steps.is_empty() {
        return Ok(optional("per_unit", per_unit)?.map(Rate::PerUnit));
    }
    if !per_unit.is_empty() {
        return Err(Error::invalid("give per_unit or steps, not both"));
    }
    let step = |step: proto::Step| {
        let per_unit = Price::parse("each step's per_unit", &step.per_unit)?;
        Ok(Step { up_to: Units::optional("up_to", &step.up_to)?, per_unit, flat: optional("flat", &step.flat)? })
    };
    let mode = if mode == StepMode::Volume { Mode::Volume } else { Mode::Graduated };
    Rate::in_steps(mode, steps.into_iter().map(step).collect::<Result<_>>()?).map(Some)
}

pub fn price_message(tariff: &Tariff) -> proto::Price {
    let Sheet { currency, rate, rules, factor } = tariff.sheet();
    let PriceRule { per_unit, steps, mode, .. } = rate.as_ref().map(rate_message).unwrap_or_default();
    let rule = |Rule { when, rate }: &Rule| PriceRule { when: when.to_map(), ..rate_message(rate) };
    let (currency, factor) = (currency.name().into(), factor.map(String::from).unwrap_or_default());
    proto::Price { per_unit, currency, rules: rules.iter().map(rule).collect(), steps, mode, factor }
}

/// A rule with no conditions.
fn rate_message(rate: &Rate) -> PriceRule {
    let step = |Step { up_to, per_unit, flat }: &Step| proto::Step {
        up_to: limit_text(*up_to),
        per_unit: per_unit.to_string(),
        flat: flat.map(String::from).unwrap_or_default(),
    };
    match rate {
        Rate::PerUnit(price) => PriceRule { per_unit: price.to_string(), ..PriceRule::default() },
        Rate::Steps { mode, steps } => {
            let mode = if *mode == Mode::Volume { StepMode::Volume } else { StepMode::Graduated };
            PriceRule { steps: steps.iter().map(step).collect(), mode: mode.into(), ..PriceRule::default() }
        }
    }
}
