//! Declares tables to sea-orm.

use sea_orm::sea_query::OnConflict;
use sea_orm::{ActiveModelTrait, ConnectionTrait, EntityTrait, Insert, Iterable};
use snug_api::Result;

/// Takes a table's name, its primary key and its other columns, and declares this module's `Entity`, `Model` and `Column`.
/// No table has a relation, or a key that SQL chooses.
#[macro_export]
macro_rules! entity {
    (
        $(#[$attribute:meta])* $table:literal key { $($key:ident: $Key:ty),+ }
        $($(#[$about:meta])* $column:ident: $Type:ty,)*
    ) => {
        use sea_orm::entity::prelude::*;

        $(#[$attribute])*
        #[derive(Clone, Debug, DeriveEntityModel)]
        #[sea_orm(table_name = $table)]
        pub struct Model {
            $(#[sea_orm(primary_key, auto_increment = false)] pub $key: $Key,)+
            $($(#[$about])* pub $column: $Type,)*
        }

        #[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
        pub enum Relation {}

        impl ActiveModelBehavior for ActiveModel {}
    };
}

/// Adds a row. If there is one with its key, that takes only the `replaced` columns from it.
pub async fn upsert<A: ActiveModelTrait>(
    on: &impl ConnectionTrait,
    row: A,
    replaced: &[<A::Entity as EntityTrait>::Column],
) -> Result<()> {
    let mut conflict = OnConflict::columns(<A::Entity as EntityTrait>::PrimaryKey::iter());
    conflict.update_columns(replaced.iter().copied());
    Insert::<A>::one(row).on_conflict(conflict).exec_without_returning(on).await?;
    Ok(())
}
