//! The actions, each with its outcome, what it reads and its rules.

mod admit;
mod audited;
mod commit;
mod expire;
mod grant;
mod ingest;
mod read_balance;
mod reserve;
mod terms;
mod usage;
mod void;

pub use admit::{Admit, Admitted};
pub use audited::Audited;
pub use commit::{Commit, Committed, Spent};
pub use expire::Expire;
pub use grant::{AddGrant, Granted, ReadGrants, VoidGrant};
pub use ingest::{Arrival, Ingest, Ingested};
pub use read_balance::{BalanceRead, ReadBalance};
pub use reserve::{Reserve, Reserved, Wanted};
pub use terms::{ChangeTerms, TermsChanged};
pub use usage::EventUsage;
pub use void::{Void, Voided};
