//! The operations port: probes and metrics.

use axum::Router;
use axum::http::{StatusCode, header::CONTENT_TYPE};
use axum::routing::get;
use tokio::sync::watch;

/// Whether the process wants traffic. A store's outage leaves it ready, or nothing could fail open.
#[derive(Clone, Default)]
pub struct Readiness(watch::Sender<Stage>);

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Stage {
    #[default]
    Starting,
    Ready,
    Leaving,
}

impl Readiness {
    pub fn set(&self, stage: Stage) {
        self.0.send_replace(stage);
    }

    pub(crate) fn is_leaving(&self) -> bool {
        *self.0.borrow() == Stage::Leaving
    }

    pub(crate) async fn leaving(&self) {
        // It cannot fail while this sender lives.
        let _ = self.0.subscribe().wait_for(|&stage| stage == Stage::Leaving).await;
    }
}

pub fn ops_routes(readiness: Readiness) -> Router {
    let ready = async move || match *readiness.0.borrow() {
        Stage::Ready => (StatusCode::OK, "ready\n"),
        Stage::Starting | Stage::Leaving => (StatusCode::SERVICE_UNAVAILABLE, "not ready\n"),
    };
    let metrics = async || ([(CONTENT_TYPE, prometheus::TEXT_FORMAT)], snug_telemetry::render());
    Router::new().route("/healthz", get(async || "ok\n")).route("/readyz", get(ready)).route("/metrics", get(metrics))
}
