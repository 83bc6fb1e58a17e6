//! Usage over time, rankings and reports.

mod grouping;
mod report;
mod top;
mod total;
mod usage;

pub use report::report;
pub use top::top;
pub use usage::usage;
