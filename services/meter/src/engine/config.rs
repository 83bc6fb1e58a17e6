//! The `METER_*` settings.

use std::time::Duration;

use snug_api::{Error, Result};
use snug_base::Settings;
use snug_base::time::DAY_SECONDS;

pub const MAX_RESERVATION_SECONDS: u32 = 7 * DAY_SECONDS;

pub struct Config {
    pub reservation_ttl_seconds: u32,
    pub sweep_interval: Duration,
    pub max_event_age_days: u32,
    pub close_delay_seconds: u32,
}

impl Config {
    pub fn new(settings: &Settings) -> anyhow::Result<Self> {
        Ok(Self {
            reservation_ttl_seconds: settings.number(
                "METER_RESERVATION_TTL_SECONDS",
                3600,
                1..=MAX_RESERVATION_SECONDS,
            )?,
            sweep_interval: settings.seconds("METER_SWEEP_INTERVAL_SECONDS", 1, 1..=DAY_SECONDS.into())?,
            max_event_age_days: settings.number("METER_MAX_EVENT_AGE_DAYS", 35, 1..=1_000_000)?,
            close_delay_seconds: settings.number("METER_CLOSE_DELAY_SECONDS", 3600, 0..=28 * DAY_SECONDS)?,
        })
    }

    /// An event that can still be sent must still be known for a duplicate.
    pub fn check_retain_days(&self, days: Option<i64>) -> Result<()> {
        let least = self.max_event_age_days;
        if days.is_some_and(|days| days < least.into()) {
            return Err(Error::invalid(format!(
                "retain_days must be at least METER_MAX_EVENT_AGE_DAYS, which is {least}"
            )));
        }
        Ok(())
    }
}
