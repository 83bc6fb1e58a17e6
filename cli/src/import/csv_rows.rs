//! Streams the rows of CSV.

use std::io::{BufRead, Cursor, Read};

use anyhow::{Result, anyhow, bail, ensure};
use csv::{ByteRecord, Reader, ReaderBuilder};

use super::place::Place;
use super::row::{Cell, NOT_UTF8, Row, Sink, fold};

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
    let mut header = Vec::new();
    loop {
        place.next_row();
        let read = reader.read_byte_record(&mut record);
        let line = place.line();
        match read {
            Err(error) if !place.is_too_long() => bail!("line {line}: {error}; no row from here on was sent"),
            Ok(true) if record.as_slice() == END.as_bytes() => return Ok(()),
            Ok(true) if !record.as_slice().ends_with(format!("{END}\n").as_bytes()) => {}
            _ => bail!(
                "line {line}: a quote here is never closed, or the row is over 1 MiB; no row from here on was sent"
            ),
        }
        let values = record.iter().map(|cell| str::from_utf8(cell).map_err(|_| anyhow!(NOT_UTF8)));
        match values.collect::<Result<Vec<_>>>() {
            Ok(values) if values.iter().all(|value| value.trim().is_empty()) => {}
            Ok(names) if header.is_empty() => header = names.into_iter().map(Heading::new).collect(),
            Err(error) if header.is_empty() => bail!("line {line}: {error}"),
            values => {
                if sink(line, values.and_then(|values| row(&header, values)))?.is_break() {
                    return Ok(());
                }
            }
        }
    }
}

struct Heading {
    name: String,
    folded: String,
}

impl Heading {
    fn new(name: &str) -> Self {
        Self { name: name.to_owned(), folded: fold(name) }
    }
}

fn row(header: &[Heading], values: Vec<&str>) -> Result<Row> {
    let advice = "quote any value that holds the separator, and write numbers such as 1,000 without one";
    ensure!(
        values.len() == header.len(),
        "it has {} values and the header has {}; {advice}",
        values.len(),
        header.len()
    );
    let cells = header.iter().zip(values).map(|(heading, text)| Cell {
        name: heading.name.clone(),
        folded: heading.folded.clone(),
        text: text.to_owned(),
        is_dimension: false,
    });
    Ok(Row::of_csv(cells.collect()))
}
