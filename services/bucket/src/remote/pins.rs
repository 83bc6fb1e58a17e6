//! Sends the pins that are waiting anyway for one primary in one trip.

use std::sync::Arc;

use redis::Cmd;
use snug_api::{Error, Result};
use snug_queue::batch::{Recovery, Worker};

use crate::redis::{Redis, Tried, key_of};

pub(super) struct Pinner(pub Redis);

impl Worker for Pinner {
    type Job = Arc<Cmd>;
    type Answer = Tried<Option<Vec<u8>>>;
    const STORE: &str = "Redis";

    async fn run(&self, pins: &[Arc<Cmd>]) -> Result<Vec<Self::Answer>> {
        self.0.try_each(key_of(&pins[0]), pins.iter().map(|pin| Cmd::clone(pin)).collect()).await
    }

    fn recovery(_: &Error) -> Recovery {
        Recovery::FailQueue
    }
}
