//! A tree of patterns' segments, in any letter case. Neither a look-up nor a change slows with the number of patterns.

use std::borrow::Cow;
use std::collections::HashMap;

use crate::pattern::{MAX_PATTERN_BYTES, Segment};

/// No letter is four times as long in another case, so a longer segment equals no literal.
const MAX_LITERAL_BYTES: usize = 4 * MAX_PATTERN_BYTES;

pub struct Index<T> {
    literal: HashMap<Vec<u8>, Index<T>>,
    any: Option<Box<Index<T>>>,
    /// Values whose pattern ends here, and those whose pattern has `**` here.
    exact: Vec<T>,
    rest: Vec<T>,
}

impl<T> Default for Index<T> {
    fn default() -> Self {
        Self { literal: HashMap::new(), any: None, exact: Vec::new(), rest: Vec::new() }
    }
}

impl<T> Index<T> {
    pub fn is_empty(&self) -> bool {
        self.literal.is_empty() && self.any.is_none() && self.exact.is_empty() && self.rest.is_empty()
    }

    /// Changes the values of one pattern, and drops the branches that this leaves empty.
    pub fn edit(&mut self, pattern: &[Segment], change: impl FnOnce(&mut Vec<T>)) {
        match pattern {
            [] => change(&mut self.exact),
            [Segment::Rest, ..] => change(&mut self.rest),
            [Segment::Any, tail @ ..] => {
                self.any.get_or_insert_default().edit(tail, change);
                self.any.take_if(|child| child.is_empty());
            }
            [Segment::Literal(text), tail @ ..] => {
                let key = fold_case(text);
                let child = self.literal.entry(key.to_vec()).or_default();
                child.edit(tail, change);
                if child.is_empty() {
                    self.literal.remove(&*key);
                }
            }
        }
    }

    /// Goes down a level at a time, so that each segment is folded once, and each node visited once at most.
    pub fn each_match<'a>(&'a self, path: &[&[u8]], mut visit: impl FnMut(&'a T)) {
        let mut level = vec![self];
        let mut next = Vec::new();
        for segment in path {
            let key = (segment.len() <= MAX_LITERAL_BYTES).then(|| fold_case(segment));
            for node in level.drain(..) {
                node.rest.iter().for_each(&mut visit);
                next.extend(key.as_deref().and_then(|key| node.literal.get(key)));
                next.extend(node.any.as_deref());
            }
            if next.is_empty() {
                return;
            }
            std::mem::swap(&mut level, &mut next);
        }
        level.into_iter().flat_map(|node| node.rest.iter().chain(&node.exact)).for_each(visit);
    }
}

/// Through both cases, so that `ẞ`, `ß` and `SS` meet, and both sigmas. Bytes that are not UTF-8 stay.
fn fold_case(text: &[u8]) -> Cow<'_, [u8]> {
    if text.iter().all(|byte| byte.is_ascii() && !byte.is_ascii_uppercase()) {
        return text.into();
    }
    let mut folded = Vec::with_capacity(text.len());
    for chunk in text.utf8_chunks() {
        let upper = chunk.valid().to_lowercase().to_uppercase();
        folded.extend(upper.chars().flat_map(char::to_lowercase).collect::<String>().bytes());
        folded.extend(chunk.invalid());
    }
    folded.into()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::path::Path;
    use crate::pattern::Pattern;

    #[derive(Debug, PartialEq)]
    enum Meets {
        Plainly,
        OnSomeServer,
        Never,
    }

    fn meets(pattern: &str, path: &[u8]) -> Meets {
        let pattern = Pattern::new(pattern).unwrap();
        let path = Path::new(path);
        let mut index = Index::default();
        let mut found = false;
        index.edit(&pattern.segments, |values| values.push(()));
        path.readings().for_each(|reading| index.each_match(&reading, |()| found = true));
        index.edit(&pattern.segments, Vec::clear);
        assert!(index.is_empty());
        match (pattern.matches_exactly(&path.segments()), found) {
            (true, true) => Meets::Plainly,
            (false, true) => Meets::OnSomeServer,
            (false, false) => Meets::Never,
            (true, false) => panic!("the plain reading is one of the readings"),
        }
    }

    #[test]
    fn a_pattern_matches_however_the_path_is_spelled() {
        use Meets::*;
        for (pattern, path, wanted) in [
            ("/a/*/c", &b"/a/b/c"[..], Plainly),
            ("/a/{id}/c", b"//a/./x/../\xff/%63/?q=/d#e", Plainly),
            ("/a/*/c", b"/../a/b%2Fc", Plainly),
            ("/a/*/c", b"https://host:1/a/b/c", Plainly),
            ("/a/*/c", b"/a/b/%2e%2e/b/c", Plainly),
            ("/a/**", b"/a", Plainly),
            ("/a/**", b"/a/b/c", Plainly),
            ("/é/", b"/%C3%A9", Plainly),
            ("/a;v=1", b"/a%3Bv=1", Plainly),
            ("/", b"", Plainly),
            ("/a/*/c", b"/a/b/C", OnSomeServer),
            ("/A", b"/%61", OnSomeServer),
            ("/é/straße/k", "/É/STRASSE/\u{212a}".as_bytes(), OnSomeServer),
            ("/%FFa", b"/\xffA", OnSomeServer),
            ("/a/b", b"/a;x=1/;y/b;", OnSomeServer),
            ("/a/b", b"/a/x/..;/b", OnSomeServer),
            ("/a/b", b"/a%2Fb;x%2Fy", OnSomeServer),
            ("/a/b", b"/a%3Bx%2Fb", OnSomeServer),
            ("/a/*", b"/a/b%2fc", OnSomeServer),
            ("/a/*/c", b"/A/..%2F..%2Fb/c;x", OnSomeServer),
            ("/a/*/c", b"/a/../c", OnSomeServer),
            ("/a/*/c", b"/a/c", Never),
            ("/a/*/c", b"/a/b/c/d", Never),
            ("/a/*/c", b"/a/b/%2563", Never),
            ("/a/b", b"/a%252Fb", Never),
            ("/a/b", b"/a/b/../c", Never),
            ("/a/**", b"/ab", Never),
        ] {
            assert_eq!(meets(pattern, path), wanted, "{pattern} {}", path.escape_ascii());
        }
    }

    #[test]
    fn depth_neither_hides_a_path_nor_makes_it_match() {
        let there_and_back = format!("/a{}{}/b", "/x".repeat(9000), "/..".repeat(9000));
        assert_eq!(meets("/a/b", there_and_back.as_bytes()), Meets::Plainly);
        let deepest = "/*".repeat(MAX_PATTERN_BYTES / 2);
        for (depth, wanted) in [(511, Meets::Never), (512, Meets::Plainly), (513, Meets::Never), (9000, Meets::Never)] {
            assert_eq!(meets(&deepest, "/x".repeat(depth).as_bytes()), wanted);
        }
    }
}
