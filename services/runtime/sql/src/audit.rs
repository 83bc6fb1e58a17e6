//! The audit trail, a table that the services share. An entry is written in the transaction that makes its change.

use std::ops::Range;

use sea_orm::sea_query::Expr;
use sea_orm::{
    ColumnTrait, Condition, ConnectionTrait, EntityTrait, ExprTrait, IntoActiveModel, QueryFilter, QueryOrder,
    QuerySelect, QueryTrait,
};
use serde::{Deserialize, Serialize};
use snug_api::{Audit, Result};
use snug_base::time::Micros;

pub use self::row::Model as Entry;
use self::row::{Column, Entity};
use crate::{Schema, Transaction};

pub(crate) struct Tables;

impl Schema for Tables {
    const PREFIX: &str = "audit";
    const MIGRATIONS: &[(&str, &str)] = &[("0001_audit", include_str!("../migrations/0001_audit.sql"))];
}

mod row {
    crate::entity! {
        "audit_entries" key { at: i64, nonce: String }
        who: String, key_id: String, what: String, id: String, user_id: String, owner: Option<String>,
        before: String, after: String, is_abridged: bool,
    }
}

impl Transaction {
    /// It is also logged, once the transaction has committed.
    pub async fn audit(&self, at: Micros, audit: Audit) -> Result<()> {
        if audit.changes_nothing() {
            return Ok(());
        }
        let Audit { who, key_id, what, id, user_id, owner, before, after, is_abridged, .. } = audit.clone();
        let nonce = uuid::Uuid::now_v7().to_string();
        let row = Entry { at, nonce, who, key_id, what, id, user_id, owner, before, after, is_abridged };
        Entity::insert(row.into_active_model()).exec_without_returning(self).await?;
        self.log_on_commit(audit);
        Ok(())
    }
}

/// Which entries to list. An empty text asks for any.
pub struct Selection {
    pub range: Range<Micros>,
    pub who: String,
    pub what: String,
    pub id: String,
    /// With those below it.
    pub user_id: String,
}

/// An entry's place in the list.
#[derive(Serialize, Deserialize)]
pub struct Position {
    at: Micros,
    nonce: String,
}

impl From<&Entry> for Position {
    fn from(entry: &Entry) -> Self {
        Self { at: entry.at, nonce: entry.nonce.clone() }
    }
}

/// Newest first.
pub async fn list(
    on: &impl ConnectionTrait,
    Selection { range, who, what, id, user_id }: Selection,
    after: Option<Position>,
    limit: u64,
) -> Result<Vec<Entry>> {
    let wanted = [(Column::Who, who), (Column::What, what), (Column::Id, id)];
    let equal = wanted.into_iter().filter(|(_, text)| !text.is_empty()).map(|(column, text)| column.eq(text));
    let earlier = |Position { at, nonce }| Column::At.lte(at).and(Column::At.lt(at).or(Column::Nonce.lt(nonce)));
    let rows = Condition::all()
        .add(Column::At.gte(range.start).and(Column::At.lt(range.end)))
        .add_option((!user_id.is_empty()).then(|| about(&user_id)))
        .add_option(after.map(earlier));
    let rows = Entity::find().filter(equal.fold(rows, Condition::add));
    Ok(rows.order_by_desc(Column::At).order_by_desc(Column::Nonce).limit(limit).all(on).await?)
}

/// The time of the last change of a kind.
pub async fn latest(on: &impl ConnectionTrait, what: &str) -> Result<Option<Micros>> {
    let times = Entity::find().filter(Column::What.eq(what)).select_only().column(Column::At);
    Ok(times.order_by_desc(Column::At).into_tuple().one(on).await?)
}

/// Blanks some of the entries about a user and those below it but for the `kept`. If it returns fewer than `limit`,
/// none is left.
pub async fn erase(on: &impl ConnectionTrait, user_id: &str, kept: Vec<String>, limit: u64) -> Result<u64> {
    let key = [Column::At, Column::Nonce];
    let some = Entity::find()
        .filter(about(user_id).and(Column::UserId.is_not_in(kept)))
        .select_only()
        .columns(key)
        .limit(limit)
        .into_query();
    let rows = Entity::update_many().filter(Expr::tuple(key.map(Expr::col)).in_subquery(some));
    let blanked = [Column::Id, Column::UserId, Column::Before, Column::After];
    Ok(blanked
        .into_iter()
        .fold(rows, |rows, column| rows.col_expr(column, Expr::val("")))
        .exec(on)
        .await?
        .rows_affected)
}

fn about(user_id: &str) -> Expr {
    // `0` follows `/`.
    let [first, end] = ["/", "0"].map(|more| format!("{user_id}{more}"));
    Column::UserId.eq(user_id).or(Column::UserId.gte(first).and(Column::UserId.lt(end)))
}
