//! Imports LiteLLM's list of models' prices, as the rules of a metric's price.
//!
//! Invariants:
//! - Wherever a price is estimated, or left out, a gap says so.
//! - What the list does not price by the token gets no rule, and matches none of its model's.
//! - Only the rules of the models that are imported are replaced.

mod amount;
pub mod dimensions;
mod entry;
mod gaps;
mod list;
mod merge;
mod model;
mod report;
mod rules;
mod target;

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;

pub use self::amount::Markup;
use self::gaps::Gap;
pub use self::list::{Choice, List};
use self::report::Report;
use self::target::Target;
use crate::api::{Api, on_latest};
use crate::output::Format;

pub struct Import {
    pub list: List,
    pub metric: String,
    pub markup: Markup,
    pub effective_from: Option<Timestamp>,
    pub prune: bool,
    pub dry_run: bool,
}

impl Import {
    pub fn run(&self, api: &Api, format: Format) -> Result<()> {
        let Self { list, metric, markup, effective_from, prune, dry_run } = self;
        ensure!(!list.models.is_empty(), "no model can be imported\n{}", report::summary(&list.gaps));
        let attempt = || {
            let target = Target::read(api, metric, *effective_from)?;
            let merged = merge::merge(target.rules.clone(), list, markup, *prune);
            match dry_run {
                _ if merged.differences.is_empty() => {}
                true => target.try_out(&merged.rules).context("the import would be refused")?,
                false => target.write(&merged.rules)?,
            }
            Ok((target, merged))
        };
        let (target, merged) = on_latest(attempt)?;
        let shown = Report::new(list, &merged, *dry_run).print(format);
        if target.has_general_price() && list.gaps.keys().any(Gap::leaves_events_unpriced) {
            eprintln!(
                "warning: what has no rule from the list costs the price's per_unit, or a rule that names no model"
            );
        }
        if let Some(time) = target.replaced_at {
            eprintln!(
                "warning: another price takes over at {time}; import with that --effective-from to change it too"
            );
        }
        shown
    }
}
