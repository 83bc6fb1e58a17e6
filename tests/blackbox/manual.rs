//! The manual's commands work, and its references are complete.

use std::collections::BTreeSet;
use std::path::Path;

use snug_api::Code;

use crate::support::*;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

pub fn page(name: &str) -> String {
    std::fs::read_to_string(Path::new(ROOT).join(name)).unwrap()
}

pub fn blocks<'a>(page: &'a str, kind: &str) -> Vec<&'a str> {
    page.split("```").skip(1).step_by(2).filter_map(|block| block.strip_prefix(kind)?.strip_prefix('\n')).collect()
}

/// Runs commands against a new server, and returns what they print.
fn run(commands: &[&str]) -> String {
    let Shared { deployment, server } = &Shared::start(embedded());
    let url = format!("http://127.0.0.1:{}", server.http);
    let script = format!(
        "snug() {{ '{}' \"$@\"; }}\n{}",
        env!("CARGO_BIN_EXE_snug"),
        commands.concat().replace("http://localhost:4000", &url).replace(" examples/", &format!(" '{ROOT}'/examples/"))
    );
    let mut shell = std::process::Command::new("sh");
    shell.current_dir(&deployment.dir).envs(deployment.env.clone()).env("SNUG_API_URL", url).env("no_proxy", "*");
    let ran = Ran::from(
        shell
            .env("SNUG_API_TOKEN", User::new(server).with_scope("admin").token)
            .args(["-ec", &script])
            .output()
            .unwrap(),
    );
    assert_eq!(ran.code, 0, "{ran:?}");
    ran.stdout
}

#[test]
fn the_readmes_commands_work() {
    let readme = page("README.md");
    let mut commands = blocks(&readme, "sh");
    // Those build the server, and run these tests.
    commands.retain(|block| !block.starts_with("cargo ") && !block.starts_with("tests/run"));
    assert!(run(&commands).contains("ratelimit-remaining: 8"));
}

#[test]
fn the_meters_first_budget_counts_its_commit_and_its_event() {
    assert!(run(&blocks(&page("docs/meter.md"), "sh")[..1]).contains("6500"));
}

#[test]
fn the_first_key_works_and_is_listed() {
    assert!(run(&blocks(&page("docs/keys.md"), "sh")).contains(r#""name": "backend""#));
}

#[test]
fn the_plan_with_every_kind_keeps_what_its_call_used() {
    assert!(run(&blocks(&page("docs/limits.md"), "sh")).contains(r#""remaining": 1993800"#));
}

#[test]
fn the_guide_and_the_page_on_statements_give_the_tables_that_they_show() {
    for text in ["docs/llm-api.md", "docs/statements.md"].map(page) {
        let printed = run(&blocks(&text, "sh"));
        assert!(printed.contains(blocks(&text, "text")[0]), "{printed}");
    }
}

#[test]
fn the_pages_on_billing_give_the_figures_in_their_comments() {
    for (name, figures) in [
        ("budgets", [r#""metric": "images.daily""#, r#""remaining": 7.0"#]),
        ("teams", [r#""user_id": "acme/lab""#, r#""total": 50.0"#]),
        ("credits", [r#""status": "spent""#, r#""remaining": 40.0"#]),
        ("support", [r#""name": "Acme Ltd""#, r#""hard_limit": 10.0"#]),
        ("audit", [r#""per_unit": 0.04"#, r#""what": "meter metric""#]),
        ("subscriptions", [r#""total": 30.00"#, r#""hd": true"#]),
    ] {
        let printed = run(&blocks(&page(&format!("docs/{name}.md")), "sh"));
        assert!(figures.iter().all(|figure| printed.contains(figure)), "{printed}");
    }
}

fn sources(dir: &Path) -> String {
    let read = |path: std::path::PathBuf| {
        if path.is_dir() { sources(&path) } else { std::fs::read_to_string(path).unwrap_or_default() }
    };
    std::fs::read_dir(dir).unwrap().map(|entry| read(entry.unwrap().path())).collect()
}

fn is_setting(word: &&str) -> bool {
    ["SNUG_", "THROTTLE_", "RATE_LIMIT_", "METER_", "OTEL_"].iter().any(|start| word.starts_with(start))
        && word.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_')
}

#[test]
fn the_settings_page_has_each_setting_once_and_no_other() {
    let code = ["cli", "gateway/src", "services"].map(|dir| sources(&Path::new(ROOT).join(dir))).concat();
    let read: BTreeSet<_> = code.split('"').filter(is_setting).collect();
    let settings = page("docs/configuration.md");
    let first_cells = settings.lines().filter_map(|line| line.strip_prefix('|')?.split('|').next());
    let mut listed: Vec<_> = first_cells.flat_map(|cell| cell.split('`')).filter(is_setting).collect();
    listed.sort_unstable();
    assert_eq!(listed, Vec::from_iter(read));
}

#[test]
fn every_error_code_is_in_the_manual_once() {
    let api = page("docs/api.md");
    for code in Code::ALL {
        assert_eq!(api.matches(&format!("`{}`", code.name())).count(), 1, "{code:?}");
    }
}

#[test]
fn the_start_page_denies_a_check_and_gives_the_statement_that_it_shows() {
    let start = page("docs/start.md");
    // The first block builds and starts the server.
    let printed = run(&blocks(&start, "sh")[1..]);
    assert_eq!(printed.matches(r#""allowed":true"#).count(), 3, "{printed}");
    for shown in [r#""allowed":false"#, r#""duplicate""#, r#""rejected_quota""#, blocks(&start, "text")[0]] {
        assert!(printed.contains(shown), "{printed}");
    }
}
