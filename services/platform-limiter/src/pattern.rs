//! Paths, the patterns that match them, and an index whose look-ups do not slow with the number of patterns.

use std::collections::HashMap;

use percent_encoding::percent_decode;
use snug_runtime::{Error, Result, text};

const MAX_PATTERN_BYTES: usize = 1024;

/// A path as a backend would take it, however it was spelled. It need not be UTF-8.
pub struct Path(Vec<u8>);

impl Path {
    pub fn new(target: &[u8]) -> Self {
        let mut path = target.split(|byte| matches!(byte, b'?' | b'#')).next().unwrap_or_default();
        if !path.starts_with(b"/")
            && let Some(at) = path.windows(3).position(|three| three == b"://")
        {
            path = path[at + 3..].splitn(2, |&byte| byte == b'/').nth(1).unwrap_or_default();
        }
        Self(percent_decode(path).collect())
    }

    pub fn segments(&self) -> Vec<&[u8]> {
        let mut segments = Vec::with_capacity(8);
        for segment in self.0.split(|&byte| byte == b'/') {
            match segment {
                b"" | b"." => {}
                b".." => _ = segments.pop(),
                _ => segments.push(segment),
            }
        }
        segments
    }
}

#[derive(Clone, PartialEq)]
enum Segment {
    Literal(Vec<u8>),
    Any,
    Rest,
}

/// Two spellings of one pattern are equal.
#[derive(Clone, PartialEq)]
pub struct Pattern(Vec<Segment>);

impl Pattern {
    pub fn new(endpoint: &str) -> Result<Self> {
        text::name("endpoint", endpoint, MAX_PATTERN_BYTES)?;
        let wrong = |why| Error::invalid(format!("endpoint {endpoint:?} {why}"));
        if !endpoint.starts_with('/') || endpoint.contains(['?', '#']) {
            return Err(wrong("must be a path that starts with /, without a query"));
        }
        let path = Path::new(endpoint.as_bytes());
        let segments = path.segments();
        let segment = |(index, text): (usize, &&[u8])| match *text {
            b"*" | [b'{', .., b'}'] => Ok(Segment::Any),
            b"**" if index + 1 == segments.len() => Ok(Segment::Rest),
            _ if text.iter().any(|byte| b"*{}".contains(byte)) => {
                Err(wrong("may have * or {name} only as a whole segment, and ** only as the last"))
            }
            _ => Ok(Segment::Literal(text.to_vec())),
        };
        segments.iter().enumerate().map(segment).collect::<Result<_>>().map(Self)
    }

    pub fn matches(&self, path: &[&[u8]]) -> bool {
        let mut path = path.iter();
        for segment in &self.0 {
            match (segment, path.next()) {
                (Segment::Rest, _) => return true,
                (Segment::Any, Some(_)) => {}
                (Segment::Literal(wanted), Some(found)) if wanted == found => {}
                _ => return false,
            }
        }
        path.next().is_none()
    }
}

/// A tree of segments.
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
    pub fn insert(&mut self, pattern: &Pattern, value: T) {
        let mut node = self;
        for segment in &pattern.0 {
            node = match segment {
                Segment::Literal(text) => node.literal.entry(text.clone()).or_default(),
                Segment::Any => node.any.get_or_insert_default(),
                Segment::Rest => return node.rest.push(value),
            };
        }
        node.exact.push(value);
    }

    pub fn each_match<'a>(&'a self, path: &[&[u8]], visit: &mut impl FnMut(&'a T)) {
        self.rest.iter().for_each(&mut *visit);
        let Some((first, path)) = path.split_first() else { return self.exact.iter().for_each(visit) };
        for child in self.literal.get(*first).into_iter().chain(self.any.as_deref()) {
            child.each_match(path, visit);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_matches_however_the_path_is_spelled() {
        for (pattern, path, wanted) in [
            ("/a/*/c", &b"/a/b/c"[..], true),
            ("/a/{id}/c", b"//a/./x/../\xff/%63/?q=/d#e", true),
            ("/a/*/c", b"/../a/b%2Fc", true),
            ("/a/*/c", b"https://host:1/a/b/c", true),
            ("/a/*/c", b"/a/b/%2e%2e/b/c", true),
            ("/a/*/c", b"/a/c", false),
            ("/a/*/c", b"/a/b/c/d", false),
            ("/a/*/c", b"/a/b/C", false),
            ("/a/*/c", b"/a/b/%2563", false),
            ("/a/**", b"/a", true),
            ("/a/**", b"/a/b/c", true),
            ("/a/**", b"/ab", false),
            ("/é/", b"/%C3%A9", true),
            ("/", b"", true),
        ] {
            let parsed = Pattern::new(pattern).unwrap();
            let path_of = Path::new(path);
            let mut index = Index::default();
            let mut found = false;
            index.insert(&parsed, ());
            index.each_match(&path_of.segments(), &mut |()| found = true);
            assert_eq!(
                (parsed.matches(&path_of.segments()), found),
                (wanted, wanted),
                "{pattern} {}",
                path.escape_ascii()
            );
        }
    }

    #[test]
    fn a_pattern_that_could_never_match_as_meant_is_refused() {
        for pattern in ["", "a/b", "/a?x=1", "/a/b*", "/a/**/b", "/a/{id}.json"] {
            assert!(Pattern::new(pattern).is_err(), "{pattern}");
        }
    }
}
