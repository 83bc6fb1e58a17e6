//! Which primary has which keys.

use std::collections::BTreeSet;

use redis::{Arg, Cmd, FromRedisValue, RedisResult, Value, make_extension_error};

use super::dial::Address;
use super::fault;

const SLOTS: u16 = 16_384;

pub(super) struct SlotMap {
    /// In order, and never empty.
    ranges: Vec<Range>,
    /// The primaries and their replicas.
    pub nodes: BTreeSet<Address>,
}

struct Range {
    first: u16,
    primary: Address,
    /// The primary's place among them all.
    shard: usize,
}

impl SlotMap {
    pub fn single(primary: Address) -> Self {
        Self { nodes: [primary.clone()].into(), ranges: vec![Range { first: 0, primary, shard: 0 }] }
    }

    /// Reads what `source` replied to `CLUSTER SLOTS`. A range is its first slot, its last, its primary and its replicas.
    pub fn parse(reply: Value, source: &Address) -> RedisResult<Self> {
        let mut map = Self { ranges: Vec::new(), nodes: BTreeSet::new() };
        for range in Vec::<Vec<Value>>::from_redis_value(reply)? {
            let [first, _, primary, replicas @ ..] = &range[..] else { continue };
            let Some(primary) = node(primary, source) else {
                return Err(fault::permanent(
                    "a primary announces no address: set its cluster-announce-hostname".into(),
                ));
            };
            map.nodes.extend(replicas.iter().filter_map(|replica| node(replica, source)).chain([primary.clone()]));
            map.ranges.push(Range { first: u16::from_redis_value_ref(first)?, primary, shard: 0 });
        }
        if map.ranges.is_empty() {
            return Err(make_extension_error("CLUSTERDOWN".into(), Some("no slot has been assigned".into())));
        }
        map.ranges.sort_unstable_by_key(|range| range.first);
        let primaries = map.primaries();
        for range in &mut map.ranges {
            range.shard = primaries.partition_point(|other| *other < range.primary);
        }
        Ok(map)
    }

    pub fn primaries(&self) -> Vec<Address> {
        BTreeSet::from_iter(self.ranges.iter().map(|range| &range.primary)).into_iter().cloned().collect()
    }

    pub fn primary_of(&self, key: &[u8]) -> &Address {
        &self.range_of(key).primary
    }

    pub fn shard_of(&self, key: &[u8]) -> usize {
        self.range_of(key).shard
    }

    /// A slot that no primary had goes to a neighbour's, which redirects or refuses.
    fn range_of(&self, key: &[u8]) -> &Range {
        let slot = slot_of(key);
        &self.ranges[self.ranges.partition_point(|range| range.first <= slot).saturating_sub(1)]
    }
}

/// A node is its host, its port and more. A null host is the source's, and `?` is unknown.
fn node(node: &Value, source: &Address) -> Option<Address> {
    let [host, port, ..] = node.as_sequence()? else { return None };
    let host = Option::<String>::from_redis_value_ref(host).ok()?.unwrap_or_default();
    let port = u16::from_redis_value_ref(port).ok()?;
    (host != "?").then(|| source.announced(&host, port))
}

/// The first key: a script has its text and the number of keys before it.
pub(crate) fn key_of(command: &Cmd) -> &[u8] {
    let mut words = command.args_iter().map(|word| if let Arg::Simple(bytes) = word { bytes } else { &[] });
    let skipped = if words.next().is_some_and(|name| name.starts_with(b"EVAL")) { 2 } else { 0 };
    words.nth(skipped).unwrap_or_default()
}

fn slot_of(key: &[u8]) -> u16 {
    crc16::State::<crc16::XMODEM>::calculate(hash_tag(key).unwrap_or(key)) % SLOTS
}

fn hash_tag(key: &[u8]) -> Option<&[u8]> {
    let rest = &key[key.iter().position(|&byte| byte == b'{')? + 1..];
    Some(&rest[..rest.iter().position(|&byte| byte == b'}')?]).filter(|tag| !tag.is_empty())
}
