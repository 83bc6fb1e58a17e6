//! How limits rank.

use std::cmp::Ordering;

use snug_bucket::Limits;

/// The lower rate first, and at one rate the smaller burst.
pub fn by_strictness(a: Limits, b: Limits) -> Ordering {
    let scaled = |x: Limits, y: Limits| (u64::from(x.max_requests()) * u64::from(y.window_seconds()), x.max_requests());
    scaled(a, b).cmp(&scaled(b, a))
}
