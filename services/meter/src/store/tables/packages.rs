//! The packages.

use snug_api::Result;

use crate::store::entity::*;
use crate::store::query::{from_json, off_thread, to_json};
use crate::values::names::PackageKey;
use crate::values::package::Package;

entity! {
    "meter_packages" key { key: i64 }
    fields: String,
}

/// Those with these keys, or with `None` all.
pub async fn read(on: &impl Connection, keys: Option<Vec<PackageKey>>) -> Result<Vec<Package>> {
    let only = keys.map(|keys| Column::Key.is_in(keys.into_iter().map(|key| key.0)));
    let rows = Entity::find().filter(Condition::all().add_option(only)).all(on).await?;
    off_thread(move || rows.iter().map(|row| from_json(&row.fields)).collect()).await
}

pub async fn save(on: &impl Connection, package: Package) -> Result<()> {
    let row = Model { key: package.key.0, fields: off_thread(move || to_json(&package)).await? };
    upsert(on, ActiveModel::from(row), &[Column::Fields]).await
}
