//! Streams the rows of CSV.

use std::io::{BufRead, Cursor, Read};

use anyhow::{Result, anyhow, bail};
use csv::{ByteRecord, Reader, ReaderBuilder};

use super::header::{Header, MAX_TITLE_LINES};
use super::place::Place;
use super::row::{Entry, NOT_UTF8, Sink, UNSENT, unmarked};

/// A last line of our own. If it does not arrive as a row, an open quote has swallowed it.
const END: &str = "\0end";

pub fn reader<R: Read>(text: R, delimiter: u8) -> Reader<R> {
    ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(text)
}

/// `text` starts with the header.
pub fn read(text: impl BufRead, delimiter: u8, first_line: u64, sink: &mut Sink) -> Result<()> {
    let place = Place::new(first_line);
    let mut reader = reader(place.follow(text.chain(Cursor::new(format!("\n{END}\n"))), b"\r\n"), delimiter);
    let mut record = ByteRecord::new();
    let mut table = Table { header: None, max_titles: MAX_TITLE_LINES.min(first_line as usize - 1), found: Vec::new() };
    loop {
        let next = match next_record(&mut reader, &place, &mut record) {
            Ok(true) => table.take(place.line(), &record),
            Ok(false) => Ok(Next::End),
            Err(error) => Err(error),
        };
        if matches!(next, Ok(Next::Hold)) {
            continue;
        }
        for (line, entry) in table.found.drain(..) {
            if sink(line, entry)?.is_break() {
                return Ok(());
            }
        }
        if next.map_err(|why| anyhow!("line {}: {why}; {UNSENT}", place.line()))? == Next::End {
            return Ok(());
        }
    }
}

/// Returns whether there was one.
fn next_record(reader: &mut Reader<impl Read>, place: &Place, record: &mut ByteRecord) -> Result<bool> {
    place.next_row();
    match reader.read_byte_record(record) {
        Err(error) if !place.is_too_long() => Err(error.into()),
        Ok(true) if record.as_slice() == END.as_bytes() => Ok(false),
        Ok(true) if !record.as_slice().ends_with(format!("{END}\n").as_bytes()) => Ok(true),
        _ => bail!("a quote here is never closed, or the row is over 1 MiB"),
    }
}

/// What to do with the entries that have been found.
#[derive(PartialEq)]
enum Next {
    /// They are a title if a header follows.
    Hold,
    Send,
    End,
}

struct Table {
    header: Option<Header>,
    /// A later header can have as many lines above it as the first had.
    max_titles: usize,
    found: Vec<(u64, Entry)>,
}

impl Table {
    fn take(&mut self, line: u64, record: &ByteRecord) -> Result<Next> {
        let values: Result<Vec<_>, _> = record.iter().map(str::from_utf8).collect();
        match (values, &self.header) {
            (Err(_), None) => bail!(NOT_UTF8),
            (Err(_), Some(_)) => self.found.push((line, Entry::Unreadable(anyhow!(NOT_UTF8)))),
            (Ok(values), _) if values.iter().all(|value| unmarked(value).trim().is_empty()) => return Ok(Next::Hold),
            (Ok(values), Some(header)) if !header.is_repeated_by(&values)? => {
                self.found.push((line, header.row(&values).into()));
                if self.found.len() <= self.max_titles && header.could_be_title(&values) {
                    return Ok(Next::Hold);
                }
            }
            (Ok(values), _) => {
                self.header = Some(Header::new(&values));
                self.found.iter_mut().for_each(|(_, entry)| *entry = Entry::Title);
            }
        }
        Ok(Next::Send)
    }
}
