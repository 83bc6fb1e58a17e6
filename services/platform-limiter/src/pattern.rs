//! The patterns of rules and custom limits.

use snug_api::{Error, Result, text};

use crate::method::Methods;
use crate::path::{MAX_SEGMENTS, Path};

pub const MAX_PATTERN_BYTES: usize = 1024;
const _: () = assert!(MAX_PATTERN_BYTES / 2 < MAX_SEGMENTS);

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Segment {
    Literal(Vec<u8>),
    Any,
    Rest,
}

/// Two spellings of one pattern are equal, unless their paths differ in letter case.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Pattern {
    pub methods: Methods,
    pub segments: Vec<Segment>,
}

impl Pattern {
    pub fn new(endpoint: &str) -> Result<Self> {
        text::name("endpoint", endpoint, MAX_PATTERN_BYTES)?;
        let wrong = |why: &str| Error::invalid(format!("endpoint {endpoint:?} {why}"));
        let (list, path) = endpoint.split_at(endpoint.find('/').unwrap_or(endpoint.len()));
        if path.is_empty() || path.contains(['?', '#']) || !(list.is_empty() || list.ends_with(' ')) {
            return Err(wrong("must be a path that starts with /, without a query, after any methods and a space"));
        }
        let methods = if list.is_empty() { Ok(Methods::ANY) } else { Methods::new(list) };
        let methods = methods.map_err(|word| {
            wrong(&format!("names {word:?}, which is no HTTP method; write them as in PUT,PATCH /a"))
        })?;

        let path = Path::new(path.as_bytes());
        let texts = path.segments();
        let segment = |(index, text): (usize, &&[u8])| match *text {
            b"*" | [b'{', .., b'}'] => Ok(Segment::Any),
            b"**" if index + 1 == texts.len() => Ok(Segment::Rest),
            _ if text.iter().any(|byte| b"*{}".contains(byte)) => {
                Err(wrong("may have * or {name} only as a whole segment, and ** only as the last"))
            }
            _ => Ok(Segment::Literal(text.to_vec())),
        };
        Ok(Self { methods, segments: texts.iter().enumerate().map(segment).collect::<Result<_>>()? })
    }

    /// Whether it matches this one reading of a path, letter for letter.
    pub fn matches_exactly(&self, path: &[&[u8]]) -> bool {
        let mut path = path.iter();
        for segment in &self.segments {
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::method::Method;

    #[test]
    fn a_pattern_that_could_never_match_as_meant_is_refused() {
        let paths = ["", "a/b", "/a?x=1", "/a/b*", "/a/**/b", "/a/{id}.json"];
        let methods = ["POST", "POST/a", "POST a", " /a", "PSOT /a", "GET, /a", "GET POST /a", "* /a"];
        for pattern in paths.into_iter().chain(methods) {
            assert!(Pattern::new(pattern).is_err(), "{pattern}");
        }
    }

    #[test]
    fn a_pattern_takes_the_methods_that_it_names() {
        for (pattern, wanted) in [
            ("/a b", "GET HEAD PUT put PATCH BREW"),
            ("GET /a", "GET HEAD"),
            ("HEAD /a", "HEAD"),
            ("put, PATCH  /a", "PUT put PATCH"),
        ] {
            let methods = Pattern::new(pattern).unwrap().methods;
            let mut taken = vec!["GET", "HEAD", "PUT", "put", "PATCH", "BREW"];
            taken.retain(|name| methods.contains(Method::of_request(name)));
            assert_eq!(taken.join(" "), wanted);
        }
    }
}
