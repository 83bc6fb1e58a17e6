//! Streams the rows of JSON Lines or of a JSON array.

use std::fmt;
use std::io::{self, BufRead, BufReader};

use anyhow::{Result, anyhow, bail};
use serde::Deserializer;
use serde::de::{Error, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::place::Place;
use super::row::{NOT_UTF8, Row, Sink};
use crate::json::{Json, MAX_DEPTH, Unreadable};

const UNSENT: &str = "no row from here on was sent";

pub fn lines(text: impl BufRead, first_line: u64, sink: &mut Sink) -> Result<()> {
    let place = Place::new(first_line);
    let mut text = BufReader::new(place.follow(text, b"\r\n"));
    loop {
        place.next_row();
        let bytes = next_line(&mut text).map_err(|error| anyhow!("line {}: {error}; {UNSENT}", place.line()))?;
        if bytes.is_empty() {
            return Ok(());
        }
        let object = str::from_utf8(&bytes).map_err(|_| anyhow!(NOT_UTF8));
        if !bytes.trim_ascii().is_empty() && sink(place.line(), object.and_then(row))?.is_break() {
            return Ok(());
        }
    }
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

pub fn array(text: impl BufRead, first_line: u64, sink: &mut Sink) -> Result<()> {
    let place = Place::new(first_line);
    let mut parser = serde_json::Deserializer::from_reader(place.follow(text, b" \t\r\n,"));
    let mut items = Items { place: &place, sink, stopped: None };
    let parsed = parser.deserialize_seq(&mut items).and_then(|()| {
        place.next_row();
        parser.end()
    });
    items.stopped.unwrap_or_else(|| {
        parsed.map_err(|error| {
            // The parser's own line leaves out those above the array.
            let why = error.to_string();
            let why = why.split(" at line ").next().unwrap_or_default();
            anyhow!("line {}: the JSON array cannot be read: {why}; {UNSENT}", place.line())
        })
    })
}

struct Items<'a, 'b> {
    place: &'a Place,
    sink: &'a mut Sink<'b>,
    /// The sink's outcome, if it wanted no more rows.
    stopped: Option<Result<()>>,
}

impl<'de> Visitor<'de> for &mut Items<'_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an array of objects")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        loop {
            self.place.next_row();
            let Some(item) = items.next_element::<Box<RawValue>>()? else { return Ok(()) };
            let taken = (self.sink)(self.place.line(), row(item.get()));
            if !taken.as_ref().is_ok_and(|flow| flow.is_continue()) {
                self.stopped = Some(taken.map(drop));
                return Err(A::Error::custom("stopped"));
            }
        }
    }
}

fn row(text: &str) -> Result<Row> {
    // Files that were joined can each have brought a BOM.
    match Json::parse(text.trim_start_matches('\u{feff}')) {
        Ok(Json::Object(fields)) => Ok(Row::of_json(fields)),
        Err(Unreadable::TooDeep) => bail!("it is nested over {MAX_DEPTH} deep"),
        _ => bail!("it is not one whole JSON object; `jq -c .` puts each on a line of its own"),
    }
}
