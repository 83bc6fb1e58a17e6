//! The actions, each with its outcome, what it reads and its rules.

mod commit;
mod expire;
mod grant;
mod ingest;
mod look;
mod reserve;
mod terms;
mod usage;
mod void;

pub use commit::{Commit, Committed, Spent};
pub use expire::Expire;
pub use grant::{AddGrant, ReadGrants, VoidGrant};
pub use ingest::{Arrival, Ingest, Ingested};
pub use look::{Look, Seen};
pub use reserve::{Reserve, Reserved, Wanted};
pub use terms::ChangeTerms;
pub use usage::Usage;
pub use void::{Void, Voided};
