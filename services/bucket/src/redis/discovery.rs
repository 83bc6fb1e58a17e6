//! Finds the primaries, by asking a cluster's nodes or the Sentinels.

use std::sync::{Arc, Mutex, PoisonError};

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use rand::seq::SliceRandom;
use redis::aio::MultiplexedConnection;
use redis::{ConnectionInfo, ErrorKind, RedisError, RedisResult};

use super::config::{Config, Layout};
use super::connections::in_time;
use super::dial::Address;
use super::fault;
use super::slots::SlotMap;

/// How many of the nodes last known are asked besides the seeds, which may all be gone.
const OTHERS_ASKED: usize = 3;

pub(super) struct Discovery {
    config: Arc<Config>,
    /// Who answered last, and is asked first.
    source: Mutex<Option<Source>>,
}

#[derive(Clone)]
struct Source {
    address: Address,
    connection: MultiplexedConnection,
}

impl Discovery {
    pub fn new(config: Arc<Config>) -> Self {
        Self { config, source: Mutex::default() }
    }

    pub async fn find(&self, known: Option<&SlotMap>) -> RedisResult<SlotMap> {
        let mut urls = match &self.config.layout {
            Layout::Single => return Ok(SlotMap::single(Address::of(&self.config.login))),
            Layout::Sentinel { sentinels, .. } => sentinels.clone(),
            Layout::Cluster { seeds } => {
                let mut others: Vec<_> = known.iter().flat_map(|map| &map.nodes).collect();
                others.shuffle(&mut rand::rng());
                let others = others.into_iter().take(OTHERS_ASKED).map(|node| node.in_url(&self.config.login));
                others.chain(seeds.iter().cloned()).collect()
            }
        };
        let last = self.source.lock().unwrap_or_else(PoisonError::into_inner).clone();
        if let Some(mut source) = last
            && let Ok(map) = self.ask(&mut source).await
        {
            return Ok(map);
        }
        self.remember(None);
        urls.shuffle(&mut rand::rng());
        self.ask_all(&urls).await
    }

    /// Has the next search ask everyone, since the last source may be behind the others.
    pub fn forget_source(&self) {
        self.remember(None);
    }

    /// The first answer, or else the error that says most.
    async fn ask_all(&self, urls: &[ConnectionInfo]) -> RedisResult<SlotMap> {
        let mut answers: FuturesUnordered<_> = urls.iter().map(|url| self.dial_and_ask(url)).collect();
        let mut failure = RedisError::from((ErrorKind::Io, "there is no server to ask"));
        while let Some(answer) = answers.next().await {
            match answer {
                Ok(map) => return Ok(map),
                Err(error) if !fault::is_permanent(&failure) => failure = error,
                Err(_) => {}
            }
        }
        Err(failure)
    }

    async fn dial_and_ask(&self, url: &ConnectionInfo) -> RedisResult<SlotMap> {
        let mut source = Source { address: Address::of(url), connection: self.config.dialer.dial(url).await? };
        let map = self.ask(&mut source).await?;
        self.remember(Some(source));
        Ok(map)
    }

    async fn ask(&self, Source { address, connection }: &mut Source) -> RedisResult<SlotMap> {
        let Layout::Sentinel { name, .. } = &self.config.layout else {
            return SlotMap::parse(in_time(redis::cmd("CLUSTER").arg("SLOTS").query_async(connection)).await?, address);
        };
        let mut question = redis::cmd("SENTINEL");
        question.arg("GET-MASTER-ADDR-BY-NAME").arg(name);
        match in_time(question.query_async::<Option<(String, u16)>>(connection)).await? {
            Some((host, port)) => Ok(SlotMap::single(address.announced(&host, port))),
            None => Err(fault::permanent(format!("the Sentinel at {address} watches no primary named {name:?}"))),
        }
    }

    fn remember(&self, source: Option<Source>) {
        *self.source.lock().unwrap_or_else(PoisonError::into_inner) = source;
    }
}
