//! What a process starts from: its settings, clock, certificates, data directory and background tasks.

mod by_pattern;
mod data_dir;
mod settings;
mod tasks;
pub mod time;
pub mod tls;

pub use self::by_pattern::ByPattern;
pub use self::data_dir::DataDir;
pub use self::settings::Settings;
pub use self::tasks::Tasks;

/// Some firewalls refuse a request that names no program.
pub const USER_AGENT: &str = concat!("snug/", env!("CARGO_PKG_VERSION"));

/// FNV-1a over parts that each end with a zero. Stored keys and shared locks depend on it, so it can never change.
pub fn stable_hash<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> u32 {
    let bytes = parts.into_iter().flat_map(|part| part.iter().chain(&[0]));
    bytes.fold(0x811c_9dc5, |hash, &byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}
