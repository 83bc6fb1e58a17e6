//! A load generator on one thread, to leave the other cores to the server.

use std::cell::{Cell, RefCell};
use std::fmt;
use std::time::{Duration, Instant};

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;

/// No run of a number of calls takes longer.
const LONGEST_RUN: Duration = Duration::from_secs(1800);

/// What one run measured. Times are microseconds.
#[derive(Clone, Copy)]
pub struct Sample {
    pub rate: f64,
    pub p50: f64,
    pub p99: f64,
    /// The servers' CPU time for each call.
    pub cpu: f64,
}

impl Sample {
    pub const NONE: Self = Self { rate: f64::NAN, p50: f64::NAN, p99: f64::NAN, cpu: f64::NAN };

    /// For calls that each carry this many items.
    pub fn per_item(self, items: u64) -> Self {
        Self { rate: self.rate * items as f64, cpu: self.cpu / items as f64, ..self }
    }
}

impl fmt::Display for Sample {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { rate, p50, p99, cpu } = self;
        write!(f, "{rate:.0}/s")?;
        if p50.is_nan() {
            Ok(())
        } else {
            write!(f, ", median {p50:.0} µs, p99 {p99:.0} µs, {cpu:.1} µs of server CPU")
        }
    }
}

/// When a run ends.
#[derive(Clone, Copy)]
pub enum Until {
    Time(Duration),
    Calls(u64),
    /// An open loop: calls are due at this rate a second, however the answers come. A call that finds no caller free is
    /// timed from when it was due.
    Paced(Duration, f64),
}

impl From<Duration> for Until {
    fn from(duration: Duration) -> Self {
        Self::Time(duration)
    }
}

/// Servers to load.
pub struct Host {
    pub http: u16,
    /// Connections go to each in turn.
    pub grpc: Vec<u16>,
    pub processes: Vec<u32>,
    pub token: String,
}

impl Host {
    /// Keeps each caller at `work`, which is given a number that no other call of this run has.
    pub fn load<C>(
        &self,
        until: Until,
        callers: impl Future<Output = Vec<C>>,
        work: impl AsyncFn(&mut C, u64),
    ) -> Sample {
        let (duration, calls) = match until {
            Until::Time(duration) => (duration, u64::MAX),
            Until::Paced(duration, rate) => (duration * 2, (duration.as_secs_f64() * rate) as u64),
            Until::Calls(calls) => (LONGEST_RUN, calls),
        };
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let callers = runtime.block_on(callers);
        let next = Cell::new(0);
        let times = RefCell::new(Vec::new());
        let started = Instant::now();
        let cpu_before = self.cpu_micros();
        let loops = callers.into_iter().map(async |mut caller| {
            let mut sent = Instant::now();
            while sent - started < duration && next.get() < calls {
                let number = next.replace(next.get() + 1);
                if let Until::Paced(_, rate) = until {
                    sent = start_of(started + Duration::from_secs_f64(number as f64 / rate)).await;
                }
                work(&mut caller, number).await;
                let answered = Instant::now();
                times.borrow_mut().push((answered - sent).as_secs_f32() * 1e6);
                sent = answered;
            }
        });
        let all = tokio::task::unconstrained(loops.collect::<FuturesUnordered<_>>().count());
        let patience = duration + Duration::from_secs(60);
        runtime.block_on(async { tokio::time::timeout(patience, all).await }).expect("a call hung");

        let elapsed = started.elapsed();
        let cpu = self.cpu_micros() - cpu_before;
        let mut times = times.into_inner();
        times.sort_by(f32::total_cmp);
        let calls = times.len() as f64;
        let at = |percent| f64::from(times[times.len() * percent / 100]);
        Sample { rate: calls / elapsed.as_secs_f64(), p50: at(50), p99: at(99), cpu: cpu / calls }
    }

    fn cpu_micros(&self) -> f64 {
        self.sum_of("stat", cpu_micros)
    }

    /// Without the mapped binary, which the kernel can drop and processes share.
    pub fn anonymous_mib(&self) -> f64 {
        self.sum_of("status", |status| number_after(status, "RssAnon:") / 1024.0)
    }

    pub fn resident_mib(&self) -> f64 {
        self.sum_of("status", |status| number_after(status, "VmRSS:") / 1024.0)
    }

    /// Where there is no `/proc`, it is not a number.
    fn sum_of(&self, file: &str, read: fn(&str) -> f64) -> f64 {
        let one = |id| std::fs::read_to_string(format!("/proc/{id}/{file}")).map_or(f64::NAN, |text| read(&text));
        self.processes.iter().map(one).sum()
    }
}

/// Waits until a call is due. The timer is late by up to a millisecond, which is not the server's doing and is not counted.
async fn start_of(due: Instant) -> Instant {
    if due <= Instant::now() {
        return due;
    }
    tokio::time::sleep_until(due.into()).await;
    Instant::now()
}

/// User and system time, with that of the children that have ended. Linux gives it in hundredths of a second.
fn cpu_micros(stat: &str) -> f64 {
    let fields = stat.rsplit_once(')').unwrap().1.split_whitespace();
    fields.skip(11).take(4).map(|ticks| ticks.parse::<f64>().unwrap() * 1e4).sum()
}

/// That of a process and all of its children.
pub fn family_cpu_micros(parent: u32) -> f64 {
    let children = std::fs::read_to_string(format!("/proc/{parent}/task/{parent}/children")).unwrap();
    let stat = |id: &str| std::fs::read_to_string(format!("/proc/{id}/stat")).ok();
    children
        .split_whitespace()
        .chain([parent.to_string().as_str()])
        .filter_map(stat)
        .map(|stat| cpu_micros(&stat))
        .sum()
}

/// Reads a figure from another program's output.
pub fn number_after(text: &str, label: &str) -> f64 {
    let after = text.split_once(label).unwrap_or_else(|| panic!("no {label:?} in {text}")).1;
    after.split_whitespace().next().unwrap().parse().unwrap()
}
