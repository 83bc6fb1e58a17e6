//! A set of times.

use serde::{Deserialize, Serialize};
use snug_base::time::Micros;

use super::calendar::Window;

/// In order, and none meets another. So periods that follow each other take one entry, however many they are.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Ranges(Vec<Window>);

impl Ranges {
    pub fn iter(&self) -> impl Iterator<Item = Window> + Clone + use<'_> {
        self.0.iter().copied()
    }

    pub fn add(&mut self, more: Window) {
        if more.start >= more.end {
            return;
        }
        let met = self.0.partition_point(|it| it.end < more.start)..self.0.partition_point(|it| it.start <= more.end);
        let join = |all: Window, it: &Window| Window { start: all.start.min(it.start), end: all.end.max(it.end) };
        let joined = self.0[met.clone()].iter().fold(more, join);
        self.0.splice(met, [joined]);
    }

    pub fn overlaps(&self, window: Window) -> bool {
        self.iter().any(|own| own.overlaps(window))
    }

    pub fn end(&self) -> Option<Micros> {
        self.0.last().map(|last| last.end)
    }

    /// From its first time to its last.
    pub fn hull(&self) -> Option<Window> {
        Some(Window { start: self.0.first()?.start, end: self.end()? })
    }

    /// The parts of a window that it does not hold.
    pub fn gaps(&self, window: Window) -> impl Iterator<Item = Window> + use<'_> {
        let starts = [window.start].into_iter().chain(self.iter().map(|own| own.end));
        let ends = self.iter().map(|own| own.start).chain([window.end]);
        starts.zip(ends).filter_map(move |(start, end)| Window { start, end }.within(window))
    }
}

impl Extend<Window> for Ranges {
    fn extend<I: IntoIterator<Item = Window>>(&mut self, windows: I) {
        windows.into_iter().for_each(|window| self.add(window));
    }
}

impl FromIterator<Window> for Ranges {
    fn from_iter<I: IntoIterator<Item = Window>>(windows: I) -> Self {
        let mut ranges = Self::default();
        ranges.extend(windows);
        ranges
    }
}

#[test]
fn ranges_that_meet_are_joined_and_gaps_are_what_is_left() {
    let window = |(start, end)| Window { start, end };
    let ranges: Ranges = [(30, 40), (10, 20), (50, 60), (20, 25), (35, 50), (7, 7)].map(window).into_iter().collect();
    assert_eq!(ranges.0, [(10, 25), (30, 60)].map(window));
    assert_eq!(ranges.gaps(window((0, 99))).collect::<Vec<_>>(), [(0, 10), (25, 30), (60, 99)].map(window));
    assert_eq!(ranges.gaps(window((12, 28))).collect::<Vec<_>>(), [window((25, 28))]);
}
