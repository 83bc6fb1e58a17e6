//! What the driver asks of each kind of limit. Each Lua twin is a table of functions with these names.

use snug_base::time::Micros;

use crate::{ChargeId, Reading};

/// A limit as of one moment. The methods that change it and return a time give [`Reading::entry_ends_at`].
pub(crate) trait Algorithm {
    fn has_room(&self, need: u32) -> bool;

    /// When it will have room that it lacks, if that can be waited for.
    fn room_at(&self, _need: u32) -> Option<Micros> {
        None
    }

    /// Makes what is taken next count from a turn that is still to come.
    fn wait_for(&mut self, _turn: Micros) -> Option<Micros> {
        None
    }

    /// Takes it whether there is room or not.
    fn take(&mut self, amount: u32, charge_id: ChargeId) -> Option<Micros>;

    fn give(&mut self, amount: u32, charge_id: ChargeId) -> Option<Micros>;

    fn renew(&mut self, _charge_id: ChargeId) -> Option<Micros> {
        None
    }

    fn fill(&mut self);

    /// `lacked` is a need for which there was no room. The driver adds the stamp and the entry.
    fn report(&self, lacked: Option<u32>) -> Reading;

    /// For how long from `now` it must be kept.
    fn life_seconds(&self, now: Micros) -> u32;

    /// Whether the arithmetic could have made it, and so can go on from it.
    fn is_sound(&self) -> bool;
}
