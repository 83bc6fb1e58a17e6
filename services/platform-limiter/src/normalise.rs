//! Checks messages without a server, and gives them as one would store them.

use snug_api::Result;
use snug_bucket::Limits;
use snug_proto::platform_limiter::{EndpointRule, Limit, ModuleRule, Tier, User};

use crate::messages::RuleMessage;
use crate::rules::Assignment;

pub fn limit(message: Limit) -> Result<Limit> {
    Limits::new(message.max_requests, message.window_seconds).map(|_| message)
}

pub fn tier(message: Tier) -> Result<Tier> {
    Ok((&message.into_rule(None)?).into())
}

pub fn module(message: ModuleRule) -> Result<ModuleRule> {
    Ok((&message.into_rule(None)?).into())
}

pub fn endpoint(message: EndpointRule) -> Result<EndpointRule> {
    Ok((&message.into_rule(None)?).into())
}

pub fn user(message: User) -> Result<User> {
    Ok((&Assignment::try_from(message)?).into())
}
