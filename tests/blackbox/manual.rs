//! The manual's commands work, and its references are complete.

use std::path::Path;

use snug_runtime::Code;

use crate::support::*;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn page(name: &str) -> String {
    std::fs::read_to_string(Path::new(ROOT).join(name)).unwrap()
}

fn blocks<'a>(page: &'a str, kind: &str) -> Vec<&'a str> {
    page.split("```").skip(1).step_by(2).filter_map(|block| block.strip_prefix(kind)?.strip_prefix('\n')).collect()
}

/// Runs commands against a new server, and returns what they print.
fn run(commands: &[&str]) -> String {
    let Shared { deployment, server } = &Shared::start(embedded());
    let url = format!("http://127.0.0.1:{}", server.http);
    let script = format!(
        "snug() {{ '{}' \"$@\"; }}\n{}",
        env!("CARGO_BIN_EXE_snug"),
        commands.concat().replace("http://localhost:4000", &url)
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
    // The first block builds the server, and runs these tests.
    assert!(run(&blocks(&page("README.md"), "sh")[1..]).contains("ratelimit-remaining: 8"));
}

#[test]
fn the_worked_examples_give_the_invoices_that_they_show() {
    for (text, commands) in [(page("docs/meter.md"), 1), (page("docs/llm-api.md"), usize::MAX)] {
        let printed = run(&blocks(&text, "sh").into_iter().take(commands).collect::<Vec<_>>());
        assert!(printed.ends_with(blocks(&text, "csv")[0]), "{printed}");
    }
}

fn sources(dir: &Path) -> String {
    let read = |path: std::path::PathBuf| {
        if path.is_dir() { sources(&path) } else { std::fs::read_to_string(path).unwrap_or_default() }
    };
    std::fs::read_dir(dir).unwrap().map(|entry| read(entry.unwrap().path())).collect()
}

#[test]
fn every_setting_and_error_code_is_in_the_manual() {
    let (code, settings) = (
        ["cli", "gateway", "services"].map(|dir| sources(&Path::new(ROOT).join(dir))).concat(),
        page("docs/configuration.md"),
    );
    let is_setting = |word: &&str| {
        ["SNUG_", "THROTTLE_", "RATE_LIMIT_", "METER_", "OTEL_"].iter().any(|start| word.starts_with(start))
            && word.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_')
    };
    let missing: Vec<_> =
        code.split('"').filter(is_setting).filter(|name| !settings.contains(&format!("`{name}"))).collect();
    assert_eq!(missing, [""; 0]);
    assert!(Code::ALL.iter().all(|code| page("docs/api.md").contains(&format!("`{}`", code.name()))));
}
