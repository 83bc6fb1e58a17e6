//! The actions, each with its outcome, its needs and its rules.

mod commit;
mod expire;
mod grant;
mod ingest;
mod look;
mod reserve;
mod terms;
mod void;

pub use commit::{Commit, Committed, Usage};
pub use expire::Expire;
pub use grant::AddGrant;
pub use ingest::{Arrival, Ingest, Ingested};
pub use look::{Look, Seen};
pub use reserve::{Reserve, Reserved};
pub use terms::ChangeTerms;
pub use void::{Void, Voided};
