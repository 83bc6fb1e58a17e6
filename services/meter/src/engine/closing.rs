//! Closes a period. One for all users goes a page at a time, each in a transaction, so whoever runs it next goes on.

use std::collections::BTreeMap;

use sea_orm::DatabaseTransaction;
use snug_runtime::time::Micros;
use snug_runtime::{Code, Error, Result};

use super::reckoning::Reckoner;
use super::running::Engine;
use crate::billing::{ClosedForAll, ClosedPeriods, Composed, Payer};
use crate::store::tables::{billed, charges, closures, erasures, outbox, statements};
use crate::store::{desk, payers};
use crate::values::calendar::Window;
use crate::values::names::{UserId, Whose};
use crate::values::statement::Statement;

/// Each attempt that fails does so because another close or erasure has got on.
pub(super) const MAX_ATTEMPTS: usize = 20;

pub struct Closing<'a> {
    pub engine: &'a Engine,
    pub period: Window,
    /// If set, nothing is written, and this is given the statements that would have been.
    pub preview: Option<&'a mut (dyn FnMut(Vec<Statement>) + Send + Sync)>,
}

impl Closing<'_> {
    pub async fn for_user(mut self, user: &UserId) -> Result<()> {
        let whose = Whose::User(user.clone());
        let sql = &self.engine.sql;
        for _ in 0..MAX_ATTEMPTS {
            let basis = desk::basis(sql.reader(), &whose).await?;
            let in_the_way = basis.closures.periods_of(user.as_ref()).find(|other| other.overlaps(self.period));
            if let Some(other) = in_the_way {
                return self.is_the_same_as(other);
            }
            let composed = self.compose(&whose, &basis.closures).await?;
            if let Some(preview) = &mut self.preview {
                preview(composed.statements);
                return Ok(());
            }
            if let Some(transaction) = desk::begin_if_unmoved(sql, &whose, &basis).await? {
                closures::save_own(&transaction, user, self.period).await?;
                return self.write(transaction, composed).await;
            }
        }
        Err(contended())
    }

    pub async fn for_all(mut self) -> Result<()> {
        let sql = &self.engine.sql;
        let mut resume_at = self.begin().await?;
        let mut attempts = 0;
        while let Some(start) = resume_at.clone() {
            attempts += 1;
            if attempts > MAX_ATTEMPTS {
                return Err(contended());
            }
            let page = payers::page_from(&mut self.engine.scans.begin().await?, start).await?;
            let whose = Whose::Users(page.clone());
            let basis = desk::basis(sql.reader(), &whose).await?;
            let stored = basis.closures.for_all.iter().find(|closure| closure.period == self.period);
            // Another call has got further.
            if let Some(stored) = stored.filter(|stored| self.preview.is_none() && stored.resume_at != resume_at) {
                (resume_at, attempts) = (stored.resume_at.clone(), 0);
                continue;
            }
            let composed = self.compose(&whose, &basis.closures).await?;
            if let Some(preview) = &mut self.preview {
                preview(composed.statements);
            } else {
                let Some(transaction) = desk::begin_if_unmoved(sql, &whose, &basis).await? else { continue };
                closures::save_for_all(&transaction, ClosedForAll { period: self.period, resume_at: page.end.clone() })
                    .await?;
                self.write(transaction, composed).await?;
            }
            (resume_at, attempts) = (page.end, 0);
        }
        Ok(())
    }

    /// Claims the period for all users, unless that has been done. Returns the first id that is still to be closed.
    async fn begin(&self) -> Result<Option<String>> {
        let transaction = desk::begin(&self.engine.sql).await?;
        let stored = closures::for_all(&transaction).await?;
        if let Some(other) = stored.into_iter().find(|other| other.period.overlaps(self.period)) {
            return self.is_the_same_as(other.period).map(|()| other.resume_at);
        }
        if self.preview.is_none() {
            closures::save_for_all(&transaction, ClosedForAll { period: self.period, resume_at: Some(String::new()) })
                .await?;
        }
        transaction.commit().await?;
        Ok(Some(String::new()))
    }

    fn is_the_same_as(&self, closed: Window) -> Result<()> {
        if closed == self.period {
            return Ok(());
        }
        let time = |at: Micros| jiff::Timestamp::from_microsecond(at).unwrap_or_default();
        let why =
            format!("it overlaps the period from {} to {}, which is closed", time(closed.start), time(closed.end));
        Err(Code::PeriodClosed.because(why))
    }

    async fn compose(&self, whose: &Whose, closures: &ClosedPeriods) -> Result<Composed> {
        let Engine { sql, catalog, scans, clock, .. } = self.engine;
        let metrics = catalog.all().await?;
        let mut reckoner = Reckoner::new(scans.begin().await?, &metrics, whose, clock.now()).await?;
        let mut payers = BTreeMap::<String, Payer>::new();
        for (user, items) in reckoner.items(self.period).await? {
            payers.entry(user).or_default().items = items;
        }
        for (user, earlier) in reckoner.closed(closures).await? {
            payers.entry(user).or_default().earlier = earlier;
        }
        for (user, billed) in billed::by_user(sql.reader(), whose).await? {
            payers.entry(user).or_default().billed = billed;
        }
        for charge in charges::unbilled(sql.reader(), whose).await? {
            payers.entry(charge.user.to_string()).or_default().charges.push(charge);
        }
        for erasure in erasures::all(sql.reader()).await? {
            for user in [erasure.user.as_ref(), erasure.user.root()] {
                payers.get_mut(user).into_iter().for_each(Payer::adjust_nothing);
            }
        }
        payers.retain(|user, _| !closures.periods_of(user).any(|other| other.overlaps(self.period)));

        let mut composed = Composed::default();
        let now = clock.now();
        for (user, payer) in payers {
            composed.add(&UserId::trusted(user), payer, self.period, &reckoner.names, now);
        }
        Ok(composed)
    }

    async fn write(&self, transaction: DatabaseTransaction, composed: Composed) -> Result<()> {
        statements::save(&transaction, &composed.statements).await?;
        billed::save(&transaction, composed.billed).await?;
        charges::save(&transaction, &composed.charges).await?;
        if let Some(announcers) = self.engine.announcers {
            outbox::save_statements(&transaction, &composed.statements, announcers).await?;
        }
        Ok(transaction.commit().await?)
    }
}

pub(super) fn contended() -> Error {
    Error::unavailable("other periods are being closed, or users erased; try again shortly")
}
