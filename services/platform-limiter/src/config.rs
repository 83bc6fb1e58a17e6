//! The `RATE_LIMIT_*` settings that the service reads. The gateway reads those about proxies and failing open.

use std::collections::BTreeMap;
use std::time::Duration;

use snug_base::Settings;
use snug_base::time::DAY_SECONDS;
use snug_bucket::Limits;

use crate::rules::Kind;

const SEED_TIERS: &str = "basic=100/60,premium=1000/60,enterprise=10000/60";

pub struct Config {
    pub enabled: bool,
    pub default: Limits,
    pub seed_tiers: BTreeMap<String, Limits>,
    pub cache_ttl: Duration,
    pub proxy_names_principals: bool,
}

impl Config {
    pub fn new(settings: &Settings) -> anyhow::Result<Self> {
        let default = settings.read("RATE_LIMIT_DEFAULT", "requests/seconds, such as 100/60", limits)?;
        let seed_tiers =
            settings.read("RATE_LIMIT_SEED_TIERS", "a list such as basic=100/60,pro=1000/60, or none", tiers)?;
        Ok(Self {
            enabled: settings.flag("RATE_LIMIT_ENABLED", true)?,
            default: default.map_or(Limits::new(100, 60), Ok)?,
            seed_tiers: seed_tiers.or_else(|| tiers(SEED_TIERS)).unwrap_or_default(),
            cache_ttl: settings.seconds("RATE_LIMIT_CACHE_TTL_SECONDS", 300, 0..=366 * u64::from(DAY_SECONDS))?,
            proxy_names_principals: settings.text("RATE_LIMIT_PRINCIPAL_HEADER")?.is_some(),
        })
    }
}

fn limits(text: &str) -> Option<Limits> {
    let (max, window) = text.split_once('/')?;
    Limits::new(max.trim().parse().ok()?, window.trim().parse().ok()?).ok()
}

fn tiers(text: &str) -> Option<BTreeMap<String, Limits>> {
    let mut tiers = BTreeMap::new();
    for tier in text.split(',').filter(|_| text != "none") {
        let (name, rate) = tier.split_once('=')?;
        Kind::Tier.pattern(name.trim()).ok()?;
        if tiers.insert(name.trim().to_owned(), limits(rate)?).is_some() {
            return None;
        }
    }
    Some(tiers)
}
