//! Admits a request by calls to the services. The Rust client links to this file.
//!
//! The check comes first, so that a caller who is over its rate costs no write to SQL. Invariants:
//! - A refusal or an error takes its check back, and so frees its idempotency key. A repeat that fails leaves the first's.
//! - A hold that has a key keeps its check, so a repeat has the first ticket after Throttle has forgotten the key.

use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use prost::Message;
use sha2::{Digest, Sha256};

use super::proto::admission::{AdmitRequest, AdmitResponse, Reason, Ticket, TicketCheck};
use super::proto::keys::{VerifyKeyRequest, VerifyKeyResponse};
use super::proto::meter::{self, ReservationStatus, ReserveRequest};
use super::proto::throttle::{CancelRequest, CheckRequest, CheckResponse};

/// A request goes on without a Throttle that is slower.
pub const THROTTLE_WAIT: Duration = Duration::from_secs(1);
const TICKET_PREFIX: &str = "tkt_";

pub trait Services: Sync {
    type Error: From<Mistake> + Send;

    fn verify(&self, request: VerifyKeyRequest) -> impl Future<Output = Result<VerifyKeyResponse, Self::Error>> + Send;
    /// `None` if Throttle is down.
    fn check(&self, request: CheckRequest) -> impl Future<Output = Result<Option<CheckResponse>, Self::Error>> + Send;
    /// If it fails, the tokens refill and the slots lapse.
    fn cancel(&self, request: CancelRequest) -> impl Future<Output = ()> + Send;
    fn hold(
        &self,
        request: meter::AdmitRequest,
    ) -> impl Future<Output = Result<meter::AdmitResponse, Self::Error>> + Send;
}

