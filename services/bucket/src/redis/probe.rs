//! Tries all that Snug will ask of Redis, so that a server which can never work is found out before the first check.

use std::sync::atomic::Ordering::Relaxed;

use futures_util::future::{join_all, try_join_all};
use redis::{Cmd, ErrorKind, InfoDict, ServerErrorKind};

use super::dial::Address;
use super::fault::{self, Fault};
use super::router::Router;
use super::slots::SlotMap;

const SCRIPT: &str = include_str!("probe.lua");
const CROSS_SLOTS: &str = include_str!("cross_slots.lua");

/// `KEY` stands for a key on the primary. docs/redis.md lists these commands for an ACL.
const STEPS: [Step; 12] = [
    Step::Plain("UNLINK KEY"),
    Step::Plain("SET KEY 1 NX GET PX 60000"),
    Step::Plain("GET KEY"),
    Step::Plain("EXPIRE KEY 60 GT"),
    Step::Plain("SCAN 0 MATCH KEY COUNT 1"),
    Step::InScript("TIME"),
    Step::InScript("MGET KEY"),
    Step::InScript("SETEX KEY 60 1"),
    Step::Plain("UNLINK KEY"),
    Step::Plain("HMGET KEY n"),
    Step::InScript("HINCRBY KEY n 1"),
    Step::Plain("UNLINK KEY"),
];

