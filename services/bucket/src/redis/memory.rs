//! How full a primary is, and with what. No request waits for these, so a failure is not counted as an outage.

use std::sync::Once;

use redis::{Cmd, FromRedisValue, InfoDict, RedisResult, Value};

use super::connections::in_time;
use super::{Address, Redis, fault};

/// In bytes.
pub(crate) struct Memory {
    pub used: i64,
    pub max: i64,
    /// What the server would evict to make room. One that evicts can stay full for ever.
    pub evictable: i64,
}

pub(crate) struct Sample {
    /// The names that have the prefix, each with the length of its value if that is a string.
    pub keys: Vec<(String, i64)>,
    /// How many of the primary's keys each stands for.
    pub weight: f64,
}

impl Redis {
    /// In the order of [`Self::shard_of`].
    pub(crate) fn known_primaries(&self) -> Vec<Address> {
        self.0.known_primaries()
    }

    /// `None` if the primary has no `maxmemory`, or does not say.
    pub(crate) async fn memory(&self, primary: &Address) -> Option<Memory> {
        let info: InfoDict = self.ask_all(primary, vec![redis::cmd("INFO").arg("memory").take()]).await?.pop()?;
        let evicts = info.get::<String>("maxmemory_policy").is_some_and(|policy| policy != "noeviction");
        Some(Memory {
            used: info.get::<i64>("used_memory")? - info.get::<i64>("mem_not_counted_for_evict").unwrap_or_default(),
            max: info.get("maxmemory").filter(|&max: &i64| max > 0)?,
            evictable: info.get("used_memory_dataset").filter(|_| evicts).unwrap_or_default(),
        })
    }

    /// Draws keys at random. `SCAN` would not do, since newer servers scan one slot after another.
    pub(crate) async fn sample(&self, primary: &Address, prefix: &str, draws: usize) -> Option<Sample> {
        let total: i64 = self.ask_all(primary, vec![redis::cmd("DBSIZE")]).await?.pop()?;
        let drawn: Vec<Option<Vec<u8>>> = self.ask_all(primary, vec![redis::cmd("RANDOMKEY"); draws]).await?;
        let names = drawn.into_iter().flatten().filter_map(|name| String::from_utf8(name).ok());
        let names: Vec<_> = names.filter(|name| name.starts_with(prefix)).collect();
        let lengths = self.ask(primary, names.iter().map(Cmd::strlen).collect()).await.ok()?;
        let length = |reply: RedisResult<Value>| reply.ok().and_then(|value| i64::from_redis_value(value).ok());
        let keys = names.into_iter().zip(lengths.into_iter().map(|reply| length(reply).unwrap_or_default())).collect();
        Some(Sample { keys, weight: total as f64 / draws as f64 })
    }

    /// `None` unless every command works.
    async fn ask_all<T: FromRedisValue>(&self, primary: &Address, commands: Vec<Cmd>) -> Option<Vec<T>> {
        static WARNING: Once = Once::new();
        let replies = self.ask(primary, commands).await.ok()?;
        let values: RedisResult<Vec<T>> = replies.into_iter().map(|reply| Ok(T::from_redis_value(reply?)?)).collect();
        if let Err(error) = &values
            && fault::is_permanent(error)
        {
            let place = self.place();
            WARNING.call_once(|| {
                tracing::warn!(%error, "one owner can fill {place}, which refuses a command in docs/redis.md");
            });
        }
        values.ok()
    }

    async fn ask(&self, primary: &Address, commands: Vec<Cmd>) -> RedisResult<Vec<RedisResult<Value>>> {
        if commands.is_empty() {
            return Ok(Vec::new());
        }
        in_time(self.0.connections.send_each(primary, commands)).await
    }
}
