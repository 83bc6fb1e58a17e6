//! The files that verbs read.

use std::fs::File;
use std::io::{Read, stdin};
use std::os::fd::AsFd;
use std::path::Path;

use anyhow::{Context, Result};
use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;

/// `-` is standard input, which `/dev/stdin` cannot open where it is a socket, as under Node.js.
pub fn open(path: &Path) -> Result<File> {
    let file = if path == "-" { stdin().as_fd().try_clone_to_owned().map(File::from) } else { File::open(path) };
    file.with_context(|| format!("cannot open {}", path.display()))
}

/// A byte-order mark beats `encoding`. With neither, the bytes pass as they are, for the caller to check.
pub fn decoded(bytes: impl Read, encoding: Option<&'static Encoding>) -> impl Read {
    DecodeReaderBytesBuilder::new().encoding(encoding).bom_override(true).utf8_passthru(encoding.is_none()).build(bytes)
}
