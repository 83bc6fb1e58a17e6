//! One price for every unit, as events and rollups store it.

use std::sync::Arc;

use bigdecimal::BigDecimal;
use snug_runtime::{Error, Result};

use super::decimal;
use super::money::Currency;

/// Cheap to clone, since every event carries one.
#[derive(Clone, Debug, PartialEq)]
pub struct Price(Arc<Spelled>);

#[derive(Debug, PartialEq)]
struct Spelled {
    per_unit: BigDecimal,
    currency: Currency,
    stored: String,
}

impl Price {
    pub fn new(per_unit: BigDecimal, currency: Currency) -> Self {
        let stored = format!("{} {}", decimal::plain(&per_unit), currency.name());
        Self(Arc::new(Spelled { per_unit, currency, stored }))
    }

    pub fn per_unit(&self) -> &BigDecimal {
        &self.0.per_unit
    }

    pub fn currency(&self) -> &Currency {
        &self.0.currency
    }

    /// The price of a unit, a space and the currency; or empty. It is part of a rollup's key, so it has one spelling.
    pub fn stored(price: Option<&Self>) -> &str {
        price.map_or("", |price| &price.0.stored)
    }

    pub fn from_stored(text: &str) -> Result<Option<Self>> {
        let read = || {
            let (per_unit, currency) = text.split_once(' ')?;
            Some(Self::new(per_unit.parse().ok()?, Currency::new(currency).ok()?))
        };
        let unreadable = || Error::internal(format_args!("the stored price {text:?} cannot be read"));
        (!text.is_empty()).then(|| read().ok_or_else(unreadable)).transpose()
    }
}
