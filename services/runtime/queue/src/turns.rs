//! Turns at some costly work. A party that has its share waits behind itself, and in no one else's way.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::Duration;

use snug_api::{Error, Result};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::Party;

const PATIENCE: Duration = Duration::from_millis(1500);

pub struct Turns {
    /// What takes turns, as a refusal names it.
    work: &'static str,
    all: Arc<Semaphore>,
    share: usize,
    /// Of the parties that have a turn, or are waiting for one.
    shares: Mutex<HashMap<Party, Weak<Semaphore>>>,
}

pub struct Turn {
    _own: OwnedSemaphorePermit,
    _any: OwnedSemaphorePermit,
}

impl Turns {
    /// Each party can have `share` turns at once.
    pub fn new(work: &'static str, share: usize) -> Self {
        Self { work, all: Arc::new(Semaphore::new(Semaphore::MAX_PERMITS)), share, shares: Mutex::default() }
    }

    /// All parties together can have `total`.
    pub fn out_of(self, total: usize) -> Self {
        Self { all: Arc::new(Semaphore::new(total)), ..self }
    }

    /// Waits a moment for a turn.
    pub async fn take(&self, party: Party) -> Result<Turn> {
        self.take_many(party, 1).await
    }

    /// `count` is at most the share.
    pub async fn take_many(&self, party: Party, count: u32) -> Result<Turn> {
        let take = async {
            let own = self.share_of(party).acquire_many_owned(count).await.ok()?;
            Some(Turn { _own: own, _any: self.all.clone().acquire_many_owned(count).await.ok()? })
        };
        let turn = tokio::time::timeout(PATIENCE, take).await.ok().flatten();
        turn.ok_or_else(|| Error::unavailable(format!("too many {} are running; try again shortly", self.work)))
    }

    fn share_of(&self, party: Party) -> Arc<Semaphore> {
        let mut shares = self.shares.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(share) = shares.get(&party).and_then(Weak::upgrade) {
            return share;
        }
        // Swept only instead of growing, so that a new party takes constant time.
        if shares.len() == shares.capacity() {
            shares.retain(|_, share| share.strong_count() > 0);
            let live = shares.len();
            shares.reserve(live);
        }
        let share = Arc::new(Semaphore::new(self.share));
        shares.insert(party, Arc::downgrade(&share));
        share
    }
}

#[cfg(test)]
#[tokio::test]
async fn one_party_leaves_a_turn_for_the_others() {
    use futures_util::FutureExt;
    let turns = Turns::new("tests", 2).out_of(3);
    let take = |caller: &str| tokio::task::unconstrained(turns.take(Party::of(caller))).now_or_never();
    let mut greedy = vec![take("greedy").unwrap(), take("greedy").unwrap()];
    assert!(take("greedy").is_none());
    let other = take("other").unwrap();
    assert!(other.is_ok() && take("third").is_none());
    greedy.clear();
    assert!((0..1000).all(|caller| take(&caller.to_string()).unwrap().is_ok()));
    assert!(turns.shares.lock().unwrap().len() < 16);
}
