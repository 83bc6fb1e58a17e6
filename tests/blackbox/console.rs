//! The console: how it is served, and its browser tests in `tests/console`.

use snug_testkit::find_program;

use crate::production::split;
use crate::support::*;

#[derive(Clone, Copy)]
enum Browser {
    Chromium,
    Firefox,
}

/// Runs one file of browser tests against a server of its own.
fn in_a_browser(file: &str) {
    let Shared { deployment, server } = &Shared::start(embedded());
    run(file, Browser::Chromium, deployment, server);
}

fn run(file: &str, browser: Browser, deployment: &Deployment, gateway: &Server) {
    let (variable, program) = match browser {
        Browser::Chromium => ("CHROMIUM", "chromium"),
        Browser::Firefox => ("FIREFOX", "firefox-esr"),
    };
    let mut pytest = python_command("target/venv/bin/pytest");
    pytest.args(["-q", "--tb=short", "-p", "no:cacheprovider"]);
    pytest.arg(format!("{}/tests/console/{file}", env!("CARGO_MANIFEST_DIR"))).envs([
        ("SNUG_API_URL", format!("http://127.0.0.1:{}", gateway.http)),
        ("SNUG_BIN", env!("CARGO_BIN_EXE_snug").into()),
        ("SNUG_JWT_SECRET", SECRET.into()),
        (variable, find_program(program).display().to_string()),
        ("HOME", deployment.dir.path().display().to_string()),
        ("PATH", std::env::var("PATH").unwrap()),
        ("PYTHONDONTWRITEBYTECODE", "1".into()),
    ]);
    let ran = Ran::from(pytest.output().unwrap());
    assert_eq!(ran.code, 0, "{}{}", ran.stdout, ran.stderr);
}

#[test]
fn its_tour_works_against_four_processes() {
    let deployment = with_redis(RedisServers::cluster(0));
    let (_services, gateway) = split(&deployment, 1, &[]);
    run("test_tour.py", Browser::Chromium, &deployment, &gateway);
}

#[test]
fn its_tour_works_in_firefox() {
    let Shared { deployment, server } = &Shared::start(embedded());
    run("test_tour.py", Browser::Firefox, deployment, server);
}

#[test]
fn its_forms_lose_and_undo_nothing() {
    in_a_browser("test_saving.py");
}

#[test]
fn it_finds_and_serves_customers() {
    in_a_browser("test_customers.py");
}

#[test]
fn it_compares_edits_and_migrates_packages() {
    in_a_browser("test_packages.py");
}

#[test]
fn it_closes_periods_and_prints_statements() {
    in_a_browser("test_statements.py");
}

#[test]
fn it_shows_revenue() {
    in_a_browser("test_revenue.py");
}

#[test]
fn the_portal_shows_one_customer_its_own() {
    in_a_browser("test_portal.py");
}

#[test]
fn it_manages_metrics_and_their_prices() {
    in_a_browser("test_metrics.py");
}

#[test]
fn it_manages_keys() {
    in_a_browser("test_keys.py");
}

#[test]
fn it_shows_who_changed_what() {
    in_a_browser("test_audit.py");
}

#[test]
fn it_offers_only_what_its_user_may_do() {
    in_a_browser("test_permissions.py");
}

#[test]
fn it_passes_axe_and_works_by_keyboard() {
    in_a_browser("test_accessibility.py");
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
    for (path, kind) in
        [("/console", "text/html"), ("/console/ui/dom.js", "text/javascript"), ("/portal/", "text/html")]
    {
        let file = anyone.get(path);
        assert_eq!((file.status, file.header("content-type"), file.header("ratelimit-limit")), (200, Some(kind), None));
        let policy = file.header("content-security-policy").unwrap();
        assert!(policy.starts_with("default-src 'none'") && !policy.contains("unsafe"), "{policy}");
    }
    anyone.get("/console/%2e%2e%2fpackage.json").fails(404, "not_found", "no file");
}
