//! What a read tells usage apart by.

use snug_api::{Error, Result};

use crate::store::usage::Grouping;
use crate::values::metric::Metric;
use crate::values::names::Whose;

/// One of the metric's dimensions, or else `user`.
pub fn grouping<'a>(field: &str, name: &'a str, metric: &Metric, whose: &'a Whose) -> Result<Grouping<'a>> {
    match name {
        _ if metric.definition.has_dimension(name) => Ok(Grouping::Dimension(name)),
        "user" => Ok(by_user(metric, whose)),
        _ => {
            let known = &metric.definition.dimensions;
            Err(Error::invalid(format!(
                "{field} must be user or one of the metric's dimensions {known:?}, not {name:?}"
            )))
        }
    }
}

/// Under a nested metric, one user's usage is told apart by who is directly below it.
pub fn by_user<'a>(metric: &Metric, whose: &'a Whose) -> Grouping<'a> {
    match whose {
        Whose::User(user) if metric.definition.nested => Grouping::Below(user),
        _ => Grouping::User,
    }
}
