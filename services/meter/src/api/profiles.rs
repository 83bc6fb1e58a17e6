//! Customers, to and from their messages.

use snug_api::principal::Principal;
use snug_api::{Code, Error, Etag, Result, text};
use snug_base::time::Micros;
use snug_proto::meter as proto;
use snug_proto::timestamp;

use super::announcement::webhook_body;
use super::offers::values;
use crate::billing::{Details, Held, Profile, Timeline};
use crate::values::calendar::Window;
use crate::values::names::UserId;

pub const MAX_NAME_BYTES: usize = 256;
pub const MAX_EMAIL_BYTES: usize = 320;
pub const MAX_ADDRESS_BYTES: usize = 1024;

pub fn customer_id(id: String) -> Result<UserId> {
    let user = UserId::parse("a customer's id", id)?;
    if !user.is_root() {
        return Err(Error::invalid(format!("a customer's id has no /; this user is part of {:?}", user.root())));
    }
    Ok(user)
}

pub fn no_customer(user: &UserId) -> Error {
    Code::NotFound.because(format!("there is no customer {:?}", user.as_ref()))
}

pub fn details(customer: &proto::Customer) -> Result<Details> {
    let text = |field, text: &str, max| {
        text::optional_name(field, text, max).map(|()| (!text.is_empty()).then(|| text.into()))
    };
    text::prose("address", &customer.address, MAX_ADDRESS_BYTES)?;
    Ok(Details {
        address: customer.address.clone(),
        name: text("name", customer.name(), MAX_NAME_BYTES)?,
        email: text("email", customer.email(), MAX_EMAIL_BYTES)?,
        metadata: values("metadata", &customer.metadata)?,
    })
}

pub fn etag(Profile { details, suspended, .. }: &Profile) -> Etag {
    Etag::of(&(details, suspended))
}

/// The body that the webhook is sent: the customer, as a change left it.
pub fn announce(profile: &Profile, at: Micros) -> Result<String> {
    webhook_body("meter.subscription", at, &message_at(profile, at))
}

pub fn customer_message(profile: &Profile, now: Micros) -> proto::Customer {
    message_at(profile, profile.present(now))
}

/// Its `metadata` is the seller's own, so a link does not show that.
pub fn customer_shown(caller: &Principal, profile: &Profile, now: Micros) -> proto::Customer {
    let mut customer = customer_message(profile, now);
    customer.metadata.retain(|_, _| !caller.has_link());
    customer
}

pub fn subscription_etag(customer: &proto::Customer) -> Etag {
    Etag::of(&(&customer.subscription, &customer.pending))
}

fn message_at(profile: &Profile, at: Micros) -> proto::Customer {
    let customer = untagged(profile, at);
    proto::Customer { subscription_etag: subscription_etag(&customer).into(), ..customer }
}

fn untagged(profile: &Profile, at: Micros) -> proto::Customer {
    let Details { name, email, address, metadata } = profile.details.clone();
    let (id, suspended, etag) = (profile.user.to_string(), profile.suspended, etag(profile).into());
    let mut customer = proto::Customer { id, name, email, address, metadata, suspended, etag, ..Default::default() };
    let Some(timeline) = profile.timeline() else { return customer };
    customer.history = history(timeline, at);
    let pending = timeline.pending(at).filter(|_| timeline.changed_at() <= at).map(|pending| proto::PendingChange {
        package: pending.choice.map(|choice| timeline.of(choice).package.id.clone()),
        seats: pending.choice.map(|choice| choice.seats.into()),
        at: timestamp(pending.at),
    });
    let Some(Held { choice, package, .. }) = timeline.held(at) else { return proto::Customer { pending, ..customer } };
    let cycle = timeline.cycle(at).span;
    let subscription = proto::Subscription {
        package: package.id.clone(),
        version: choice.version.into(),
        seats: choice.seats.into(),
        cycle_start: timestamp(cycle.start),
        cycle_end: timestamp(cycle.end),
        paid_until: timestamp(timeline.term_end(at)),
        pending,
    };
    proto::Customer { features: package.perks.features.clone(), subscription: Some(subscription), ..customer }
}

fn history(timeline: &Timeline, at: Micros) -> Vec<proto::PackageSpan> {
    let span = |(span, held): (Window, Option<Held<'_>>)| {
        let Held { choice, package, .. } = held?;
        Some(proto::PackageSpan {
            package: package.id.clone(),
            version: choice.version.into(),
            seats: choice.seats.into(),
            from: timestamp(span.start),
            to: Some(span.end).filter(|&end| end <= at).and_then(timestamp),
        })
    };
    timeline.spans(Window { start: 0, end: at + 1 }).filter_map(span).collect()
}
