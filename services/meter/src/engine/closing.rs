//! Closes a period. One for all users goes a page at a time, each in a transaction, so whoever runs it next goes on.
//!
//! No close begins for a customer while an earlier close for all, or an erasure, is unfinished: it finishes those first.

use std::collections::BTreeSet;

use serde_json::json;
use snug_api::{Audit, Code, Error, Result};
use snug_sql::Transaction;

use super::erasure;
use super::running::Engine;
use crate::billing::{Asked, ChosenPeriod, CloseForAll, Payer, PayerKey};
use crate::store::closing::{Closable, Closer, Page, next_page_size};
use crate::store::locks::{self, Timeout};
use crate::store::splits;
use crate::store::tables::{closes, erasures, outbox, payers, periods};
use crate::values::calendar::{Window, rfc3339};
use crate::values::catalog::Catalog;
use crate::values::names::{UserId, Whose};
use crate::values::statement::{ClosedBy, Statement};

/// Each attempt that fails does so because another close or erasure has begun.
const MAX_ATTEMPTS: usize = 20;
const FIRST_PAGE_PAYERS: usize = 16;

pub struct Closing<'a> {
    pub engine: &'a Engine,
    /// The name of the time zone that it is asked for in.
    pub zone: &'a str,
    /// Who closes what. A period that is new is added to it.
    pub audit: Audit,
    /// If set, nothing is written, and this is given the statements that would have been.
    pub preview: Option<&'a mut (dyn FnMut(Vec<Statement>) + Send + Sync)>,
}

