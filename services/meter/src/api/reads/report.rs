//! Usage and what it costs, by user, metric and currency.

use std::collections::BTreeMap;

use snug_proto::meter::{GetReportRequest, GetReportResponse, Row};
use snug_runtime::auth::Principal;
use snug_runtime::{Error, Result};

use super::total::{Held, Total};
use crate::api::access::whose;
use crate::api::range::{default_start, range};
use crate::engine::Engine;
use crate::store::usage::{Grouping, Question, Tally, tallies};
use crate::values::calendar;
use crate::values::metric::Metric;
use crate::values::money::{Currency, Money};
use crate::values::price::{PricedRange, Pricing};

const MAX_ROWS: usize = 500_000;

pub async fn report(engine: &Engine, caller: &Principal, request: GetReportRequest) -> Result<GetReportResponse> {
    let whose = whose(caller, request.user_id, request.all_users)?;
    let range =
        range(&request.from, &request.to, &calendar::zone(&request.timezone)?, default_start(engine.clock.now()))?;
    let metrics = match request.metric.as_str() {
        "" => engine.catalog.all().await?,
        name => vec![engine.catalog.read(name).await?],
    };

    let mut scan = engine.scans.begin(&caller.id).await?;
    let mut rows = Vec::new();
    for metric in &metrics {
        let mut lines = Lines { room: MAX_ROWS - rows.len(), ..Lines::default() };
        for PricedRange { range, pricing } in metric.price_history.cut(&range) {
            let by = Some(Grouping::User);
            let question = Question { metric, whose: &whose, range, by, by_bucket: false, by_price: true };
            tallies(&mut scan, question, |tally| lines.add(&tally, pricing)).await?;
        }
        rows.extend(lines.into_rows(metric));
    }
    rows.sort_by(|a, b| (&a.user_id, &a.metric).cmp(&(&b.user_id, &b.metric)));
    Ok(GetReportResponse { rows })
}

/// One metric's rows.
#[derive(Default)]
struct Lines {
    lines: BTreeMap<Payer, Line>,
    held: Held,
    room: usize,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Payer {
    user_id: String,
    currency: Option<Currency>,
}

#[derive(Default)]
struct Line {
    total: Total,
    amount: Option<Money>,
}

impl Lines {
    fn add(&mut self, tally: &Tally, pricing: Pricing<'_>) -> Result<()> {
        let price = match pricing {
            Pricing::AsStored => tally.price.as_ref(),
            Pricing::All(price) => price,
        };
        let cost = price.map(|price| price.cost(tally.units));
        let payer = Payer { user_id: tally.key.clone(), currency: cost.as_ref().map(|cost| cost.currency().clone()) };
        let line = self.lines.entry(payer).or_default();
        line.total.add(tally, &mut self.held)?;
        line.amount = match (&line.amount, cost) {
            (Some(amount), Some(cost)) => Some(amount.plus(&cost)?),
            (_, cost) => cost,
        };
        if self.lines.len() > self.room {
            let limit = format!("the report would have over {MAX_ROWS} rows; ask for one metric or one user");
            return Err(Error::invalid(limit));
        }
        Ok(())
    }

    fn into_rows(self, metric: &Metric) -> impl Iterator<Item = Row> {
        self.lines.into_iter().map(|(payer, line)| Row {
            user_id: payer.user_id,
            metric: metric.name.clone(),
            units: line.total.value(metric.definition.aggregation).into(),
            amount: line.amount.as_ref().map(Money::figure).unwrap_or_default(),
            currency: payer.currency.map(|currency| currency.name().to_owned()),
        })
    }
}
