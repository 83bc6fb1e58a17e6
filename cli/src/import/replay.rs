//! A stream whose start can be read more than once.

use std::io::{self, BufRead, Cursor, Read};

pub struct Replay<R> {
    stream: R,
    kept: Cursor<Vec<u8>>,
    limit: usize,
}

impl<R: Read> Replay<R> {
    /// It seems to end once it keeps `limit` bytes.
    pub fn new(stream: R, limit: usize) -> Self {
        Self { stream, kept: Cursor::default(), limit }
    }

    fn is_full(&self) -> bool {
        self.kept.get_ref().len() >= self.limit
    }

    pub fn position(&self) -> u64 {
        self.kept.position()
    }

    pub fn go_to(&mut self, position: u64) {
        self.kept.set_position(position);
    }

    /// Makes the present position the start.
    pub fn forget(&mut self) {
        let read = self.position() as usize;
        self.kept.get_mut().drain(..read);
        self.go_to(0);
    }

    /// All of the stream from `position` on.
    pub fn resume_at(mut self, position: u64) -> io::Chain<Cursor<Vec<u8>>, R> {
        self.go_to(position);
        self.kept.chain(self.stream)
    }
}

impl<R: Read> BufRead for Replay<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.kept.fill_buf()?.is_empty() && !self.is_full() {
            let mut chunk = [0; 8192];
            let length = self.stream.read(&mut chunk)?;
            self.kept.get_mut().extend(&chunk[..length]);
        }
        self.kept.fill_buf()
    }

    fn consume(&mut self, length: usize) {
        self.kept.consume(length);
    }
}

impl<R: Read> Read for Replay<R> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        self.fill_buf()?;
        self.kept.read(into)
    }
}
