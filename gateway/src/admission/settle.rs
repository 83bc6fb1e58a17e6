//! Settles a ticket: first with the meter, and then with Throttle.

use snug_api::{Code, Error, text};
use snug_proto::admission::{SettleRequest, SettleResponse, Ticket, TicketCheck};
use snug_proto::meter;
use snug_proto::throttle::ReleaseRequest;

use super::steps::read_ticket;
use super::upstreams::{Calls, is_outage};
use crate::reply::Reply;

pub async fn settle(calls: &Calls<'_>, request: SettleRequest) -> Reply<SettleResponse> {
    let SettleRequest { ticket, events, actual_units, cost_used } = request;
    text::name("ticket", &ticket, usize::MAX)?;
    let Ticket { check, metric, reservation_id } =
        read_ticket(&ticket).ok_or_else(|| Error::invalid("ticket is not one that admit gave"))?;
    if cost_used.is_some_and(|cost| cost < 0) {
        return Err(Code::InvalidCost.because("cost_used must be a whole number, 0 or more").into());
    }
    let has_hold = !metric.is_empty();
    let settled = match calls.settle(meter::SettleRequest { metric, reservation_id, events, actual_units }).await {
        // The work is over whether or not the meter has heard, but a call that is wrong changes nothing.
        Err(mistake) if !is_outage(&mistake) => return Err(mistake),
        settled => settled,
    };
    let released = match check.and_then(|check| release(check, cost_used)) {
        Some(release) => calls.release(release).await.map(|released| released.cost_refunded),
        None => Ok(0),
    };
    let meter::SettleResponse { committed_units, replayed } = settled?;
    match released {
        // Once usage is recorded, an error would say that it was not.
        Err(mistake) if !has_hold && !is_outage(&mistake) => Err(mistake),
        _ => Ok(SettleResponse {
            committed_units,
            replayed,
            degraded: released.is_err(),
            cost_refunded: released.unwrap_or(0),
        }),
    }
}

/// `None` if there is nothing to give back.
fn release(check: TicketCheck, cost_used: Option<i64>) -> Option<ReleaseRequest> {
    let TicketCheck { plan_id, subject, action, consume_token, cost, has_slots } = check;
    let cost = cost_used.filter(|&used| used < cost).map(|used| cost - used);
    (has_slots || cost.is_some()).then_some(ReleaseRequest { plan_id, subject, action, consume_token, cost })
}
