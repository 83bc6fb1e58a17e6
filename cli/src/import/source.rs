//! The bytes of a file or a pipe, which are read twice: to see what columns there are, and to send the rows.

use std::fs::File;
use std::io::{self, Cursor, Read, Seek, SeekFrom};
use std::path::Path;

use anyhow::{Context, Result};
use flate2::read::MultiGzDecoder;
use indicatif::ProgressBar;

use super::replay::Replay;

pub const PIPE_PREVIEW_MIB: usize = 16;
const GZIP: [u8; 2] = [0x1f, 0x8b];

pub enum Source {
    File { file: File, start: u64 },
    Pipe(Replay<File>),
}

impl Source {
    pub fn open(path: &Path, progress: &ProgressBar) -> Result<Self> {
        let path = if path == "-" { Path::new("/dev/stdin") } else { path };
        let mut file = File::open(path).with_context(|| format!("cannot open {}", path.display()))?;
        let metadata = file.metadata()?;
        progress.set_length(metadata.len());
        if metadata.is_file() {
            Ok(Self::File { start: file.stream_position()?, file })
        } else {
            Ok(Self::Pipe(Replay::new(file, PIPE_PREVIEW_MIB << 20)))
        }
    }

    /// All of a file, or the start of a pipe.
    pub fn preview(&mut self) -> Result<Box<dyn Read + '_>> {
        match self {
            Self::File { file, .. } => unpacked(file),
            Self::Pipe(pipe) => unpacked(pipe),
        }
    }

    pub fn preview_was_cut(&self) -> bool {
        matches!(self, Self::Pipe(pipe) if pipe.is_full())
    }

    pub fn whole(self, progress: &ProgressBar) -> Result<Box<dyn Read>> {
        match self {
            Self::File { mut file, start } => {
                file.seek(SeekFrom::Start(start))?;
                unpacked(progress.wrap_read(file))
            }
            Self::Pipe(pipe) => unpacked(progress.wrap_read(pipe.resume_at(0))),
        }
    }
}

fn unpacked<'a>(mut bytes: impl Read + 'a) -> Result<Box<dyn Read + 'a>> {
    let mut magic = Vec::new();
    bytes.by_ref().take(2).read_to_end(&mut magic).context("cannot read the file")?;
    let is_gzip = magic == GZIP;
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
