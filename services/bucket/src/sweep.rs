//! Work on every key of a space.

/// What to do with all of a space's keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sweep {
    /// Keeps its buckets for at least this long, because their window has grown.
    Keep {
        seconds: u32,
    },
    Delete,
}
