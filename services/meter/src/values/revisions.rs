//! How far back in time the changes to something have reached, so that only what they touch is worked out again.

use serde::{Deserialize, Serialize};
use snug_base::time::Micros;

/// Both `version` and `from` ascend.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Revisions(Vec<Revision>);

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Revision {
    /// The catalog's, which is the time of the change.
    version: Micros,
    from: Micros,
}

impl Revisions {
    pub fn note(&mut self, version: Micros, from: Micros) {
        self.0.retain(|earlier| earlier.from < from);
        self.0.push(Revision { version, from });
    }

    /// The earliest time whose usage may count otherwise than it did at `version`.
    pub fn since(&self, version: Micros) -> Option<Micros> {
        self.0.get(self.0.partition_point(|revision| revision.version <= version)).map(|revision| revision.from)
    }

    /// The version of the last, or 0.
    pub fn latest(&self) -> Micros {
        self.0.last().map_or(0, |revision| revision.version)
    }
}

#[test]
fn a_correction_stands_for_the_later_changes_that_it_covers() {
    let mut revisions = Revisions::default();
    [(10, 10), (20, 20), (30, 15), (40, 40)].into_iter().for_each(|(version, from)| revisions.note(version, from));
    assert_eq!([0, 10, 20, 30, 40].map(|it| revisions.since(it)), [Some(10), Some(15), Some(15), Some(40), None]);
}
