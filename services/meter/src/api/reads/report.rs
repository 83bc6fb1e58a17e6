//! Usage and what it costs, by user, metric and currency.

use std::collections::BTreeMap;

use bigdecimal::BigDecimal;
use snug_proto::meter::{GetReportRequest, GetReportResponse, ReportLine, Row};
use snug_runtime::auth::Principal;
use snug_runtime::{Error, Result, zone};

use crate::api::access::whose;
use crate::api::range::{default_start, range};
use crate::billing::{Rated, RatedLine};
use crate::engine::Engine;
use crate::engine::rating::rate;
use crate::values::decimal;
use crate::values::units::Units;

const MAX_LINES: usize = 500_000;

pub async fn report(engine: &Engine, caller: &Principal, request: GetReportRequest) -> Result<GetReportResponse> {
    let whose = whose(caller, request.user_id, request.all_users)?;
    let now = engine.clock.now();
    let range = range(&request.from, &request.to, &zone::named(&request.timezone)?, default_start(now))?;
    let metrics = match request.metric.as_str() {
        "" => engine.catalog.all().await?,
        name => vec![engine.catalog.read(name).await?],
    };

    let mut scan = engine.scans.begin().await?;
    let mut rows = Vec::new();
    let mut size = 0;
    for metric in &metrics {
        for (user_id, rated) in rate(&mut scan, metric, &whose, &range, now).await? {
            size += rated.lines.len().max(1);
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
fn rows_of(Rated { lines, unpriced }: Rated) -> impl Iterator<Item = Row> {
    let mut by_currency = BTreeMap::<_, Vec<_>>::new();
    lines.into_iter().for_each(|line| by_currency.entry(line.currency.clone()).or_default().push(line));
    let priced = by_currency.into_iter().map(|(currency, lines)| Row {
        units: lines.iter().map(|line| line.units).sum::<Units>().into(),
        amount: decimal::plain(&lines.iter().map(|line| &line.amount).sum::<BigDecimal>()),
        currency: Some(currency.name().to_owned()),
        lines: lines.into_iter().map(line_message).collect(),
        ..Row::default()
    });
    unpriced.map(|units| Row { units: units.into(), ..Row::default() }).into_iter().chain(priced)
}

fn line_message(RatedLine { when, from, units, amount, .. }: RatedLine) -> ReportLine {
    let from = from.and_then(snug_proto::timestamp);
    ReportLine { when: when.into_map(), from, units: units.into(), amount: decimal::plain(&amount) }
}
