//! The first lines of a file, which can be read again once it is known where the rows start.

use std::io::{BufRead, BufReader, Read};

use anyhow::{Context, Result, anyhow, ensure};

use super::csv_rows;
use super::replay::Replay;
use super::row::{MAX_ROW_BYTES, NOT_UTF8, fold};

const BOM: &[u8] = "\u{feff}".as_bytes();

pub struct Head<R> {
    text: Replay<R>,
    lines_read: u64,
}

pub struct Line {
    pub number: u64,
    /// Without a BOM or its end, and cut at [`MAX_ROW_BYTES`].
    pub bytes: Vec<u8>,
    position: u64,
}

impl<R: Read> Head<R> {
    pub fn new(text: R) -> Self {
        Self { text: Replay::new(text, 4 * MAX_ROW_BYTES), lines_read: 0 }
    }

    /// The first line that is not blank, after `skip` lines. None before it can be read again.
    pub fn first_line(&mut self, skip: u64) -> Result<Line> {
        loop {
            self.text.forget();
            let line = self.line()?.context("the file has no rows")?;
            if line.number > skip && !line.is_blank() {
                return Ok(line);
            }
            ensure!(line.bytes.len() < MAX_ROW_BYTES, "line {}: it is over 1 MiB long", line.number);
        }
    }

    /// The next that is not blank.
    pub fn next_line(&mut self) -> Result<Option<Line>> {
        loop {
            match self.line()? {
                Some(line) if line.is_blank() => {}
                line => return Ok(line),
            }
        }
    }

    /// The folded names of a header that starts on this line. A quoted one can run on past its end.
    pub fn names(&mut self, line: &Line, delimiter: u8) -> Result<Vec<String>> {
        let next = self.text.position();
        self.text.go_to(line.position);
        let mut record = csv::ByteRecord::new();
        csv_rows::reader(&mut self.text, delimiter).read_byte_record(&mut record)?;
        self.text.go_to(next);
        Ok(record.iter().map(|name| fold(&String::from_utf8_lossy(name))).collect())
    }

    pub fn resume_at(self, line: &Line) -> impl BufRead + use<R> {
        BufReader::new(self.text.resume_at(line.position))
    }

    fn line(&mut self) -> Result<Option<Line>> {
        let start = self.text.position();
        let mut bytes = Vec::new();
        for byte in self.text.by_ref().bytes().take(MAX_ROW_BYTES) {
            match byte? {
                b'\n' => break,
                b'\r' => {
                    let is_crlf = self.text.fill_buf()?.starts_with(b"\n");
                    self.text.consume(is_crlf.into());
                    break;
                }
                byte => bytes.push(byte),
            }
        }
        self.lines_read += 1;
        let marks = bytes.chunks(BOM.len()).take_while(|chunk| *chunk == BOM).count() * BOM.len();
        let line = Line { number: self.lines_read, bytes: bytes.split_off(marks), position: start + marks as u64 };
        Ok((self.text.position() > start).then_some(line))
    }
}

impl Line {
    pub fn text(&self) -> Result<&str> {
        ensure!(self.bytes.len() < MAX_ROW_BYTES, "line {}: it is over 1 MiB long", self.number);
        let text = str::from_utf8(&self.bytes).ok().filter(|text| !text.contains('\0'));
        text.ok_or_else(|| anyhow!("line {}: {NOT_UTF8}", self.number))
    }

    fn is_blank(&self) -> bool {
        self.text().is_ok_and(|text| text.chars().all(|c| c.is_whitespace() || ",;\"".contains(c)))
    }
}
