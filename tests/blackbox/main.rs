//! Tests of the `snug` binary from outside, over REST, gRPC and the command line, on real stores.

#![expect(clippy::unwrap_used, reason = "a panic is how a test's helper fails")]

#[macro_use]
mod support;

mod cli;
mod clients;
mod config_file;
mod console;
mod customers;
mod edits;
mod gateway;
mod generated;
mod imports;
mod keys;
mod limiter;
mod lists;
mod manual;
mod manual_pages;
mod meter;
mod neighbours;
mod production;
mod redis;
mod release;
mod serve;
mod throttle;
mod upgrade;
