//! The ledger: a state machine with no clock and no I/O.
//!
//! An [`Action`] says what it reads, and then decides on copies, with the [`WorkingSet`] read-only. So a refusal or a
//! fault cannot leave a change half made, however many accounts it touches.

mod account;
mod action;
pub mod actions;
mod alarms;
mod balance;
mod draft;
mod loaded;
mod minimums;
mod own_prices;
mod reservation;
mod rules;
mod window_balance;
mod working_set;

pub use account::{Account, OpenAccount, Reading};
pub use action::{Action, AnyOutcome, Operation};
pub use alarms::NewAlarm;
pub use balance::{Balance, Column};
pub use minimums::CycleMinimum;
pub use own_prices::OwnPrices;
pub use reservation::{Holding, Reservation, ReservationKey, Status, UsageLine};
pub use rules::{GrantTotals, Measurable, Measured, Rules};
pub use window_balance::Shortfall;
pub use working_set::WorkingSet;
