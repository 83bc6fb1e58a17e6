//! Load over HTTP/1.1, on 64 connections that are kept alive.

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;

use crate::load::{Host, Sample, Until};

impl Host {
    /// Posts each `body`, and panics unless the reply is a 200 with rate-limit headers.
    pub fn load_rest(&self, path: &str, until: impl Into<Until>, body: impl Fn(u64) -> String) -> Sample {
        let connect = futures_util::future::join_all((0..64).map(async |_| {
            let stream = TcpStream::connect(("127.0.0.1", self.http)).await.unwrap();
            stream.set_nodelay(true).unwrap();
            BufReader::new(stream)
        }));
        let head = format!(
            "POST {path} HTTP/1.1\r\nhost: a\r\nauthorization: Bearer {}\r\ncontent-type: application/json",
            self.token
        );
        self.load(until.into(), connect, async |stream, number| {
            let body = body(number);
            let mut reply = String::with_capacity(512);
            let request = format!("{head}\r\ncontent-length: {}\r\n\r\n{body}", body.len());
            stream.write_all(request.as_bytes()).await.unwrap();
            while stream.read_line(&mut reply).await.unwrap() > 2 {}
            assert!(reply.starts_with("HTTP/1.1 200") && reply.contains("x-ratelimit-remaining"), "{reply}");
            let length = reply.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
            stream.read_exact(&mut vec![0; length.unwrap()]).await.unwrap();
        })
    }
}