impl Closing<'_> {
    /// Returns the period.
    pub async fn for_user(mut self, user: &UserId, asked: Asked) -> Result<Window> {
        for _ in 0..MAX_ATTEMPTS {
            let transaction = locks::begin(&self.engine.sql, Timeout::Long).await?;
            let version = locks::take(&transaction, [user.customer()].into()).await?.version;
            let all = closes::all(&transaction).await?;
            if self.preview.is_none()
                && (is_unfinished(&all) || erasures::any_among(&transaction, [user.customer()].into()).await?)
            {
                transaction.rollback().await?;
                self.finish_others().await?;
                continue;
            }
            let catalog = self.engine.catalog.as_of(version).await?;
            let payer = payers::load_whole(&transaction, &catalog.packages, vec![user.clone()]).await?.remove(0);
            if let Some(start) =
                payer.subscriber.as_ref().map(|it| it.timeline.start()).filter(|&start| asked.to > start)
            {
                let why = format!(
                    "this customer has subscribed, so from {} on it is closed on its own cycles",
                    rfc3339(start)
                );
                return Err(Code::PeriodClosed.because(why));
            }
            let own = periods::first_ending_after(&transaction, user, asked.meets_from()).await?;
            let met = payer.empty_periods(&all).filter(|period| period.end > asked.meets_from()).chain(own).min();
            let (period, start) = match asked.period(met, payer.all_closed(&all).end())? {
                ChosenPeriod::Again(period) => return Ok(period),
                ChosenPeriod::New(period, start) => (period, start),
            };
            splits::check_period(&transaction, &catalog, &Whose::User(user.clone()), period, start).await?;
            self.close(&transaction, &catalog, &all, None, vec![Closable::new(payer, period)]).await?;
            if self.preview.is_none() {
                locks::close_until(&transaction, vec![(user.customer(), period.end)]).await?;
                transaction.audit(self.engine.clock.now(), self.audit_of(period)).await?;
                transaction.commit().await?;
            }
            return Ok(period);
        }
        Err(contended())
    }

    pub async fn for_all(mut self, asked: Asked) -> Result<CloseForAll> {
        let is_real = self.preview.is_none();
        for _ in 0..MAX_ATTEMPTS {
            let mut chosen = None;
            let choose = |all: &[CloseForAll]| {
                let met = all.iter().find(|close| close.period.end > asked.meets_from());
                match asked.period(met.map(|close| close.period), all.last().map(|close| close.period.end))? {
                    ChosenPeriod::Again(_) => chosen = met.cloned(),
                    ChosenPeriod::New(..) if is_real && is_unfinished(all) => {}
                    ChosenPeriod::New(period, start) => {
                        chosen = Some(CloseForAll {
                            period,
                            start,
                            zone: self.zone.to_owned(),
                            reached: Some(PayerKey::default()),
                        });
                        return Ok(chosen.clone().filter(|_| is_real).map(|close| (close, self.audit_of(period))));
                    }
                }
                Ok(None)
            };
            self.engine.catalog.begin_close(choose).await?;
            match chosen {
                Some(close) => {
                    if !is_real && close.reached.is_some() {
                        let (on, catalog) = (self.engine.sql.reader(), self.engine.catalog.copy());
                        splits::check_period(on, &catalog, &Whose::Everyone, close.period, close.start).await?;
                    }
                    return self.finish(close.clone()).await.map(|()| close);
                }
                None => self.finish_others().await?,
            }
        }
        Err(contended())
    }

    fn audit_of(&self, Window { start, end }: Window) -> Audit {
        let [from, to] = [start, end].map(|at| rfc3339(at).to_string());
        self.audit.clone().change(None, Some(json!({"from": from, "to": to, "timezone": self.zone})))
    }

    async fn finish_others(&mut self) -> Result<()> {
        erasure::finish_all(self.engine).await?;
        for close in closes::all(self.engine.sql.reader()).await? {
            self.finish(close).await?;
        }
        Ok(())
    }

    async fn finish(&mut self, mut close: CloseForAll) -> Result<()> {
        let mut size = FIRST_PAGE_PAYERS;
        let mut attempts = 0;
        while close.reached.is_some() {
            let transaction = locks::begin(&self.engine.sql, Timeout::Long).await?;
            if self.preview.is_none() {
                closes::lock(&transaction, close.period).await?;
            }
            let all = closes::all(&transaction).await?;
            // Another call may have got further.
            if let Some(stored) = all.iter().find(|it| it.period == close.period && self.preview.is_none()) {
                close = stored.clone();
            }
            let Some(reached) = &close.reached else { break };
            let users = payers::after(&transaction, reached, size).await?;
            let customers: BTreeSet<_> = users.iter().map(UserId::customer).collect();
            let version = locks::take(&transaction, customers.clone()).await?.version;
            if self.preview.is_none() && erasures::any_among(&transaction, customers).await? {
                transaction.rollback().await?;
                attempts += 1;
                erasure::finish_all(self.engine).await.and(if attempts < MAX_ATTEMPTS {
                    Ok(())
                } else {
                    Err(contended())
                })?;
                continue;
            }
            close.reached = users.last().filter(|_| users.len() == size).map(PayerKey::from);
            if !users.is_empty() {
                let catalog = self.engine.catalog.as_of(version).await?;
                let period =
                    |payer: Payer| close.period_for(&payer.all_closed(&all)).map(|it| Closable::new(payer, it));
                let payers = payers::load_whole(&transaction, &catalog.packages, users).await?.into_iter();
                let payers = payers.filter(|payer| payer.subscriber.is_none()).filter_map(period).collect();
                size = next_page_size(size, self.close(&transaction, &catalog, &all, Some(&close), payers).await?);
            }
            if self.preview.is_none() {
                closes::save(&transaction, &close).await?;
                transaction.commit().await?;
            }
        }
        Ok(())
    }

    /// Returns how many sums it rated.
    async fn close(
        &mut self,
        transaction: &Transaction,
        catalog: &Catalog,
        closes: &[CloseForAll],
        for_all: Option<&CloseForAll>,
        payers: Vec<Closable>,
    ) -> Result<usize> {
        let engine = self.engine;
        let closer = Closer {
            transaction,
            catalog,
            own_prices: &engine.catalog.own_prices,
            closes,
            for_all: for_all.map(|close| close.period),
            by: for_all.map_or(ClosedBy::CloseForUser, |_| ClosedBy::CloseForAll),
            zone: for_all.map_or(self.zone, |close| &close.zone),
            now: engine.clock.now(),
        };
        let Page { statements, size } = closer.close(payers, self.preview.is_none()).await?;
        match &mut self.preview {
            Some(preview) => preview(statements),
            None => outbox::save_statements(transaction, &statements, engine.announcers).await?,
        }
        Ok(size)
    }
}

fn is_unfinished(closes: &[CloseForAll]) -> bool {
    closes.iter().any(|close| close.reached.is_some())
}

fn contended() -> Error {
    Error::unavailable("other periods are being closed, or users erased; try again shortly")
}
