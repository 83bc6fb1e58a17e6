//! A few turns, of which one caller can have all but one.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::Duration;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::{Error, Result};

const PATIENCE: Duration = Duration::from_millis(1500);

pub struct Turns {
    all: Arc<Semaphore>,
    share: usize,
    /// Of the callers that have a turn, or are waiting for one.
    shares: Mutex<HashMap<String, Weak<Semaphore>>>,
}

pub struct Turn {
    _own: OwnedSemaphorePermit,
    _any: OwnedSemaphorePermit,
}

impl Turns {
    pub fn new(count: usize) -> Self {
        Self { all: Arc::new(Semaphore::new(count)), share: count - 1, shares: Mutex::default() }
    }

    pub async fn take(&self, caller: &str) -> Result<Turn> {
        let take = async {
            let own = self.share_of(caller).acquire_owned().await.ok()?;
            Some(Turn { _own: own, _any: self.all.clone().acquire_owned().await.ok()? })
        };
        let turn = tokio::time::timeout(PATIENCE, take).await.ok().flatten();
        turn.ok_or_else(|| Error::unavailable("too many reports are running; try again shortly"))
    }

    fn share_of(&self, caller: &str) -> Arc<Semaphore> {
        let mut shares = self.shares.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(share) = shares.get(caller).and_then(Weak::upgrade) {
            return share;
        }
        shares.retain(|_, share| share.strong_count() > 0);
        let share = Arc::new(Semaphore::new(self.share));
        shares.insert(caller.to_owned(), Arc::downgrade(&share));
        share
    }
}

#[cfg(test)]
#[tokio::test]
async fn one_caller_leaves_a_turn_for_the_others() {
    use futures_util::FutureExt;
    let turns = Turns::new(3);
    let take = |caller| turns.take(caller).now_or_never();
    let mut greedy = vec![take("greedy").unwrap(), take("greedy").unwrap()];
    assert!(take("greedy").is_none());
    let other = take("other").unwrap();
    assert!(other.is_ok() && take("third").is_none());
    greedy.clear();
    assert!(take("third").unwrap().is_ok());
    assert!(!turns.shares.lock().unwrap().contains_key("greedy"));
}
