//! A principal's own limits. Several can share a pattern, so each has a numbered bucket, which it keeps through edits.

use serde::{Deserialize, Serialize};
use snug_bucket::Limits;

use crate::pattern::Pattern;
use crate::strictness::by_strictness;

#[derive(Clone)]
pub struct CustomLimit {
    pub endpoint: String,
    pub pattern: Pattern,
    pub limits: Limits,
    /// Which of its endpoint's buckets it spends from.
    pub bucket: usize,
}

/// A bucket that a limit has, as SQL keeps it.
#[derive(Serialize, Deserialize)]
pub struct NumberedBucket {
    endpoint: String,
    window_seconds: u32,
    bucket: usize,
}

/// Gives each limit the bucket that it had `earlier`, or else the first that is free. The strictest chooses first, and
/// so with no earlier buckets gets bucket 0, which is the only one that format 1 had.
pub fn number_buckets(limits: &mut [CustomLimit], mut earlier: Vec<NumberedBucket>) -> Vec<NumberedBucket> {
    let mut waiting: Vec<_> = limits.iter_mut().collect();
    waiting.sort_by(|a, b| by_strictness(a.limits, b.limits));
    let mut buckets = Vec::new();
    let same_window =
        |limit: &CustomLimit, other: &NumberedBucket| limit.limits.window_seconds() == other.window_seconds;
    for fits in [same_window, |_: &CustomLimit, _: &NumberedBucket| true] {
        waiting.retain_mut(|limit| {
            let found = earlier.iter().position(|other| other.endpoint == limit.endpoint && fits(limit, other));
            buckets.extend(found.map(|place| limit.assign(earlier.remove(place).bucket)));
            found.is_none()
        });
    }
    for limit in waiting {
        let taken: Vec<_> = buckets.iter().filter(|other| other.endpoint == limit.endpoint).collect();
        let free = (0..taken.len()).find(|&bucket| taken.iter().all(|other| other.bucket != bucket));
        let bucket = free.unwrap_or(taken.len());
        buckets.push(limit.assign(bucket));
    }
    buckets
}

impl CustomLimit {
    fn assign(&mut self, bucket: usize) -> NumberedBucket {
        self.bucket = bucket;
        NumberedBucket { endpoint: self.endpoint.clone(), window_seconds: self.limits.window_seconds(), bucket }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_limit_keeps_its_bucket_as_others_come_and_go() {
        let mut buckets = Vec::new();
        for (edit, wanted) in [
            (&[("/a", 5, 60), ("/a", 5000, 86400), ("/b", 1, 1)][..], &[1, 0, 0][..]),
            (&[("/a", 1, 60), ("/a", 9000, 86400), ("/a", 1, 3600)], &[1, 0, 2]),
            (&[("/a", 1, 3600)], &[2]),
            (&[("/a", 1, 7200)], &[2]),
            (&[("/a", 1, 7200), ("/a", 1, 7200)], &[2, 0]),
        ] {
            let limit = |&(endpoint, max, window): &(&str, i64, i64)| CustomLimit {
                endpoint: endpoint.into(),
                pattern: Pattern::new(endpoint).unwrap(),
                limits: Limits::new(max, window).unwrap(),
                bucket: 0,
            };
            let mut limits: Vec<_> = edit.iter().map(limit).collect();
            for _written_and_then_read in 0..2 {
                buckets = number_buckets(&mut limits, buckets);
                assert_eq!(limits.iter().map(|limit| limit.bucket).collect::<Vec<_>>(), wanted, "{edit:?}");
            }
        }
    }
}
