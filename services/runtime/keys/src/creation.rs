//! Makes a key. It never allows more than its maker could do, and none that opens anything in Snug expires later than a key
//! that made it.

use sea_orm::sea_query::Expr;
use sea_orm::{
    ActiveModelTrait, ColumnTrait, EntityTrait, ExprTrait, IntoActiveModel, PaginatorTrait, QueryFilter, QueryOrder,
    QuerySelect,
};
use snug_api::principal::Principal;
use snug_api::{Audit, Code, Error, Result};
use snug_auth::KeySecret;
use snug_base::time::Micros;
use snug_proto::keys::{Access, Key};
use snug_sql::Change;
use uuid::Uuid;

use crate::ring::Keyring;
use crate::spec::KeySpec;
use crate::table::row::{Column, Entity, Model};
use crate::table::{FOR_CUSTOMERS, FOR_SNUG, LINKS};

/// Links and keys with no access are counted apart, so that whoever may make only those can lock no one out of Snug.
const MAX_KEYS_OF_A_SUB: u64 = 10_000;
/// More than one for each new link, so that those which have lapsed never pile up.
const LINKS_FORGOTTEN_AT_ONCE: u64 = 4;

impl Keyring {
    /// Returns it with its secret.
    pub async fn create(&self, maker: &Principal, mut spec: KeySpec) -> Result<Key> {
        let mut change = self.begin().await?;
        if let Some(parent) = maker.key_id() {
            spec.expires_at = end_under(&change, parent, maker, &spec).await?;
        }
        if spec.expires_at.is_some_and(|end| end <= change.at) {
            return Err(Error::invalid("expires_at has already passed"));
        }
        if spec.is_link {
            self.forget_lapsed_links(&mut change).await?;
        }
        self.enforce_key_limit(&mut change, &spec).await?;
        let secret = if spec.access == Access::None {
            KeySecret::generate_for_customer()
        } else {
            KeySecret::generate(change.at)
        };
        let row = Model {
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
            is_link: spec.is_link,
        };
        row.clone().into_active_model().insert(&change.transaction).await?;
        let key = Key::from(row);
        change.audit(audit_of(maker, &key).change(None, Some(&key))).await?;
        self.commit(change).await?;
        Ok(Key { secret: secret.reveal(), ..key })
    }

    /// So that none reads whoever has that id next.
    pub async fn end_links(&self, customer: &str) -> Result<()> {
        let change = self.begin().await?;
        let links = Entity::update_many().filter(Column::Sub.eq(customer)).filter(Expr::cust(LINKS));
        let ended = links.filter(Column::RevokedAt.is_null()).col_expr(Column::RevokedAt, change.at.into());
        match ended.col_expr(Column::ChangedAt, change.at.into()).exec(&change.transaction).await?.rows_affected {
            0 => Ok(()),
            _ => self.commit(change).await,
        }
    }

    async fn forget_lapsed_links(&self, change: &mut Change) -> Result<()> {
        let lapsed = Entity::find().filter(Expr::cust(LINKS)).filter(Column::ExpiresAt.lte(change.at));
        for link in lapsed.limit(LINKS_FORGOTTEN_AT_ONCE).all(&change.transaction).await? {
            self.delete(change, link).await?;
        }
        Ok(())
    }

    /// At the limit, the oldest key that no longer works is forgotten. One whose customers' keys still work stays, so
    /// that they can be revoked through it.
    async fn enforce_key_limit(&self, change: &mut Change, spec: &KeySpec) -> Result<()> {
        let access = if spec.access == Access::None { FOR_CUSTOMERS } else { FOR_SNUG };
        let made = Entity::find()
            .filter(Column::Sub.eq(&spec.sub))
            .filter(Expr::cust(access).and(Column::IsLink.eq(spec.is_link)));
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
        self.delete(change, oldest).await
    }
}

/// Erasing a user does not end its keys, so it must not hide who made one that has a scope.
pub fn audit_of(who: &Principal, key: &Key) -> Audit {
    Audit::new(who, "key", &key.id).about(if key.scopes.is_empty() { &key.sub } else { "" })
}

/// When a key that `parent` makes will expire. That is read under the writers' lock, so that no key is made by one that has
/// just been revoked.
async fn end_under(change: &Change, parent: &str, maker: &Principal, spec: &KeySpec) -> Result<Option<Micros>> {
    let parent = Entity::find_by_id(parent).filter(Column::RevokedAt.is_null()).one(&change.transaction).await?;
    let parent = parent.ok_or_else(|| Code::Unauthorized.because("the key has been revoked"))?;
    let may_outlive = spec.access == Access::None && spec.sub != maker.id;
    match parent.expires_at.filter(|&end| !may_outlive && spec.expires_at.is_none_or(|own_end| own_end > end)) {
        None => Ok(spec.expires_at),
        Some(end) if spec.is_link => Ok(Some(end)),
        Some(_) => Err(Code::Forbidden
            .because("a key cannot make one that outlives it: give an expires_at that is no later than its own")),
    }
}
