//! Declares tables to sea-orm.

/// For each table, a module with its `Entity`, `Model` and `Column`. None has a relation, or a key that SQL chooses.
#[macro_export]
macro_rules! entities {
    ($($(#[$attribute:meta])* pub mod $module:ident = $table:literal {
        primary_key($($key:ident: $key_type:ty),+),
        $($(#[$column_attribute:meta])* $column:ident: $type:ty,)*
    })+) => {$(
        pub mod $module {
            use sea_orm::entity::prelude::*;

            $(#[$attribute])*
            #[derive(Clone, Debug, DeriveEntityModel)]
            #[sea_orm(table_name = $table)]
            pub struct Model {
                $(#[sea_orm(primary_key, auto_increment = false)] pub $key: $key_type,)+
                $($(#[$column_attribute])* pub $column: $type,)*
            }

            #[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
            pub enum Relation {}

            impl ActiveModelBehavior for ActiveModel {}
        }
    )+};
}
