//! What every Snug process needs: settings, tokens, errors, telemetry, listeners and connections to the stores.

pub mod auth;
pub mod batch;
mod by_pattern;
pub mod cache;
mod context;
mod data_dir;
pub mod dry_run;
mod editor;
mod error;
mod etag;
pub mod keys;
pub mod list;
pub mod mask;
mod party;
mod principal;
pub mod redis;
pub mod server;
mod settings;
pub mod sql;
mod tasks;
pub mod telemetry;
pub mod text;
pub mod time;
pub mod tls;
pub mod turns;
mod views;
pub mod zone;

pub use by_pattern::ByPattern;
pub use context::Context;
pub use data_dir::DataDir;
pub use editor::Editor;
pub use error::{Code, Error, Headroom, Result};
pub use etag::Etag;
pub use party::Party;
pub use settings::Settings;
pub use tasks::Tasks;
pub use views::Views;

/// The largest REST body or gRPC message that is read.
pub const MAX_MESSAGE_BYTES: usize = 4 << 20;

/// Some firewalls refuse a request that names no program.
pub const USER_AGENT: &str = concat!("snug/", env!("CARGO_PKG_VERSION"));

/// FNV-1a over parts that each end with a zero. Stored keys and shared locks depend on it, so it can never change.
pub fn stable_hash<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> u32 {
    let bytes = parts.into_iter().flat_map(|part| part.iter().chain(&[0]));
    bytes.fold(0x811c_9dc5, |hash, &byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}
