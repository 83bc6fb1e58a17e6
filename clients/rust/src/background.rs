//! Work that must outlive its caller: events, commits and releases.
//!
//! It runs on the library's own thread and over its own connection, so the host's runtime can shut down under it. That
//! shutdown waits for it, which is how a program that returns from `main` loses nothing.

use std::sync::{Arc, LazyLock, OnceLock, mpsc};
use std::time::{Duration, Instant};

use tokio::runtime::{Builder, Handle, Runtime};
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::error::{Error, Result};
use crate::link::{ATTEMPT, Link};

/// A little over one call's retries.
pub(crate) const LAST_WAIT: Duration = Duration::from_secs(15);

/// One for all of a process's clients. It is never shut down.
pub(crate) fn runtime() -> Result<Handle> {
    static RUNTIME: LazyLock<std::io::Result<Runtime>> =
        LazyLock::new(|| Builder::new_multi_thread().worker_threads(1).thread_name("snug-client").enable_all().build());
    let runtime = RUNTIME.as_ref().map_err(|error| Error::Invalid(format!("cannot start a thread: {error}")))?;
    Ok(runtime.handle().clone())
}

pub(crate) struct Background {
    pub link: Link,
    host: Handle,
    tasks: TaskTracker,
    /// Set when the host's runtime starts to shut down.
    deadline: OnceLock<Instant>,
    /// Drops the work that is left at the deadline, which hands its events to the callback.
    abandon: CancellationToken,
}

/// Lives in a task of the host's for as long as some work runs, so only a shutdown drops it armed.
struct ShutdownGuard(Option<Arc<Background>>);

impl Background {
    pub fn new(link: Link, host: Handle) -> Arc<Self> {
        let tasks = TaskTracker::new();
        // A closed tracker still takes tasks, and can be waited for.
        tasks.close();
        Arc::new(Self { link, host, tasks, deadline: OnceLock::new(), abandon: CancellationToken::new() })
    }

    /// Once the host's runtime has shut down this blocks, so hold no lock.
    pub fn spawn<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl Future<Output = T> + Send + 'static,
    ) -> oneshot::Receiver<T> {
        let (sender, outcome) = oneshot::channel();
        let work = self.abandon.clone().run_until_cancelled_owned(async { _ = sender.send(work.await) });
        let task = self.tasks.spawn_on(work, &self.link.runtime);
        let guard = ShutdownGuard(Some(self.clone()));
        self.host.spawn(async {
            _ = task.await;
            guard.disarm();
        });
        outcome
    }

    pub async fn finish<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl Future<Output = Result<T>> + Send + 'static,
    ) -> Result<T> {
        self.spawn(work).await.map_err(|_| Error::Unavailable("the client's runtime has shut down".into()))?
    }

    pub async fn idle(&self) {
        self.tasks.wait().await;
    }

    fn delay_shutdown(self: &Arc<Self>) {
        // Work that starts more work is being waited for already, and must not block its own thread.
        if Handle::try_current().is_ok_and(|current| current.id() == self.link.runtime.id()) {
            return;
        }
        let (sender, idle) = mpsc::channel();
        let background = self.clone();
        self.link.runtime.spawn(async move {
            background.idle().await;
            _ = sender.send(());
        });
        let deadline = self.deadline.get_or_init(|| Instant::now() + LAST_WAIT);
        if idle.recv_timeout(deadline.saturating_duration_since(Instant::now())).is_err() {
            self.abandon.cancel();
            _ = idle.recv_timeout(ATTEMPT);
        }
    }
}

impl ShutdownGuard {
    fn disarm(mut self) {
        self.0 = None;
    }
}

impl Drop for ShutdownGuard {
    fn drop(&mut self) {
        if let Some(background) = &self.0 {
            background.delay_shutdown();
        }
    }
}
