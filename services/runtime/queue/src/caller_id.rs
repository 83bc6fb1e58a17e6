//! Whose share of the process some work counts against.

use std::hash::{BuildHasher, RandomState};
use std::sync::LazyLock;

tokio::task_local! {
    static CURRENT: CallerId;
}

/// A verified principal. An address would not do, since callers share those, nor a token, since those can be made up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CallerId(u64);

impl CallerId {
    /// Everyone who is not known to be anyone, together.
    pub const ANONYMOUS: Self = Self(0);

    pub fn of(principal_id: &str) -> Self {
        // Keyed at random, so that no one can choose a name that collides with another's.
        static HASHER: LazyLock<RandomState> = LazyLock::new(RandomState::new);
        Self(HASHER.hash_one(principal_id))
    }

    /// The caller that this task is working for.
    pub fn current() -> Self {
        CURRENT.try_with(|caller| *caller).unwrap_or(Self::ANONYMOUS)
    }

    /// Makes this the current caller of `work`, so that the queues deep inside it need not be told.
    pub fn scope<F: Future>(self, work: F) -> impl Future<Output = F::Output> {
        CURRENT.scope(self, work)
    }
}
