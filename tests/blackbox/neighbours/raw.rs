//! Clients that can stop halfway.

use std::io::{Read, Write};
use std::net::TcpStream;

use bytes::Bytes;
use h2::SendStream;
use h2::client::{ResponseFuture, SendRequest};

use crate::support::User;
use crate::support::grpc::RUNTIME;

/// Sends a request's head, and `sent` bytes of its body.
pub fn upload(me: &User, path: &str, announced: usize, sent: usize) -> TcpStream {
    let mut stream = TcpStream::connect(("127.0.0.1", me.http)).unwrap();
    let head =
        format!("POST {path} HTTP/1.1\r\nauthorization: Bearer {}\r\ncontent-length: {announced}\r\n\r\n", me.token);
    stream.write_all(&[head.as_bytes(), &vec![b' '; sent]].concat()).unwrap();
    stream
}

pub fn status(mut stream: &TcpStream) -> u16 {
    let mut line = [0; 12];
    stream.read_exact(&mut line).unwrap();
    str::from_utf8(&line[9..]).unwrap().parse().unwrap()
}

/// A gRPC connection that takes one byte of each reply.
pub struct Streams {
    sender: SendRequest<Bytes>,
    token: String,
}

pub struct Call {
    reply: ResponseFuture,
    _body: SendStream<Bytes>,
}

impl Streams {
    pub fn open(me: &User) -> Self {
        RUNTIME.block_on(async {
            let socket = tokio::net::TcpStream::connect(("127.0.0.1", me.grpc)).await.unwrap();
            let (sender, connection) =
                h2::client::Builder::new().initial_window_size(1).handshake(socket).await.unwrap();
            tokio::spawn(connection);
            Self { sender, token: me.token.clone() }
        })
    }

    /// The call stalls if `message` is shorter than announced. `None` once the server has closed the connection.
    pub fn call(&self, method: &str, announced: usize, message: &[u8]) -> Option<Call> {
        let request = http::Request::post(format!("http://snug/{method}")).header("content-type", "application/grpc");
        let request = request.header("authorization", format!("Bearer {}", self.token)).body(()).unwrap();
        let mut sender = RUNTIME.block_on(self.sender.clone().ready()).ok()?;
        let (reply, mut body) = sender.send_request(request, false).ok()?;
        let framed = [&[0][..], &(announced as u32).to_be_bytes(), message].concat();
        _ = body.send_data(framed.into(), announced == message.len());
        Some(Call { reply, _body: body })
    }
}

impl Call {
    /// The code and message of a failure. The stream stays open.
    pub fn failure(&mut self) -> Option<(tonic::Code, String)> {
        let reply = RUNTIME.block_on(&mut self.reply).unwrap();
        tonic::Status::from_header_map(reply.headers()).map(|status| (status.code(), status.message().to_owned()))
    }
}
