//! From usage to money, with no clock and no I/O.
//!
//! [`rate`] says what units cost, and [`allocate`] what credit pays of that. Limits, grants, reports and statements all
//! come from those two, and so agree.

mod allocate;
mod credit;
mod lines;
mod periods;
mod prices;
mod rate;
mod rating;
mod revenue;
mod sheets;
mod statement;
mod subscription;
#[cfg(test)]
mod tests;
mod wallet;

pub use allocate::{Allocation, Cost, allocate};
pub use credit::{Credit, Draw, Paid, Rise, Settlement, SourceCost};
pub use lines::{total, usage_billed};
pub use periods::{Asked, ChosenPeriod, CloseForAll, Payer, PayerKey, Start};
pub use prices::{Origin, Prices, Quote};
pub use rate::{rate, rate_at_most};
pub use rating::{Part, Rated, Rating};
pub use revenue::Revenue;
pub use sheets::Heading;
pub use statement::{Bill, Closed};
pub use subscription::{Change, CycleTerms, Details, Held, Past, Profile, Stamp, Subscriber, Timeline, Wanted, When};
pub use wallet::{Usage, Wallet};
