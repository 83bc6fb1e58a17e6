//! The conventions that the services' APIs share: errors, callers, lists, partial updates, etags and dry runs.

mod audit;
#[cfg(feature = "database")]
pub mod database;
pub mod dry_run;
mod editor;
mod error;
mod etag;
pub mod list;
pub mod mask;
pub mod principal;
pub mod text;
mod views;
pub mod zone;

pub use audit::audit;
pub use editor::Editor;
pub use error::{Code, Error, Headroom, Reply, Result};
pub use etag::Etag;
pub use views::Views;

/// The largest REST body or gRPC message that is read.
pub const MAX_MESSAGE_BYTES: usize = 4 << 20;
