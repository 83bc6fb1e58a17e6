//! Follows a parser through a file, to say on which line a row starts and to bound the row's size.

use std::cell::Cell;
use std::io::{self, BufRead, Read};

use super::row::MAX_ROW_BYTES;

/// Shared with the reader, which the parser owns.
pub struct Place {
    row_line: Cell<u64>,
    /// 0 until the row starts.
    row_bytes: Cell<usize>,
}

impl Place {
    pub fn new(line: u64) -> Self {
        Self { row_line: line.into(), row_bytes: 0.into() }
    }

    pub fn line(&self) -> u64 {
        self.row_line.get()
    }

    pub fn next_row(&self) {
        self.row_bytes.set(0);
    }

    pub fn is_too_long(&self) -> bool {
        self.row_bytes.get() > MAX_ROW_BYTES
    }

    /// `between_rows` are the bytes that start no row.
    pub fn follow<R>(&self, text: R, between_rows: &'static [u8]) -> Tracked<'_, R> {
        Tracked { text, place: self, between_rows, line: self.line(), previous: 0 }
    }
}

pub struct Tracked<'a, R> {
    text: R,
    place: &'a Place,
    between_rows: &'static [u8],
    line: u64,
    previous: u8,
}

impl<R: BufRead> Read for Tracked<'_, R> {
    /// Stops at each line's end, so that a parser's buffer holds nothing of the next row.
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let Place { row_line, row_bytes } = self.place;
        if self.place.is_too_long() {
            return Err(io::Error::other("the row is over 1 MiB"));
        }
        let mut length = 0;
        for (slot, &byte) in into.iter_mut().zip(self.text.fill_buf()?) {
            if row_bytes.get() == 0 {
                row_line.set(self.line);
            }
            if row_bytes.get() > 0 || !self.between_rows.contains(&byte) {
                row_bytes.set(row_bytes.get() + 1);
            }
            self.line += u64::from(byte == b'\r' || (byte == b'\n' && self.previous != b'\r'));
            self.previous = byte;
            *slot = byte;
            length += 1;
            if matches!(byte, b'\r' | b'\n') {
                break;
            }
        }
        self.text.consume(length);
        Ok(length)
    }
}
