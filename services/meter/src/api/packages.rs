//! Making, reading, changing and deleting packages.

use std::collections::{BTreeMap, BTreeSet};

use prost_types::FieldMask;
use serde_json::json;
use snug_api::list::SortKeys;
use snug_api::principal::Principal;
use snug_api::{Audit, Editor, Error, Result, listing, mask};
use snug_proto::meter::{
    self as proto, CreatePackageRequest, CreatePackageResponse, DeletePackageRequest, DeletePackageResponse,
    GetPackageRequest, GetPackageResponse, ListPackageVersionsRequest, ListPackageVersionsResponse,
    ListPackagesRequest, ListPackagesResponse, MigratePackageRequest, MigratePackageResponse, PackageVersion,
    UpdatePackageRequest, UpdatePackageResponse,
};

use super::abridge::abridge;
use super::offers::{package_message, parse_package, version_message};
use crate::engine::Engine;
use crate::store::tables::profiles::{ProfileRow, Selection};
use crate::store::{PackageChange, PackageEdit};
use crate::values::calendar::Window;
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

pub async fn versions(
    engine: &Engine,
    _: &Principal,
    request: ListPackageVersionsRequest,
) -> Result<ListPackageVersionsResponse> {
    let (packages, now) = (engine.catalog.fresh().await?.packages.clone(), engine.clock.now());
    let package = packages.named(&request.id)?;
    let uncounted = |number| PackageVersion { package: Some(version_message(package, number)), ..Default::default() };
    let mut versions: BTreeMap<_, _> = package.versions.iter().map(|it| (it.number, uncounted(it.number))).collect();
    let count = |row: ProfileRow| {
        let profile = row.profile(&packages)?;
        let Some(timeline) = profile.timeline() else { return Ok(()) };
        let ahead = timeline.spans(Window::from(profile.present(now)));
        let mut numbers =
            ahead.map_while(|(_, held)| held.filter(|it| it.package.key == package.key)).map(|it| it.choice.version);
        if let Some((own, version)) = numbers.next().and_then(|own| Some((own, versions.get_mut(&own)?))) {
            version.subscribers += 1;
            version.migrating += i64::from(numbers.any(|later| later > own));
        }
        Ok(())
    };
    let subscribers = Selection { package: Some(package.key), ..Selection::default() };
    subscribers.each(&mut engine.scans.begin().await?, count).await?;
    Ok(ListPackageVersionsResponse { versions: versions.into_values().rev().collect() })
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
    let is_migration = matches!(change, PackageChange::Migrate);
    let audit = Audit::new(admin, if is_migration { "meter migration" } else { "meter package" }, id);
    let describe = |before: Option<&Package>, after: Option<&Package>| {
        if is_migration {
            return audit.change(None, after.map(|package| json!({"to_version": package.latest().number})));
        }
        let [mut before, mut after] = [before, after].map(|package| package.map(package_message));
        let metrics: BTreeSet<_> = before.iter().chain(&after).flat_map(|it| it.prices.keys().cloned()).collect();
        let abridged = metrics.iter().filter(|metric| abridge(rules(&mut before, metric), rules(&mut after, metric)));
        Audit { is_abridged: abridged.count() > 0, ..audit }.change(before, after)
    };
    Ok(Some(package_message(&engine.catalog.change_package(admin, id, change, describe).await?)))
}

fn rules<'a>(package: &'a mut Option<proto::Package>, metric: &str) -> Option<&'a mut Vec<proto::PriceRule>> {
    Some(&mut package.as_mut()?.prices.get_mut(metric)?.rules)
}
