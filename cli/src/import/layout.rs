//! Tells what kind of file this is, and where below any title its rows start.

use std::io::{BufRead, Read};

use anyhow::{Result, anyhow, ensure};

use super::head::{Head, Line};
use super::header::MAX_TITLE_LINES;
use super::row::{Entry, Sink, starts_with_digit};
use super::{csv_rows, json_rows};

const SKIP: &str = "If a title is above the header, remove it or pass --skip-lines N";

/// Says how many of these names are of use, or why they cannot be the header.
pub type Judge<'a> = dyn Fn(&[String]) -> Result<usize> + 'a;

pub enum Format {
    Csv {
        delimiter: u8,
        names: Vec<String>,
    },
    JsonLines,
    /// Arrays of objects, or objects, in any layout.
    Json,
}

pub struct Layout<R> {
    pub format: Format,
    /// The lines that were passed over as a title.
    titles: Vec<u64>,
    first_line: u64,
    text: R,
}

impl<R: BufRead> Layout<R> {
    pub fn read(self, sink: &mut Sink) -> Result<()> {
        for line in self.titles {
            if sink(line, Entry::Title)?.is_break() {
                return Ok(());
            }
        }
        match self.format {
            Format::Csv { delimiter, .. } => csv_rows::read(self.text, delimiter, self.first_line, sink),
            Format::JsonLines => json_rows::lines(self.text, self.first_line, sink),
            Format::Json => json_rows::values(self.text, self.first_line, sink),
        }
    }
}

/// A line, read as if it were the header.
struct Candidate {
    line: Line,
    delimiter: u8,
    names: Vec<String>,
    verdict: Result<usize>,
}

pub fn find<R: Read>(text: R, skip: u64, judge: &Judge) -> Result<Layout<impl BufRead + use<R>>> {
    let mut head = Head::new(text);
    let mut first = head.first_line(skip)?;
    if let Some(format) = json_format(&first.bytes) {
        return Ok(Layout { format, titles: Vec::new(), first_line: first.number, text: head.resume_at(&first) });
    }
    let stated = stated_delimiter(first.text()?);
    if stated.is_some() {
        first = head.first_line(skip)?;
    }
    let mut search = Search { head, stated, judge };
    let mut titles = Vec::new();
    let Candidate { line, delimiter, names, .. } = search.header(first, &mut titles)?;
    let titles = titles.iter().map(|title| title.line.number).collect();
    let format = Format::Csv { delimiter, names };
    Ok(Layout { format, titles, first_line: line.number, text: search.head.resume_at(&line) })
}

struct Search<'a, R> {
    head: Head<R>,
    stated: Option<u8>,
    judge: &'a Judge<'a>,
}

impl<R: Read> Search<'_, R> {
    fn header(&mut self, first: Line, titles: &mut Vec<Candidate>) -> Result<Candidate> {
        first.text()?;
        let mut next = Some(self.candidate(first)?);
        while let Some(candidate) = next.take().filter(|_| titles.len() <= MAX_TITLE_LINES) {
            next = self.head.next_line()?.map(|line| self.candidate(line)).transpose()?;
            if titles.is_empty() && candidate.verdict.is_ok() || candidate.can_follow(titles) {
                // A title such as "Units, March" can pass for a header.
                let rival = next.filter(|next| next.has_only_words() && next.score() > candidate.score());
                let rival = rival.map_or(0, |rival| rival.line.number);
                ensure!(rival == 0, "line {}: this or line {rival} could be the header. {SKIP}", candidate.line.number);
                return Ok(candidate);
            }
            let line = candidate.line.number;
            let is_json = json_format(&candidate.line.bytes).is_some();
            ensure!(!is_json, "line {line}: JSON starts here; remove what is above, or pass --skip-lines {}", line - 1);
            titles.push(candidate);
        }
        let faults = titles.iter().filter_map(|title| Some((title, title.verdict.as_ref().err()?)));
        let likeliest = faults.rev().max_by_key(|(title, _)| (title.has_only_words(), title.width()));
        Err(likeliest.map_or(anyhow!(SKIP), |(title, why)| anyhow!("line {}: {why}. {SKIP}", title.line.number)))
    }

    fn candidate(&mut self, line: Line) -> Result<Candidate> {
        let delimiter = self.stated.unwrap_or_else(|| delimiter(&String::from_utf8_lossy(&line.bytes)));
        let names = self.head.names(&line, delimiter)?;
        Ok(Candidate { verdict: (self.judge)(&names), line, delimiter, names })
    }
}

impl Candidate {
    /// Two lines that are as wide as the header are a table, and to pass over them could lose usage.
    fn can_follow(&self, titles: &[Self]) -> bool {
        let as_wide = titles.iter().filter(|title| title.width() >= self.width().max(2)).count();
        self.verdict.is_ok() && self.has_only_words() && as_wide < 2
    }

    fn has_only_words(&self) -> bool {
        !self.names.iter().any(|name| starts_with_digit(name))
    }

    fn width(&self) -> usize {
        self.names.iter().filter(|name| !name.is_empty()).count()
    }

    fn score(&self) -> Option<usize> {
        self.verdict.as_ref().ok().copied()
    }
}

/// A header can start with a bracket too, as `[time],units` does.
fn json_format(line: &[u8]) -> Option<Format> {
    match line.trim_ascii() {
        [b'{'] => Some(Format::Json),
        [b'{', ..] => Some(Format::JsonLines),
        [b'[', rest @ ..] if matches!(rest.trim_ascii(), [] | [b']'] | [b']', b'[', ..] | [b'{', ..]) => {
            Some(Format::Json)
        }
        _ => None,
    }
}

/// From Excel's `sep=;`.
fn stated_delimiter(line: &str) -> Option<u8> {
    let line = line.trim_matches([' ', '"']).to_ascii_lowercase();
    match line.strip_prefix("sep=")?.as_bytes() {
        [delimiter, padding @ ..] if padding.iter().all(|byte| byte == delimiter) => Some(*delimiter),
        _ => None,
    }
}

/// The candidate that the header has most of, outside quotes.
fn delimiter(header: &str) -> u8 {
    // An export's dimensions can have any of them in their names.
    if header.starts_with("metric,user_id,idempotency_key,timestamp,units,allow_overage,voided,") {
        return b',';
    }
    let unquoted: String = header.split('"').step_by(2).collect();
    b"\t;,".iter().copied().max_by_key(|&byte| unquoted.matches(char::from(byte)).count()).unwrap_or(b',')
}
