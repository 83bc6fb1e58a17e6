//! Reads usage from the rollups.

use std::ops::Range;

use sea_orm::Value;
use snug_runtime::Result;
use snug_runtime::time::Micros;

use super::rows::row;
use super::{Queries, columns};
use crate::amount::Amount;
use crate::event::{BEFORE_NAME, BEFORE_VALUE};
use crate::metric::Metric;

pub enum Whose {
    User(String),
    Everyone,
}

impl Whose {
    pub(super) fn condition(&self, values: &mut Vec<Value>) -> String {
        let Self::User(user) = self else { return String::new() };
        values.push(user.into());
        format!("AND user_id = ${}", values.len())
    }
}

/// What to tell usage apart by.
#[derive(Default)]
pub struct Split<'a> {
    pub user: bool,
    pub dimension: Option<&'a str>,
    pub time: bool,
    pub price: bool,
}

/// The usage of one part of a split. A field that was not split by is empty, or 0.
pub struct Tally {
    /// The user, or the dimension's value.
    pub key: String,
    pub bucket: Micros,
    pub price: String,
    /// The value of the metric's `unique_by` dimension.
    pub unique: String,
    pub units: Amount,
    pub rank: String,
}

impl Queries {
    /// Visits the tallies in order of key.
    pub async fn tallies(
        &self,
        metric: &Metric,
        (whose, range): (&Whose, &Range<Micros>),
        split: Split<'_>,
        mut visit: impl FnMut(Tally) -> Result<()>,
    ) -> Result<()> {
        let mut values = Vec::from(row![metric.id, range.start, range.end]);
        let whose = whose.condition(&mut values);
        let unique_by = Some(metric.definition.unique_by.as_str()).filter(|name| !name.is_empty());
        let parts = [
            (
                split.dimension.map(|name| self.value_of(name, &mut values)).or(split.user.then(|| "user_id".into())),
                "''",
            ),
            (split.time.then(|| "bucket".into()), "CAST(0 AS BIGINT)"),
            (split.price.then(|| "price".into()), "''"),
            (unique_by.map(|name| self.value_of(name, &mut values)), "''"),
        ];
        let fields =
            parts.iter().map(|(part, nothing)| part.as_deref().unwrap_or(nothing)).collect::<Vec<_>>().join(", ");
        let groups = (1..)
            .zip(&parts)
            .filter(|(_, (part, _))| part.is_some())
            .map(|(n, _)| format!("{n}"))
            .collect::<Vec<_>>()
            .join(", ");
        let sums = ["billions", "ones", "billionths"].map(|part| format!("CAST(sum({part}) AS BIGINT)")).join(", ");
        let select = format!(
            "SELECT {fields}, {sums}, max(rank) FROM meter_rollups \
             WHERE metric_id = $1 AND bucket >= $2 AND bucket < $3 AND events > 0 {whose} GROUP BY {groups} ORDER BY 1"
        );
        let read = |found: &sea_orm::QueryResult| {
            let (key, bucket, price, unique, billions, ones, billionths, rank) = columns(found)?;
            visit(Tally { key, bucket, price, unique, units: Amount::join([billions, ones, billionths]), rank })
        };
        self.each(&select, values, read).await
    }

    /// An expression for a dimension's value. The name is a parameter, so it stays text.
    fn value_of(&self, dimension: &str, values: &mut Vec<Value>) -> String {
        values.push(format!("{BEFORE_NAME}{dimension}{BEFORE_VALUE}").into());
        let (start, end) = (format!("${}", values.len()), u32::from(BEFORE_NAME));
        if self.0.is_postgres() {
            return format!("split_part(split_part(dimensions, {start}, 2), chr({end}), 1)");
        }
        // With the name appended, there is always one to find.
        let rest = format!("substr(dimensions, instr(dimensions || {start}, {start}) + length({start}))");
        format!("substr({rest}, 1, instr({rest} || char({end}), char({end})) - 1)")
    }
}
