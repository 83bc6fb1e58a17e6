//! Sends events to the meter, many at a time.

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::report::Report;
use crate::api::{Api, EVENTS};

const MAX_EVENTS: usize = 1000;
/// With one more event of this size, a batch still fits in a request.
const MAX_BYTES: usize = 1 << 20;

pub struct Batch<'a> {
    api: &'a Api,
    backfill: bool,
    lines: Vec<u64>,
    events: Vec<Value>,
    bytes: usize,
}

impl<'a> Batch<'a> {
    pub fn new(api: &'a Api, backfill: bool) -> Self {
        Self { api, backfill, lines: Vec::new(), events: Vec::new(), bytes: 0 }
    }

    pub fn add(&mut self, line: u64, event: Value, report: &mut Report) -> Result<()> {
        let bytes = event.to_string().len();
        if bytes > MAX_BYTES {
            report.invalid(line, "its event is over 1 MiB");
            return Ok(());
        }
        self.lines.push(line);
        self.events.push(event);
        self.bytes += bytes;
        if self.events.len() >= MAX_EVENTS || self.bytes >= MAX_BYTES { self.send(report) } else { Ok(()) }
    }

    pub fn send(&mut self, report: &mut Report) -> Result<()> {
        let Self { api, backfill, lines, events, .. } = self.take();
        let Some(first) = lines.first() else { return Ok(()) };
        let body = json!({ "events": events, "backfill": backfill });
        let reply = api.send_patiently(|| api.post(EVENTS).json(&body));
        let reply = reply.with_context(|| format!("stopped at line {first}; running this again is safe"))?;
        for (&line, result) in lines.iter().zip(reply.items("results")) {
            match result.text("status").as_str() {
                "accepted" => report.tally.accepted += 1,
                "duplicate" => report.tally.duplicates += 1,
                "rejected_quota" if result.text("reason") == "suspended" => report.suspended(line),
                "rejected_quota" => report.over_quota(line),
                _ => report.invalid(line, &result.text("msg")),
            }
            if result.text("differs") == "true" {
                report.differs(line);
            }
        }
        Ok(())
    }

    fn take(&mut self) -> Self {
        std::mem::replace(self, Self::new(self.api, self.backfill))
    }
}
