//! Load over HTTP/1.1, on 64 connections that are kept alive.

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;

use crate::load::{Host, Sample, Until};

pub struct Connection {
    stream: BufReader<TcpStream>,
    /// Those that every request has.
    headers: String,
}

pub struct Reply {
    pub head: String,
    pub body: Vec<u8>,
}

impl Host {
    /// Posts each `body`, and panics unless the reply has rate-limit headers.
    pub fn load_rest(&self, path: &str, until: impl Into<Until>, body: impl Fn(u64) -> String) -> Sample {
        self.load_calls(until, async |connection, number| {
            let Reply { head, .. } = connection.post(path, "", &body(number)).await;
            assert!(head.contains("x-ratelimit-remaining"), "{head}");
        })
    }

    pub fn load_calls(&self, until: impl Into<Until>, work: impl AsyncFn(&mut Connection, u64)) -> Sample {
        self.load_on(64, until.into(), work)
    }

    /// With one call in flight.
    pub fn load_alone(&self, until: impl Into<Until>, work: impl AsyncFn(&mut Connection, u64)) -> Sample {
        self.load_on(1, until.into(), work)
    }

    fn load_on(&self, connections: usize, until: Until, work: impl AsyncFn(&mut Connection, u64)) -> Sample {
        let connect = futures_util::future::join_all((0..connections).map(async |_| {
            let stream = TcpStream::connect(("127.0.0.1", self.http)).await.unwrap();
            stream.set_nodelay(true).unwrap();
            let headers = format!("host: a\r\nauthorization: Bearer {}\r\ncontent-type: application/json", self.token);
            Connection { stream: BufReader::new(stream), headers }
        }));
        self.load(until, connect, work)
    }
}

impl Connection {
    /// An empty `key` is not sent.
    pub async fn post(&mut self, path: &str, key: &str, body: &str) -> Reply {
        self.send("POST", path, key, body).await
    }

    pub async fn get(&mut self, path: &str) -> Reply {
        self.send("GET", path, "", "").await
    }

    /// Panics unless the reply is a 200.
    async fn send(&mut self, method: &str, path: &str, key: &str, body: &str) -> Reply {
        let Self { stream, headers } = self;
        let key_name = if key.is_empty() { "" } else { "\r\nidempotency-key: " };
        let request = format!(
            "{method} {path} HTTP/1.1\r\n{headers}{key_name}{key}\r\ncontent-length: {}\r\n\r\n{body}",
            body.len()
        );
        stream.write_all(request.as_bytes()).await.unwrap();
        let mut head = String::with_capacity(512);
        while stream.read_line(&mut head).await.unwrap() > 2 {}
        let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
        let mut body = vec![0; length.unwrap()];
        stream.read_exact(&mut body).await.unwrap();
        assert!(head.starts_with("HTTP/1.1 200"), "{head}{}", String::from_utf8_lossy(&body));
        Reply { head, body }
    }
}

impl Reply {
    /// The first text of that name, found without parsing the rest.
    pub fn text(&self, name: &str) -> &str {
        let body = str::from_utf8(&self.body).unwrap();
        let (_, rest) = body.split_once(&format!("\"{name}\":\"")).unwrap_or_else(|| panic!("no {name} in {body}"));
        rest.split('"').next().unwrap()
    }
}
