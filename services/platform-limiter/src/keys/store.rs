//! Reads and revokes keys in SQL.

use std::sync::Arc;

use sea_orm::{ColumnTrait, ConnectionTrait, EntityTrait, QueryFilter, QuerySelect, QueryTrait, Select};
use snug_api::list::Listing;
use snug_api::principal::{Principal, Scope};
use snug_api::{Code, Error, Result, text};
use snug_keys::row::{Column, Entity, Model};
use snug_keys::{Keyring, audit_of};
use snug_proto::keys::Key;
use snug_sql::{Sql, lists};
use uuid::Uuid;

use super::revocation::{Cascade, Counts, Revocation};

/// A search holds its matches, to count them.
const MAX_CANDIDATES: usize = 20_000;

pub struct Store {
    pub ring: Arc<Keyring>,
    pub sql: Sql,
}

impl Store {
    pub async fn get(&self, caller: &Principal, id: &str) -> Result<Model> {
        find(self.sql.reader(), caller, id).await
    }

    pub async fn list(&self, caller: &Principal, sub: &str, listing: &Listing) -> Result<(Vec<Model>, i64)> {
        text::optional_name("sub", sub, text::MAX_PRINCIPAL_BYTES)?;
        let keys = visible_to(caller)
            .apply_if(Some(sub).filter(|sub| !sub.is_empty()), |keys, sub| keys.filter(Column::Sub.eq(sub)));
        let order: &[_] = match listing.sort_by {
            "name" => &["name", "created_at"],
            "last_used_at" => &["COALESCE(last_used_at, 0)", "created_at"],
            _ => &["created_at"],
        };
        if listing.words().is_empty() {
            return lists::page(self.sql.reader(), keys, order, listing).await;
        }
        let candidates = keys.filter(lists::may_hold("name || ' ' || sub || ' ' || hint", listing.words()));
        let mut keys =
            lists::sorted(candidates, order, listing).limit(MAX_CANDIDATES as u64 + 1).all(self.sql.reader()).await?;
        if keys.len() > MAX_CANDIDATES {
            return Err(Error::invalid(format!("q is found in over {MAX_CANDIDATES} keys; give more words, or a sub")));
        }
        keys.retain(|key| listing.matches(&format!("{} {} {}", key.name, key.sub, key.hint)));
        Ok(listing.page.of(keys))
    }

    pub async fn revoke(&self, caller: &Principal, id: &str, cascade: Cascade) -> Result<Counts> {
        let change = self.ring.begin().await?;
        let key = Key::from(find(&change.transaction, caller, id).await?);
        // A repeat can still end the customers' keys that were kept.
        if key.revoked_at.is_none() || matches!(cascade, Cascade::All) {
            change.audit(audit_of(caller, &key).change(Some(&key), None)).await?;
        }
        Revocation { sql: &self.sql, id, cascade }.run(&self.ring, change).await
    }
}

fn visible_to(caller: &Principal) -> Select<Entity> {
    if caller.has(Scope::Admin) { Entity::find() } else { Entity::find().filter(Column::CreatedBy.eq(&caller.id)) }
}

async fn find(connection: &impl ConnectionTrait, caller: &Principal, id: &str) -> Result<Model> {
    // The id is not quoted, since it may be a secret that was given by mistake.
    let missing = || Code::NotFound.because("you have no key with that id");
    Uuid::try_parse(id).map_err(|_| missing())?;
    visible_to(caller).filter(Column::Id.eq(id)).one(connection).await?.ok_or_else(missing)
}
