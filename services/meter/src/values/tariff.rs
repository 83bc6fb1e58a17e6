//! What usage costs at one time: by the unit or in steps, and by its dimensions.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use snug_runtime::{Error, Result, text};

use super::decimal::Figure;
use super::dimensions::Dimensions;
use super::money::Currency;
use super::price::Price;
use super::rate::Rate;

const MAX_RULES: usize = 20_000;

/// Cheap to clone.
#[derive(Clone, Serialize, Deserialize)]
#[serde(try_from = "Sheet", into = "Sheet")]
pub struct Tariff(Arc<Indexed>);

/// A tariff as it is written, and stored as JSON.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Sheet {
    pub currency: Currency,
    /// For what no rule matches.
    pub rate: Option<Rate>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rules: Vec<Rule>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Rule {
    pub when: Dimensions,
    pub rate: Rate,
}

struct Indexed {
    sheet: Sheet,
    /// The rules, and last the sheet's own rate as one with no conditions.
    entries: Vec<Entry>,
    /// Each set of names that a rule has. There are few, so a match takes no longer with many rules.
    shapes: Vec<Vec<String>>,
    /// The first entry with each `when`, by its stored text.
    by_conditions: HashMap<String, usize>,
}

struct Entry {
    rule: Rule,
    highest: Price,
}

/// The part of a tariff that prices some event.
#[derive(Clone)]
pub struct Quote {
    tariff: Tariff,
    entry: usize,
}

impl TryFrom<Sheet> for Tariff {
    type Error = Error;

    fn try_from(sheet: Sheet) -> Result<Self> {
        text::count("rules", sheet.rules.len(), MAX_RULES)?;
        if sheet.rate.is_none() && sheet.rules.is_empty() {
            return Err(Error::invalid("per_unit is required, unless a price has steps or rules"));
        }
        Ok(Self::index(sheet))
    }
}

impl From<Tariff> for Sheet {
    fn from(tariff: Tariff) -> Self {
        tariff.sheet().clone()
    }
}

impl PartialEq for Tariff {
    fn eq(&self, other: &Self) -> bool {
        self.sheet() == other.sheet()
    }
}

impl From<&Price> for Tariff {
    fn from(price: &Price) -> Self {
        let rate = Some(Rate::PerUnit(Figure(price.per_unit().clone())));
        Self::index(Sheet { currency: price.currency().clone(), rate, rules: Vec::new() })
    }
}

impl Tariff {
    fn index(sheet: Sheet) -> Self {
        let otherwise = sheet.rate.clone().map(|rate| Rule { when: Dimensions::default(), rate });
        let entry =
            |rule: Rule| Entry { highest: Price::new(rule.rate.highest().clone(), sheet.currency.clone()), rule };
        let entries: Vec<_> = sheet.rules.iter().cloned().chain(otherwise).map(entry).collect();
        let shapes: BTreeSet<Vec<_>> = entries.iter().map(|entry| entry.rule.when.names().collect()).collect();
        let shapes = shapes.into_iter().map(|names| names.into_iter().map(str::to_owned).collect()).collect();
        let by_conditions = entries.iter().enumerate().rev().map(|(place, entry)| (entry.rule.when.stored(), place));
        Self(Arc::new(Indexed { shapes, by_conditions: by_conditions.collect(), entries, sheet }))
    }

    pub fn sheet(&self) -> &Sheet {
        &self.0.sheet
    }

    pub fn currency(&self) -> &Currency {
        &self.sheet().currency
    }

    pub fn has_rules(&self) -> bool {
        !self.sheet().rules.is_empty()
    }

    pub fn has_steps(&self) -> bool {
        self.0.entries.iter().any(|entry| matches!(entry.rule.rate, Rate::Steps { .. }))
    }

    /// The dimensions that its rules look at.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.shapes.iter().flatten().map(String::as_str)
    }

    /// If it is one price for every unit, which is all that release 0.1.0 knows.
    pub fn flat(&self) -> Option<&Price> {
        self.0.entries.first().filter(|_| !self.has_rules() && !self.has_steps()).map(|entry| &entry.highest)
    }

    /// Of the rules that match, the one with the most conditions, and then the first.
    pub fn quote(&self, dimensions: &Dimensions) -> Option<Quote> {
        let Indexed { shapes, by_conditions, .. } = &*self.0;
        let matching =
            |names: &Vec<String>| Some((Reverse(names.len()), *by_conditions.get(&dimensions.stored_only(names)?)?));
        let (_, entry) = shapes.iter().filter_map(matching).min()?;
        Some(Quote { tariff: self.clone(), entry })
    }
}

impl Quote {
    pub fn rule(&self) -> &Rule {
        &self.tariff.0.entries[self.entry].rule
    }

    /// The most that a unit can cost under it.
    pub fn highest(&self) -> &Price {
        &self.tariff.0.entries[self.entry].highest
    }
}
