//! The ledger: a state machine with no clock and no I/O.
//!
//! An [`Action`] says what it needs, and then decides on copies, with the [`WorkingSet`] read-only. So a refusal or a fault
//! cannot leave a change half made, however many accounts it touches.

mod account;
mod action;
pub mod actions;
mod alarms;
mod draft;
mod loaded;
mod owed;
mod purse;
mod records;
mod window_balance;
mod working_set;

pub use account::{Account, GrantsWanted};
pub use action::{Action, AnyOutcome, Operation};
pub use alarms::Tripped;
pub use owed::Payment;
pub use records::{Counter, Credit, Recorded, Reservation, Status};
pub use window_balance::{Balance, Blocker, Shortfall};
pub use working_set::{AccountPath, Metrics, WorkingSet};
