//! The median time of a lone check, through two versions of the client in turns. `run` builds and starts it.

use std::time::{Duration, Instant};

const ROUNDS: usize = 200;
const CHECKS_IN_A_TURN: usize = 25;
/// So that a busy machine degrades no check.
const LIMIT: Duration = Duration::from_secs(10);

/// The clients have the same calls, but no type in common.
macro_rules! turn {
    ($snug:expr, $times:expr) => {
        for _ in 0..CHECKS_IN_A_TURN {
            let started = Instant::now();
            let decision = $snug.check("bench", "user:42").await.expect("Snug takes the check");
            $times.push(started.elapsed());
            assert!(decision.allowed && !decision.degraded);
        }
    };
}

async fn compare(place: &str) {
    let before = before::Snug::builder().check_timeout(LIMIT).build().expect("the environment names a server");
    let now = now::Snug::builder().check_timeout(LIMIT).build().expect("the environment names a server");
    let (mut theirs, mut ours) = (Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        turn!(before, theirs);
        turn!(now, ours);
    }
    let [theirs, ours] = [theirs, ours].map(|mut times| {
        times.sort();
        times[times.len() / 2].as_secs_f64() * 1e6
    });
    println!("{place}: {ours:.0} µs, against {theirs:.0} µs: {:.2}", ours / theirs);
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let threads = tokio::runtime::Runtime::new()?;
    threads.block_on(threads.spawn(compare("in a task, as in a server")))?;
    threads.block_on(compare("in main"));
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(compare("on one thread"));
    Ok(())
}
