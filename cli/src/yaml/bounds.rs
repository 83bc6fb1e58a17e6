//! Refuses YAML that would take far more time or memory to load than its size suggests.
//!
//! The loader reads a whole document before it checks anything, in time that grows with the square of the depth. This
//! reads the same grammar, and can stop.

use std::collections::HashMap;

use anyhow::{Context, Result, bail, ensure};
use libyaml_safer::{EventData, Parser};

const MAX_DEPTH: usize = 64;
/// What all aliases together may stand for.
const MAX_ALIASED: Size = Size { values: 500_000, text_bytes: 16 << 20 };

#[derive(Clone, Copy, Default)]
struct Size {
    values: usize,
    text_bytes: usize,
}

/// A list or a map that has not ended yet.
struct Open {
    anchor: Option<String>,
    size: Size,
}

#[derive(Default)]
struct Survey {
    open: Vec<Open>,
    /// An anchor has no size until its value ends.
    anchors: HashMap<String, Option<Size>>,
    redefined: Option<String>,
    aliased: Size,
}

pub struct Fault {
    pub line: usize,
    pub message: String,
}

pub fn check(text: &str) -> Result<(), Fault> {
    // The parser panics where a block of text ends the file, and where a comma ends a tag. Neither change moves a line.
    let space_tags = |line: &str| match line.split_once('!') {
        Some((before, rest)) => format!("{before}!{}\n", rest.replace(',', " ,")),
        None => format!("{line}\n"),
    };
    let text: String = text.lines().map(space_tags).collect();
    let mut input = text.as_bytes();
    let mut parser = Parser::new();
    parser.set_input_string(&mut input);
    let mut survey = Survey::default();
    for event in parser {
        let event = event.map_err(|error| explain(&error))?;
        let line = event.start_mark.line as usize + 1;
        survey.read(event.data).map_err(|error| Fault { line, message: error.to_string() })?;
    }
    Ok(())
}

fn explain(error: &libyaml_safer::Error) -> Fault {
    let Some(place) = error.problem_mark() else { return Fault { line: 1, message: error.to_string() } };
    let within = error.context().zip(error.context_mark());
    let within = within.map(|(context, start)| format!(", {context} at line {}", start.line + 1));
    Fault { line: place.line as usize + 1, message: format!("{}{}", error.problem(), within.unwrap_or_default()) }
}

impl Survey {
    fn read(&mut self, event: EventData) -> Result<()> {
        match event {
            EventData::SequenceStart { anchor, .. } | EventData::MappingStart { anchor, .. } => {
                self.begin(anchor, 0)?
            }
            EventData::SequenceEnd | EventData::MappingEnd => self.end(),
            EventData::Scalar { anchor, value, .. } => {
                self.begin(anchor, value.len())?;
                self.end();
            }
            EventData::Alias { anchor } => self.repeat(&anchor)?,
            _ => {}
        }
        Ok(())
    }

    fn begin(&mut self, anchor: Option<String>, text_bytes: usize) -> Result<()> {
        ensure!(self.open.len() <= MAX_DEPTH, "lists and maps are nested deeper than the limit of {MAX_DEPTH}");
        if let Some(name) = &anchor {
            // The loader would give this value to the aliases of that anchor.
            if let Some(redefined) = &self.redefined {
                bail!("the anchor &{redefined} is defined twice; give each a name of its own");
            }
            self.redefined = self.anchors.insert(name.clone(), None).map(|_| name.clone());
        }
        self.open.push(Open { anchor, size: Size { values: 1, text_bytes } });
        Ok(())
    }

    fn end(&mut self) {
        let Some(Open { anchor, size }) = self.open.pop() else { return };
        self.anchors.extend(anchor.map(|name| (name, Some(size))));
        self.add(size);
    }

    fn repeat(&mut self, anchor: &str) -> Result<()> {
        let size = self.anchors.get(anchor).copied().flatten();
        let size =
            size.with_context(|| format!("the alias *{anchor} must come after the whole of its anchor's value"))?;
        self.aliased.add(size);
        ensure!(
            self.aliased.values <= MAX_ALIASED.values && self.aliased.text_bytes <= MAX_ALIASED.text_bytes,
            "aliases repeat more than the limit of {} values or {} MiB of text",
            MAX_ALIASED.values,
            MAX_ALIASED.text_bytes >> 20
        );
        self.add(size);
        Ok(())
    }

    fn add(&mut self, size: Size) {
        if let Some(parent) = self.open.last_mut() {
            parent.size.add(size);
        }
    }
}

impl Size {
    fn add(&mut self, other: Self) {
        self.values += other.values;
        self.text_bytes += other.text_bytes;
    }
}
