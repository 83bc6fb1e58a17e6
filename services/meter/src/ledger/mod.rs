//! The ledger: a state machine with no clock and no I/O. An account and an action go in; an outcome and changes come out.

mod account;
mod actions;

use std::sync::Arc;

pub use account::{Account, Alarm, Balance, Grant, Recorded, Reservation, Tracked};
use snug_runtime::Result;
use snug_runtime::time::Micros;

use crate::amount::Amount;
use crate::event::Event;
use crate::metric::Metric;
use crate::quota::Terms;

/// An action on one user's account of one metric.
#[derive(Clone)]
pub struct Operation {
    pub metric: Arc<Metric>,
    pub user: String,
    pub action: Action,
}

#[derive(Clone, Debug)]
pub enum Action {
    Ingest(Event),
    Void { key: String },
    Reserve { id: String, key: Option<String>, units: Amount, ttl: Micros },
    Commit(Commit),
    Expire { id: String },
    Grant { key: String, units: Amount },
    SetTerms(Option<Terms>),
}

#[derive(Clone, Debug)]
pub struct Commit {
    pub id: String,
    pub units: Amount,
    /// The dimensions of the event to record, if there is to be one.
    pub record: Option<String>,
    pub allow_overage: bool,
}

/// What an action came to. An error is a refusal, and fails no other action.
pub type Outcome = Result<Done>;

#[derive(Clone, Debug, PartialEq)]
pub enum Done {
    Accepted { at: Micros },
    Duplicate { at: Micros },
    OverQuota,
    Voided { units: Amount },
    Reserved { id: String, reservation: Reservation },
    Committed { released: Amount },
    Expired,
    Granted { grant: Grant, total: Amount, duplicate: bool },
    TermsSet { before: Option<Terms> },
}
