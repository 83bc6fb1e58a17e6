//! Values, and the rules for what each may hold. Nothing here knows of SQL or of the contracts.

pub mod alarm;
pub mod calendar;
pub mod decimal;
pub mod dimensions;
pub mod event;
pub mod metric;
pub mod money;
pub mod names;
pub mod price;
pub mod quota;
pub mod units;
