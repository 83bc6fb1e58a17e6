//! Envoy's rate-limit protocol. Envoy lets a request through on any error, so nothing that an end user controls is one.

use std::fmt::Write;
use std::sync::{Arc, LazyLock};

use sha2::{Digest, Sha256};
use snug_bucket::Effect;
use snug_proto::envoy::rate_limit_response::rate_limit::Unit;
use snug_proto::envoy::rate_limit_response::{Code, DescriptorStatus, RateLimit};
use snug_proto::envoy::rate_limit_service_server::RateLimitService;
use snug_proto::envoy::{HeaderValue, RateLimitDescriptor, RateLimitRequest, RateLimitResponse};
use snug_proto::throttle::CheckResponse;
use snug_runtime::server::Reply;
use snug_runtime::telemetry::Occasionally;
use snug_runtime::{Result, text};
use tonic::Request;

use crate::decision::look;
use crate::grpc::Grpc;
use crate::plan::{Check, Plan};
use crate::subject::{self, MAX_ACTION_BYTES, MAX_SUBJECT_BYTES, Target};

/// What a descriptor comes to.
enum Ask {
    Spend(Check),
    /// Spends nothing. It passes if the bucket holds this many tokens, which `u32::MAX` never is.
    Look(Target, u32),
}

#[tonic::async_trait]
impl RateLimitService for Grpc {
    async fn should_rate_limit(&self, request: Request<RateLimitRequest>) -> Reply<RateLimitResponse> {
        static LOG: LazyLock<Occasionally> = LazyLock::new(Occasionally::default);
        let reply = self.answer_envoy(request).await;
        // Envoy itself says nothing, so limits would just stop when its token expires.
        if let Err(error) = &reply
            && LOG.is_due()
        {
            tracing::warn!(error = error.message, "a call from Envoy failed, so it may let requests through unlimited");
        }
        Ok(reply?.into())
    }
}

impl Grpc {
    async fn answer_envoy(&self, request: Request<RateLimitRequest>) -> Result<RateLimitResponse> {
        let (caller, request) = self.verifier.open(request).await?;
        if text::count("descriptors", request.descriptors.len(), 1000).is_err() {
            return Ok(RateLimitResponse { overall_code: Code::OverLimit.into(), ..Default::default() });
        }
        let throttle = &self.throttle;
        let mut asks = Vec::with_capacity(request.descriptors.len());
        for descriptor in &request.descriptors {
            let id = entry(descriptor, "plan").map_or(request.domain.as_str().into(), String::from_utf8_lossy);
            let plan = throttle.plans.get(&caller.owner, &id).await?;
            asks.push((self.ask(&plan, descriptor, request.hits_addend), plan));
        }
        let operation = |(ask, plan): &(Ask, Arc<Plan>)| match ask {
            Ask::Spend(check) => throttle.charge(plan, check, None),
            Ask::Look(target, _) => throttle.operation(plan, target, Effect::Look),
        };
        let outcomes = throttle.buckets.run_each(asks.iter().map(operation).collect()).await;
        let decisions = asks.iter().zip(outcomes).map(|((ask, plan), outcome)| match ask {
            Ask::Spend(check) => Ok(throttle.decide(plan, check, &outcome?, 0)),
            Ask::Look(_, needed) => Ok(look(plan, *needed, &outcome?)),
        });
        Ok(response(&decisions.collect::<Result<Vec<_>>>()?))
    }

    fn ask(&self, plan: &Plan, descriptor: &RateLimitDescriptor, request_hits: u32) -> Ask {
        let mut action = String::new();
        encode(entry(descriptor, "action").unwrap_or_default(), char::is_control, &mut action);
        let target = Target { subject: subject_of(descriptor), action: shortened(action, MAX_ACTION_BYTES) };
        let cost = descriptor.hits_addend.or(Some(request_hits.into()).filter(|&hits| hits > 0));
        if descriptor.is_negative_hits || cost == Some(0) {
            return Ask::Look(target, u32::from(!descriptor.is_negative_hits));
        }
        let cost = cost.map(|cost| cost.try_into().unwrap_or(i64::MAX));
        plan.check(target.subject.clone(), target.action.clone(), cost, &self.throttle.config)
            .map_or(Ask::Look(target, u32::MAX), Ask::Spend)
    }
}

fn entry<'a>(descriptor: &'a RateLimitDescriptor, key: &str) -> Option<&'a [u8]> {
    descriptor.entries.iter().find(|entry| entry.key == key).map(|entry| &*entry.value)
}

fn subject_of(descriptor: &RateLimitDescriptor) -> String {
    // With `%` and `,` escaped too, no value can pass for another, or for two entries.
    let escaped = |character| subject::is_forbidden(character) || matches!(character, '%' | ',');
    let mut subject = String::new();
    for entry in descriptor.entries.iter().filter(|entry| entry.key != "plan" && entry.key != "action") {
        subject.extend((!subject.is_empty()).then_some(','));
        // Envoy cannot hash a header, and a subject is stored, so a secret is hashed here.
        let hashed = entry.key.strip_prefix("sha256(").and_then(|name| name.strip_suffix(')'));
        encode(hashed.unwrap_or(&entry.key).as_bytes(), escaped, &mut subject);
        subject.push(':');
        match hashed {
            Some(_) => hex(&Sha256::digest(&entry.value), &mut subject),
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

fn hex(bytes: &[u8], into: &mut String) {
    bytes.iter().for_each(|byte| _ = write!(into, "{byte:02x}"));
}

/// Replaces the end of a long text with a hash of the whole. Its start stays, for namespaces and prefix overrides.
fn shortened(mut text: String, max_bytes: usize) -> String {
    if text.len() > max_bytes {
        let digest = Sha256::digest(&text);
        text.truncate(text.floor_char_boundary(max_bytes - 32));
        hex(&digest[..16], &mut text);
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
    let headers = tightest.into_iter().flat_map(CheckResponse::headers).chain(wait);
    RateLimitResponse {
        overall_code: code(decisions.iter().all(|decision| decision.allowed)),
        statuses: decisions.iter().map(status).collect(),
        response_headers_to_add: headers.map(|(key, value)| HeaderValue { key: key.into(), value }).collect(),
    }
}
