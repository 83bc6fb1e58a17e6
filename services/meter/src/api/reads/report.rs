//! Usage and what it costs, by user, metric and currency.

use std::collections::BTreeMap;
use std::ops::Range;

use snug_api::principal::Principal;
use snug_api::range::range;
use snug_api::{Error, Result, zone};
use snug_proto::meter::{GetReportRequest, GetReportResponse, ReportLine, Row};

use crate::api::access::whose;
use crate::api::range::{default_start, readable};
use crate::billing::{Part, Rated};
use crate::engine::Engine;
use crate::engine::rating::rate;
use crate::store::usage::metrics_used;
use crate::values::calendar::Window;
use crate::values::money::Money;
use crate::values::units::Units;

const MAX_LINES: usize = 500_000;

pub async fn report(engine: &Engine, caller: &Principal, request: GetReportRequest) -> Result<GetReportResponse> {
    let whose = whose(caller, request.user_id, request.all_users)?;
    let now = engine.clock.now();
    let range = range(&request.from, &request.to, &zone::named(&request.timezone)?, default_start(now))?;
    let range = Window { start: range.start, end: range.end };
    let catalog = engine.catalog.fresh().await?;
    let named = (!request.metric.is_empty()).then(|| catalog.named(&request.metric)).transpose()?;

    let mut scan = engine.scans.begin().await?;
    let metrics = match named {
        Some(metric) => vec![metric],
        None => {
            let used = metrics_used(&engine.sql, &whose, range).await?;
            used.into_iter().filter_map(|id| catalog.get(id)).filter(|metric| !metric.links.is_retired).collect()
        }
    };
    let mut rows = Vec::new();
    let mut size = 0;
    for metric in metrics {
        let Range { start, end } = readable(engine, metric, &whose, range.range(), &request.from).await?;
        let range = Window { start, end };
        for (user_id, rated) in rate(engine, &mut scan, metric, &whose, range).await? {
            size += rated.parts.len().max(1);
            rows.extend(rows_of(rated).map(|row| Row { user_id: user_id.clone(), metric: metric.name.clone(), ..row }));
        }
        if size > MAX_LINES {
            return Err(Error::invalid(format!(
                "the report would have over {MAX_LINES} lines; ask for one metric or one user"
            )));
        }
    }
    rows.sort_by(|a, b| (&a.user_id, &a.metric).cmp(&(&b.user_id, &b.metric)));
    Ok(GetReportResponse { rows })
}

/// One for what had no price, and one for each currency.
fn rows_of(Rated { parts, unpriced, .. }: Rated) -> impl Iterator<Item = Row> {
    let mut by_currency = BTreeMap::<_, Vec<Part>>::new();
    for part in parts {
        let lines = by_currency.entry(part.quote.currency.clone()).or_default();
        let mut under_its_rule = lines.iter_mut().rev().take_while(|line| line.quote.when == part.quote.when);
        match under_its_rule.find(|line| line.quote.is_of_the_price_of(&part.quote)) {
            Some(line) => {
                (line.units, line.amount) = ([line.units, part.units].into_iter().sum(), line.amount + part.amount)
            }
            None => lines.push(part),
        }
    }
    let priced = by_currency.into_iter().map(|(currency, lines)| Row {
        units: lines.iter().map(|line| line.units).sum::<Units>().into(),
        amount: lines.iter().map(|line| line.amount).sum::<Money>().to_string(),
        currency: Some(currency.name().to_owned()),
        lines: lines.into_iter().map(line_message).collect(),
        ..Row::default()
    });
    unpriced.map(|units| Row { units: units.into(), ..Row::default() }).into_iter().chain(priced)
}

fn line_message(Part { quote, units, amount, .. }: Part) -> ReportLine {
    let from = quote.from.and_then(snug_proto::timestamp);
    ReportLine { when: quote.when.to_map(), from, units: units.into(), amount: amount.to_string() }
}
