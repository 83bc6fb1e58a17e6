//! The ledger: a state machine with no clock and no I/O.
//!
//! An [`Action`] says what it needs, and then decides with the account read-only. So a refusal or a fault cannot leave
//! a change half made.

mod account;
mod action;
pub mod actions;
mod budget;
mod loaded;
mod records;

pub use account::Account;
pub use action::{Action, AnyOutcome, Operation};
pub use budget::{Budget, Shortfall, Tripped};
pub use records::{Counter, Grant, Recorded, Reservation, Status};
