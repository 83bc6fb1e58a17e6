//! The most frequent of any number of things, in bounded memory: a Misra-Gries summary, which can be merged with others.

use std::borrow::Borrow;
use std::cmp::Reverse;
use std::collections::HashMap;
use std::hash::Hash;

use serde::{Deserialize, Serialize};

/// No count is short by more than the total over this.
const KEPT: usize = 256;

#[derive(Clone, Serialize, Deserialize)]
pub struct Ranking<K: Eq + Hash>(HashMap<K, Score>);

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Score {
    /// The count, less what each trim has taken from all. It decides who stays.
    weight: u64,
    /// Since it last came in, and so exact for one that has never been trimmed away.
    count: u64,
}

impl<K: Eq + Hash> Default for Ranking<K> {
    fn default() -> Self {
        Self(HashMap::new())
    }
}

impl<K: Eq + Hash + Clone> Ranking<K> {
    pub fn add<Q: Eq + Hash + ToOwned<Owned = K> + ?Sized>(&mut self, thing: &Q)
    where
        K: Borrow<Q>,
    {
        self.raise(thing, Score { weight: 1, count: 1 });
        // Seldom, so that it costs each addition little.
        if self.0.len() >= 2 * KEPT {
            self.trim();
        }
    }

    pub fn merge(&mut self, other: &Self) {
        other.0.iter().for_each(|(thing, &score)| self.raise(thing, score));
        self.trim();
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn into_counts(self) -> impl Iterator<Item = (K, u64)> {
        self.0.into_iter().map(|(thing, score)| (thing, score.count))
    }

    fn raise<Q: Eq + Hash + ToOwned<Owned = K> + ?Sized>(&mut self, thing: &Q, by: Score)
    where
        K: Borrow<Q>,
    {
        match self.0.get_mut(thing) {
            Some(score) => *score = Score { weight: score.weight + by.weight, count: score.count + by.count },
            None => _ = self.0.insert(thing.to_owned(), by),
        }
    }

    fn trim(&mut self) {
        if self.0.len() <= KEPT {
            return;
        }
        let mut all: Vec<_> = self.0.drain().collect();
        let (_, &mut (_, first_out), _) = all.select_nth_unstable_by_key(KEPT, |&(_, score)| Reverse(score));
        let lightened =
            |(thing, score): (K, Score)| (thing, Score { weight: score.weight - first_out.weight, ..score });
        self.0.extend(all.into_iter().take(KEPT).map(lightened));
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::StdRng;
    use rand::{RngExt, SeedableRng};

    use super::*;

    /// Steady subjects among a crowd, a subject that comes late, and parts that are far smaller than a ranking or larger.
    #[test]
    fn merged_rankings_stay_small_and_no_count_is_over_or_far_short() {
        for (seed, part_size) in [(1, 40), (2, 700), (3, 20_000)] {
            let mut random = StdRng::seed_from_u64(seed);
            let total = 60_000;
            let mut truth = HashMap::<u32, u64>::new();
            let mut whole = Ranking::default();
            let mut part = Ranking::default();
            for number in 1..=total {
                let thing = match random.random_range(0..100) {
                    0..15 => random.random_range(0..3),
                    15..60 if number > 53_000 => 3,
                    _ => random.random_range(4..1_000_000),
                };
                *truth.entry(thing).or_default() += 1;
                part.add(&thing);
                assert!(part.0.len() < 2 * KEPT);
                if number % part_size == 0 || number == total {
                    whole.merge(&std::mem::take(&mut part));
                }
            }
            let counts: HashMap<_, _> = whole.into_counts().collect();
            assert!(counts.len() <= KEPT);
            for (thing, real) in truth {
                let count = counts.get(&thing).copied().unwrap_or(0);
                assert!(count <= real && real - count <= total / KEPT as u64, "{thing}: {count} of {real}");
            }
        }
    }
}
