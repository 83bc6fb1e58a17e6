//! Envoy's rate-limit protocol. Envoy lets a request through on any error, so nothing that an end user controls is one.

use std::fmt::Write;
use std::sync::Arc;

use sha2::{Digest, Sha256};
use snug_api::{Overlong, Reply, Result, principal};
use snug_bucket::{Limits, Outcome};
use snug_proto::envoy::rate_limit_response::rate_limit::Unit;
use snug_proto::envoy::rate_limit_response::{Code, DescriptorStatus, RateLimit};
use snug_proto::envoy::rate_limit_service_server::RateLimitService;
use snug_proto::envoy::{HeaderValue, RateLimitDescriptor, RateLimitRequest, RateLimitResponse};
use snug_proto::throttle::CheckResponse;
use tonic::Request;

use crate::check::Prepared;
use crate::decision::StepOutcome;
use crate::grpc::Grpc;
use crate::plan::Plan;
use crate::subject::{self, MAX_ACTION_BYTES, MAX_SUBJECT_BYTES, Target};
use crate::terms::{Manner, Terms};

/// The entries that are no part of a subject.
const RESERVED: [&str; 3] = ["plan", "action", "snug_force"];

/// What a descriptor comes to.
enum Intent {
    Spend(Prepared),
    /// Spends nothing. It passes if each limit has room for `need`, which for `u32::MAX` none has.
    Look {
        plan: Arc<Plan>,
        target: Target,
        terms: Terms,
        need: u32,
    },
}

#[tonic::async_trait]
impl RateLimitService for Grpc {
    async fn should_rate_limit(&self, request: Request<RateLimitRequest>) -> Reply<RateLimitResponse> {
        let is_overlong = request.extensions().get::<Overlong>().is_some();
        let (caller, request) = principal::open(request)?;
        if is_overlong {
            return Ok(RateLimitResponse { overall_code: Code::OverLimit.into(), ..Default::default() }.into());
        }
        let throttle = &self.throttle;
        let mut intents = Vec::with_capacity(request.descriptors.len());
        for descriptor in &request.descriptors {
            let id = entry(descriptor, "plan").map_or(request.domain.as_str().into(), String::from_utf8_lossy);
            let plan = throttle.plans.get(&caller.owner, &id).await?;
            intents.push(self.intent(plan, descriptor, request.hits_addend).await);
        }
        let operation = |intent: &Intent| match intent {
            Intent::Spend(prepared) => throttle.charge(prepared, None),
            Intent::Look { plan, target, terms, need } => throttle.look(plan, target, terms, *need),
        };
        let outcomes = throttle.buckets.run_each(intents.iter().map(operation).collect()).await;
        let decisions = intents.iter().zip(outcomes).map(|(intent, outcome)| self.decide(intent, &outcome?));
        Ok(response(&decisions.collect::<Result<Vec<_>>>()?).into())
    }
}

impl Grpc {
    async fn intent(&self, plan: Arc<Plan>, descriptor: &RateLimitDescriptor, request_hits: u32) -> Intent {
        let mut action = String::new();
        encode(entry(descriptor, "action").unwrap_or_default(), char::is_control, &mut action);
        let target = Target { subject: subject_of(descriptor), action: shortened(action, MAX_ACTION_BYTES) };
        let manner = if entry(descriptor, "snug_force").is_some() { Manner::Forced } else { Manner::Slotless };
        let terms = Terms { manner, ..self.throttle.terms(&plan, &target.subject).await };
        let cost = descriptor.hits_addend.or(Some(request_hits.into()).filter(|&hits| hits > 0));
        let need = if descriptor.is_negative_hits || cost == Some(0) {
            u32::from(!descriptor.is_negative_hits && manner != Manner::Forced)
        } else {
            let cost = cost.map(|cost| cost.min(Limits::MAX_REQUESTS.into()) as i64);
            let accepted = plan.target(target.subject.clone(), target.action.clone());
            match accepted.and_then(|target| plan.check(target, cost, terms.clone(), &self.throttle.config)) {
                Ok(check) => return Intent::Spend(Prepared { plan, check, with_headers: false }),
                Err(_) => u32::MAX,
            }
        };
        Intent::Look { terms, plan, target, need }
    }

