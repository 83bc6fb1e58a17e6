//! Usage over time, rankings and reports.

mod grouping;
mod ranking;
mod report;
mod top;
mod usage;

pub use report::report;
pub use top::top;
pub use usage::usage;
