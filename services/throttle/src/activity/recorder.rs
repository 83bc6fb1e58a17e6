//! Counts checks in this process, and adds them to the store each second. A check itself writes nothing for this.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use futures_util::{StreamExt, stream};
use snug_api::Result;
use snug_base::time::{Clock, Micros};
use snug_bucket::{Space, Store};
use snug_queue::CallerId;
use snug_sql::Context;

use super::ranking::Ranking;
use super::records::{self, Denial, Fingerprint, Minute, Summary};
use crate::plan::Plan;

const FLUSH_INTERVAL: Duration = Duration::from_secs(1);
pub(super) const RECORDS_AT_ONCE: usize = 32;

pub struct Activity {
    pub(super) store: Arc<Store>,
    pub(super) clock: Clock,
    unsaved: Mutex<HashMap<(Space, Minute), MinuteCounts>>,
}

/// One plan's checks in one minute.
struct MinuteCounts {
    owner: CallerId,
    summary: Summary,
    denials: Ranking<Denial>,
}

impl Activity {
    pub fn start(context: &Context, store: Arc<Store>) -> Arc<Self> {
        let last_save = store.delay_last_save();
        let activity = Arc::new(Self { store, clock: context.clock.clone(), unsaved: Mutex::default() });
        let flushed = activity.clone();
        let stopping = context.tasks.stopping();
        context.tasks.spawn(async move {
            let mut stopping = std::pin::pin!(stopping);
            while tokio::time::timeout(FLUSH_INTERVAL, stopping.as_mut()).await.is_err() {
                flushed.flush().await;
            }
            flushed.flush().await;
            drop(last_save);
        });
        activity
    }

    /// `blocker` is the name of the limit that denied the check, if one did.
    pub fn note(&self, plan: &Plan, at: Micros, subject: &str, blocker: Option<&str>) {
        let minute = Minute::of(at);
        let denial = blocker.map(|limit| Denial { subject: Fingerprint::of(subject), limit: limit.to_owned() });
        let mut unsaved = self.unsaved();
        let empty = || MinuteCounts { owner: plan.owner_id, summary: Summary::default(), denials: Ranking::default() };
        let MinuteCounts { summary, denials, .. } = unsaved.entry((plan.space, minute)).or_insert_with(empty);
        let totals = summary.series.entry(minute).or_default();
        if let Some(denial) = denial {
            totals.denied += 1;
            summary.denied.add(subject);
            denials.add(&denial);
        } else {
            totals.allowed += 1;
            summary.allowed.add(subject);
        }
    }

    /// Counts that fail are dropped, since they may have been added. The store has logged why.
    pub async fn flush(&self) {
        let unsaved = std::mem::take(&mut *self.unsaved());
        let save = async |((space, minute), counts)| _ = self.save(space, minute, counts).await;
        stream::iter(unsaved).map(save).buffer_unordered(RECORDS_AT_ONCE).collect().await
    }

    /// The denials go first, so that a minute whose total shows has them too.
    async fn save(
        &self,
        space: Space,
        minute: Minute,
        MinuteCounts { owner, summary, denials }: MinuteCounts,
    ) -> Result<()> {
        if !denials.is_empty() {
            records::add(&self.store, owner, space, minute, &denials).await?;
        }
        records::add(&self.store, owner, space, minute, &summary).await
    }

    fn unsaved(&self) -> MutexGuard<'_, HashMap<(Space, Minute), MinuteCounts>> {
        self.unsaved.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
