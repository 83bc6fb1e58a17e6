//! The verbs of `snug meter` that configure packages.

use anyhow::Result;
use clap::{Args, Subcommand};
use reqwest::Method;
use serde_json::{Value, json};

use super::package_fields::{CLEARABLE, Fields, Removals};
use crate::api::{PACKAGES, if_unchanged, on_latest, segment};
use crate::typed;
use crate::verbs::{Force, Search, Session, changes, given};

#[derive(Subcommand)]
pub enum Verb {
    /// Create a package: a fee, credit that renews, prices, limits and features (needs meter:admin)
    #[command(after_help = "\
Examples:
  snug meter create-package pro --fee 20 --tier pro --credit spend=20 --feature projects=10
  snug meter create-package team --seat-fee 30 --credit spend=20,per-seat,rollover=1
  snug meter create-package trial --credit spend=5 --waive-usage --trial-days 14 --trial-then pro
  snug meter create-package enterprise --minimum 1000 --minimum-wallet spend --factor llm.tokens=0.8")]
    CreatePackage {
        #[command(flatten)]
        id: Id,
        #[command(flatten)]
        fields: Fields,
    },
    /// Show a package's latest version (needs meter:delegate)
    #[command(after_help = "Example:\n  snug meter get-package pro")]
    GetPackage(Id),
    /// List a package's versions, with their subscribers (needs meter:delegate)
    #[command(after_help = "Example:\n  snug meter list-package-versions pro")]
    ListPackageVersions(Id),
    /// List the packages (needs meter:delegate)
    #[command(after_help = "Example:\n  snug meter list-packages -q team")]
    ListPackages(Search),
    /// Change a package; what is not given stays (needs meter:admin)
    #[command(after_help = "\
A change to the name, a tier or the features holds for all subscribers at once. Any other makes a new version, and
subscribers keep theirs until migrate-package.

Example:
  snug meter update-package pro --fee 25 --credit spend=25 --remove-feature projects --clear minimum")]
    UpdatePackage(Update),
    /// Move a package's subscribers to its latest version, each at the end of its term (needs meter:admin)
    #[command(after_help = "Example:\n  snug meter migrate-package pro")]
    MigratePackage(Id),
    /// Delete a package that no one is on, or is due to be on (needs meter:admin)
    #[command(after_help = "Example:\n  snug meter delete-package pro -f")]
    DeletePackage {
        #[command(flatten)]
        id: Id,
        #[command(flatten)]
        force: Force,
    },
}

#[derive(Args)]
pub struct Id {
    /// The package's id: lowercase letters, digits and hyphens
    #[arg(value_parser = clap::builder::NonEmptyStringValueParser::new())]
    id: String,
}

#[derive(Args)]
pub struct Update {
    #[command(flatten)]
    id: Id,
    #[command(flatten)]
    fields: Fields,
    #[command(flatten)]
    removals: Removals,
    /// Return a field to its default (repeatable)
    #[arg(long, value_name = "FIELD", value_parser = CLEARABLE)]
    clear: Vec<String>,
}

impl Id {
    fn path(&self) -> String {
        format!("{PACKAGES}/{}", segment(&self.id))
    }
}

impl Verb {
    pub fn run(self, session: &Session) -> Result<()> {
        let api = &session.api;
        match self {
            Self::CreatePackage { id: Id { id }, fields } => {
                let mut package = given(fields.read()?.over(&Value::Null, &Removals::default())?);
                package["id"] = json!(id);
                session.show(api.post(PACKAGES).json(&typed::to_json(&package)))
            }
            Self::GetPackage(id) => session.show(api.get(&id.path())),
            Self::ListPackageVersions(id) => {
                let columns = ["package.version", "package.fee", "package.seat_fee", "subscribers", "migrating"];
                session.list(api.get(&format!("{}/versions", id.path())), "versions", &columns)
            }
            Self::ListPackages(search) => {
                let columns = ["id", "name", "version", "fee", "seat_fee", "currency", "interval", "tier"];
                session.list(api.get(PACKAGES).query(&search), "packages", &columns)
            }
            Self::UpdatePackage(update) => update.run(session),
            Self::MigratePackage(id) => session.show(api.post(&format!("{}/migrate", id.path()))),
            Self::DeletePackage { id, force } => {
                session.delete(&id.path(), &format!("the package {:?}", id.id), &force)
            }
        }
    }
}

impl Update {
    fn run(self, Session { api, output }: &Session) -> Result<()> {
        let Self { id, fields, removals, clear } = self;
        let options = fields.read()?;
        on_latest(|| {
            let before = api.send(api.get(&id.path()))?;
            let stored = typed::from_json(&before);
            let changes = typed::to_json(&changes(options.over(&stored, &removals)?, &clear)?);
            let request = api.request(Method::PATCH, &id.path()).json(&changes);
            let after = api.send(if_unchanged(request, stored["etag"].as_str()))?;
            let version = after.text("version");
            if version != before.text("version") {
                let migrate = format!("snug meter migrate-package {}", id.id);
                eprintln!("this is version {version}, and subscribers keep theirs until `{migrate}`");
            }
            output.record(&after)
        })
    }
}
