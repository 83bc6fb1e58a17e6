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
#[derive(Clone, Copy, Default)]
pub struct Stretch {
    pub start: Units,
    pub end: Units,
    pub total: Units,
}

/// The units that one price or step applies to. It is stored as JSON.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Piece {
    pub units: Units,
    pub per_unit: Price,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub flat: Option<Price>,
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

    pub fn scaled(&self, factor: Price) -> Self {
        let scale = |step: &Step| Step {
            up_to: step.up_to,
            per_unit: step.per_unit.scaled(factor),
            flat: step.flat.map(|flat| flat.scaled(factor)),
        };
        match self {
            Self::PerUnit(price) => Self::PerUnit(price.scaled(factor)),
            Self::Steps { mode, steps } => Self::Steps { mode: *mode, steps: steps.iter().map(scale).collect() },
        }
    }

    pub fn cost(&self, stretch: Stretch) -> Money {
        let mut cost = Money::ZERO;
        self.each_piece(stretch, |_, piece| cost += piece.cost());
        cost
    }

    /// Visits what some units are made of, each piece with the place of its step.
    pub fn each_piece(&self, Stretch { start, end, total }: Stretch, mut visit: impl FnMut(usize, Piece)) {
        match self {
            Self::PerUnit(price) => visit(0, Piece { units: end.saturating_sub(start), per_unit: *price, flat: None }),
            Self::Steps { mode: Mode::Graduated, steps } => {
                let mut below = Units::ZERO;
                for (place, step) in steps.iter().enumerate() {
                    let top = step.up_to.map_or(end, |up_to| up_to.min(end));
                    if top > below.max(start) {
                        visit(place, step.piece(top.saturating_sub(below.max(start)), start <= below));
                    }
                    below = top;
                }
            }
            Self::Steps { mode: Mode::Volume, steps } => {
                let place = steps.partition_point(|step| step.up_to.is_some_and(|up_to| total > up_to));
                // The flat part comes once, with the last of the units.
                let piece = |step: &Step| step.piece(end.saturating_sub(start), start < end && end == total);
                steps.get(place).into_iter().for_each(|step| visit(place, piece(step)));
            }
        }
    }
}

impl Step {
    fn piece(&self, units: Units, with_flat: bool) -> Piece {
        Piece { units, per_unit: self.per_unit, flat: self.flat.filter(|_| with_flat) }
    }
}

impl Piece {
    pub fn cost(self) -> Money {
        self.per_unit.times(self.units) + self.flat.map_or(Money::ZERO, Money::from)
    }

    /// With another of the same step.
    pub fn and(self, more: Self) -> Self {
        Self { units: [self.units, more.units].into_iter().sum(), flat: self.flat.or(more.flat), ..self }
    }
}