#[derive(Clone, Copy)]
enum Step {
    Plain(&'static str),
    InScript(&'static str),
}

pub(super) async fn run(router: &Router) -> Result<(), Fault> {
    let map = router.refresh().await?;
    let primaries = map.primaries();
    let id: u64 = rand::random();
    // One with each hash tag that buckets have.
    let keys: Vec<_> = (0..=u8::MAX).map(|tag| format!("snug:{{{tag:02x}}}:trial:{id:x}")).collect();
    let probes = primaries.iter().filter_map(|primary| {
        let key = keys.iter().find(|key| map.primary_of(key.as_bytes()) == primary)?;
        Some(probe_primary(router, primary, key, &keys))
    });
    let mut transient = None;
    let mut policy = None;
    for outcome in join_all(probes).await {
        match outcome {
            Ok(evicting) => policy = policy.or(evicting),
            Err(Fault::Transient(cause)) => transient = Some(Fault::Transient(cause)),
            Err(permanent) => return Err(permanent),
        }
    }
    if let Some(fault) = transient {
        return Err(unfollowable(router, &map).await.unwrap_or(fault));
    }
    if router.config.is_cluster() {
        let trials = primaries.iter().map(|primary| crosses_slots(router, &map, primary, &keys));
        let allowed = try_join_all(trials).await?.into_iter().all(|allowed| allowed);
        router.scripts_cross_slots.store(allowed, Relaxed);
    }
    if let Some(policy) = policy {
        let place = &router.config.place;
        tracing::warn!("{place} has maxmemory-policy {policy}, and an evicted bucket is a fresh quota: set noeviction");
    }
    Ok(())
}

/// Returns the primary's eviction policy, if it is known to have one.
async fn probe_primary(
    router: &Router,
    primary: &Address,
    key: &str,
    keys: &[String],
) -> Result<Option<String>, Fault> {
    router.connections.ensure(primary).await?;
    // Many ACLs leave `INFO` out, and nothing depends on it.
    let info = router.send(&redis::cmd("INFO"), Some(primary)).await.ok();
    let info = info.and_then(|info| redis::from_redis_value::<InfoDict>(info).ok());
    let field = |name: &str| info.as_ref()?.get::<String>(name);
    if ["redis_mode", "server_mode"].into_iter().any(|name| field(name).is_some_and(|mode| mode == "sentinel")) {
        return Err(Fault::Permanent("it is a Sentinel, which belongs in SNUG_REDIS_SENTINEL_URL".into()));
    }
    let mut mixing = Ok(());
    if router.config.is_cluster() {
        // A service that never replies `ASK` need not know the command, so only an ACL's refusal counts.
        if let Err(error) = router.send(&redis::cmd("ASKING"), Some(primary)).await
            && error.kind() == ErrorKind::Server(ServerErrorKind::NoPerm)
        {
            return Err(error.into());
        }
    } else {
        let claims_cluster = field("cluster_enabled").is_some_and(|enabled| enabled == "1");
        mixing = mix_tags(router, keys).await;
        if (claims_cluster && router.send(redis::cmd("CLUSTER").arg("SLOTS"), Some(primary)).await.is_ok())
            || (router.is_sharded() && redirects(router, keys).await)
        {
            return Err(Fault::Permanent("it is part of a cluster: set SNUG_REDIS_CLUSTER=true".into()));
        }
    }
    for step in STEPS {
        step.run(router, primary, key).await?;
    }
    // Only now, since a step names the command that a server lacks.
    mixing?;
    let by_hash = script_call("EVALSHA", redis::Script::new(SCRIPT).get_hash(), &[key]).arg("TIME").take();
    match router.send(&by_hash, Some(primary)).await {
        Err(error) if error.kind() != ErrorKind::Server(ServerErrorKind::NoScript) => {
            Err(Fault::from(error).during("EVALSHA"))
        }
        _ => Ok(field("maxmemory_policy").filter(|policy| policy != "noeviction")),
    }
}

/// Whether a script that declares no key can write those of several slots, and a plain read then finds them. Redis and
/// Valkey allow it. A hosted service may refuse, or run such a script on a shard of its own choice.
async fn crosses_slots(router: &Router, map: &SlotMap, primary: &Address, keys: &[String]) -> Result<bool, Fault> {
    let own: Vec<_> = keys.iter().filter(|key| map.primary_of(key.as_bytes()) == primary).collect();
    let write = redis::cmd("EVAL").arg(CROSS_SLOTS).arg(0).arg(&own).take();
    match router.send(&write, Some(primary)).await.map_err(Fault::from) {
        Ok(_) => {}
        Err(Fault::Permanent(_)) => return Ok(false),
        Err(transient) => return Err(transient),
    }
    let removals = own.iter().map(async |key| router.send(&Cmd::unlink(key), None).await);
    let found = try_join_all(removals).await?.into_iter().filter(|removed| *removed == redis::Value::Int(1)).count();
    // A slot that is moving takes no new key.
    Ok(4 * found >= 3 * own.len())
}

/// Mixes hash tags in one call, from whose refusal the router learns that the server is sharded.
async fn mix_tags(router: &Router, keys: &[String]) -> Result<(), Fault> {
    let mixed = script_call("EVAL", SCRIPT, keys).arg("MGET").arg(keys).take();
    match router.send(&mixed, None).await {
        Err(error) if !fault::is_cross_slot(&error) => Err(Fault::from(error).during("a script with several keys")),
        _ => Ok(()),
    }
}

/// A sharded server must take every key itself, which a cluster's node does not.
async fn redirects(router: &Router, keys: &[String]) -> bool {
    let gets: Vec<_> = keys.iter().map(Cmd::get).collect();
    let replies = join_all(gets.iter().map(|get| router.send(get, None))).await;
    replies.iter().any(|reply| reply.as_ref().is_err_and(|error| error.redirect_node().is_some()))
}

/// A seed has answered, and is one of the nodes that it announced. So if none of them can be reached, they are not down:
/// the addresses are of no use from here.
async fn unfollowable(router: &Router, map: &SlotMap) -> Option<Fault> {
    let first = map.nodes.first().filter(|_| router.config.is_cluster())?;
    let pings = join_all(map.nodes.iter().map(|node| router.connections.ensure(node))).await;
    let errors: Vec<_> =
        pings.into_iter().map(|ping| ping.err().filter(|error| error.is_io_error())).collect::<Option<_>>()?;
    // The whole cluster may have stopped meanwhile.
    router.refresh().await.ok()?;
    let error = errors.first()?;
    Some(Fault::Permanent(format!(
        "none of the addresses that its nodes announce can be reached, such as {first} ({error}): \
         check their cluster-announce settings"
    )))
}

impl Step {
    async fn run(self, router: &Router, primary: &Address, key: &str) -> Result<(), Fault> {
        let (mut command, line, place) = match self {
            Self::Plain(line) => (Cmd::new(), line, ""),
            Self::InScript(line) => (script_call("EVAL", SCRIPT, &[key]), line, " in a script"),
        };
        for word in line.split(' ') {
            command.arg(if word == "KEY" { key } else { word });
        }
        let name = line.split(' ').next().unwrap_or_default();
        let reply = router.send(&command, Some(primary)).await;
        reply.map(drop).map_err(|error| Fault::from(error).during(format_args!("{name}{place}")))
    }
}

fn script_call(name: &str, script: &str, keys: &[impl redis::ToRedisArgs]) -> Cmd {
    redis::cmd(name).arg(script).arg(keys.len()).arg(keys).take()
}
