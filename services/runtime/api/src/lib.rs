//! The conventions that the services' APIs share: errors, callers, lists, partial updates, etags and dry runs.

mod audit;
pub mod cursor;
#[cfg(feature = "database")]
pub mod database;
pub mod decimal;
pub mod dry_run;
mod editor;
mod error;
mod etag;
pub mod list;
mod list_cache;
pub mod mask;
mod plain;
pub mod principal;
pub mod range;
pub mod text;
pub mod zone;

pub use self::audit::Audit;
pub use self::editor::Editor;
pub use self::error::{Code, Error, Headroom, Reply, Result};
pub use self::etag::Etag;
pub use self::list_cache::ListCache;

/// The largest REST body or gRPC message that is read.
pub const MAX_MESSAGE_BYTES: usize = 4 << 20;
/// The same, for a method that the contracts mark as large.
pub const MAX_LARGE_MESSAGE_BYTES: usize = 16 << 20;

/// A request extension for a method that `fails_open`: a list was too long, and an empty message stands in.
#[derive(Clone, Copy)]
pub struct Overlong;
