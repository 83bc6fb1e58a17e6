//! Removes all that is stored about a user and those below it. If it is cut short, running it again finishes the work.
//!
//! A member's usage is part of its root's closed periods, which must not be adjusted for its going. So what the root was
//! due is noted first, and afterwards what it has been billed is restated to leave just that due.

use std::collections::BTreeMap;
use std::sync::Arc;

use snug_runtime::Result;
use snug_runtime::sql::in_time;

use super::closing::{MAX_ATTEMPTS, contended};
use super::queue::Order;
use super::reckoning::Reckoner;
use super::running::Engine;
use crate::billing::{ClosedPeriods, Reckoning};
use crate::ledger::actions::Expire;
use crate::store::desk;
use crate::store::purge::{self, Erased};
use crate::store::tables::erasures::{self, Erasure};
use crate::store::tables::{billed, charges, outbox, reservations};
use crate::values::metric::Metric;
use crate::values::names::{AccountId, UserId, Whose};
use crate::values::statement::{Billed, LineKey};

const HOLDS_AT_ONCE: usize = 1000;

pub struct Eraser<'a> {
    engine: &'a Engine,
    user: &'a UserId,
    root: UserId,
    metrics: Vec<Metric>,
}

impl<'a> Eraser<'a> {
    pub async fn run(engine: &'a Engine, user: &'a UserId) -> Result<()> {
        let root = UserId::trusted(user.root().to_owned());
        let eraser = Self { engine, user, root, metrics: engine.catalog.all().await? };
        eraser.begin().await?;
        for account in purge::accounts_of(&engine.sql, user).await? {
            let metric = eraser.metrics.iter().find(|metric| metric.id == account.metric);
            if metric.is_none_or(|metric| !metric.definition.nested) {
                eraser.empty(account, metric).await?;
            }
        }
        for metric in eraser.metrics.iter().filter(|metric| metric.definition.nested) {
            eraser.end_holds(metric).await?;
            eraser.empty(AccountId { metric: metric.id, user: user.clone() }, Some(metric)).await?;
            outbox::erase_below(&engine.sql, metric, user).await?;
        }
        outbox::erase(&engine.sql, user).await?;
        eraser.finish().await
    }

    async fn begin(&self) -> Result<()> {
        let sql = &self.engine.sql;
        let team = Whose::User(self.root.clone());
        for _ in 0..MAX_ATTEMPTS {
            let basis = desk::basis(sql.reader(), &team).await?;
            let teammates = erasures::all(sql.reader()).await?;
            let pending = match teammates.into_iter().find(|other| other.user.root() == self.root.as_ref()) {
                Some(teammate) => teammate.pending,
                None => {
                    self.reckon(&basis.closures).await.map(|(now, billed)| now.beyond(&billed).into_iter().collect())?
                }
            };
            let Some(transaction) = desk::begin_if_unmoved(sql, &team, &basis).await? else { continue };
            erasures::add(&transaction, &Erasure { user: self.user.clone(), pending }).await?;
            desk::note_erasure(&transaction).await?;
            return Ok(transaction.commit().await?);
        }
        Err(contended())
    }

    async fn finish(&self) -> Result<()> {
        let sql = &self.engine.sql;
        let team = Whose::User(self.root.clone());
        for _ in 0..MAX_ATTEMPTS {
            let basis = desk::basis(sql.reader(), &team).await?;
            let mut of_team = erasures::all(sql.reader()).await?;
            // One below this user that was cut short ends with this one.
            of_team
                .retain(|Erasure { user, .. }| user.root() == self.root.as_ref() && !user.is_below(self.user.as_ref()));
            // The last of a team's erasures restates for them all.
            let mut restated = Vec::new();
            if let [only] = &of_team[..] {
                let (now, billed) = self.reckon(&basis.closures).await?;
                for (heading, billed) in now.restate(billed, &only.pending) {
                    restated.push((self.root.clone(), heading, billed));
                }
            }
            let Some(transaction) = desk::begin_if_unmoved(sql, &team, &basis).await? else { continue };
            billed::save(&transaction, restated).await?;
            let has_teams = self.metrics.iter().any(|metric| metric.definition.nested);
            billed::erase(&transaction, self.user).await?;
            charges::erase(&transaction, &Whose::User(self.user.clone()).with_members(has_teams)).await?;
            erasures::remove(&transaction, self.user).await?;
            desk::note_erasure(&transaction).await?;
            return Ok(transaction.commit().await?);
        }
        Err(contended())
    }

    /// What the root's closed periods come to now, and what they have been billed for. Nothing, if it is the root that goes.
    async fn reckon(&self, closures: &ClosedPeriods) -> Result<(Reckoning, BTreeMap<LineKey, Billed>)> {
        let Engine { sql, scans, clock, .. } = self.engine;
        let root = self.root.as_ref();
        if self.root == *self.user || closures.periods_of(root).next().is_none() {
            return Ok(Default::default());
        }
        let team = Whose::User(self.root.clone());
        let mut reckoner = Reckoner::new(scans.begin().await?, &self.metrics, &team, clock.now()).await?;
        let now = reckoner.closed(closures).await?.remove(root).unwrap_or_default();
        Ok((now, billed::by_user(sql.reader(), &team).await?.remove(root).unwrap_or_default()))
    }

    /// Those above it get back the credit that these had set aside.
    async fn end_holds(&self, metric: &Metric) -> Result<()> {
        let metric = Arc::new(metric.clone());
        loop {
            let team = Whose::Team(self.user.clone());
            let open = reservations::open(self.engine.sql.reader(), metric.id, &team, HOLDS_AT_ONCE).await?;
            let order = |(user, id)| Order { metric: metric.clone(), user, action: Expire { id, at_once: true } };
            let ended = self.engine.ledger.run_all(open.into_iter().map(order).collect()).await?;
            if ended.into_iter().flatten().count() < HOLDS_AT_ONCE {
                return Ok(());
            }
        }
    }

    /// `metric` is `None` if it has been deleted.
    async fn empty(&self, account: AccountId, metric: Option<&Metric>) -> Result<()> {
        while let Erased::Partly = in_time(purge::account(&self.engine.sql, &account, metric)).await? {}
        Ok(())
    }
}
