//! Each test has one thread, so the jobs of one `join_all` are all waiting before the first batch begins.

use futures_util::future::join_all;
use snug_api::Code;
use tokio::sync::Semaphore;

use super::*;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Job {
    Echo(usize),
    Fail(Code),
    Panic,
}

use Job::{Echo, Fail, Panic};

struct Recorder {
    batches: Mutex<Vec<Vec<Job>>>,
    /// A batch that has begun waits for a permit.
    permits: Semaphore,
}

impl Worker for Recorder {
    type Job = Job;
    type Answer = usize;
    const STORE: &str = "the test";

    fn weight(job: &Job) -> usize {
        if let Echo(weight) = job { *weight } else { 1 }
    }

    async fn run(&self, jobs: &[Job]) -> Result<Vec<usize>> {
        self.batches.lock().unwrap().push(jobs.to_vec());
        self.permits.acquire().await.unwrap().forget();
        let answer = |job: &Job| match *job {
            Echo(number) => Ok(number),
            Fail(code) => Err(code.because("as asked")),
            Panic => panic!("as asked"),
        };
        jobs.iter().map(answer).collect()
    }

    fn recovery(error: &Error) -> Recovery {
        match error.code {
            Code::Internal => Recovery::RunEachAlone,
            Code::Unavailable => Recovery::FailQueue,
            _ => Recovery::FailBatch,
        }
    }
}

const SMALL: Capacity = Capacity { batches_at_once: 1, batch_weight: 3, total_weight: 10 };

fn batcher(capacity: Capacity, permits: usize) -> Arc<Batcher<Recorder>> {
    Batcher::new(Recorder { batches: Mutex::default(), permits: Semaphore::new(permits) }, capacity)
}

async fn run_all(batcher: &Arc<Batcher<Recorder>>, jobs: &[Job]) -> Vec<Result<usize, Code>> {
    join_all(jobs.iter().map(async |&job| batcher.run(job).await.map_err(|error| error.code))).await
}

fn batches(batcher: &Batcher<Recorder>) -> Vec<Vec<Job>> {
    batcher.worker.batches.lock().unwrap().clone()
}

/// Lets every other task get as far as it can.
async fn settle() {
    for _ in 0..10 {
        tokio::task::yield_now().await;
    }
}

#[tokio::test]
async fn waiting_jobs_share_a_batch_in_order_and_are_never_split() {
    let batcher = batcher(SMALL, 100);
    assert_eq!(run_all(&batcher, &[Echo(1), Echo(5), Echo(2), Echo(1)]).await, [Ok(1), Ok(5), Ok(2), Ok(1)]);
    assert_eq!(batches(&batcher), [[Echo(1), Echo(5)], [Echo(2), Echo(1)]]);
    assert_eq!(batcher.depth(), 0);
}

#[tokio::test]
async fn a_full_queue_refuses_and_then_has_room_again() {
    let batcher = batcher(SMALL, 100);
    assert_eq!(run_all(&batcher, &[Echo(6), Echo(4), Echo(1)]).await, [Ok(6), Ok(4), Err(Code::Unavailable)]);
    assert_eq!(run_all(&batcher, &[Echo(9)]).await, [Ok(9)]);
}

#[tokio::test]
async fn a_caller_that_fills_the_queue_neither_shuts_out_nor_holds_up_another() {
    let batcher = batcher(SMALL, 100);
    let greedy = CallerId::of("greedy").scope(run_all(&batcher, &[Echo(4); 4]));
    let other = CallerId::of("other").scope(run_all(&batcher, &[Echo(1); 3]));
    let (greedy, other) = tokio::join!(biased; greedy, other);
    assert_eq!(greedy, [Ok(4), Ok(4), Ok(4), Err(Code::Unavailable)]);
    assert_eq!(other, [Ok(1); 3]);
    assert_eq!(batches(&batcher), [&[Echo(4)][..], &[Echo(1); 3], &[Echo(4)], &[Echo(4)]]);
}

#[tokio::test]
async fn no_more_batches_run_at_once_than_are_allowed() {
    let batcher = batcher(Capacity { batches_at_once: 2, ..SMALL }, 0);
    let watch = async {
        settle().await;
        assert_eq!(batches(&batcher).len(), 2);
        assert_eq!(batcher.depth(), 9);
        batcher.worker.permits.add_permits(3);
    };
    let (answers, ()) = tokio::join!(run_all(&batcher, &[Echo(3); 3]), watch);
    assert_eq!(answers, [Ok(3); 3]);
}

#[tokio::test]
async fn the_job_of_a_caller_that_left_is_not_run() {
    let batcher = batcher(SMALL, 100);
    assert!(batcher.run(Echo(2)).now_or_never().is_none());
    assert_eq!(run_all(&batcher, &[Echo(1)]).await, [Ok(1)]);
    assert_eq!(batches(&batcher), [[Echo(1)]]);
    assert_eq!(batcher.depth(), 0);
}

#[tokio::test]
async fn nor_is_it_run_again_after_its_batch_has_failed() {
    let batcher = batcher(SMALL, 0);
    let mut leaving = Box::pin(batcher.run(Echo(1)));
    assert!(leaving.as_mut().now_or_never().is_none());
    let leave = async {
        settle().await;
        drop(leaving);
        batcher.worker.permits.add_permits(3);
    };
    tokio::join!(run_all(&batcher, &[Panic]), leave);
    assert_eq!(batches(&batcher), [vec![Echo(1), Panic], vec![Panic]]);
    assert_eq!(batcher.depth(), 0);
}

#[tokio::test]
async fn a_job_that_fails_or_panics_alone_fails_no_other() {
    for fault in [Fail(Code::Internal), Panic] {
        let batcher = batcher(SMALL, 100);
        assert_eq!(run_all(&batcher, &[Echo(1), fault, Echo(2)]).await, [Ok(1), Err(Code::Internal), Ok(2)]);
        assert_eq!(batcher.depth(), 0);
    }
}

#[tokio::test]
async fn a_failure_ends_its_batch_and_if_the_worker_says_so_the_queue() {
    for (code, behind) in [(Code::NotFound, Ok(1)), (Code::Unavailable, Err(Code::Unavailable))] {
        let batcher = batcher(SMALL, 100);
        assert_eq!(run_all(&batcher, &[Fail(code), Echo(2), Echo(1)]).await, [Err(code), Err(code), behind]);
        assert_eq!(run_all(&batcher, &[Echo(9)]).await, [Ok(9)]);
    }
}
