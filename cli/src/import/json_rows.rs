//! Streams the rows of JSON.

use std::io::{self, BufRead, BufReader, Read};
use std::iter::{self, Peekable};

use anyhow::{Result, anyhow, bail, ensure};
use serde_json::Value;

use super::place::Place;
use super::row::{Entry, NOT_UTF8, Row, Sink, UNSENT};
use crate::json::{Json, MAX_DEPTH, Unreadable};

/// With the bytes of the byte-order mark that each joined file can have brought.
const SPACE: &[u8] = " \t\r\n\u{feff}".as_bytes();
/// JSON has no such numbers, but Python writes them. The longer of two that end alike comes first.
const NOT_FINITE: [&[u8]; 3] = [b"NaN", b"-Infinity", b"Infinity"];

/// A line that is not JSON rejects only itself.
pub fn lines(text: impl BufRead, first_line: u64, sink: &mut Sink) -> Result<()> {
    let place = Place::new(first_line);
    let mut text = BufReader::new(place.follow(text, b"\r\n"));
    loop {
        place.next_row();
        let line = next_line(&mut text).map_err(|error| anyhow!("line {}: {error}; {UNSENT}", place.line()))?;
        if line.is_empty() {
            return Ok(());
        }
        for entry in entries(line.trim_ascii_end()).unwrap_or_else(|why| vec![Entry::Unreadable(why)]) {
            if sink(place.line(), entry)?.is_break() {
                return Ok(());
            }
        }
    }
}

/// A line has two where a file that ends in no line break was joined to another.
fn entries(line: &[u8]) -> Result<Vec<Entry>> {
    let mut bytes = line.iter().copied().map(io::Result::Ok).peekable();
    let mut entries = Vec::new();
    while let Some(byte) = bytes.next().transpose()? {
        if !SPACE.contains(&byte) {
            entries.push(entry(&value_text(byte, &mut bytes)?)?);
        }
    }
    Ok(entries)
}

/// No read of a followed text runs past a line's end.
fn next_line(text: &mut impl BufRead) -> io::Result<Vec<u8>> {
    let mut line = Vec::new();
    while !matches!(line.last(), Some(b'\r' | b'\n')) {
        let part = text.fill_buf()?;
        let length = part.len();
        if length == 0 {
            break;
        }
        line.extend(part);
        text.consume(length);
    }
    Ok(line)
}

/// Objects in any layout, in arrays or not. After what is not JSON, nothing says where the next one starts.
pub fn values(text: impl BufRead, first_line: u64, sink: &mut Sink) -> Result<()> {
    let place = Place::new(first_line);
    let stop = |why: anyhow::Error| anyhow!("line {}: {why}; {UNSENT}", place.line());
    let mut text = place.follow(text, b"");
    // One at a time, so that the place is never ahead.
    let next_byte = || {
        let mut byte = [0];
        text.read(&mut byte).map(|length| (length > 0).then_some(byte[0])).transpose()
    };
    let mut bytes = iter::from_fn(next_byte).peekable();
    let mut in_array = false;
    loop {
        place.next_row();
        match bytes.next().transpose().map_err(|error| stop(error.into()))? {
            None if in_array => bail!("line {}: the file is cut short, before the end of its array", place.line()),
            None => return Ok(()),
            Some(b'[') if !in_array => in_array = true,
            Some(b']') if in_array => in_array = false,
            Some(byte) if byte == b',' || SPACE.contains(&byte) => {}
            Some(byte) => {
                let entry = value_text(byte, &mut bytes).and_then(|text| entry(&text)).map_err(stop)?;
                if sink(place.line(), entry)?.is_break() {
                    return Ok(());
                }
            }
        }
    }
}

/// The value that starts with `first`, with quotes around each number that is not finite.
fn value_text(first: u8, rest: &mut Peekable<impl Iterator<Item = io::Result<u8>>>) -> Result<Vec<u8>> {
    let mut text = Vec::new();
    let (mut depth, mut in_string, mut is_escaped) = (0_usize, false, false);
    let mut next = Some(first);
    while let Some(byte) = next {
        text.push(byte);
        match byte {
            _ if is_escaped => is_escaped = false,
            b'"' => in_string = !in_string,
            _ if in_string => is_escaped = byte == b'\\',
            b'{' | b'[' => depth += 1,
            b'}' | b']' => depth = depth.saturating_sub(1),
            _ => {
                if let Some(word) = NOT_FINITE.iter().find(|word| text.ends_with(word)) {
                    text.insert(text.len() - word.len(), b'"');
                    text.push(b'"');
                }
            }
        }
        let is_whole = depth == 0
            && !in_string
            && (b"}]\"".contains(&byte) || matches!(rest.peek(), Some(Ok(b',' | b']' | b'\r' | b'\n'))));
        next = if is_whole { None } else { rest.next().transpose()? };
    }
    Ok(text)
}

/// The error is that the text is not JSON.
fn entry(text: &[u8]) -> Result<Entry> {
    // UTF-16 with no byte-order mark can pass for UTF-8.
    let text = str::from_utf8(text).ok().filter(|text| !text.contains('\0')).ok_or_else(|| anyhow!(NOT_UTF8))?;
    let no_object = || anyhow!("{:?} is not a JSON object", text.chars().take(40).collect::<String>());
    Ok(match Json::parse(text) {
        Ok(Json::Object(fields)) => Entry::Row(Row::of_json(fields)),
        Ok(_) => Entry::Unreadable(no_object()),
        Err(Unreadable::TooDeep) => Entry::Unreadable(anyhow!("it is nested over {MAX_DEPTH} deep")),
        Err(Unreadable::Malformed) => {
            ensure!(text.starts_with('{'), no_object());
            bail!("it is not valid JSON: {}", fault(text))
        }
    })
}

/// Reading into a `Value` gives the most exact reason.
fn fault(text: &str) -> String {
    match serde_json::from_str::<Value>(text) {
        Err(error) if !error.is_eof() => error.to_string().split(" at line ").take(1).collect(),
        _ => "its object is cut short, or goes on below, where `jq -c .` would put it on one line".into(),
    }
}
