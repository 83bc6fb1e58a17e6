//! One owner cannot fill a store for the rest.

use std::time::Duration;

use snug_api::{Code, Result};
use snug_base::{Settings, Tasks};
use snug_queue::CallerId;
use snug_testkit::RedisServers;

use super::*;
use crate::monitor::Monitor;
use crate::redis::Redis;
use crate::remote::Remote;
use crate::store::Backend;

const BUCKET: Rule =
    Rule::TokenBucket { policy: Policy { limits: Limits { max: 9, window: 9999 }, since: 0 }, burst: 9 };
const LOG: Rule = Rule::SlidingWindow(Limits { max: 1000, window: 9999 });
const ENTRIES: usize = 3000;
/// More than either store has room for.
const TOO_MANY: usize = 100_000;

/// Each ten spaces have an owner.
struct ByTens;

fn owner_of(space: i64) -> String {
    format!("owner {}", space / 10)
}

impl Owners for ByTens {
    async fn of(&self, spaces: Vec<Space>) -> Result<Vec<(Space, String)>> {
        Ok(spaces.into_iter().map(|space| (space, owner_of(space.0))).collect())
    }
}

fn owned(space: usize, who: &str, rule: Rule, action: Action) -> Operation {
    let space = space as i64;
    Operation { owner: Some(CallerId::of(&owner_of(space))), ..operation(Space(space), who, rule, action) }
}

fn take(space: usize, subject: usize) -> Operation {
    owned(space, &format!("{subject:0200}"), BUCKET, Action::Take(1))
}

fn refund(id: usize) -> Operation {
    let marker = Once::marker(STRIPE, Space(0), id as u128, START + 9999 * SECOND);
    Operation { once: Some(marker), ..owned(0, "a", BUCKET, Action::Give(1, 0)) }
}

struct World {
    store: Store,
    monitor: Monitor<ByTens>,
    _servers: Option<RedisServers>,
}

impl World {
    fn in_process() -> Self {
        let local = Local::new(Vec::new(), ENTRIES, Clock::stopped_at(START));
        Self { store: Store(Backend::Local(local.into())), monitor: Monitor::new(ByTens), _servers: None }
    }

    async fn on_redis(policy: &str) -> Self {
        let servers = RedisServers::single_of("redis-server", &["--maxmemory", "6mb", "--maxmemory-policy", policy]);
        let settings = servers.settings().into_iter().collect::<Settings>();
        let redis = Redis::open(&settings, &Tasks::default()).await.unwrap().unwrap();
        let store = Store(Backend::Remote(Remote::new(redis, Clock::stopped_at(START))));
        Self { store, monitor: Monitor::new(ByTens), _servers: Some(servers) }
    }

    async fn both() -> [Self; 2] {
        [Self::in_process(), Self::on_redis("noeviction").await]
    }

    async fn measure(&mut self) {
        self.monitor.measure(self.store.nodes()).await;
    }

    /// Runs operations until the first of a batch is refused just after a measurement. Returns how many were not.
    async fn fill(&mut self, batch: usize, operation: impl Fn(usize) -> Operation) -> usize {
        let mut admitted = 0;
        for first in (0..TOO_MANY).step_by(batch) {
            self.measure().await;
            let results = self.store.run_each((first..first + batch).map(&operation).collect()).await;
            admitted += results.iter().flatten().count();
            if let Err(error) = &results[0] {
                assert!(error.code == Code::Unavailable && error.message.contains("their share"), "{error:?}");
                return admitted;
            }
        }
        panic!("none was refused");
    }

    async fn admits(&self, operation: Operation) -> bool {
        self.store.run(operation).await.is_ok()
    }

    async fn pin(&self, name: usize) -> Result<Option<Vec<u8>>> {
        let owner = owner_of(0);
        let key = Key::pin(Space(99), &owner, &format!("{name:0200}"));
        self.store.pin(CallerId::of(&owner), key, b"first", Duration::from_secs(999)).await
    }
}

#[tokio::test]
async fn an_owner_of_many_plans_is_refused_only_its_new_subjects_and_so_is_the_next_to_try() {
    for mut world in World::both().await {
        for owner in [0, 10] {
            assert!(world.fill(200, |n| take(owner + n % 9, n)).await > 100);
        }
        world.measure().await;
        let results = world.store.run_each(vec![take(9, 0), take(0, 0), take(0, TOO_MANY), take(20, 0)]).await;
        let remaining = results.into_iter().map(|result| Some(result.ok()?.readings[0].remaining));
        assert_eq!(remaining.collect::<Vec<_>>(), [None, Some(7), None, Some(8)]);
        assert!(world.admits(Operation { owner: None, ..take(30, 0) }).await && world.admits(refund(1)).await);
        assert_eq!(world.pin(1).await, Ok(None));
    }
}

#[tokio::test]
async fn a_flood_between_two_measurements_stops_at_the_share() {
    for mut world in World::both().await {
        world.measure().await;
        let results = world.store.run_each((0..20_000).map(|n| take(0, n)).collect()).await;
        assert!(results[0].is_ok() && results[19_999].is_err());
        assert!(world.admits(take(10, 0)).await);
    }
    assert_eq!(World::in_process().fill(1000, |n| take(0, n)).await, ENTRIES * 4 / 5);
}

#[tokio::test]
async fn markers_leave_room_for_their_owners_new_subjects_and_a_repeat_is_still_told() {
    for mut world in World::both().await {
        world.fill(500, refund).await;
        assert!(world.store.run(refund(0)).await.unwrap().replayed);
        assert!(world.store.run_each((0..500).map(|n| take(0, n)).collect()).await.iter().all(Result::is_ok));
    }
}

#[tokio::test]
async fn so_do_pins_in_a_space_that_owners_share() {
    for mut world in World::both().await {
        for name in 0..TOO_MANY {
            if name % 200 == 0 {
                world.measure().await;
            }
            if world.pin(name).await.is_err() {
                break;
            }
        }
        assert_eq!(world.pin(0).await, Ok(Some(b"first".into())));
        assert!(world.store.run_each((0..500).map(|n| take(0, n)).collect()).await.iter().all(Result::is_ok));
    }
}

#[tokio::test]
async fn logs_cannot_grow_to_fill_redis() {
    let mut world = World::on_redis("noeviction").await;
    let grow = |n: usize| {
        let mut operation = owned(0, &(n % 400).to_string(), LOG, Action::Take(1));
        operation.steps = vec![operation.steps[0].clone(); 25];
        operation
    };
    world.fill(40, grow).await;
    assert!(world.admits(take(10, 0)).await);
}

#[tokio::test]
async fn a_redis_that_evicts_keeps_the_buckets_of_others() {
    let mut world = World::on_redis("allkeys-lru").await;
    world.store.run(take(10, 0)).await.unwrap();
    world.fill(200, |n| take(0, n)).await;
    assert_eq!(world.store.run(take(10, 0)).await.unwrap().readings[0].remaining, 7);
}
