//! A semaphore of which each caller has a share. One that holds all of its share waits behind itself, and in no one else's way.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::Duration;

use snug_api::{Error, Result};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::CallerId;

const MAX_WAIT: Duration = Duration::from_millis(1500);

pub struct FairSemaphore {
    /// What needs a permit, as a refusal names it.
    work: &'static str,
    all: Arc<Semaphore>,
    share: usize,
    /// Of the callers that hold a permit, or are waiting for one.
    shares: Mutex<HashMap<CallerId, Weak<Semaphore>>>,
}

pub struct FairPermit {
    _own: OwnedSemaphorePermit,
    _any: OwnedSemaphorePermit,
}

impl FairSemaphore {
    /// Each caller can hold `share` permits at once.
    pub fn new(work: &'static str, share: usize) -> Self {
        Self { work, all: Arc::new(Semaphore::new(Semaphore::MAX_PERMITS)), share, shares: Mutex::default() }
    }

    /// All callers together can hold `total`.
    pub fn out_of(self, total: usize) -> Self {
        Self { all: Arc::new(Semaphore::new(total)), ..self }
    }

    /// Waits a moment for a permit.
    pub async fn acquire(&self, caller: CallerId) -> Result<FairPermit> {
        self.acquire_many(caller, 1).await
    }

    /// `count` is at most the share.
    pub async fn acquire_many(&self, caller: CallerId, count: u32) -> Result<FairPermit> {
        let acquire = async {
            let own = self.share_of(caller).acquire_many_owned(count).await.ok()?;
            Some(FairPermit { _own: own, _any: self.all.clone().acquire_many_owned(count).await.ok()? })
        };
        let permit = tokio::time::timeout(MAX_WAIT, acquire).await.ok().flatten();
        permit.ok_or_else(|| Error::unavailable(format!("too many {} are running; try again shortly", self.work)))
    }

    fn share_of(&self, caller: CallerId) -> Arc<Semaphore> {
        let mut shares = self.shares.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(share) = shares.get(&caller).and_then(Weak::upgrade) {
            return share;
        }
        // Swept only instead of growing, so that a new caller takes constant time.
        if shares.len() == shares.capacity() {
            shares.retain(|_, share| share.strong_count() > 0);
            let live = shares.len();
            shares.reserve(live);
        }
        let share = Arc::new(Semaphore::new(self.share));
        shares.insert(caller, Arc::downgrade(&share));
        share
    }
}

#[cfg(test)]
#[tokio::test]
async fn one_caller_leaves_a_permit_for_the_others() {
    use futures_util::FutureExt;
    let semaphore = FairSemaphore::new("tests", 2).out_of(3);
    let acquire = |name: &str| tokio::task::unconstrained(semaphore.acquire(CallerId::of(name))).now_or_never();
    let mut greedy = vec![acquire("greedy").unwrap(), acquire("greedy").unwrap()];
    assert!(acquire("greedy").is_none());
    let other = acquire("other").unwrap();
    assert!(other.is_ok() && acquire("third").is_none());
    greedy.clear();
    assert!((0..1000).all(|name| acquire(&name.to_string()).unwrap().is_ok()));
    assert!(semaphore.shares.lock().unwrap().len() < 16);
}
