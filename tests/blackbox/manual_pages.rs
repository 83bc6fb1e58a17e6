//! The manual's pages can all be found, link to what exists, and describe today's release.

use std::path::Path;

use crate::manual::page;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const INDEX: &str = "docs/README.md";
const HISTORIES: [&str; 2] = ["CHANGELOG.md", "docs/formats.md"];

/// The Markdown files in a directory, by their paths from the root.
fn pages_in(dir: &str) -> Vec<String> {
    let files = std::fs::read_dir(Path::new(ROOT).join(dir)).unwrap().map(|entry| entry.unwrap().file_name());
    let pages: Vec<_> =
        files.map(|file| format!("{dir}{}", file.display())).filter(|name| name.ends_with(".md")).collect();
    assert!(!pages.is_empty(), "{dir}");
    pages
}

fn all_pages() -> Vec<String> {
    ["", "docs/", "clients/", "clients/python/", "clients/rust/", "clients/typescript/", "examples/llm-api/"]
        .map(pages_in)
        .concat()
}

/// A page without its blocks of code.
fn prose(name: &str) -> String {
    page(name).split("```").step_by(2).collect()
}

fn links(name: &str) -> Vec<String> {
    prose(name).split("](").skip(1).map(|rest| rest.split_once(')').unwrap().0.to_owned()).collect()
}

/// The anchors that GitHub gives a page's headings.
fn anchors(name: &str) -> Vec<String> {
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.replace(|letter: char| !letter.is_alphanumeric() && !"-_".contains(letter), "")
    };
    prose(name).lines().filter(|line| line.starts_with('#')).map(anchor).collect()
}

fn resolves(from: &str, link: &str) -> bool {
    let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
    let target = if file.is_empty() { from.into() } else { Path::new(from).with_file_name(file) };
    Path::new(ROOT).join(&target).exists()
        && (anchor.is_empty() || anchors(target.to_str().unwrap()).iter().any(|found| found == anchor))
}

#[test]
fn the_index_has_a_row_for_every_page() {
    let index = page(INDEX);
    let rows: Vec<_> = index.lines().filter(|line| line.starts_with('|')).collect();
    let mut missing = pages_in("docs/");
    missing.retain(|name| name != INDEX && !rows.iter().any(|row| row.contains(&name.replace("docs/", "]("))));
    assert_eq!(missing, [""; 0]);
}

#[test]
fn every_relative_link_and_anchor_resolves() {
    let mut broken = Vec::new();
    for name in all_pages() {
        let relative = links(&name).into_iter().filter(|link| !link.contains("://"));
        broken.extend(relative.filter(|link| !resolves(&name, link)).map(|link| format!("{name}: {link}")));
    }
    assert_eq!(broken, [""; 0]);
}

#[test]
fn only_the_changelog_and_the_formats_name_the_first_release_or_a_commit() {
    let is_commit = |word: &&str| {
        word.len() == 7
            && word.bytes().all(|byte| byte.is_ascii_hexdigit())
            && word.bytes().any(|byte| byte.is_ascii_digit())
            && word.bytes().any(|byte| byte.is_ascii_lowercase())
    };
    for name in all_pages().into_iter().filter(|name| !HISTORIES.contains(&name.as_str())) {
        let text = page(&name);
        assert!(!text.contains("0.1.0"), "{name}");
        assert_eq!(text.split(|letter: char| !letter.is_alphanumeric()).find(is_commit), None, "{name}");
    }
}
