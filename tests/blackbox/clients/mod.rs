//! The clients against a real server. Python's and TypeScript's tests are in their own folders.

mod addresses;
mod admission;
mod cases;
mod customers;
mod denials;
mod endings;
mod hosts;
mod layer;
mod limits;
mod load;
mod tokens;
mod usage;
mod waiting;
mod wire;

use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use snug_client::{Builder, Snug};

use crate::support::grpc::RUNTIME;
use crate::support::*;

/// With time for a busy machine.
fn builder(me: &User) -> Builder {
    let builder = Snug::builder().url(format!("http://127.0.0.1:{}", me.grpc)).token(&me.token);
    builder.check_timeout(Duration::from_secs(20))
}

fn build(builder: Builder) -> Snug {
    wait(async { builder.build().unwrap() })
}

fn client(me: &User) -> Snug {
    build(builder(me))
}

fn wait<F: IntoFuture>(work: F) -> F::Output {
    RUNTIME.block_on(work.into_future())
}

/// A runtime that runs only while a test blocks on it.
fn one_thread() -> tokio::runtime::Runtime {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap()
}

/// A section of the table that all the clients share.
fn shared_cases(section: &str) -> Vec<Value> {
    let table: Value = serde_json::from_str(include_str!("../../../clients/cases.json")).unwrap();
    let sections: Vec<_> = table.as_object().unwrap().keys().collect();
    assert_eq!(sections, ["addresses", "subjects", "requests"], "each section needs a test");
    table[section].as_array().unwrap().clone()
}

/// The same principal, through a proxy that can lose replies.
fn behind_a_proxy(me: &User) -> (User, Arc<proxy::Faults>) {
    let faults = Arc::<proxy::Faults>::default();
    (User { grpc: proxy::start(me.grpc, faults.clone()), ..me.clone() }, faults)
}

fn passes_its_own_tests(language: &str) {
    let script = format!("{}/clients/{language}/test", env!("CARGO_MANIFEST_DIR"));
    let ran = Ran::from(Command::new(script).env("SNUG_BIN", BINARY).output().unwrap());
    assert_eq!(ran.code, 0, "{}{}", ran.stdout, ran.stderr);
}

#[test]
fn python_and_the_example() {
    passes_its_own_tests("python");
}

#[test]
fn typescript() {
    passes_its_own_tests("typescript");
}
