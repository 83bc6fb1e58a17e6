//! Values, and the rules for what each may hold. Nothing here knows of SQL or of the contracts.

pub mod alarm;
pub mod amount;
pub mod budget_links;
pub mod calendar;
pub mod catalog;
pub mod decimal;
pub mod dimensions;
pub mod event;
pub mod grant;
pub mod history;
pub mod invariant;
pub mod metric;
pub mod money;
pub mod names;
pub mod price;
pub mod price_change;
pub mod quota;
pub mod ranges;
pub mod rate;
pub mod retention;
pub mod revisions;
pub mod sources;
pub mod statement;
pub mod tally;
pub mod tariff;
pub mod units;
