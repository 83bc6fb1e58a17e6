//! The client.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::timeout;

use crate::admission::Admit;
use crate::background::{Background, LAST_WAIT};
use crate::check::Check;
use crate::coalesce::Checker;
use crate::error::Result;
use crate::hold::Reserve;
use crate::id::Id;
use crate::link::{Link, late, new_key};
use crate::proto::admission::AdmitRequest;
use crate::proto::audit::audit_service_client::AuditServiceClient;
use crate::proto::keys::key_service_client::KeyServiceClient;
use crate::proto::meter::meter_service_client::MeterServiceClient;
use crate::proto::meter::{Event, ReserveRequest};
use crate::proto::platform_limiter::platform_limiter_service_client::PlatformLimiterServiceClient;
use crate::proto::throttle::CheckRequest;
use crate::proto::throttle::throttle_service_client::ThrottleServiceClient;
use crate::recorder::Recorder;
use crate::transport::Transport;
use crate::usage::{Amount, Usage};

/// Cheap to clone. Clones share their connections, queue and buffer.
#[derive(Clone)]
pub struct Snug {
    pub(crate) link: Link,
    pub(crate) background: Arc<Background>,
    pub(crate) checker: Arc<Checker>,
    pub(crate) recorder: Arc<Recorder>,
}

impl Snug {
    /// Spends from a subject's limits. [`crate::subject`] makes a valid subject of any text.
    pub fn check<Kind>(&self, plan: impl Into<String>, subject: impl Id<Kind>) -> Check {
        let request = CheckRequest { plan_id: plan.into(), subject: subject.into_text(), ..Default::default() };
        Check { checker: self.checker.clone(), background: self.background.clone(), request, wait: Duration::ZERO }
    }

    /// Admits the request of whoever has shown this secret, which is that of a customer's key.
    pub fn admit_key(&self, secret: impl Into<String>) -> Admit {
        self.admission(AdmitRequest { key: Some(secret.into()), ..Default::default() })
    }

    /// Admits the request of a user whom you have authenticated.
    pub fn admit_user<Kind>(&self, user: impl Id<Kind>) -> Admit {
        self.admission(AdmitRequest { user_id: user.into_text(), ..Default::default() })
    }

    fn admission(&self, request: AdmitRequest) -> Admit {
        Admit { snug: self.clone(), request: AdmitRequest { idempotency_key: new_key(), ..request } }
    }

    /// Holds units of a metric or a budget.
    pub fn reserve(&self, metric: impl Into<String>, units: impl Into<Amount>) -> Reserve {
        self.reservation(ReserveRequest { metric: metric.into(), units: units.into().0, ..Default::default() })
    }

    /// Holds what these would come to, so that the caller needs no prices.
    pub fn reserve_for(&self, metric: impl Into<String>, worst_case: impl IntoIterator<Item = Usage>) -> Reserve {
        let events = worst_case.into_iter().map(Into::into).collect();
        self.reservation(ReserveRequest { metric: metric.into(), events, ..Default::default() })
    }

    fn reservation(&self, request: ReserveRequest) -> Reserve {
        let request = ReserveRequest { idempotency_key: new_key(), ..request };
        Reserve { recorder: self.recorder.clone(), request }
    }

    /// Buffers an event, and returns at once. The work is done, so it is stored even past a limit. One that is not stored
    /// goes to [`crate::Builder::on_undelivered`].
    pub fn record(&self, event: impl Into<Event>) {
        self.recorder.record(Event { allow_overage: true, ..event.into() });
    }

    /// As [`Self::record`], but an event that would pass a hard limit is rejected.
    pub fn record_within_limits(&self, event: impl Into<Event>) {
        self.recorder.record(Event { allow_overage: false, ..event.into() });
    }

    /// Waits until each event so far is stored or has gone to the callback, for 15 seconds at most.
    pub async fn flush(&self) -> Result<()> {
        timeout(LAST_WAIT, self.recorder.settle()).await.map_err(|_| late(LAST_WAIT))
    }

    /// Waits up to 15 seconds for events, commits and releases that are on their way, as the runtime does when it shuts
    /// down. Then it hands the events that are left, and any later ones, to the callback.
    pub async fn close(&self) {
        _ = timeout(LAST_WAIT, self.background.idle()).await;
        self.recorder.close();
    }

    /// The generated client, with the token. It has no time limit or retries, and neither have the three below.
    pub fn throttle(&self) -> ThrottleServiceClient<Transport> {
        let transport = self.link.transport.clone().reporting_to(self.checker.denials.clone());
        ThrottleServiceClient::new(transport).max_decoding_message_size(usize::MAX)
    }

    pub fn meter(&self) -> MeterServiceClient<Transport> {
        self.link.meter()
    }

    pub fn platform_limiter(&self) -> PlatformLimiterServiceClient<Transport> {
        PlatformLimiterServiceClient::new(self.link.transport.clone()).max_decoding_message_size(usize::MAX)
    }

    pub fn keys(&self) -> KeyServiceClient<Transport> {
        self.link.keys()
    }

    pub fn audit(&self) -> AuditServiceClient<Transport> {
        AuditServiceClient::new(self.link.transport.clone()).max_decoding_message_size(usize::MAX)
    }
}
