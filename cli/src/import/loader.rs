//! Decides what becomes of each row: it is sent, skipped or refused.

use anyhow::{Result, ensure};
use serde_json::Value;

use super::batch::Batch;
use super::columns::{NAME_UNITS, Split};
use super::events::{Mapper, Reading};
use super::found_columns::FoundColumns;
use super::keys::Keys;
use super::metrics::{Metrics, Shape};
use super::report::Report;
use super::row::{Entry, Row};
use super::totals::{MaybeTotal, Totals};

pub struct Loader<'a> {
    /// One for each event that a row can make, and so at least one. They differ only in what `--split` gives.
    mappers: &'a [Mapper<'a>],
    found: FoundColumns<'a>,
    batch: Batch<'a>,
    report: &'a mut Report,
    keys: Keys,
    totals: Totals,
}

impl<'a> Loader<'a> {
    pub fn new(mappers: &'a [Mapper<'a>], found: FoundColumns<'a>, batch: Batch<'a>, report: &'a mut Report) -> Self {
        Self { mappers, found, batch, report, keys: Keys::default(), totals: Totals::default() }
    }

    /// An error ends the import.
    pub fn take(&mut self, line: u64, entry: Entry, metrics: &mut Metrics) -> Result<()> {
        let events = match entry {
            Entry::Row(row) => self.events_of(line, &row, metrics)?,
            Entry::Unreadable(why) => Err(why),
            Entry::Title => {
                self.report.line(line, "passed over, as a title above the header");
                return Ok(());
            }
        };
        match events {
            Ok(events) if events.is_empty() => self.report.skip(line),
            Ok(events) => events.into_iter().try_for_each(|event| self.batch.add(line, event, self.report))?,
            Err(why) => self.report.invalid(line, &why.to_string()),
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<()> {
        self.batch.send(self.report)?;
        if let Some(note) = self.keys.note(&self.mappers[0]) {
            self.report.note(&note);
        }
        ensure!(self.report.tally.skipped == 0 || self.found.has("units"), "no row has a column units; {NAME_UNITS}");
        Ok(())
    }

    /// The inner error rejects the row.
    fn events_of(&mut self, line: u64, row: &Row, metrics: &mut Metrics) -> Result<Result<Vec<Value>>> {
        self.found.see(row);
        // A row of totals has other faults too, which would hide what it is.
        let maybe_total = match self.check_total(row) {
            Ok(maybe_total) => maybe_total,
            Err(why) => return Ok(Err(why)),
        };
        let events = match self.mappers[0].metric(row) {
            Ok(metric) => metrics.get(&metric)?.and_then(|shape| self.events(line, row, shape)),
            Err(why) => Err(why),
        };
        Ok(events.map_err(|why| maybe_total.explain(why)))
    }

    fn check_total(&mut self, row: &Row) -> Result<MaybeTotal> {
        let units = self.mappers.iter().filter_map(|mapper| mapper.units(row)).reduce(|sum, units| sum + units);
        let key = self.mappers[0].field(row, "idempotency_key", Reading::of(row))?;
        self.totals.check(row, units, key.as_deref())
    }

    /// All of a row's events or none, since mending one value can change the keys of all.
    fn events(&mut self, line: u64, row: &Row, shape: &Shape) -> Result<Vec<Value>> {
        let mappers = self.mappers;
        mappers[0].columns.check_fields(shape)?;
        let mut events = Vec::new();
        for mapper in mappers {
            events.extend(self.event(mapper, row, shape)?.map(|event| (mapper, event)));
        }
        if let Some((mapper, event)) = events.first() {
            if self.lacks(event, "timestamp") {
                self.report.line(line, "it has no timestamp, so it is dated now");
            }
            mapper.ignored(row, shape).for_each(|column| self.report.ignore(column));
        }
        let with_key = |(mapper, mut event): (&Mapper, Value)| {
            event["idempotency_key"] = self.keys.of(mapper, row, shape, &event)?.into();
            Ok(event)
        };
        events.into_iter().map(with_key).collect()
    }

    /// `None` if it needs units and has none.
    fn event(&self, mapper: &Mapper, row: &Row, shape: &Shape) -> Result<Option<Value>> {
        let reading = Reading::of(row);
        if (shape.needs_units || mapper.columns.split.is_some()) && mapper.field(row, "units", reading)?.is_none() {
            return Ok(None);
        }
        let event = mapper.event(row, shape, reading)?;
        // Falling back on the caller, or on now, would put the usage in the wrong place.
        ensure!(
            !self.lacks(&event, "user_id"),
            "its user_id is empty; fill it in, or pass --user for the rows that have none"
        );
        ensure!(
            !(row.is_csv() && self.lacks(&event, "timestamp")),
            "its timestamp is empty; fill it in, or remove the row"
        );
        for Split { dimension, value, .. } in mapper.columns.splits() {
            let own = &event["dimensions"][dimension];
            ensure!(own == value, "its {dimension} is {own}, and --split makes it {value:?}; rename that column");
            // The meter would refuse this event, and take the row's others.
            ensure!(mapper.units(row) >= Some(0.0), "its units for {dimension}={value} are negative");
        }
        Ok(Some(event))
    }

    /// Whether the file has this field, and the event does not.
    fn lacks(&self, event: &Value, field: &str) -> bool {
        event[field].is_null() && self.found.has(field)
    }
}
