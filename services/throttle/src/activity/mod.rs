//! Who was allowed and denied, when, and by which limit. Its memory follows the plans, and not their subjects.

mod ranking;
mod reads;
mod recorder;
mod records;

pub use recorder::Activity;