    fn decide(&self, intent: &Intent, outcome: &Outcome) -> Result<CheckResponse> {
        match intent {
            Intent::Spend(prepared) => self.throttle.decide_alone(prepared, outcome),
            Intent::Look { plan, target, terms, .. } => {
                let step = StepOutcome::new(outcome, terms, 0)?;
                // It is no check, but someone was turned away.
                if let Some(limit) = step.blocker() {
                    self.throttle.activity.note(plan, outcome.now, &target.subject, Some(limit.name()));
                }
                Ok(step.look(plan))
            }
        }
    }
}

fn entry<'a>(descriptor: &'a RateLimitDescriptor, key: &str) -> Option<&'a [u8]> {
    descriptor.entries.iter().find(|entry| entry.key == key).map(|entry| &*entry.value)
}

fn subject_of(descriptor: &RateLimitDescriptor) -> String {
    // With `%` and `,` escaped too, no value can pass for another, or for two entries.
    let escaped = |character| subject::is_forbidden(character) || matches!(character, '%' | ',');
    let mut subject = String::new();
    for entry in descriptor.entries.iter().filter(|entry| !RESERVED.contains(&entry.key.as_str())) {
        subject.extend((!subject.is_empty()).then_some(','));
        // Envoy cannot hash a header, and a subject is stored, so a secret is hashed here.
        let hashed = entry.key.strip_prefix("sha256(").and_then(|name| name.strip_suffix(')'));
        encode(hashed.unwrap_or(&entry.key).as_bytes(), escaped, &mut subject);
        subject.push(':');
        match hashed {
            Some(_) => subject += &hex::encode(Sha256::digest(&entry.value)),
            None => encode(&entry.value, escaped, &mut subject),
        }
    }
    if subject.is_empty() { "all".into() } else { shortened(subject, MAX_SUBJECT_BYTES) }
}

/// Percent-encodes the characters that are `escaped`, and bytes that are not UTF-8.
fn encode(bytes: &[u8], escaped: impl Fn(char) -> bool, into: &mut String) {
    let percent = |bytes: &[u8], into: &mut String| bytes.iter().for_each(|byte| _ = write!(into, "%{byte:02X}"));
    for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars() {
            if escaped(character) {
                percent(character.encode_utf8(&mut [0; 4]).as_bytes(), into)
            } else {
                into.push(character)
            }
        }
        percent(chunk.invalid(), into);
    }
}

/// Replaces the end of a long text with a hash of the whole. Its start stays, for namespaces and prefix overrides.
fn shortened(mut text: String, max_bytes: usize) -> String {
    if text.len() > max_bytes {
        let digest = Sha256::digest(&text);
        text.truncate(text.floor_char_boundary(max_bytes - 32));
        text += &hex::encode(&digest[..16]);
    }
    text
}

fn response(decisions: &[CheckResponse]) -> RateLimitResponse {
    let code = |allowed| if allowed { Code::Ok } else { Code::OverLimit }.into();
    let status = |decision: &CheckResponse| {
        let units =
            [(1, Unit::Second), (60, Unit::Minute), (3600, Unit::Hour), (86_400, Unit::Day), (604_800, Unit::Week)];
        let unit = units
            .into_iter()
            .find(|(seconds, _)| *seconds == decision.window_seconds)
            .map_or(Unit::Unknown, |(_, unit)| unit);
        DescriptorStatus {
            code: code(decision.allowed),
            current_limit: Some(RateLimit {
                requests_per_unit: decision.limit as u32,
                unit: unit.into(),
                name: decision.plan_id.clone(),
            }),
            limit_remaining: decision.remaining as u32,
            duration_until_reset: Some(prost_types::Duration { seconds: decision.reset_after_seconds, nanos: 0 }),
        }
    };
    // The denial with the longest wait, or else the bucket with the least left.
    let tightest = decisions
        .iter()
        .min_by_key(|one| (one.allowed, if one.allowed { one.remaining } else { -one.reset_after_seconds }));
    let wait = tightest
        .filter(|decision| !decision.allowed)
        .map(|denial| ("retry-after", denial.reset_after_seconds.to_string()));
    let headers = tightest.into_iter().flat_map(CheckResponse::http_headers).chain(wait);
    RateLimitResponse {
        overall_code: code(decisions.iter().all(|decision| decision.allowed)),
        statuses: decisions.iter().map(status).collect(),
        response_headers_to_add: headers.map(|(key, value)| HeaderValue { key: key.into(), value }).collect(),
    }
}
