//! Makes, reads and revokes keys in SQL.

use std::sync::Arc;

use sea_orm::sea_query::Expr;
use sea_orm::{
    ActiveModelTrait, ColumnTrait, ConnectionTrait, EntityTrait, ExprTrait, IntoActiveModel, PaginatorTrait,
    QueryFilter, QueryOrder, QuerySelect, QueryTrait, Select,
};
use snug_api::list::Listing;
use snug_api::principal::{Principal, Scope};
use snug_api::{Code, Error, Result, text};
use snug_auth::KeySecret;
use snug_keys::row::{Column, Entity, Model};
use snug_keys::{FOR_CUSTOMERS, FOR_SNUG, Keyring};
use snug_proto::keys::Access;
use snug_sql::{Change, Sql, lists};
use uuid::Uuid;

use super::revocation::{Cascade, Counts, Revocation};
use super::spec::KeySpec;

/// Those with no access are counted apart, so that whoever may make only those can lock no one out of Snug.
const MAX_KEYS_OF_A_SUB: u64 = 10_000;
/// A search holds its matches, to count them.
const MAX_CANDIDATES: usize = 20_000;

pub struct Store {
    pub ring: Arc<Keyring>,
    pub sql: Sql,
}

pub struct Created {
    pub key: Model,
    pub secret: String,
}

impl Store {
    pub async fn create(&self, maker: &Principal, spec: KeySpec) -> Result<Created> {
        let mut change = self.ring.begin().await?;
        if spec.expires_at.is_some_and(|end| end <= change.at) {
            return Err(Error::invalid("expires_at has already passed"));
        }
        if let Some(parent) = maker.key_id() {
            check_parent(&change, parent, maker, &spec).await?;
        }
        self.enforce_key_limit(&mut change, &spec).await?;
        let secret = if spec.access == Access::None {
            KeySecret::generate_for_customer()
        } else {
            KeySecret::generate(change.at)
        };
        let key = Model {
            id: Uuid::new_v4().to_string(),
            digest: secret.digest().to_string(),
            hint: secret.hint(),
            name: spec.name,
            sub: spec.sub,
            owner: spec.owner,
            scopes: spec.scopes.join(" "),
            access: spec.access.into(),
            bypass: spec.bypass,
            created_by: maker.id.clone(),
            parent_id: maker.key_id().map(str::to_owned),
            created_at: change.at,
            expires_at: spec.expires_at,
            last_used_at: None,
            revoked_at: None,
            changed_at: change.at,
        };
        key.clone().into_active_model().insert(&change.transaction).await?;
        self.ring.commit(change).await?;
        Ok(Created { key, secret: secret.reveal() })
    }

    /// At the limit, the oldest key that no longer works is forgotten. One whose customers' keys still work stays, so
    /// that they can be revoked through it.
    async fn enforce_key_limit(&self, change: &mut Change, spec: &KeySpec) -> Result<()> {
        let kind = if spec.access == Access::None { FOR_CUSTOMERS } else { FOR_SNUG };
        let made = Entity::find().filter(Column::Sub.eq(&spec.sub)).filter(Expr::cust(kind));
        if made.clone().count(&change.transaction).await? < MAX_KEYS_OF_A_SUB {
            return Ok(());
        }
        let now = change.at;
        let ended = made.filter(Column::RevokedAt.is_not_null().or(Column::ExpiresAt.lte(now)));
        let has_no_working_child = Expr::cust(format!(
            "NOT EXISTS (SELECT 1 FROM auth_keys child WHERE child.parent_id = auth_keys.id \
             AND child.revoked_at IS NULL AND (child.expires_at IS NULL OR child.expires_at > {now}))"
        ));
        let oldest =
            ended.filter(has_no_working_child).order_by_asc(Column::CreatedAt).one(&change.transaction).await?;
        let full = || {
            Error::invalid(format!("{:?} has {MAX_KEYS_OF_A_SUB} keys, which is the limit; revoke one first", spec.sub))
        };
        let oldest = oldest.ok_or_else(full)?;
        // Its parent takes its children, and so still reaches theirs.
        let adopt = Entity::update_many().col_expr(Column::ParentId, oldest.parent_id.clone().into());
        adopt.filter(Column::ParentId.eq(&oldest.id)).exec(&change.transaction).await?;
        self.ring.delete(change, oldest).await
    }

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

    /// Returns the key as it was.
    pub async fn revoke(&self, caller: &Principal, id: &str, cascade: Cascade) -> Result<(Model, Counts)> {
        let change = self.ring.begin().await?;
        let key = find(&change.transaction, caller, id).await?;
        Ok((key, Revocation { sql: &self.sql, id, cascade }.run(&self.ring, change).await?))
    }
}

/// Read under the writers' lock, so that no key is made by one that has just been revoked.
async fn check_parent(change: &Change, id: &str, maker: &Principal, spec: &KeySpec) -> Result<()> {
    let parent = Entity::find_by_id(id).filter(Column::RevokedAt.is_null()).one(&change.transaction).await?;
    let parent = parent.ok_or_else(|| Code::Unauthorized.because("the key has been revoked"))?;
    let outlives_it = spec.access == Access::None && spec.sub != maker.id;
    if !outlives_it && parent.expires_at.is_some_and(|end| spec.expires_at.is_none_or(|own_end| own_end > end)) {
        let why = "a key cannot make one that outlives it: give an expires_at that is no later than its own";
        return Err(Code::Forbidden.because(why));
    }
    Ok(())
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
