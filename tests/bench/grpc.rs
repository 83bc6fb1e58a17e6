//! Load over gRPC, up to 32 callers to a connection. It speaks HTTP/2 directly, which costs less than a tonic client.

use bytes::Bytes;
use prost::Message;
use tokio::net::TcpStream;

use crate::load::{Host, Sample, Until};

/// One caller's share of a connection.
#[derive(Clone)]
pub struct Caller {
    sender: h2::client::SendRequest<Bytes>,
    authority: http::uri::Authority,
    authorization: http::HeaderValue,
}

impl Host {
    pub fn load_grpc(&self, in_flight: usize, until: impl Into<Until>, work: impl AsyncFn(&mut Caller, u64)) -> Sample {
        let connect = async {
            let mut callers = Vec::new();
            let each = in_flight.div_ceil(self.grpc.len()).min(32);
            for port in self.grpc.iter().cycle().take(in_flight.div_ceil(each)) {
                let stream = TcpStream::connect(("127.0.0.1", *port)).await.unwrap();
                stream.set_nodelay(true).unwrap();
                let mut builder = h2::client::Builder::new();
                let (sender, connection) =
                    builder.initial_connection_window_size(1 << 24).handshake(stream).await.unwrap();
                tokio::spawn(connection);
                let authority = format!("127.0.0.1:{port}").parse().unwrap();
                let authorization = format!("Bearer {}", self.token).parse().unwrap();
                let caller = Caller { sender, authority, authorization };
                callers.extend(std::iter::repeat_n(caller, each.min(in_flight - callers.len())));
            }
            callers
        };
        self.load(until.into(), connect, work)
    }

    pub fn once(&self, call: impl AsyncFn(&mut Caller)) -> Sample {
        self.load_grpc(1, Until::Calls(1), async |caller, _| call(caller).await)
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
