//! The text of a file or a pipe, which is read twice: to see what columns there are, and to send the rows.

use std::fs::File;
use std::io::{self, Cursor, Read, Seek, SeekFrom, Write};
use std::path::Path;

use anyhow::{Context, Result, bail};
use encoding_rs::Encoding;
use flate2::read::MultiGzDecoder;
use indicatif::ProgressBar;
use tempfile::SpooledTempFile;

use crate::input;

/// More of a pipe than this is kept in a temporary file.
const MAX_KEPT_IN_MEMORY: usize = 16 << 20;
const GZIP: &[u8] = b"\x1f\x8b";
/// By their first bytes. Each would otherwise be taken for text in some other encoding.
const NOT_TEXT: [(&[u8], &str); 6] = [
    (b"PK\x03\x04", "a workbook or a zip archive; save it as CSV, or unpack it"),
    (b"\xd0\xcf\x11\xe0", "a workbook; save it as CSV"),
    (b"PAR1", "Parquet; save it as CSV"),
    (b"\x28\xb5\x2f\xfd", "compressed with zstd; unpack it"),
    (b"\xfd7zX", "compressed with xz; unpack it"),
    (b"BZh9", "compressed with bzip2; unpack it"),
];

pub struct Source {
    bytes: Bytes,
    encoding: Option<&'static Encoding>,
}

enum Bytes {
    /// Both readings stop at `length`, so that they see the same rows of a file that grows.
    File {
        file: File,
        start: u64,
        length: u64,
    },
    Pipe(Pipe),
}

impl Source {
    pub fn open(path: &Path, encoding: Option<&'static Encoding>, progress: &ProgressBar) -> Result<Self> {
        let mut file = input::open(path)?;
        let metadata = file.metadata()?;
        progress.set_length(metadata.len());
        let bytes = if metadata.is_file() {
            let start = file.stream_position()?;
            Bytes::File { file, start, length: metadata.len().saturating_sub(start) }
        } else {
            Bytes::Pipe(Pipe { rest: file, kept: SpooledTempFile::new(MAX_KEPT_IN_MEMORY) })
        };
        Ok(Self { bytes, encoding })
    }

    /// The first reading, which may stop anywhere.
    pub fn preview(&mut self) -> Result<impl Read> {
        let bytes = match &mut self.bytes {
            Bytes::File { file, length, .. } => unpacked(file.take(*length)),
            Bytes::Pipe(pipe) => unpacked(pipe),
        };
        Ok(input::decoded(bytes?, self.encoding))
    }

    pub fn whole(self, progress: &ProgressBar) -> Result<impl Read + use<>> {
        let bytes = match self.bytes {
            Bytes::File { mut file, start, length } => {
                file.seek(SeekFrom::Start(start))?;
                unpacked(progress.wrap_read(file.take(length)))
            }
            Bytes::Pipe(Pipe { rest, mut kept }) => {
                kept.rewind()?;
                unpacked(progress.wrap_read(kept.chain(rest)))
            }
        };
        Ok(input::decoded(bytes?, self.encoding))
    }
}

/// Keeps what is read from it.
struct Pipe {
    rest: File,
    kept: SpooledTempFile,
}

impl Read for Pipe {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let length = self.rest.read(into)?;
        let kept = self.kept.write_all(&into[..length]);
        kept.map_err(|error| io::Error::other(format!("the pipe cannot be kept in TMPDIR ({error})")))?;
        Ok(length)
    }
}

fn unpacked<'a>(mut bytes: impl Read + 'a) -> Result<Box<dyn Read + 'a>> {
    let mut magic = Vec::new();
    bytes.by_ref().take(4).read_to_end(&mut magic).context("cannot read the file")?;
    if let Some((_, what)) = NOT_TEXT.iter().find(|(start, _)| magic == *start) {
        bail!("the file is {what}");
    }
    let is_gzip = magic.starts_with(GZIP);
    let bytes = Cursor::new(magic).chain(bytes);
    Ok(if is_gzip { Box::new(Gzip(MultiGzDecoder::new(bytes))) } else { Box::new(bytes) })
}

/// Says what is at fault, which the decoder's errors do not.
struct Gzip<R>(MultiGzDecoder<R>);

impl<R: Read> Read for Gzip<R> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        self.0.read(into).map_err(|error| io::Error::other(format!("the gzip file is cut short or damaged ({error})")))
    }
}