pub enum Mistake {
    Invalid(&'static str),
    AlreadyExists(&'static str),
}

/// What became of a request's plan.
enum Checked {
    NoPlan,
    /// Throttle is down.
    Skipped,
    Decided(Box<(CheckRequest, CheckResponse)>),
}

pub async fn admit<S: Services>(services: &S, mut request: AdmitRequest) -> Result<AdmitResponse, S::Error> {
    check_fields(&request)?;
    if let Some(secret) = request.key.take() {
        match services.verify(VerifyKeyRequest { secret }).await? {
            VerifyKeyResponse { valid: true, sub, .. } => request.user_id = sub,
            _ => return Ok(AdmitResponse { reason: Some(Reason::BadKey.into()), ..AdmitResponse::default() }),
        }
    }
    let checked = match check_of(&request) {
        Some(check) => services.check(check.clone()).await.map(|decision| Checked::new(check, decision)),
        None => Ok(Checked::NoPlan),
    };
    let (user_id, metric) = (Some(request.user_id.clone()), request.metric.clone());
    // The meter is asked even so, since its reasons and its errors come first.
    let held = services.hold(hold_of(request, checked.as_ref().ok())).await;
    let checked = match checked {
        Ok(checked) => checked,
        Err(error) => return Err(held.err().unwrap_or(error)),
    };
    let is_kept = held.as_ref().map_or(checked.is_replayed_pass(), |held| checked.is_kept_by(held));
    if let Some(cancel) = checked.cancel().filter(|_| !is_kept) {
        services.cancel(cancel).await;
    }
    Ok(AdmitResponse { user_id, ..checked.answer(held?, metric, is_kept)? })
}

fn check_fields(request: &AdmitRequest) -> Result<(), Mistake> {
    let has_check = !request.subject.is_empty() || !request.action.is_empty() || request.cost.is_some();
    let has_usage = !request.events.is_empty() || !request.units.is_empty() || !request.dimensions.is_empty();
    let has_hold = has_usage || request.ttl_seconds.is_some();
    let mistakes = [
        (request.key.is_some() != request.user_id.is_empty(), "give key or user_id, but not both"),
        (has_check && request.plan.is_empty(), "subject, action and cost need a plan"),
        (has_hold && request.metric.is_empty(), "events, units, dimensions and ttl_seconds need a metric"),
    ];
    mistakes.into_iter().find(|(is_made, _)| *is_made).map_or(Ok(()), |(_, why)| Err(Mistake::Invalid(why)))
}

fn check_of(request: &AdmitRequest) -> Option<CheckRequest> {
    // Throttle's keys are for the whole plan.
    let key = || hex::encode(Sha256::digest([&*request.user_id, &request.idempotency_key].join("\0")));
    (!request.plan.is_empty()).then(|| CheckRequest {
        plan_id: request.plan.clone(),
        subject: subject(if request.subject.is_empty() { "{customer}" } else { &request.subject }, &request.user_id),
        action: request.action.clone(),
        cost: request.cost,
        idempotency_key: if request.idempotency_key.is_empty() { String::new() } else { key() },
        ..CheckRequest::default()
    })
}

/// `checked` is `None` if the check failed.
fn hold_of(request: AdmitRequest, checked: Option<&Checked>) -> meter::AdmitRequest {
    let AdmitRequest { user_id, feature, metric, events, units, dimensions, ttl_seconds, idempotency_key, .. } =
        request;
    let note = checked.filter(|_| !idempotency_key.is_empty()).map(Checked::note).unwrap_or_default();
    let hold = ReserveRequest { metric, events, units, dimensions, ttl_seconds, idempotency_key, user_id };
    meter::AdmitRequest { hold: Some(hold), feature, refused: checked.is_none_or(Checked::is_denied), note }
}

/// An id is never read as a pattern, and what no subject can hold of it is percent-encoded.
fn subject(pattern: &str, user_id: &str) -> String {
    let escape = |character: char| match character {
        _ if character.is_whitespace() || character.is_control() || "%*?[]".contains(character) => {
            character.to_string().bytes().map(|byte| format!("%{byte:02X}")).collect()
        }
        _ => character.to_string(),
    };
    let user: String = user_id.chars().map(escape).collect();
    let customer = user.split('/').next().unwrap_or_default();
    pattern.split("{customer}").map(|part| part.replace("{user}", &user)).collect::<Vec<_>>().join(customer)
}

impl Checked {
    fn new(check: CheckRequest, decision: Option<CheckResponse>) -> Self {
        decision.map_or(Self::Skipped, |decision| Self::Decided(Box::new((check, decision))))
    }

    fn decided(&self) -> Option<&(CheckRequest, CheckResponse)> {
        if let Self::Decided(decided) = self { Some(decided) } else { None }
    }

    fn is_denied(&self) -> bool {
        self.decided().is_some_and(|(_, decision)| !decision.allowed)
    }

    fn is_replayed_pass(&self) -> bool {
        self.decided().is_some_and(|(_, decision)| decision.allowed && decision.replayed)
    }

    fn for_ticket(&self) -> Option<TicketCheck> {
        let (check, decision) = self.decided().filter(|_| !self.is_denied())?;
        Some(TicketCheck {
            plan_id: check.plan_id.clone(),
            subject: check.subject.clone(),
            action: check.action.clone(),
            consume_token: decision.consume_token.clone(),
            cost: decision.cost,
            has_slots: decision.slot_expires_at.is_some(),
        })
    }

    /// What a hold keeps of it.
    fn note(&self) -> String {
        write_ticket(Ticket { check: self.for_ticket(), ..Ticket::default() })
    }

    /// Whether it is the check of an admitted request: this one, or the one that this repeats.
    fn is_kept_by(&self, held: &meter::AdmitResponse) -> bool {
        match held.reservation.as_ref().filter(|reservation| reservation.replayed) {
            Some(_) => !self.is_denied() && held.note == self.note(),
            None => !self.is_denied() && held.refusal() == meter::AdmitRefusal::Unspecified,
        }
    }

    /// `None` if there is nothing to take back.
    fn cancel(&self) -> Option<CancelRequest> {
        let (CheckRequest { plan_id, subject, action, idempotency_key, .. }, decision) = self.decided()?.clone();
        let cancel = CancelRequest { plan_id, subject, action, consume_token: decision.consume_token, idempotency_key };
        (decision.allowed || !cancel.idempotency_key.is_empty()).then_some(cancel)
    }

    fn answer(self, held: meter::AdmitResponse, metric: String, is_kept: bool) -> Result<AdmitResponse, Mistake> {
        let degraded = matches!(self, Self::Skipped);
        let mut answer = AdmitResponse { degraded, ..AdmitResponse::default() };
        let first = held.reservation.as_ref().filter(|reservation| reservation.replayed);
        if first.is_some_and(|first| first.status() != ReservationStatus::Reserved) {
            return Err(Mistake::AlreadyExists(
                "the request with this idempotency key has been settled, or has expired",
            ));
        }
        let check = if first.is_some() { read_ticket(&held.note).and_then(|it| it.check) } else { self.for_ticket() };
        let reason = match (held.refusal(), self.decided()) {
            (meter::AdmitRefusal::Suspended, _) => Reason::Suspended,
            (meter::AdmitRefusal::Feature, _) => Reason::Feature,
            (meter::AdmitRefusal::Budget, _) => Reason::Budget,
            // Throttle hears of a resume a moment after the meter.
            (_, Some((_, decision))) if first.is_none() && decision.reason == "suspended" && !decision.allowed => {
                Reason::Suspended
            }
            _ if first.is_none() && self.is_denied() => Reason::Rate,
            _ => Reason::Unspecified,
        };
        answer.replayed = first.is_some();
        (answer.blocked_by, answer.retry_after_seconds) = (held.blocked_by, held.retry_after_seconds);
        if let Self::Decided(decided) = self
            && (is_kept || reason == Reason::Rate)
        {
            let (check, decision) = *decided;
            let headers = decision.http_headers().into_iter();
            answer.headers.extend(headers.map(|(name, value)| (name.to_owned(), value)));
            answer.retry_after_seconds = (decision.retry_after_ms > 0).then(|| (decision.retry_after_ms + 999) / 1000);
            answer.replayed |= decision.replayed && held.reservation.is_none();
            (answer.subject, answer.decision) = (check.subject, Some(decision));
        }
        answer.headers.extend(answer.retry_after_seconds.map(|seconds| ("retry-after".into(), seconds.to_string())));
        if reason != Reason::Unspecified {
            return Ok(AdmitResponse { reason: Some(reason.into()), ..answer });
        }
        let reservation_id = held.reservation.as_ref().map(|it| it.reservation_id.clone()).unwrap_or_default();
        let ticket = Some(write_ticket(Ticket { check, metric, reservation_id }));
        Ok(AdmitResponse { allowed: true, ticket, reservation: held.reservation, ..answer })
    }
}

fn write_ticket(ticket: Ticket) -> String {
    format!("{TICKET_PREFIX}{}", BASE64_URL_SAFE_NO_PAD.encode(ticket.encode_to_vec()))
}

pub fn read_ticket(text: &str) -> Option<Ticket> {
    Ticket::decode(&*BASE64_URL_SAFE_NO_PAD.decode(text.strip_prefix(TICKET_PREFIX)?).ok()?).ok()
}
