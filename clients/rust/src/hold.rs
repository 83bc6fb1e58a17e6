//! A reservation, and what is used under it.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;

use crate::error::{Error, Result};
use crate::link::{Link, persist};
use crate::proto::meter::{CommitRequest, CommitResponse, Event, ReserveRequest, ReserveResponse};
use crate::recorder::{Recorder, now};
use crate::usage::{Usage, summed};

const MAX_COMMITTED_EVENTS: usize = 100;

/// Await it for a [`Hold`], or [`crate::Error::QuotaExceeded`]. It is repeated through an outage, and never fails open.
#[must_use = "a reservation is made when it is awaited"]
pub struct Reserve {
    pub(crate) link: Link,
    pub(crate) recorder: Arc<Recorder>,
    pub(crate) request: ReserveRequest,
}

impl Reserve {
    /// Defaults to the token's own `sub`.
    pub fn user(mut self, user: impl Into<String>) -> Self {
        self.request.user_id = user.into();
        self
    }

    /// How long it holds, if it is never committed.
    pub fn ttl(mut self, ttl: Duration) -> Self {
        self.request.ttl_seconds = Some(ttl.as_secs().try_into().unwrap_or(i64::MAX));
        self
    }

    async fn send(self) -> Result<Hold> {
        let Self { link, recorder, request } = self;
        let reservation = persist(|| async { link.meter().reserve(request.clone()).await }).await?;
        let ReserveRequest { metric, user_id: user, .. } = request;
        let id = reservation.reservation_id.clone();
        Ok(Hold { reservation, tab: Some(Tab { link, recorder, metric, user, id, made_at: now(), used: Vec::new() }) })
    }
}

impl IntoFuture for Reserve {
    type Output = Result<Hold>;
    type IntoFuture = BoxFuture<'static, Self::Output>;

    /// In a task of its own, so that a hold whose caller has left is freed.
    fn into_future(self) -> Self::IntoFuture {
        Box::pin(async move { self.link.clone().finish(self.send()).await })
    }
}

/// What is added to it is committed, even if it is dropped. The work is done by then, so no limit refuses it.
#[must_use = "dropping it frees the reservation"]
pub struct Hold {
    pub reservation: ReserveResponse,
    /// Taken by the commit.
    tab: Option<Tab>,
}

impl Hold {
    /// Each is an event. Past the 100 that a commit takes, those that are alike add up, so it can be called for each token.
    pub fn add(&mut self, usage: Usage) {
        let Some(Tab { used, .. }) = &mut self.tab else { return };
        used.push(usage);
        if used.len() == MAX_COMMITTED_EVENTS + 1 {
            *used = summed(std::mem::take(used));
        }
    }

    /// As dropping it does, and waits for the answer. After an error, each event is still stored or goes to the callback.
    pub async fn commit(mut self) -> Result<CommitResponse> {
        let tab = self.tab.take().expect("only this and the drop take it");
        tab.link.clone().finish(tab.settle()).await
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        let Some(tab) = self.tab.take() else { return };
        tab.link.clone().spawn(async move {
            if let Err(error) = tab.settle().await {
                tracing::warn!(%error, "could not commit a reservation");
            }
        });
    }
}

struct Tab {
    link: Link,
    recorder: Arc<Recorder>,
    metric: String,
    user: String,
    id: String,
    made_at: String,
    used: Vec<Usage>,
}

impl Tab {
    async fn settle(mut self) -> Result<CommitResponse> {
        if self.used.len() > MAX_COMMITTED_EVENTS {
            self.used = summed(std::mem::take(&mut self.used));
        }
        let fitting = self.used.len().min(MAX_COMMITTED_EVENTS);
        let committed = self.commit(&self.used[..fitting]).await;
        if committed.as_ref().is_err_and(Error::is_outage) {
            return committed;
        }
        // One bad event fails a whole commit. The others are then ingested, and the hold is freed.
        let first_left = if committed.is_ok() { fitting } else { 0 };
        let lost = self.recorder.send_now(&self.events_from(first_left)).await;
        self.used.clear();
        match committed {
            Err(_) => _ = self.commit(&[]).await,
            Ok(_) if lost > 0 => return Err(Error::Undelivered(lost)),
            Ok(_) => {}
        }
        committed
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
        persist(|| async { self.link.meter().commit(request.clone()).await }).await
    }

    /// With the keys and the time that a commit gives them, so that none counts twice if the commit did arrive.
    fn events_from(&self, first: usize) -> Vec<Event> {
        let event = |(index, usage): (usize, &Usage)| Event {
            idempotency_key: format!("{}:{index}", self.id),
            timestamp: self.made_at.clone(),
            allow_overage: true,
            ..usage.clone().user(&self.user)
        };
        self.used.iter().enumerate().skip(first).map(event).collect()
    }
}

/// What an outage or a stopping runtime has left unsettled goes the way of recorded events.
impl Drop for Tab {
    fn drop(&mut self) {
        self.events_from(0).into_iter().for_each(|event| self.recorder.record(event));
    }
}
