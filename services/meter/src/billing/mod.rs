//! From usage to money, with no clock and no I/O. Reports and statements both come from here, and so agree.

mod closures;
mod items;
mod rating;
mod statement;

pub use closures::{ClosedForAll, ClosedPeriods};
pub use items::{Item, WalletUse, items};
pub use rating::{Prices, Rated, RatedLine, Rating, Span};
pub use statement::{Composed, Payer, Reckoning};
