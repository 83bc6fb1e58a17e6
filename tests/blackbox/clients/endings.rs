//! What the Rust client has taken is stored when its program ends, with no call to `close`.

use std::sync::mpsc::channel;

use snug_client::Usage;
use snug_testkit::{Process, free_port, scratch_dir};
use tokio::signal::unix::{SignalKind, signal};

use super::usage::balance;
use super::*;
use crate::throttle::limit;

#[test]
fn a_runtime_that_shuts_down_waits_for_events_holds_and_slots() {
    let me = EMBEDDED.user();
    let plan = me.plan_of(&[limit("concurrency", 1, json!({"window_seconds": 600}))]);
    for runtime in [one_thread(), tokio::runtime::Runtime::new().unwrap()] {
        let metric = me.metric(json!({}));
        // As one in a static does, this client outlives the runtime.
        let _snug = runtime.block_on(async {
            let snug = builder(&me).build().unwrap();
            let slot = snug.check(&plan, "a").slot(Duration::ZERO).await.unwrap();
            let mut hold = snug.reserve(&metric, 9).await.unwrap();
            hold.add(Usage::new(&metric, 2));
            tokio::spawn(async {
                let _in_use = (slot, hold);
                std::future::pending::<()>().await;
            });
            (0..1500).for_each(|_| snug.record(Usage::new(&metric, 1)));
            snug
        });
        drop(runtime);
        assert_eq!(balance(&me, &metric), ["1502", "0"]);
        assert_eq!(me.remaining(&plan, "a"), 1);
    }
}

#[test]
fn a_client_that_is_dropped_still_sends() {
    let me = EMBEDDED.user();
    let metric = me.metric(json!({}));
    client(&me).record(Usage::new(&metric, 3));
    until(20, "it is stored", || balance(&me, &metric) == ["3", "0"]);
}

#[test]
fn a_shutdown_in_an_outage_ends_and_hands_each_event_to_the_callback() {
    let deployment = embedded();
    let mut server = deployment.serve(&[], &[]);
    let me = User::new(&server);
    let metric = me.metric(json!({}));
    let (sender, undelivered) = channel();
    let builder = builder(&me).on_undelivered(move |event, _| sender.send(event.units).unwrap());
    one_thread().block_on(async {
        let snug = builder.build().unwrap();
        let mut hold = snug.reserve(&metric, 9).await.unwrap();
        hold.add(Usage::new(&metric, 2));
        server.process.stop("KILL");
        snug.record(Usage::new(&metric, 1));
    });
    let mut units: Vec<_> = undelivered.try_iter().collect();
    units.sort();
    assert_eq!(units, ["1", "2"]);
}

/// What a `#[tokio::main]` with a graceful shutdown does.
fn program(metric: &str) {
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let snug = Snug::from_env().unwrap();
        let mut terminate = signal(SignalKind::terminate()).unwrap();
        println!("listening");
        terminate.recv().await;
        (0..50).for_each(|_| snug.record(Usage::new(metric, 1)));
    });
    std::process::exit(7);
}

/// It starts itself again, to be the program.
#[test]
fn a_program_that_ends_on_sigterm_loses_no_event_and_keeps_its_exit_status() {
    if let Ok(metric) = std::env::var("PROGRAMS_METRIC") {
        return program(&metric);
    }
    let (me, dir) = (EMBEDDED.user(), scratch_dir());
    let metric = me.metric(json!({}));
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["a_program_that_ends_on_sigterm", "--nocapture"]).env_clear().env("PROGRAMS_METRIC", &metric);
    command.env("SNUG_GRPC_URL", format!("http://127.0.0.1:{}", me.grpc)).env("SNUG_API_TOKEN", &me.token);
    // Nothing listens there, so a call that went through it would fail.
    command.envs(["HTTP_PROXY", "http_proxy"].map(|name| (name, format!("http://127.0.0.1:{}", free_port()))));
    let mut process = Process::start(command, dir.path().join("program.log"));
    until(60, "it has started", || process.log().contains("listening"));
    assert_eq!(process.stop("TERM").code(), Some(7));
    assert_eq!(balance(&me, &metric), ["50", "0"]);
}
