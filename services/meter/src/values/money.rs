//! Money: signed, of any size and precision, and never added across currencies.

use bigdecimal::BigDecimal;
use snug_runtime::{Error, Result, text};

use super::decimal;

const MAX_CURRENCY_BYTES: usize = 16;

/// Any short name, since people also price in credits of their own.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Currency(String);

impl Currency {
    pub fn new(name: &str) -> Result<Self> {
        text::optional_name("currency", name, MAX_CURRENCY_BYTES)?;
        Ok(Self(if name.is_empty() { "USD" } else { name }.to_owned()))
    }

    pub fn name(&self) -> &str {
        &self.0
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Money {
    amount: BigDecimal,
    currency: Currency,
}

impl Money {
    pub fn new(amount: BigDecimal, currency: Currency) -> Self {
        Self { amount, currency }
    }

    pub fn currency(&self) -> &Currency {
        &self.currency
    }

    pub fn plus(&self, more: &Self) -> Result<Self> {
        if self.currency != more.currency {
            return Err(Error::internal(format_args!("{more:?} cannot be added to {self:?}")));
        }
        Ok(Self::new(&self.amount + &more.amount, self.currency.clone()))
    }

    pub fn times(&self, factor: &BigDecimal) -> Self {
        Self::new(&self.amount * factor, self.currency.clone())
    }

    /// The amount with all of its digits, and no others.
    pub fn figure(&self) -> String {
        decimal::plain(&self.amount)
    }
}

#[test]
fn money_is_signed_exact_and_of_one_currency() {
    let money = |amount: &str, currency| Money::new(amount.parse().unwrap(), Currency::new(currency).unwrap());
    assert_eq!(money("0.25", "USD").plus(&money("-0.75", "")).unwrap().figure(), "-0.5");
    let least = money("1e-18", "USD").times(&"1e-9".parse().unwrap());
    let most = money("1e15", "USD").times(&"1e15".parse().unwrap());
    assert_eq!(most.plus(&least).unwrap().figure(), format!("1{}.{}1", "0".repeat(30), "0".repeat(26)));
    assert!(money("1", "USD").plus(&money("1", "EUR")).is_err());
}
