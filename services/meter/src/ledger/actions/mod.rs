//! The actions, each with its outcome, its needs and its rules.

mod commit;
mod expire;
mod grant;
mod ingest;
mod reserve;
mod terms;
mod void;

pub use commit::{Commit, Committed};
pub use expire::Expire;
pub use grant::AddGrant;
pub use ingest::{Ingest, Ingested};
pub use reserve::{Reserve, Reserved};
pub use terms::ChangeTerms;
pub use void::{Void, Voided};
