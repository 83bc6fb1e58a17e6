//! All that is shipped has the crates' version.

use crate::manual::page;
use crate::support::*;

/// Files, each with the text that its first mention of the version comes after.
const MENTIONS: [(&str, &str); 5] = [
    ("CHANGELOG.md", "\n## "),
    ("clients/python/pyproject.toml", "\nversion = \""),
    ("deploy/Dockerfile", " snug:"),
    ("deploy/helm/snug/Chart.yaml", "\nversion: "),
    ("deploy/helm/snug/Chart.yaml", "\nappVersion: "),
];

#[test]
fn the_changelog_the_chart_the_image_and_the_clients_have_the_crates_version() {
    let version = env!("CARGO_PKG_VERSION");
    for (file, before) in MENTIONS {
        // What is new since a release waits under a heading of its own.
        let text = page(file).replace("\n## Unreleased\n", "");
        let found = text.split_once(before).and_then(|(_, rest)| rest.split([' ', '"', '\n']).next());
        assert_eq!(found, Some(version), "in {file}, after {before:?}");
    }
    let npm = |file| serde_json::from_str::<Value>(&page(&format!("clients/typescript/{file}"))).unwrap();
    let lock = npm("package-lock.json");
    for package in [&npm("package.json"), &lock, &lock["packages"][""]] {
        assert_eq!(package["version"], version, "in clients/typescript");
    }
}
