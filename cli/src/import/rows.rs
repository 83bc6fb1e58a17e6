//! Streams the rows of a CSV or JSON Lines file.

use std::io::{BufRead, BufReader, Cursor, Read};

use anyhow::{Result, anyhow, bail};

use crate::json::Json;

const MAX_ROW_BYTES: u64 = 1 << 20;
/// A last line of our own. If it does not arrive as a row, an open quote has swallowed it.
const END: &str = "\0end";
const NOT_UTF8: &str = "the text is not UTF-8; save the file as UTF-8 (in Excel, \"CSV UTF-8\")";

/// Columns' names as [`fold`] gives them, and their trimmed values.
pub type Cells = Vec<(String, String)>;

/// Takes the rows of a file.
pub trait Sink {
    /// Not called for JSON Lines.
    fn header(&mut self, line: u64, names: &[String], delimiter: u8) -> Result<()>;

    /// An error in `cells` rejects only that row.
    fn row(&mut self, line: u64, cells: Result<Cells>) -> Result<()>;
}

/// `User ID` and `user-id` both name `user_id`.
pub fn fold(name: &str) -> String {
    name.split(|c: char| c.is_whitespace() || c == '-')
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join("_")
        .to_lowercase()
}

pub fn read(file: impl Read, skip: u64, sink: &mut impl Sink) -> Result<()> {
    let (mut file, mut line, mut first) = (BufReader::new(file), 0, Vec::new());
    let first = loop {
        line += 1;
        if !read_line(&mut file, &mut first, line)? {
            bail!("the file has no rows");
        }
        let text = str::from_utf8(&first).ok().filter(|text| !text.contains('\0'));
        let text = text.ok_or_else(|| anyhow!("line {line}: {NOT_UTF8}"))?.trim_start_matches('\u{feff}');
        if line > skip && !text.chars().all(|c| c.is_whitespace() || ",;\"".contains(c)) {
            break text.to_owned();
        }
    };
    let whole = Cursor::new(first.clone()).chain(file);
    match first.trim_start().as_bytes() {
        [b'{', ..] => json_lines(whole, line, sink),
        [b'['] | [b'[', b'{' | b'\r' | b'\n', ..] => {
            bail!("line {line}: this is a JSON array; give one object on each line, as `jq -c '.[]'` writes them")
        }
        _ => csv(whole, delimiter(&first), line, sink),
    }
}

/// Returns whether there was a line.
fn read_line(file: &mut impl BufRead, into: &mut Vec<u8>, line: u64) -> Result<bool> {
    into.clear();
    if file.take(MAX_ROW_BYTES).read_until(b'\n', into)? as u64 == MAX_ROW_BYTES {
        bail!("line {line}: it is over 1 MiB long; save the file with LF or CRLF line ends");
    }
    Ok(!into.is_empty())
}

/// The candidate that the header has most of, outside quotes.
fn delimiter(header: &str) -> u8 {
    let unquoted: String = header.split(['\r', '\n']).next().unwrap_or_default().split('"').step_by(2).collect();
    b"\t;,".iter().copied().max_by_key(|&byte| unquoted.matches(char::from(byte)).count()).unwrap_or(b',')
}

fn csv(file: impl Read, delimiter: u8, first_line: u64, sink: &mut impl Sink) -> Result<()> {
    let ended = file.chain(Cursor::new(format!("\n{END}\n"))).take(0);
    let mut reader =
        csv::ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(ended);
    let (mut record, mut names) = (csv::ByteRecord::new(), Vec::new());
    let mut rest_of_crlf = false;
    loop {
        reader.get_mut().set_limit(MAX_ROW_BYTES);
        let before = reader.position().clone();
        let more = reader.read_byte_record(&mut record)?;
        // The reader's own line is where it began to look, which is before any empty lines and a CRLF's second half.
        let inside = record.as_slice().iter().filter(|&&byte| byte == b'\n').count() as u64;
        rest_of_crlf |= names.is_empty() && reader.position().line() == before.line();
        let line = first_line + (reader.position().line() + u64::from(rest_of_crlf) - inside).saturating_sub(2);
        if record.as_slice() == END.as_bytes() {
            return Ok(());
        }
        if !more || reader.get_ref().limit() == 0 || record.as_slice().ends_with(format!("{END}\n").as_bytes()) {
            bail!(
                "line {}: a quote here is never closed, or the row is over 1 MiB; no row from here on was sent",
                first_line + before.line() - 1 + u64::from(rest_of_crlf)
            );
        }

        let values: Result<Vec<_>> = record
            .iter()
            .map(|cell| Ok(str::from_utf8(cell).map_err(|_| anyhow!(NOT_UTF8))?.trim().to_owned()))
            .collect();
        match values {
            Ok(values) if values.iter().all(String::is_empty) => {}
            Ok(values) if names.is_empty() => {
                names = values.iter().map(|name| fold(name)).collect();
                sink.header(line, &names, delimiter)?;
            }
            Ok(values) if values.len() != names.len() => {
                let (found, wanted) = (values.len(), names.len());
                let advice = "quote any value that holds the separator, and write numbers such as 1,000 without one";
                sink.row(line, Err(anyhow!("it has {found} values and the header has {wanted}; {advice}")))?;
            }
            values => sink.row(line, values.map(|values| names.iter().cloned().zip(values).collect()))?,
        }
    }
}

fn json_lines(mut file: impl BufRead, mut line: u64, sink: &mut impl Sink) -> Result<()> {
    let mut bytes = Vec::new();
    while read_line(&mut file, &mut bytes, line)? {
        if !bytes.trim_ascii().is_empty() {
            sink.row(line, json_cells(&bytes))?;
        }
        line += 1;
    }
    Ok(())
}

fn json_cells(bytes: &[u8]) -> Result<Cells> {
    let text = str::from_utf8(bytes).map_err(|_| anyhow!(NOT_UTF8))?;
    let Ok(Json::Object(mut fields)) = serde_json::from_str(text) else {
        bail!("it is not one whole JSON object; `jq -c .` puts each on a line of its own");
    };
    // Dimensions can be nested, as the API takes them.
    let nested =
        fields.keys().position(|name| fold(name) == "dimensions").and_then(|index| fields.shift_remove_index(index));
    let nested = if let Some((_, Json::Object(dimensions))) = nested { dimensions } else { Default::default() };
    let cells = fields.iter().chain(&nested).map(|(name, value)| (fold(name), value.to_string().trim().to_owned()));
    Ok(cells.filter(|(_, value)| !value.is_empty()).collect())
}
