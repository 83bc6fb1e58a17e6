//! Background work that ends with the process.

use std::time::Duration;

use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

/// A group of tasks that stop together.
#[derive(Clone, Default)]
pub struct Tasks {
    tracker: TaskTracker,
    stopping: CancellationToken,
}

impl Tasks {
    /// Runs work that watches [`Self::stopping`] itself, because it has something to finish.
    pub fn spawn(&self, work: impl Future<Output = ()> + Send + 'static) {
        self.tracker.spawn(work);
    }

    /// Runs work that can be dropped at any await.
    pub fn spawn_until_stopped(&self, work: impl Future<Output = ()> + Send + 'static) {
        self.tracker.spawn(self.stopping.clone().run_until_cancelled_owned(work));
    }

    /// Runs `step` again and again, with a pause before each. A step that fails has logged why, and is simply rerun.
    pub fn repeat<F>(&self, pause: Duration, mut step: impl FnMut() -> F + Send + 'static)
    where
        F: Future<Output = crate::Result<()>> + Send,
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

    /// Tells the tasks to stop, and waits for them. Returns whether all did within `patience`.
    pub async fn stop(&self, patience: Duration) -> bool {
        self.stopping.cancel();
        self.tracker.close();
        tokio::time::timeout(patience, self.tracker.wait()).await.is_ok()
    }
}
