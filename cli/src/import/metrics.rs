//! What rows need to know of their metrics, each asked for once.

use std::collections::HashMap;

use anyhow::{Result, anyhow};

use crate::api::{Api, is_refusal, metric_path};

/// Only a wrong column names more, and it can name any number.
const MAX_UNKNOWN: usize = 100;

#[derive(Clone)]
pub struct Shape {
    pub name: String,
    pub dimensions: Vec<String>,
    pub needs_units: bool,
}

pub struct Metrics<'a> {
    api: &'a Api,
    known: HashMap<String, Shape>,
    /// With the server's word on each.
    unknown: HashMap<String, String>,
}

impl<'a> Metrics<'a> {
    pub fn new(api: &'a Api) -> Self {
        Self { api, known: HashMap::new(), unknown: HashMap::new() }
    }

    /// The inner error is that there is no such metric.
    pub fn get(&mut self, name: &str) -> Result<Result<&Shape>> {
        if !self.known.contains_key(name) && !self.unknown.contains_key(name) {
            self.ask(name)?;
        }
        Ok(self.known.get(name).ok_or_else(|| anyhow!("{}", self.unknown[name])))
    }

    fn ask(&mut self, name: &str) -> Result<()> {
        match self.api.send_patiently(|| self.api.get(&metric_path(name))) {
            Ok(metric) => {
                let dimensions = metric.items("dimensions").iter().map(ToString::to_string).collect();
                let needs_units = !metric.text("aggregation").ends_with("count");
                self.known.insert(name.to_owned(), Shape { name: name.to_owned(), dimensions, needs_units });
            }
            Err(error) if is_refusal(&error, "metric_not_found") => {
                if self.unknown.len() == MAX_UNKNOWN {
                    self.unknown.clear();
                }
                self.unknown.insert(name.to_owned(), error.to_string());
            }
            Err(error) => return Err(error),
        }
        Ok(())
    }
}
