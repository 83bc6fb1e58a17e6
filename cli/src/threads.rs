//! How many threads serve requests.
//!
//! A request that passes between threads costs up to twice as much, and batches shrink as threads are added. So a process
//! takes only the cores that it can keep busy.

use std::num::NonZero;

use anyhow::Result;
use snug_base::Settings;
use tokio::runtime::{Builder, Runtime};

/// Batches leave after this many sockets have been read, so that a store works while the rest are.
const SOCKETS_AT_ONCE: usize = 16;

pub fn runtime(settings: &Settings) -> Result<Runtime> {
    // Under its cgroup's limit and its affinity.
    let allowed = std::thread::available_parallelism().map_or(1, NonZero::get);
    let machine = std::fs::read_to_string("/proc/stat").map_or(allowed, |stat| cores_in(&stat));
    let mut builder = match settings.number("SNUG_THREADS", threads(allowed, machine), 1..=1024)? {
        1 => Builder::new_current_thread(),
        threads => {
            let mut builder = Builder::new_multi_thread();
            builder.worker_threads(threads);
            builder
        }
    };
    Ok(builder.enable_all().max_io_events_per_tick(SOCKETS_AT_ONCE).build()?)
}

/// Half of the machine is left to the kernel's networking, the stores and the other parts.
fn threads(allowed: usize, machine: usize) -> usize {
    allowed.min(machine / 2).max(1)
}

fn cores_in(stat: &str) -> usize {
    stat.lines().filter_map(|line| line.strip_prefix("cpu")).filter(|rest| !rest.starts_with(' ')).count()
}

#[test]
fn a_process_takes_what_its_limit_allows_up_to_half_of_the_machine() {
    assert_eq!(cores_in("cpu  9 9\ncpu0 4 4\ncpu1 5 5\nctxt 7\n"), 2);
    assert_eq!([(1, 1), (2, 2), (2, 64), (64, 64)].map(|(allowed, machine)| threads(allowed, machine)), [1, 1, 2, 32]);
}
