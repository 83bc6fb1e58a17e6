//! Making, reading, changing and deleting packages.

use prost_types::FieldMask;
use snug_api::list::SortKeys;
use snug_api::principal::Principal;
use snug_api::{Editor, Error, Result, listing, mask};
use snug_proto::meter::{
    self as proto, CreatePackageRequest, CreatePackageResponse, DeletePackageRequest, DeletePackageResponse,
    GetPackageRequest, GetPackageResponse, ListPackagesRequest, ListPackagesResponse, MigratePackageRequest,
    MigratePackageResponse, UpdatePackageRequest, UpdatePackageResponse,
};

use super::offers::{package_message, parse_package};
use crate::engine::Engine;
use crate::store::{PackageChange, PackageEdit};
use crate::values::package::Package;

/// Checks a package without a server, and gives it as one would store it.
pub fn normalise_package(message: proto::Package) -> Result<proto::Package> {
    Ok(package_message(&Package::new(parse_package(message, None)?, 0)?))
}

pub async fn create(engine: &Engine, admin: &Editor, request: CreatePackageRequest) -> Result<CreatePackageResponse> {
    let message = request.package.unwrap_or_default();
    let package = change(engine, admin, &message.id.clone(), PackageChange::Create(whole(message))).await?;
    Ok(CreatePackageResponse { package })
}

pub async fn get(engine: &Engine, _: &Principal, request: GetPackageRequest) -> Result<GetPackageResponse> {
    Ok(GetPackageResponse {
        package: Some(package_message(engine.catalog.fresh().await?.packages.named(&request.id)?)),
    })
}

pub async fn list(engine: &Engine, _: &Principal, request: ListPackagesRequest) -> Result<ListPackagesResponse> {
    fn keys(package: &Package) -> SortKeys<'_> {
        SortKeys { name: &package.id, created_at: package.key.0, updated_at: package.updated_at }
    }
    let listing = listing!(request, &["id", "created_at", "updated_at"])?;
    let catalog = engine.catalog.fresh().await?;
    let matches = |package: &&Package| listing.matches(&format!("{} {}", package.id, package.perks.name));
    let mut found: Vec<_> = catalog.packages.live().filter(matches).collect();
    found.sort_by(|a, b| listing.compare(keys(a), keys(b)));
    if listing.descending {
        found.reverse();
    }
    let (page, total) = listing.page.of(found);
    let packages = page.into_iter().map(package_message).collect();
    Ok(ListPackagesResponse { packages, total, page: listing.page.number, page_size: listing.page.size })
}

pub async fn update(engine: &Engine, admin: &Editor, request: UpdatePackageRequest) -> Result<UpdatePackageResponse> {
    let fields = request.update_mask.ok_or_else(|| Error::invalid("update_mask is required"))?;
    let edit = PackageChange::Update(patch(request.package.unwrap_or_default(), fields));
    Ok(UpdatePackageResponse { package: change(engine, admin, &request.id, edit).await? })
}

pub async fn migrate(
    engine: &Engine,
    admin: &Editor,
    request: MigratePackageRequest,
) -> Result<MigratePackageResponse> {
    Ok(MigratePackageResponse { package: change(engine, admin, &request.id, PackageChange::Migrate).await? })
}

pub async fn delete(engine: &Engine, admin: &Editor, request: DeletePackageRequest) -> Result<DeletePackageResponse> {
    change(engine, admin, &request.id, PackageChange::Delete).await?;
    Ok(DeletePackageResponse { deleted: true })
}

pub(super) fn whole(message: proto::Package) -> PackageEdit {
    Box::new(|_, catalog| parse_package(message, Some(catalog)))
}

fn patch(changes: proto::Package, fields: FieldMask) -> PackageEdit {
    Box::new(move |stored, catalog| {
        parse_package(mask::apply(stored.map(package_message).unwrap_or_default(), changes, &fields)?, Some(catalog))
    })
}

async fn change(engine: &Engine, admin: &Editor, id: &str, change: PackageChange) -> Result<Option<proto::Package>> {
    let what = if matches!(change, PackageChange::Migrate) { "meter migration" } else { "meter package" };
    let audit = |before: Option<&Package>, after: &Package| {
        let after = Some(after).filter(|after| !after.is_retired);
        snug_api::audit(admin, what, id, before.map(package_message), after.map(package_message));
    };
    Ok(Some(package_message(&engine.catalog.change_package(admin, id, change, audit).await?)))
}
