//! Units as three integers, which both databases can sum exactly over billions of events.

use snug_api::{Error, Result};

use super::query::row;
use crate::values::units::{Direction, SignedUnits, Units};

const BILLION: i128 = 1_000_000_000;

row! {
    pub struct Parts { billions: i64, ones: i64, billionths: i64 }
}

impl Parts {
    /// A select list, over rows that have the three columns.
    pub const SUMS: &str = "CAST(sum(billions) AS BIGINT), CAST(sum(ones) AS BIGINT), CAST(sum(billionths) AS BIGINT)";

    pub fn of(SignedUnits { size, direction }: SignedUnits) -> Result<Self> {
        let billionths = direction.signed(size.billionths() as i128);
        let billions = (billionths / BILLION / BILLION).try_into().map_err(Error::internal)?;
        Ok(Self { billions, ones: (billionths / BILLION % BILLION) as i64, billionths: (billionths % BILLION) as i64 })
    }

    pub fn sum(&self) -> SignedUnits {
        let sum = (i128::from(self.billions) * BILLION + i128::from(self.ones)) * BILLION + i128::from(self.billionths);
        let direction = if sum < 0 { Direction::Out } else { Direction::In };
        SignedUnits { size: Units::from_billionths(sum.unsigned_abs()), direction }
    }

    /// Expressions for the three, given one for units as decimal text.
    pub fn in_text(units: &str, on_postgres: bool) -> [String; 3] {
        let whole = match on_postgres {
            true => format!("CAST(split_part({units}, '.', 1) AS BIGINT)"),
            // The cast stops at the point.
            false => format!("CAST({units} AS INTEGER)"),
        };
        let fraction = match on_postgres {
            true => format!("split_part({units}, '.', 2)"),
            false => format!("substr({units}, instr({units} || '.', '.') + 1)"),
        };
        let billionths = format!("CAST(substr({fraction} || '000000000', 1, 9) AS BIGINT)");
        [format!("{whole} / {BILLION}"), format!("{whole} % {BILLION}"), billionths]
    }
}

impl TryFrom<Parts> for Units {
    type Error = Error;

    fn try_from(parts: Parts) -> Result<Self> {
        let SignedUnits { size, direction } = parts.sum();
        if direction == Direction::In { Ok(size) } else { Err(Error::internal("a sum of usage is below 0")) }
    }
}
