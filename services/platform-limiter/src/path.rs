//! A request's path, and the ways in which servers read one.

use percent_encoding::percent_decode;

/// No pattern has this many segments, so those beyond it need only be counted.
pub const MAX_SEGMENTS: usize = 513;

/// Decoded, and without its query. It need not be UTF-8.
pub struct Path {
    decoded: Vec<u8>,
    pieces: Vec<Piece>,
}

/// What was sent between two slashes, as places in the decoded text.
struct Piece {
    start: usize,
    /// Its first `;` that was not escaped, or else its end.
    parameters: usize,
    end: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum EscapedSlash {
    Separates,
    InSegment,
}

#[derive(Clone, Copy, PartialEq)]
enum Parameters {
    Kept,
    CutBeforeDecoding,
    CutAfterDecoding,
}

#[derive(Clone, Copy, PartialEq)]
enum Dots {
    Resolved,
    /// A router that resolves nothing takes `..` for a name.
    Kept,
}

impl Path {
    pub fn new(target: &[u8]) -> Self {
        let mut path = before(before(target, b'?'), b'#');
        if !path.starts_with(b"/")
            && let Some(at) = path.windows(3).position(|three| three == b"://")
        {
            path = path[at + 3..].splitn(2, |&byte| byte == b'/').nth(1).unwrap_or_default();
        }
        let mut decoded = Vec::with_capacity(path.len());
        let mut pieces = Vec::with_capacity(8);
        for sent in path.split(|&byte| byte == b'/').filter(|sent| !sent.is_empty()) {
            let name = before(sent, b';');
            let start = decoded.len();
            decoded.extend(percent_decode(name));
            let parameters = decoded.len();
            decoded.extend(percent_decode(&sent[name.len()..]));
            pieces.push(Piece { start, parameters, end: decoded.len() });
        }
        Self { decoded, pieces }
    }

    /// The plain reading: decoded first, and then with `//`, `.` and `..` resolved.
    pub fn segments(&self) -> Vec<&[u8]> {
        self.read(EscapedSlash::Separates, Parameters::Kept, Dots::Resolved)
    }

    /// Every way in which a server might take it: 12 at most, and for most paths one.
    pub fn readings(&self) -> impl Iterator<Item = Vec<&[u8]>> {
        let slashes = self.choices(b'/', &[EscapedSlash::Separates, EscapedSlash::InSegment]);
        let parameters =
            self.choices(b';', &[Parameters::Kept, Parameters::CutBeforeDecoding, Parameters::CutAfterDecoding]);
        let dots = self.choices(b'.', &[Dots::Resolved, Dots::Kept]);
        slashes.flat_map(move |slash| {
            let dots = dots.clone();
            parameters.clone().flat_map(move |cut| dots.clone().map(move |dots| self.read(slash, cut, dots)))
        })
    }

    /// The choices all agree on a path that lacks `byte`.
    fn choices<T: Copy>(&self, byte: u8, all: &'static [T]) -> impl Iterator<Item = T> + Clone + use<T> {
        all.iter().copied().take(if self.decoded.contains(&byte) { all.len() } else { 1 })
    }

    fn read(&self, slash: EscapedSlash, parameters: Parameters, dots: Dots) -> Vec<&[u8]> {
        let mut segments = Vec::with_capacity(8);
        let mut depth: usize = 0;
        for piece in &self.pieces {
            let end = if parameters == Parameters::CutBeforeDecoding { piece.parameters } else { piece.end };
            let separates = |&byte: &u8| byte == b'/' && slash == EscapedSlash::Separates;
            for whole in self.decoded[piece.start..end].split(separates) {
                let segment = if parameters == Parameters::CutAfterDecoding { before(whole, b';') } else { whole };
                match (segment, dots) {
                    (b"", _) | (b".", Dots::Resolved) => {}
                    (b"..", Dots::Resolved) => {
                        depth = depth.saturating_sub(1);
                        segments.truncate(depth);
                    }
                    _ => {
                        depth += 1;
                        segments.extend((depth <= MAX_SEGMENTS).then_some(segment));
                    }
                }
            }
        }
        segments
    }
}

fn before(text: &[u8], end: u8) -> &[u8] {
    text.split(|&byte| byte == end).next().unwrap_or_default()
}
