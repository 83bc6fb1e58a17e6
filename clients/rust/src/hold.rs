//! A reservation, and what is used under it.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;

use crate::error::{Error, Result};
use crate::id::{Id, check_user, user_id};
use crate::proto::meter::{
    Aggregation, CommitRequest, CommitResponse, Event, GetMetricRequest, ReserveRequest, ReserveResponse,
};
use crate::recorder::{Recorder, now};
use crate::usage::{Tally, Usage};

const MAX_COMMITTED_EVENTS: usize = 100;

/// Await it for a [`Hold`], or [`Error::QuotaExceeded`] or [`Error::Suspended`]. It is repeated through an outage, and
/// never fails open.
#[must_use = "a reservation is made when it is awaited"]
pub struct Reserve {
    pub(crate) recorder: Arc<Recorder>,
    pub(crate) request: ReserveRequest,
}

impl Reserve {
    /// Defaults to the token's own `sub`. An empty one is an error.
    pub fn user<Kind>(mut self, user: impl Id<Kind>) -> Self {
        self.request.user_id = user_id(user);
        self
    }

    /// How long it holds, if it is never committed.
    pub fn ttl(mut self, ttl: Duration) -> Self {
        self.request.ttl_seconds = Some(ttl.as_secs().try_into().unwrap_or(i64::MAX));
        self
    }

    async fn send(self) -> Result<Hold> {
        let Self { recorder, request } = self;
        check_user(&request.user_id)?;
        let link = &recorder.background.link;
        let reservation = link.persist(|| async { link.meter().reserve(request.clone()).await }).await?;
        Ok(Hold::new(recorder, request.metric, request.user_id, reservation))
    }
}

impl IntoFuture for Reserve {
    type Output = Result<Hold>;
    type IntoFuture = BoxFuture<'static, Self::Output>;

    /// In the background, so that a hold whose caller has left is freed.
    fn into_future(self) -> Self::IntoFuture {
        Box::pin(async move { self.recorder.background.clone().finish(self.send()).await })
    }
}

/// What is added to it is committed, even if it is dropped. The work is done by then, so no limit refuses it.
///
/// Move it into a streamed reply, and it ends with that.
#[must_use = "dropping it frees the reservation"]
pub struct Hold {
    pub reservation: ReserveResponse,
    /// Taken by the commit.
    tab: Option<Tab>,
}

impl Hold {
    pub(crate) fn new(recorder: Arc<Recorder>, metric: String, user: String, reservation: ReserveResponse) -> Self {
        let id = reservation.reservation_id.clone();
        Self { reservation, tab: Some(Tab { recorder, metric, user, id, made_at: now(), used: Tally::default() }) }
    }

    /// Each is an event. Past the 100 that a commit takes, those of a `sum` metric add up, so it can be called for each token.
    pub fn add(&mut self, usage: Usage) {
        if let Some(tab) = &mut self.tab {
            tab.used.add(usage);
        }
    }

    /// As dropping it does, and waits for the answer. After an error, each event is still stored or goes to the callback.
    pub async fn commit(mut self) -> Result<CommitResponse> {
        let tab = self.tab.take().expect("only this and the drop take it");
        tab.recorder.background.clone().finish(tab.settle()).await
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        let Some(tab) = self.tab.take() else { return };
        tab.recorder.background.clone().spawn(async move {
            if let Err(error) = tab.settle().await {
                tracing::warn!(%error, "could not commit a reservation");
            }
        });
    }
}

struct Tab {
    recorder: Arc<Recorder>,
    metric: String,
    user: String,
    id: String,
    made_at: String,
    used: Tally,
}

impl Tab {
    async fn settle(mut self) -> Result<CommitResponse> {
        if self.used.usages().count() > MAX_COMMITTED_EVENTS {
            self.sum().await;
        }
        let fitting: Vec<_> = self.used.usages().take(MAX_COMMITTED_EVENTS).cloned().collect();
        let committed = self.commit(&fitting).await;
        if committed.as_ref().is_err_and(Error::is_outage) {
            return committed;
        }
        // One bad event fails a whole commit. The others are then ingested, and the hold is freed.
        let first_left = if committed.is_ok() { fitting.len() } else { 0 };
        let lost = self.recorder.send_now(&self.events_from(first_left)).await;
        self.used = Tally::default();
        match committed {
            Err(_) => _ = self.commit(&[]).await,
            Ok(_) if lost > 0 => return Err(Error::Undelivered(lost)),
            Ok(_) => {}
        }
        committed
    }

    /// Only where Snug says that a metric sums its units: any other, such as a count, would come out wrong.
    async fn sum(&mut self) {
        let link = &self.recorder.background.link;
        for name in self.used.metrics() {
            let request = GetMetricRequest { name };
            let reply = link.persist(|| async { link.meter().get_metric(request.clone()).await }).await;
            match reply.map(|reply| reply.metric.map(|metric| metric.aggregation())) {
                Ok(Some(Aggregation::Sum)) => self.used.sum(&request.name),
                Err(error) if error.is_outage() => return,
                _ => {}
            }
        }
    }

    async fn commit(&self, used: &[Usage]) -> Result<CommitResponse> {
        let request = CommitRequest {
            metric: self.metric.clone(),
            reservation_id: self.id.clone(),
            idempotency_key: self.id.clone(),
            actual_units: if used.is_empty() { "0".into() } else { String::new() },
            events: used.iter().cloned().map(Into::into).collect(),
            allow_overage: true,
            ..Default::default()
        };
        let link = &self.recorder.background.link;
        link.persist(|| async { link.meter().commit(request.clone()).await }).await
    }

    /// With the keys and the time that a commit gives them, so that none counts twice if the commit did arrive.
    fn events_from(&self, first: usize) -> Vec<Event> {
        let event = |(index, usage): (usize, &Usage)| Event {
            idempotency_key: format!("{}:{index}", self.id),
            timestamp: self.made_at.clone(),
            user_id: self.user.clone(),
            allow_overage: true,
            ..usage.clone().into()
        };
        self.used.usages().enumerate().skip(first).map(event).collect()
    }
}

/// What an outage has left unsettled goes the way of recorded events.
impl Drop for Tab {
    fn drop(&mut self) {
        self.events_from(0).into_iter().for_each(|event| self.recorder.record(event));
    }
}
