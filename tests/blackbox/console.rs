//! The console: how it is served, and its browser tests in `tests/console`.

use snug_testkit::find_program;

use crate::support::*;

/// Runs one file of browser tests against a server of its own.
fn in_a_browser(file: &str) {
    let Shared { deployment, server } = &Shared::start(embedded());
    let mut pytest = python_command("target/venv/bin/pytest");
    pytest.args(["-q", "--tb=short", "-p", "no:cacheprovider"]);
    pytest.arg(format!("{}/tests/console/{file}", env!("CARGO_MANIFEST_DIR"))).envs([
        ("SNUG_API_URL", format!("http://127.0.0.1:{}", server.http)),
        ("SNUG_BIN", env!("CARGO_BIN_EXE_snug").into()),
        ("SNUG_JWT_SECRET", SECRET.into()),
        ("CHROMIUM", find_program("chromium").display().to_string()),
        ("HOME", deployment.dir.path().display().to_string()),
        ("PATH", std::env::var("PATH").unwrap()),
        ("PYTHONDONTWRITEBYTECODE", "1".into()),
    ]);
    let ran = Ran::from(pytest.output().unwrap());
    assert_eq!(ran.code, 0, "{}{}", ran.stdout, ran.stderr);
}

#[test]
fn it_signs_in_keeps_to_the_platform_limit_and_fits_any_screen() {
    in_a_browser("test_frame.py");
}

#[test]
fn it_manages_and_tries_plans() {
    in_a_browser("test_plans.py");
}

#[test]
fn it_shows_usage_and_budgets() {
    in_a_browser("test_usage.py");
}

#[test]
fn it_manages_and_explains_platform_limits() {
    in_a_browser("test_limits.py");
}

#[test]
fn its_files_need_no_token_spend_no_budget_and_come_with_a_strict_policy() {
    let anyone = EMBEDDED.user().with_token(String::new());
    for (path, kind) in [("/console", "text/html"), ("/console/ui/dom.js", "text/javascript")] {
        let file = anyone.get(path);
        assert_eq!((file.status, file.header("content-type"), file.header("ratelimit-limit")), (200, Some(kind), None));
        let policy = file.header("content-security-policy").unwrap();
        assert!(policy.starts_with("default-src 'none'") && !policy.contains("unsafe"), "{policy}");
    }
    anyone.get("/console/%2e%2e%2fpackage.json").fails(404, "not_found", "no file");
}
