//! The meter's side. Each write is part of the transaction that makes its change, and comes last in that.

use sea_orm::EntityTrait;
use snug_api::{Error, Result};
use snug_base::time::Micros;
use snug_sql::{ChangeLog, Connection, Context, Transaction, upsert};

use crate::standing::{Digest, Standing, Tiers};
use crate::tables::{Tables, customers, packages};

pub struct Publisher(ChangeLog<Tables>);

impl Publisher {
    pub async fn open(context: &Context) -> anyhow::Result<Self> {
        ChangeLog::open(&context.sql, &context.clock).await.map(Self)
    }

    pub async fn customer(&self, transaction: &Transaction, id: &str, standing: &Standing) -> Result<()> {
        let digest = Digest::of(id).to_string();
        let standing = serde_json::to_string(standing).map_err(Error::internal)?;
        let row = customers::ActiveModel::from(customers::Model { digest: digest.clone(), standing });
        upsert(transaction, row, &[customers::Column::Standing]).await?;
        self.0.append(transaction, &digest).await
    }

    pub async fn package(&self, transaction: &Transaction, key: i64, tiers: &Tiers, now: Micros) -> Result<()> {
        use packages::Column::{ChangedAt, PlatformTier, Tier};
        let [tier, platform_tier] =
            [&tiers.tier, &tiers.platform_tier].map(|it| it.as_deref().unwrap_or("").to_owned());
        let row = packages::ActiveModel::from(packages::Model { key, tier, platform_tier, changed_at: now });
        upsert(transaction, row, &[Tier, PlatformTier, ChangedAt]).await?;
        self.0.append(transaction, "").await
    }

    /// Whether any customer has ever had a standing.
    pub async fn has_customers(on: &impl Connection) -> Result<bool> {
        Ok(customers::Entity::find().one(on).await?.is_some())
    }
}
