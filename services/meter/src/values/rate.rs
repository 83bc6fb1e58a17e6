//! What some units cost: each the same, or in steps.

use serde::{Deserialize, Serialize};
use snug_api::{Error, Result, text};

use super::money::Money;
use super::price::Price;
use super::units::Units;

const MAX_STEPS: usize = 100;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Rate {
    PerUnit(Price),
    Steps { mode: Mode, steps: Vec<Step> },
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    /// Each unit costs its own step's price.
    Graduated,
    /// All cost the price of the step that the total is in.
    Volume,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Step {
    /// Included. Only the last has none.
    pub up_to: Option<Units>,
    pub per_unit: Price,
    pub flat: Option<Price>,
}

/// Where some units lie among all that are counted together. Others may have had another price.
#[derive(Clone, Copy)]
pub struct Stretch {
    pub start: Units,
    pub end: Units,
    pub total: Units,
}

impl Rate {
    pub fn in_steps(mode: Mode, steps: Vec<Step>) -> Result<Self> {
        text::count("steps", steps.len(), MAX_STEPS)?;
        let Some((Step { up_to: None, .. }, bounded)) = steps.split_last() else {
            return Err(Error::invalid("the last of the steps must have no up_to"));
        };
        let mut below = Units::ZERO;
        for step in bounded {
            let above = step.up_to.filter(|&up_to| up_to > below);
            below =
                above.ok_or_else(|| Error::invalid("each step but the last needs an up_to above the one before"))?;
        }
        Ok(Self::Steps { mode, steps })
    }

    /// Empty for one price a unit.
    pub fn steps(&self) -> &[Step] {
        if let Self::Steps { steps, .. } = self { steps } else { &[] }
    }

    /// Whether more units can cost less.
    pub fn is_by_volume(&self) -> bool {
        matches!(self, Self::Steps { mode: Mode::Volume, .. })
    }

    pub fn highest(&self) -> Price {
        match self {
            Self::PerUnit(price) => *price,
            Self::Steps { steps, .. } => steps.iter().map(|step| step.per_unit).max().unwrap_or_default(),
        }
    }

    pub fn cost(&self, Stretch { start, end, total }: Stretch) -> Money {
        let units = end.saturating_sub(start);
        match self {
            Self::PerUnit(price) => price.times(units),
            Self::Steps { mode: Mode::Graduated, steps } => graduated(steps, end) - graduated(steps, start),
            Self::Steps { mode: Mode::Volume, steps } => {
                let step = steps.iter().find(|step| step.up_to.is_none_or(|up_to| total <= up_to));
                // The flat part comes once, with the last of the units.
                step.map_or(Money::ZERO, |step| step.cost(units, start < end && end == total))
            }
        }
    }
}

impl Step {
    fn cost(&self, units: Units, with_flat: bool) -> Money {
        self.per_unit.times(units) + self.flat.filter(|_| with_flat).map_or(Money::ZERO, Money::from)
    }
}

/// What the first `units` cost.
fn graduated(steps: &[Step], units: Units) -> Money {
    let mut cost = Money::ZERO;
    let mut below = Units::ZERO;
    for step in steps {
        let top = step.up_to.map_or(units, |up_to| up_to.min(units));
        cost += step.cost(top.saturating_sub(below), top > below);
        below = top;
    }
    cost
}
