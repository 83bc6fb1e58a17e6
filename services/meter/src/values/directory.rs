//! Every customer's id, name and email in one text, which a search reads in one pass.

use std::ops::Range;

use memchr::{memchr, memmem, memrchr};
use snug_api::list::fold_case;

/// A line for each customer, in the order of their ids. No id, name or email has a tab or a line break.
#[derive(Default)]
pub struct Directory(String);

/// One customer's line: its id, a tab, and what is searched beside that. A tab sorts before all that an id can hold.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Line(String);

/// A place within a customer's line.
#[derive(Clone, Copy)]
pub struct Hit(usize);

impl Line {
    pub fn new(id: &str, name: &str, email: &str) -> Self {
        let folded = Some(fold_case(id)).filter(|folded| folded != id).unwrap_or_default();
        Self(format!("{id}\t{folded} {} {}\n", fold_case(name), fold_case(email)))
    }

    pub fn bytes(&self) -> usize {
        self.0.len()
    }
}

impl Directory {
    pub fn bytes(&self) -> usize {
        self.0.len()
    }

    /// With these lines added, or in place of those with their ids. `None` if it has them all.
    pub fn with(&self, mut lines: Vec<Line>) -> Option<Self> {
        lines.sort_unstable();
        // On Citus a row can be read twice, and have changed in between.
        lines.dedup_by(|Line(a), Line(b)| id_of(a) == id_of(b));
        let placed = lines.iter().map(|Line(line)| (self.place(id_of(line)), line));
        let changed: Vec<_> = placed.filter(|(place, line)| self.0[place.clone()] != **line).collect();
        if changed.is_empty() {
            return None;
        }
        let mut text = String::with_capacity(self.bytes() + lines.iter().map(Line::bytes).sum::<usize>());
        let mut copied = 0;
        for (place, line) in changed {
            text.extend([&self.0[copied..place.start], line]);
            copied = place.end;
        }
        Some(Self(text + &self.0[copied..]))
    }

    /// The customers in whose lines every word occurs, in order. The words are folded, and there is one at least.
    pub fn search(&self, words: &[String]) -> Vec<Hit> {
        let text = self.0.as_bytes();
        // The longest is likely the rarest.
        let mut finders: Vec<_> = words.iter().map(memmem::Finder::new).collect();
        finders.sort_by_key(|finder| finder.needle().len());
        let Some((longest, others)) = finders.split_last() else { return Vec::new() };
        let (mut hits, mut from) = (Vec::new(), 0);
        while let Some(at) = longest.find(&text[from..]).map(|at| from + at) {
            from = self.end(at);
            if others.iter().all(|word| word.find(&text[self.start(at)..from]).is_some()) {
                hits.push(Hit(at));
            }
        }
        hits
    }

    pub fn id(&self, Hit(at): Hit) -> &str {
        id_of(&self.0[self.start(at)..])
    }

    /// The line with this id, or an empty range where it would be.
    fn place(&self, id: &str) -> Range<usize> {
        let mut within = 0..self.0.len();
        while !within.is_empty() {
            let middle = within.start.midpoint(within.end);
            let line = self.start(middle)..self.end(middle);
            match self.id(Hit(middle)).cmp(id) {
                std::cmp::Ordering::Less => within.start = line.end,
                std::cmp::Ordering::Equal => return line,
                std::cmp::Ordering::Greater => within.end = line.start,
            }
        }
        within
    }

    fn start(&self, at: usize) -> usize {
        memrchr(b'\n', &self.0.as_bytes()[..at]).map_or(0, |end| end + 1)
    }

    fn end(&self, at: usize) -> usize {
        memchr(b'\n', &self.0.as_bytes()[at..]).map_or(self.0.len(), |end| at + end + 1)
    }
}

fn id_of(line: &str) -> &str {
    line.split('\t').next().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use proptest::collection::{btree_map, vec};
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed, TestRunner};

    use super::*;

    #[test]
    fn it_finds_what_a_look_at_each_customer_would() {
        let edits = vec(btree_map("[abAß é]{1,3}", "[abS É]{0,5}", 0..12), 1..4);
        let config = Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
        TestRunner::new(config)
            .run(&(edits, vec("[absé]{1,2}", 1..3)), |(edits, words)| {
                let (mut directory, mut names) = (Directory::default(), BTreeMap::new());
                for edit in edits {
                    let lines = edit.iter().map(|(id, name)| Line::new(id, name, "")).collect();
                    directory = directory.with(lines).unwrap_or(directory);
                    names.extend(edit);
                }
                names.retain(|id, name| words.iter().all(|word| fold_case(&format!("{id} {name}")).contains(word)));
                let found: Vec<_> = directory.search(&words).into_iter().map(|hit| directory.id(hit)).collect();
                prop_assert_eq!(found, names.keys().collect::<Vec<_>>());
                Ok(())
            })
            .unwrap();
    }
}
