//! Checks messages without a server, and gives them as one would store them.

use snug_api::Result;
use snug_proto::throttle as proto;

use crate::config::Config;
use crate::overrides::Choice;
use crate::plan::{self, Definition};

/// What depends on a server's settings is allowed as far as any setting allows it, and is left unset if it was.
pub fn plan(message: proto::Plan) -> Result<proto::Plan> {
    plan::check_id(&message.id)?;
    let id = message.id.clone();
    let refund_window_seconds = message.refund_window_seconds;
    Ok(proto::Plan { id, refund_window_seconds, ..Definition::new(message, &Config::loosest())?.into() })
}

pub fn an_override(message: proto::Override) -> Result<proto::Override> {
    let subject = message.subject.clone();
    Ok(Choice::new(message)?.message(&subject))
}
