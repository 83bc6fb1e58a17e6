//! The platform limiter's answers that it says can be given again: a bypass, or a denial. Neither spends anything.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::time::{Duration, Instant};

use axum::http::HeaderValue;
use opentelemetry::metrics::BoundCounter;
use prost::Message;
use snug_proto::platform_limiter::{AdmitRequest, AdmitResponse};

const CACHE_BYTES: u64 = 8 << 20;
const ENTRY_BYTES: usize = 512;
/// When an answer is forgotten, however long it could be reused.
const MAX_AGE: Duration = Duration::from_secs(1);

pub(super) struct KnownAnswers {
    by_sender: moka::sync::Cache<Sender, Arc<Known>>,
    /// Counts the changes that have gone through this gateway, each of which holds here at once.
    changes: AtomicU64,
    bypasses: BoundCounter<u64>,
    denials: BoundCounter<u64>,
}

/// All that says who is metered.
#[derive(PartialEq, Eq, Hash)]
struct Sender {
    token: Option<HeaderValue>,
    address: String,
    principal_id: String,
}

/// A request that is about to be asked about.
pub(super) struct Question {
    sender: Sender,
    request: AdmitRequest,
    asked_at: Instant,
    changes: u64,
}

struct Known {
    request: AdmitRequest,
    answer: AdmitResponse,
    until: Instant,
    changes: u64,
}

impl KnownAnswers {
    pub fn new() -> Self {
        let weight = |Sender { token, principal_id, .. }: &Sender, known: &Arc<Known>| {
            let token = token.as_ref().map_or(0, HeaderValue::len);
            (ENTRY_BYTES + token + principal_id.len() + known.request.encoded_len() + known.answer.msg.len()) as u32
        };
        let help = "Requests that got the platform limiter's last answer, with no call to it";
        let reused = |answer| snug_telemetry::counter("snug_rate_limit_reused", help, &[("answer", answer)]);
        Self {
            by_sender: moka::sync::Cache::builder()
                .max_capacity(CACHE_BYTES)
                .weigher(weight)
                .time_to_live(MAX_AGE)
                .build(),
            changes: AtomicU64::new(0),
            bypasses: reused("bypass"),
            denials: reused("denied"),
        }
    }

    pub fn question(&self, token: Option<&HeaderValue>, request: &AdmitRequest) -> Question {
        let client = request.client.clone().unwrap_or_default();
        Question {
            sender: Sender { token: token.cloned(), address: client.address, principal_id: client.principal_id },
            request: AdmitRequest {
                client: None,
                path: request.path.clone(),
                method: request.method.clone(),
                ..*request
            },
            asked_at: Instant::now(),
            changes: self.changes.load(SeqCst),
        }
    }

    pub fn get(&self, question: &Question) -> Option<AdmitResponse> {
        let known = self.by_sender.get(&question.sender)?;
        let is_current = question.asked_at < known.until && question.changes == known.changes;
        (is_current && (known.answer.bypass || known.request == question.request)).then(|| {
            if known.answer.bypass { &self.bypasses } else { &self.denials }.add(1);
            known.answer.clone()
        })
    }

    pub fn remember(&self, Question { mut sender, request, asked_at, changes }: Question, answer: &AdmitResponse) {
        let Ok(millis @ 1..) = u32::try_from(answer.reusable_ms) else { return };
        // A copy, since the header shares its connection's whole buffer.
        sender.token = sender.token.map(|token| HeaderValue::from_bytes(token.as_bytes()).unwrap_or(token));
        let until = asked_at + Duration::from_millis(millis.into());
        self.by_sender.insert(sender, Arc::new(Known { request, answer: answer.clone(), until, changes }));
    }

    pub fn forget_all(&self) {
        self.changes.fetch_add(1, SeqCst);
    }
}
