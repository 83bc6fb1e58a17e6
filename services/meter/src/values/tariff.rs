//! What usage costs at one time: by the unit or in steps, and by its dimensions.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::Arc;

use serde::{Deserialize, Serialize, Serializer};
use snug_api::{Error, Result, text};

use super::dimensions::Dimensions;
use super::money::Currency;
use super::price::Price;
use super::rate::Rate;

const MAX_RULES: usize = 100_000;

/// Cheap to clone.
#[derive(Clone, Deserialize)]
#[serde(from = "Sheet")]
pub struct Tariff(Arc<Indexed>);

/// A tariff as it is written, and stored as JSON.
#[derive(PartialEq, Serialize, Deserialize)]
pub struct Sheet {
    pub currency: Currency,
    /// For what no rule matches.
    pub rate: Option<Rate>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rules: Vec<Rule>,
    /// In place of both: whatever price comes next, times this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub factor: Option<Price>,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub struct Rule {
    pub when: Dimensions,
    pub rate: Rate,
}

struct Indexed {
    sheet: Sheet,
    /// Each set of names that a rule has, the largest first. There are few, so a match takes no longer with many rules.
    shapes: Vec<Vec<String>>,
    /// The rules' places, in the order of their conditions.
    by_conditions: Vec<u32>,
    has_steps: bool,
    is_by_volume: bool,
}

impl From<Sheet> for Tariff {
    fn from(mut sheet: Sheet) -> Self {
        sheet.rules.shrink_to_fit();
        let shapes: BTreeSet<Vec<_>> = sheet.rules.iter().map(|rule| rule.when.names().collect()).collect();
        let mut shapes: Vec<Vec<_>> =
            shapes.into_iter().map(|names| names.into_iter().map(str::to_owned).collect()).collect();
        shapes.sort_by_key(|names| Reverse(names.len()));
        let mut by_conditions: Vec<_> = (0..sheet.rules.len() as u32).collect();
        by_conditions.sort_by_key(|&place| &sheet.rules[place as usize].when);
        let has_steps = sheet.rates().any(|rate| !rate.steps().is_empty());
        let is_by_volume = sheet.rates().any(Rate::is_by_volume);
        Self(Arc::new(Indexed { sheet, shapes, by_conditions, has_steps, is_by_volume }))
    }
}

impl Serialize for Tariff {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.sheet().serialize(serializer)
    }
}

impl PartialEq for Tariff {
    fn eq(&self, other: &Self) -> bool {
        self.sheet() == other.sheet()
    }
}

impl Sheet {
    fn rates(&self) -> impl Iterator<Item = &Rate> {
        self.rules.iter().map(|rule| &rule.rate).chain(&self.rate)
    }
}

impl Tariff {
    /// Checks one that a caller wrote.
    pub fn new(sheet: Sheet) -> Result<Self> {
        text::count("rules", sheet.rules.len(), MAX_RULES)?;
        match (sheet.rate.is_some() || !sheet.rules.is_empty(), sheet.factor) {
            (false, None) => return Err(Error::invalid("per_unit is required, unless a price has steps or rules")),
            (true, Some(_)) => return Err(Error::invalid("a price with a factor has no per_unit, steps or rules")),
            _ => {}
        }
        let tariff = Self::from(sheet);
        let when = |place| &tariff.rule(place).when;
        match tariff.0.by_conditions.windows(2).find(|pair| when(pair[0]) == when(pair[1])) {
            Some(&[first, second]) => {
                Err(Error::invalid(format!("rules[{first}] and rules[{second}] have the same when, {:?}", when(first))))
            }
            _ => Ok(tariff),
        }
    }

    pub fn sheet(&self) -> &Sheet {
        &self.0.sheet
    }

    pub fn currency(&self) -> &Currency {
        &self.sheet().currency
    }

    pub fn factor(&self) -> Option<Price> {
        self.sheet().factor
    }

    /// A metric's own price is the last to be tried.
    pub fn check_last(&self) -> Result<()> {
        let why = "factor is only for a package's or a user's own price, since no price comes after a metric's";
        self.factor().map_or(Ok(()), |_| Err(Error::invalid(why)))
    }

    pub fn has_rules(&self) -> bool {
        !self.sheet().rules.is_empty()
    }

    pub fn has_steps(&self) -> bool {
        self.0.has_steps
    }

    pub fn is_by_volume(&self) -> bool {
        self.0.is_by_volume
    }

    /// The dimensions that its rules look at.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.shapes.iter().flatten().map(String::as_str)
    }

    /// Itself, its rules and their steps.
    pub fn entries(&self) -> usize {
        1 + self.sheet().rules.len() + self.sheet().rates().map(|rate| rate.steps().len()).sum::<usize>()
    }

    pub fn text_bytes(&self) -> usize {
        self.sheet().rules.iter().map(|rule| rule.when.stored().len()).sum()
    }

    /// The conditions and the rate of the matching rule that has the most conditions, and then of the first.
    pub fn rule_for(&self, dimensions: &Dimensions) -> Option<(&Dimensions, &Rate)> {
        static ANY: Dimensions = Dimensions::NONE;
        let Indexed { shapes, by_conditions, sheet, .. } = &*self.0;
        let given = dimensions.names().count();
        let matching = |names: &Vec<String>| {
            let when = Some(dimensions.only(names)).filter(|when| when.names().count() == names.len())?;
            let &place = by_conditions.get(by_conditions.partition_point(|&place| self.rule(place).when < when))?;
            (self.rule(place).when == when).then_some(place)
        };
        let mut by_size = shapes.chunk_by(|one, next| one.len() == next.len()).filter(|alike| alike[0].len() <= given);
        let rule = by_size.find_map(|alike| alike.iter().filter_map(matching).min()).map(|place| self.rule(place));
        rule.map(|rule| (&rule.when, &rule.rate)).or(sheet.rate.as_ref().map(|rate| (&ANY, rate)))
    }

    fn rule(&self, place: u32) -> &Rule {
        &self.sheet().rules[place as usize]
    }
}
