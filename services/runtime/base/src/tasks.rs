//! Background work that ends with the process.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use anyhow::Context;
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

/// A group of tasks that stop together.
#[derive(Clone, Default)]
pub struct Tasks {
    tracker: TaskTracker,
    stopping: CancellationToken,
    failed: CancellationToken,
    vital: Arc<Mutex<Vec<Vital>>>,
}

struct Vital {
    what: String,
    ended: oneshot::Receiver<anyhow::Result<()>>,
}

impl Tasks {
    /// Runs work that watches [`Self::stopping`] itself, because it has something to finish.
    pub fn spawn(&self, work: impl Future<Output = ()> + Send + 'static) {
        self.tracker.spawn(work);
    }

    /// As [`Self::spawn`], for work without whose end the process has not stopped cleanly.
    pub fn spawn_vital(&self, what: String, work: impl Future<Output = anyhow::Result<()>> + Send + 'static) {
        let (outcome, ended) = oneshot::channel();
        let failed = self.failed.clone();
        self.spawn(async move {
            _ = outcome.send(work.await.inspect_err(|_| failed.cancel()));
        });
        self.vital.lock().unwrap_or_else(PoisonError::into_inner).push(Vital { what, ended });
    }

    /// Ends once vital work has failed, after which the process must stop.
    pub async fn vital_failure(&self) {
        self.failed.cancelled().await;
    }

    /// After [`Self::stop`]: whether all vital work ended well.
    pub fn verdict(&self) -> anyhow::Result<()> {
        let vital = std::mem::take(&mut *self.vital.lock().unwrap_or_else(PoisonError::into_inner));
        vital.into_iter().try_for_each(|Vital { what, mut ended }| {
            ended.try_recv().ok().with_context(|| format!("{what} did not finish in time"))?
        })
    }

    /// Runs work that can be dropped at any await.
    pub fn spawn_until_stopped(&self, work: impl Future<Output = ()> + Send + 'static) {
        self.tracker.spawn(self.stopping.clone().run_until_cancelled_owned(work));
    }

    /// Runs `step` again and again, with a pause before each. A step that fails has logged why, and is simply rerun.
    pub fn repeat<F, E>(&self, pause: Duration, mut step: impl FnMut() -> F + Send + 'static)
    where
        F: Future<Output = Result<(), E>> + Send,
    {
        self.spawn_until_stopped(async move {
            loop {
                tokio::time::sleep(pause).await;
                let _ = step().await;
            }
        });
    }

    pub fn stopping(&self) -> impl Future<Output = ()> + Send + use<> {
        // A child has a lock of its own, and each poll takes that lock.
        self.stopping.child_token().cancelled_owned()
    }

    /// Tells the tasks to stop, and waits for them. Returns whether all did within `max_wait`.
    pub async fn stop(&self, max_wait: Duration) -> bool {
        self.stopping.cancel();
        self.tracker.close();
        tokio::time::timeout(max_wait, self.tracker.wait()).await.is_ok()
    }
}
