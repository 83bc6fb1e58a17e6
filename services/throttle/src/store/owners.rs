//! Whose each space of the bucket store is.

use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QuerySelect};
use snug_api::Result;
use snug_bucket::{Owners, Space};
use snug_sql::Sql;

use super::rows::plans::{Column, Entity};

pub struct PlanOwners(pub Sql);

impl Owners for PlanOwners {
    async fn of(&self, spaces: Vec<Space>) -> Result<Vec<(Space, String)>> {
        let plans = Entity::find().filter(Column::Space.is_in(spaces.into_iter().map(|space| space.0)));
        let select = plans.select_only().columns([Column::Space, Column::Owner]).into_tuple::<(i64, String)>();
        Ok(select.all(self.0.reader()).await?.into_iter().map(|(space, owner)| (Space(space), owner)).collect())
    }
}
