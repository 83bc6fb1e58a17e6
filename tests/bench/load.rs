//! A closed-loop load generator on one thread. It speaks HTTP/2 directly, to leave the cores to the server.

use std::cell::{Cell, RefCell};
use std::fmt;
use std::time::{Duration, Instant};

use bytes::Bytes;
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use prost::Message;
use tokio::net::TcpStream;

/// What one run measured. Times are microseconds.
#[derive(Clone, Copy)]
pub struct Sample {
    pub rate: f64,
    pub p50: f64,
    pub p99: f64,
    /// The server's CPU time for each call.
    pub cpu: f64,
}

impl Sample {
    /// For calls that each carry this many items.
    pub fn per_item(self, items: usize) -> Self {
        Self { rate: self.rate * items as f64, cpu: self.cpu / items as f64, ..self }
    }
}

impl fmt::Display for Sample {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{:.0}/s, median {:.0} µs, p99 {:.0} µs, {:.1} µs of server CPU",
            self.rate, self.p50, self.p99, self.cpu
        )
    }
}

/// A gRPC server to load.
pub struct Grpc<'a> {
    pub port: u16,
    pub process: u32,
    pub token: &'a str,
    pub in_flight: usize,
}

/// One caller's share of a connection.
#[derive(Clone)]
pub struct Caller {
    sender: h2::client::SendRequest<Bytes>,
    authority: http::uri::Authority,
    authorization: http::HeaderValue,
}

impl Grpc<'_> {
    /// Keeps `in_flight` callers at `work`, which is given a number that no other call of this run has.
    pub fn load(&self, duration: Duration, work: impl AsyncFn(&mut Caller, u64)) -> Sample {
        run(self.process, duration, work, async {
            let mut callers = Vec::new();
            while callers.len() < self.in_flight {
                let stream = TcpStream::connect(("127.0.0.1", self.port)).await.unwrap();
                stream.set_nodelay(true).unwrap();
                let mut builder = h2::client::Builder::new();
                let (sender, connection) =
                    builder.initial_connection_window_size(1 << 24).handshake(stream).await.unwrap();
                tokio::spawn(connection);
                let authority = format!("127.0.0.1:{}", self.port).parse().unwrap();
                let caller =
                    Caller { sender, authority, authorization: format!("Bearer {}", self.token).parse().unwrap() };
                callers.extend(std::iter::repeat_n(caller, 32.min(self.in_flight - callers.len())));
            }
            callers
        })
    }
}

impl Caller {
    /// Panics unless the call succeeds.
    pub async fn call<R: Message + Default>(&mut self, path: &'static str, message: &impl Message) -> R {
        let mut framed = Vec::with_capacity(5 + message.encoded_len());
        framed.push(0);
        framed.extend((message.encoded_len() as u32).to_be_bytes());
        message.encode(&mut framed).unwrap();
        let path = http::uri::PathAndQuery::from_static(path);
        let uri =
            http::Uri::builder().scheme(http::uri::Scheme::HTTP).authority(self.authority.clone()).path_and_query(path);
        let request = http::Request::post(uri.build().unwrap())
            .header(http::header::CONTENT_TYPE, http::HeaderValue::from_static("application/grpc"))
            .header(http::header::TE, http::HeaderValue::from_static("trailers"))
            .header(http::header::AUTHORIZATION, self.authorization.clone());

        std::future::poll_fn(|context| self.sender.poll_ready(context)).await.unwrap();
        let (response, mut body) = self.sender.send_request(request.body(()).unwrap(), false).unwrap();
        body.send_data(framed.into(), true).unwrap();
        let (head, mut body) = response.await.unwrap().into_parts();
        let mut reply = Vec::new();
        while let Some(chunk) = body.data().await.transpose().unwrap() {
            body.flow_control().release_capacity(chunk.len()).unwrap();
            reply.extend_from_slice(&chunk);
        }
        let trailers = body.trailers().await.unwrap().unwrap_or(head.headers);
        assert_eq!(trailers["grpc-status"], "0", "{trailers:?}");
        R::decode(&reply[5..]).unwrap()
    }
}

pub fn run<C>(
    process: u32,
    duration: Duration,
    work: impl AsyncFn(&mut C, u64),
    callers: impl Future<Output = Vec<C>>,
) -> Sample {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let callers = runtime.block_on(callers);
    let (next, times) = (Cell::new(0), RefCell::new(Vec::new()));
    let (started, cpu_before) = (Instant::now(), cpu_micros(process));
    let loops = callers.into_iter().map(async |mut caller| {
        let mut sent = Instant::now();
        while sent - started < duration {
            work(&mut caller, next.replace(next.get() + 1)).await;
            let answered = Instant::now();
            times.borrow_mut().push((answered - sent).as_secs_f32() * 1e6);
            sent = answered;
        }
    });
    let all = tokio::task::unconstrained(loops.collect::<FuturesUnordered<_>>().count());
    runtime
        .block_on(async { tokio::time::timeout(duration + Duration::from_secs(60), all).await })
        .expect("a call hung");

    let (elapsed, cpu, mut times) = (started.elapsed(), cpu_micros(process) - cpu_before, times.into_inner());
    times.sort_by(f32::total_cmp);
    let (calls, at) = (times.len() as f64, |percent| f64::from(times[times.len() * percent / 100]));
    Sample { rate: calls / elapsed.as_secs_f64(), p50: at(50), p99: at(99), cpu: cpu / calls }
}

/// User and system time, which Linux gives in hundredths of a second. Elsewhere it is not a number.
fn cpu_micros(process: u32) -> f64 {
    let Ok(stat) = std::fs::read_to_string(format!("/proc/{process}/stat")) else { return f64::NAN };
    let fields = stat.rsplit_once(')').unwrap().1.split_whitespace();
    fields.skip(11).take(2).map(|ticks| ticks.parse::<f64>().unwrap() * 1e4).sum()
}
