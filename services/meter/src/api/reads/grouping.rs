//! What a read tells usage apart by.

use snug_runtime::{Error, Result};

use crate::store::usage::Grouping;
use crate::values::metric::Metric;

/// One of the metric's dimensions, or else `user`.
pub fn grouping<'a>(field: &str, name: &'a str, metric: &Metric) -> Result<Grouping<'a>> {
    match name {
        _ if metric.definition.has_dimension(name) => Ok(Grouping::Dimension(name)),
        "user" => Ok(Grouping::User),
        _ => {
            let known = &metric.definition.dimensions;
            Err(Error::invalid(format!(
                "{field} must be user or one of the metric's dimensions {known:?}, not {name:?}"
            )))
        }
    }
}
