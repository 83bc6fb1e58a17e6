//! Accepts connections. Each has a permit, and fails once it has been evicted.

use std::io::{self, IoSlice};
use std::net::IpAddr;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::task::{Context, Poll};
use std::time::Duration;

use snug_telemetry::LogLimiter;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::{TcpListener, TcpStream};
use tonic::transport::server::Connected;

use crate::connection_shedder::{ConnectionPermit, ConnectionShedder};

/// Buffers grow by this much.
const STEP_BYTES: usize = 4 << 10;
/// After reading this much in one go, a connection lets the others run. It can be hundreds of new streams.
const BURST_BYTES: usize = 16 << 10;
/// The most connections that the kernel keeps waiting for a listener.
const BACKLOG: usize = 4096;
/// `ENFILE` and `EMFILE`, which have no `ErrorKind`.
const OUT_OF_FILES: [i32; 2] = [23, 24];

/// The memory that a protocol takes for a connection.
#[derive(Clone, Copy)]
pub(crate) struct ConnectionBytes {
    pub idle: usize,
    /// The most that its buffers grow by, when much is sent at once. They do not shrink again.
    pub buffers: usize,
}

pub(crate) struct Acceptor {
    listener: TcpListener,
    shedder: Arc<ConnectionShedder>,
    memory: ConnectionBytes,
    log: LogLimiter,
}

pub(crate) struct Connection {
    stream: TcpStream,
    pub peer: IpAddr,
    pub permit: ConnectionPermit,
    pub received: Received,
    /// Bytes read since the last were written.
    unanswered: usize,
    /// Bytes read since reading last had to wait.
    burst: usize,
    buffers: usize,
    max_buffers: usize,
}

/// Counts the bytes that a connection has read.
#[derive(Clone, Default)]
pub(crate) struct Received(Arc<AtomicUsize>);

impl Received {
    pub fn bytes(&self) -> usize {
        self.0.load(Relaxed)
    }
}

impl Acceptor {
    pub fn new(listener: TcpListener, name: &'static str, memory: ConnectionBytes) -> Self {
        Self { listener, shedder: ConnectionShedder::new(name), memory, log: LogLimiter::default() }
    }

    pub async fn accept(&self) -> Connection {
        loop {
            match self.listener.accept().await {
                Ok((stream, peer)) => return Connection::new(stream, peer.ip(), self.shedder.admit(), self.memory),
                Err(error) => self.recover(&error).await,
            }
        }
    }

    /// Closing a listener resets the connections that wait in its backlog, so those are served too.
    pub async fn serve_until(self, stopping: impl Future<Output = ()>, serve: impl Fn(Connection)) {
        let mut stopping = pin!(stopping);
        loop {
            tokio::select! {
                biased;
                () = &mut stopping => break,
                connection = self.accept() => serve(connection),
            }
        }
        let Ok(listener) = self.listener.into_std() else { return };
        let waiting: Vec<_> = (0..BACKLOG).map_while(|_| listener.accept().ok()).collect();
        drop(listener);
        for (stream, peer) in waiting {
            if let Ok(stream) = stream.set_nonblocking(true).and_then(|()| TcpStream::from_std(stream)) {
                serve(Connection::new(stream, peer.ip(), self.shedder.admit(), self.memory));
            }
        }
    }

    async fn recover(&self, error: &io::Error) {
        if self.log.is_due() {
            tracing::warn!(%error, "cannot accept a connection");
        }
        if error.raw_os_error().is_some_and(|code| OUT_OF_FILES.contains(&code)) {
            self.shedder.make_room();
        }
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}

impl Connection {
    fn new(stream: TcpStream, peer: IpAddr, permit: ConnectionPermit, memory: ConnectionBytes) -> Self {
        _ = stream.set_nodelay(true);
        permit.grow(memory.idle);
        let received = Received::default();
        Self { stream, peer, permit, received, unanswered: 0, burst: 0, buffers: 0, max_buffers: memory.buffers }
    }

    fn unless_evicted<T>(
        &mut self,
        context: &mut Context<'_>,
        poll: impl FnOnce(Pin<&mut TcpStream>, &mut Context<'_>) -> Poll<io::Result<T>>,
    ) -> Poll<io::Result<T>> {
        let polled = poll(Pin::new(&mut self.stream), context);
        if polled.is_pending() {
            self.permit.wake_when_evicted(context.waker());
        }
        if self.permit.is_evicted() { Poll::Ready(Err(io::ErrorKind::ConnectionAborted.into())) } else { polled }
    }
}

impl AsyncRead for Connection {
    fn poll_read(mut self: Pin<&mut Self>, context: &mut Context<'_>, into: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        if self.burst >= BURST_BYTES {
            self.burst = 0;
            context.waker().wake_by_ref();
            return Poll::Pending;
        }
        let before = into.filled().len();
        let polled = self.unless_evicted(context, |stream, context| stream.poll_read(context, into));
        let read = into.filled().len() - before;
        self.received.0.fetch_add(read, Relaxed);
        self.burst = if polled.is_pending() { 0 } else { self.burst + read };
        self.unanswered = (self.unanswered + read).min(self.max_buffers);
        // A buffer doubles as it grows.
        let buffers = (self.unanswered / STEP_BYTES * 2 * STEP_BYTES).min(self.max_buffers);
        if buffers > self.buffers {
            self.permit.grow(buffers - self.buffers);
            self.buffers = buffers;
        }
        polled
    }
}

impl AsyncWrite for Connection {
    fn poll_write(mut self: Pin<&mut Self>, context: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.unanswered = 0;
        self.unless_evicted(context, |stream, context| stream.poll_write(context, bytes))
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        self.unanswered = 0;
        self.unless_evicted(context, |stream, context| stream.poll_write_vectored(context, slices))
    }

    fn is_write_vectored(&self) -> bool {
        self.stream.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}

impl Connected for Connection {
    type ConnectInfo = ConnectionPermit;

    fn connect_info(&self) -> ConnectionPermit {
        self.permit.clone()
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.permit.release();
    }
}
