//! Counts a protobuf message's lists and maps without decoding it. Two bytes can decode to an entry of two hundred.

use std::fmt;
use std::ops::Range;

use prost::encoding::{DecodeContext, WireType, decode_key, decode_varint, skip_field};
use prost_reflect::{FieldDescriptor, Kind, MessageDescriptor};

use crate::{bounded, options};

/// Where a message has lists and maps, at any depth.
pub struct Shape {
    fields: Vec<Field>,
    /// How many of those there are.
    counters: usize,
}

/// A list, a map, or a message that holds one.
struct Field {
    descriptor: FieldDescriptor,
    number: u32,
    list: Option<List>,
    inside: Shape,
    /// Which of the parent's counters are those of `inside`.
    counters: Range<usize>,
}

struct List {
    max: usize,
    counter: usize,
    /// One record may hold many entries.
    packable: bool,
}

#[derive(Default)]
pub struct Entries {
    /// Of lists that are in no other list, such as a batch's events.
    pub outer: usize,
    /// Of the lists in those entries.
    pub inner: usize,
}

pub enum Misfit {
    Malformed,
    Overlong { field: String, max: usize },
}

impl Shape {
    /// No message of the contracts contains itself.
    pub fn of(message: &MessageDescriptor) -> Self {
        let mut shape = Self { fields: Vec::new(), counters: 0 };
        for descriptor in message.fields() {
            let inside = match descriptor.kind() {
                Kind::Message(message) => Self::of(&message),
                _ => Self { fields: Vec::new(), counters: 0 },
            };
            let counters = shape.counters..shape.counters + inside.counters;
            let list = (descriptor.is_list() || descriptor.is_map()).then(|| List {
                max: options::max_entries(&descriptor),
                counter: counters.end,
                packable: descriptor.is_packed(),
            });
            shape.counters = counters.end + usize::from(list.is_some());
            if list.is_some() || !counters.is_empty() {
                shape.fields.push(Field { number: descriptor.number(), descriptor, list, inside, counters });
            }
        }
        shape
    }

    /// Stops at the first entry too many.
    pub fn count(&self, message: &[u8]) -> Result<Entries, Misfit> {
        let mut entries = Entries::default();
        if self.counters > 0 {
            self.walk(message, &mut vec![0; self.counters], false, &mut entries)?;
        }
        Ok(entries)
    }

    fn walk(&self, mut bytes: &[u8], counts: &mut [usize], in_list: bool, all: &mut Entries) -> Result<(), Misfit> {
        while !bytes.is_empty() {
            let (number, wire_type) = decode_key(&mut bytes)?;
            let Some(field) = self.fields.iter().find(|field| field.number == number) else {
                skip_field(wire_type, number, &mut bytes, DecodeContext::default())?;
                continue;
            };
            let packable = field.list.as_ref().is_some_and(|list| list.packable);
            let content = match wire_type {
                WireType::LengthDelimited => delimited(&mut bytes)?,
                WireType::Varint if packable => decode_varint(&mut bytes).map(|_| &[0][..])?,
                _ => return Err(Misfit::Malformed),
            };
            if let Some(list) = &field.list {
                // The contracts' packed numbers are all varints, whose last byte alone is under 128.
                let added = if packable { content.iter().filter(|&&byte| byte < 128).count() } else { 1 };
                *(if in_list { &mut all.inner } else { &mut all.outer }) += added;
                counts[list.counter] += added;
                if counts[list.counter] > list.max {
                    return Err(Misfit::Overlong { field: field.descriptor.name().to_owned(), max: list.max });
                }
                // Each entry starts afresh. A single message that is sent twice is merged, so its counts go on.
                counts[field.counters.clone()].fill(0);
            }
            if !field.counters.is_empty() {
                field.inside.walk(
                    content,
                    &mut counts[field.counters.clone()],
                    in_list || field.list.is_some(),
                    all,
                )?;
            }
        }
        Ok(())
    }
}

fn delimited<'a>(bytes: &mut &'a [u8]) -> Result<&'a [u8], Misfit> {
    let length = usize::try_from(decode_varint(bytes)?).map_err(|_| Misfit::Malformed)?;
    bytes.split_off(..length).ok_or(Misfit::Malformed)
}

impl From<prost::DecodeError> for Misfit {
    fn from(_: prost::DecodeError) -> Self {
        Self::Malformed
    }
}

impl fmt::Display for Misfit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Malformed => f.write_str("the message is not valid protobuf"),
            Self::Overlong { field, max } => write!(f, "{field}: {}", bounded::excess(*max)),
        }
    }
}
