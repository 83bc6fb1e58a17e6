//! HTTP methods, and the sets of them that a pattern can name.

/// HTTP's own, WebDAV's and the caches'. A pattern may name no other, since a misspelt method would limit nothing.
#[rustfmt::skip]
const NAMES: [&str; 24] = [
    "GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "TRACE", "CONNECT", "QUERY", "PURGE", "SEARCH",
    "COPY", "LOCK", "MKCOL", "MOVE", "PROPFIND", "PROPPATCH", "UNLOCK", "REPORT", "ACL", "MKCALENDAR", "LINK", "UNLINK",
];

/// A place in [`NAMES`], or one past it for any other method.
#[derive(Clone, Copy, PartialEq)]
pub struct Method(usize);

impl Method {
    const GET: Self = Self(0);
    const HEAD: Self = Self(1);
    pub const OPTIONS: Self = Self(6);
    const OTHER: Self = Self(NAMES.len());

    /// In any letter case, as some servers take it. No name means `GET`.
    pub fn of_request(name: &str) -> Self {
        if name.is_empty() { Self::GET } else { Self::named(name).unwrap_or(Self::OTHER) }
    }

    fn named(name: &str) -> Option<Self> {
        NAMES.iter().position(|known| known.eq_ignore_ascii_case(name)).map(Self)
    }

    fn bit(self) -> u32 {
        1 << self.0
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Methods(u32);

impl Methods {
    pub const ANY: Self = Self(u32::MAX);

    /// Reads a list such as `PUT,PATCH`. The error is the word that is no method.
    pub fn new(list: &str) -> Result<Self, &str> {
        list.split(',').map(str::trim).try_fold(Self(0), |methods, name| match Method::named(name).ok_or(name)? {
            Method::GET => Ok(Self(methods.0 | Method::GET.bit() | Method::HEAD.bit())),
            method => Ok(Self(methods.0 | method.bit())),
        })
    }

    pub fn contains(self, method: Method) -> bool {
        self.0 & method.bit() != 0
    }
}
