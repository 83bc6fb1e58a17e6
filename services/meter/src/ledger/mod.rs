//! The ledger: a state machine with no clock and no I/O.
//!
//! An [`Action`] says what it needs, and then decides on copies, with the [`Book`] read-only. So a refusal or a fault
//! cannot leave a change half made, however many accounts it touches.

mod account;
mod action;
pub mod actions;
mod alarms;
mod book;
mod draft;
mod loaded;
mod owed;
mod purse;
mod records;
mod tab;

pub use account::{Account, GrantsWanted};
pub use action::{Action, AnyOutcome, Operation};
pub use alarms::Tripped;
pub use book::{Book, Metrics, Reach};
pub use owed::Payment;
pub use records::{Counter, Credit, Recorded, Reservation, Status};
pub use tab::{Balance, Blocker, Shortfall};
