//! The versions of what can be edited, and HTTP's lists of them (RFC 9110, 8.8.3 and 13.1).

use serde::Serialize;
use sha2::{Digest, Sha256};

/// One version of a thing. It is derived from what is stored, so every replica gives the same.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Etag(String);

impl Etag {
    /// `version` differs after every edit: the time of the last one, say, or the thing itself.
    pub fn of(version: &impl Serialize) -> Self {
        let json = serde_json::to_vec(version).expect("a version has only text for keys");
        Self(hex::encode(&Sha256::digest(json)[..8]))
    }
}

impl From<Etag> for String {
    fn from(etag: Etag) -> Self {
        etag.0
    }
}

/// The value of `If-Match` or `If-None-Match`.
#[derive(Clone)]
pub(crate) enum Etags {
    Any,
    Listed { strong: Vec<Etag>, weak: Vec<Etag> },
}

impl Etags {
    /// A tag may lack its quotes, as it does in a message. What is malformed matches nothing.
    pub fn parse(text: &str) -> Self {
        if text.trim() == "*" {
            return Self::Any;
        }
        let (mut strong, mut weak) = (Vec::new(), Vec::new());
        let mut is_quoted = false;
        let ends_a_tag = |letter: char| {
            is_quoted ^= letter == '"';
            letter == ',' && !is_quoted
        };
        for tag in text.split(ends_a_tag).map(str::trim) {
            let (list, tag) = tag.strip_prefix("W/").map_or((&mut strong, tag), |tag| (&mut weak, tag));
            let unquoted = tag.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
            list.push(Etag(unquoted.unwrap_or(tag).to_owned()));
        }
        Self::Listed { strong, weak }
    }

    pub fn match_strongly(&self, current: &Etag) -> bool {
        match self {
            Self::Any => true,
            Self::Listed { strong, .. } => strong.contains(current),
        }
    }

    pub fn match_weakly(&self, current: &Etag) -> bool {
        self.match_strongly(current) || matches!(self, Self::Listed { weak, .. } if weak.contains(current))
    }
}

#[test]
fn a_list_is_read_as_http_has_it() {
    let current = Etag("abc".into());
    for (text, strongly, weakly) in [
        ("*", true, true),
        (r#""abc""#, true, true),
        ("abc", true, true),
        (r#""x", , W/"y" ,"abc""#, true, true),
        (r#"W/"abc""#, false, true),
        (r#""x,abc,y""#, false, false),
        (r#""ABC""#, false, false),
        (r#""abc"#, false, false),
        (r#""*""#, false, false),
        ("", false, false),
    ] {
        let etags = Etags::parse(text);
        assert_eq!((etags.match_strongly(&current), etags.match_weakly(&current)), (strongly, weakly), "{text}");
    }
}
