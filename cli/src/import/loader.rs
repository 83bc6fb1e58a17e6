//! Decides what becomes of each row: it is sent, skipped or refused.

use anyhow::{Result, bail, ensure};
use serde_json::Value;

use super::batch::Batch;
use super::columns::NAME_UNITS;
use super::events::{Mapper, Reading};
use super::keys::Keys;
use super::metrics::{Metrics, Shape};
use super::report::Report;
use super::row::Row;
use super::survey::Survey;
use super::totals::Totals;

pub struct Loader<'a> {
    mapper: Mapper<'a>,
    survey: Survey<'a>,
    batch: Batch<'a>,
    report: &'a mut Report,
    keys: Keys,
    totals: Totals,
    /// Whether a row has been taken for the caller, since no row so far had a user.
    has_assumed_caller: bool,
}

impl<'a> Loader<'a> {
    pub fn new(mapper: Mapper<'a>, survey: Survey<'a>, batch: Batch<'a>, report: &'a mut Report) -> Self {
        Self {
            mapper,
            survey,
            batch,
            report,
            keys: Keys::default(),
            totals: Totals::default(),
            has_assumed_caller: false,
        }
    }

    /// An error ends the import.
    pub fn take(&mut self, line: u64, row: Result<Row>, metrics: &mut Metrics) -> Result<()> {
        if let Ok(row) = &row {
            self.survey.see(row);
            self.check_assumption(line)?;
        }
        let event = match row.and_then(|row| Ok((self.mapper.metric(&row)?, row))) {
            Ok((metric, row)) => metrics.get(&metric)?.and_then(|shape| self.event(line, &row, shape)),
            Err(why) => Err(why),
        };
        match event {
            Ok(Some(event)) => self.batch.add(line, event, self.report)?,
            Ok(None) => self.report.skip(line),
            Err(why) => self.report.invalid(line, &why.to_string()),
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<()> {
        self.batch.send(self.report)?;
        if let Some(note) = self.keys.note(&self.mapper) {
            self.report.note(&note);
        }
        ensure!(self.report.tally.skipped == 0 || self.survey.has("units"), "no row has a column units; {NAME_UNITS}");
        Ok(())
    }

    /// `None` if the row needs units and has none.
    fn event(&mut self, line: u64, row: &Row, shape: &Shape) -> Result<Option<Value>> {
        let reading = Reading::of(row);
        self.mapper.columns.check_fields(shape)?;
        if shape.needs_units && self.mapper.field(row, "units", reading)?.is_none() {
            return Ok(None);
        }
        let mut event = self.mapper.event(row, shape, reading)?;
        // Falling back on the caller, or on now, would put the usage in the wrong place.
        let lacks = |field| event[field].is_null() && self.survey.has(field);
        ensure!(!lacks("user_id"), "its user_id is empty; fill it in, or pass --user for the rows that have none");
        if lacks("timestamp") {
            ensure!(!row.is_csv(), "its timestamp is empty; fill it in, or remove the row");
            self.report.line(line, "it has no timestamp, so it is dated now");
        }
        if event["idempotency_key"].is_null() {
            event["idempotency_key"] = self.keys.make(&self.mapper, row, shape, &event)?.into();
            self.totals.check(row, &event)?;
        }
        self.mapper.ignored(row, shape).for_each(|column| self.report.ignore(column));
        self.has_assumed_caller |= event["user_id"].is_null();
        Ok(Some(event))
    }

    /// The survey sees only the start of a pipe, and a file can grow.
    fn check_assumption(&mut self, line: u64) -> Result<()> {
        if self.has_assumed_caller && self.survey.has("user_id") {
            let unsent = self.batch.abandon().unwrap_or(line);
            bail!(
                "line {line}: this row has a user_id and none before it had, so those above line {unsent} were \
                 recorded for you, and no more were sent. Load this from a file, which is checked first, or pass --user"
            );
        }
        Ok(())
    }
}
