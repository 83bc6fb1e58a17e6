//! A principal with a client, and what it is answered.

use std::sync::LazyLock;

use reqwest::blocking::{Client, RequestBuilder};
use reqwest::header::HeaderMap;

use super::{SECRET, Server, Value, assert_holds, json, now, parse_exactly, sign, unique};

static HTTP: LazyLock<Client> = LazyLock::new(|| {
    snug_base::tls::init();
    // Without a pool, a test that restarts a server meets no stale connection.
    Client::builder().no_proxy().tls_certs_only([]).pool_max_idle_per_host(0).build().unwrap()
});

#[derive(Clone)]
pub struct User {
    pub sub: String,
    pub token: String,
    pub http: u16,
    pub grpc: u16,
    /// Whether the calls that have both forms go over gRPC.
    pub uses_grpc: bool,
    /// For every call.
    pub headers: Vec<(&'static str, String)>,
}

impl User {
    pub fn new(server: &Server) -> Self {
        let (sub, token, headers) = (unique("user"), String::new(), Vec::new());
        Self { sub, token, http: server.http, grpc: server.grpc, uses_grpc: false, headers }.with_scope("")
    }

    pub fn over_grpc(self) -> Self {
        Self { uses_grpc: true, ..self }
    }

    /// The same principal, with another token.
    pub fn with_scope(&self, scope: &str) -> Self {
        self.with_token(sign(&json!({"sub": self.sub, "scope": scope, "exp": now() + 3600}), SECRET))
    }

    pub fn with_token(&self, token: String) -> Self {
        Self { token, ..self.clone() }
    }

    pub fn with_header(&self, name: &'static str, value: &str) -> Self {
        Self { headers: [self.headers.clone(), vec![(name, value.to_owned())]].concat(), ..self.clone() }
    }

    /// Another principal on the same server.
    pub fn other(&self, scope: &str) -> Self {
        Self { sub: unique("user"), ..self.clone() }.with_scope(scope)
    }

    /// The same principal on another server.
    pub fn at(&self, server: &Server) -> Self {
        Self { http: server.http, grpc: server.grpc, ..self.clone() }
    }

    pub fn request(&self, method: &str, path: &str) -> RequestBuilder {
        let request = HTTP.request(method.parse().unwrap(), format!("http://127.0.0.1:{}{path}", self.http));
        let request = self.headers.iter().fold(request, |request, (name, value)| request.header(*name, value));
        if self.token.is_empty() { request } else { request.bearer_auth(&self.token) }
    }

    pub fn get(&self, path: &str) -> Answer {
        self.request("GET", path).into()
    }

    /// Sends `fields` in the query of a `GET` or `DELETE`, and otherwise as the body, but for an idempotency key.
    pub fn rest(&self, method: &str, path: &str, mut fields: Value) -> Answer {
        let mut request = self.request(method, path);
        if ["/check", "/reserve", "/commit"].iter().any(|end| path.ends_with(end))
            && let Some(key) = fields.as_object_mut().and_then(|fields| fields.remove("idempotency_key"))
        {
            request = request.header("idempotency-key", key.as_str().unwrap());
        }
        if matches!(method, "GET" | "DELETE") { request.query(&fields).into() } else { request.json(&fields).into() }
    }
}

/// A REST reply, or a gRPC reply in the same form.
#[derive(Debug)]
pub struct Answer {
    /// 0 if there was no reply.
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Value,
    pub text: String,
}

impl From<RequestBuilder> for Answer {
    fn from(request: RequestBuilder) -> Self {
        let reply =
            request.send().and_then(|reply| Ok((reply.status().as_u16(), reply.headers().clone(), reply.text()?)));
        let (status, headers, text) = reply.unwrap_or_else(|error| (0, HeaderMap::new(), format!("{error:?}")));
        Self { status, headers, body: parse_exactly(&text).unwrap_or_default(), text }
    }
}

impl Answer {
    pub fn is_ok(&self) -> bool {
        (200..300).contains(&self.status)
    }

    #[track_caller]
    pub fn data(&self) -> Value {
        assert!(self.is_ok() && self.body["status"] == self.status, "wanted a success: {} {}", self.status, self.text);
        self.body["data"].clone()
    }

    /// Asserts a success with these fields, and returns its data.
    #[track_caller]
    pub fn has(&self, wanted: Value) -> Value {
        let data = self.data();
        assert_holds(&data, &wanted);
        data
    }

    #[track_caller]
    pub fn fails(&self, status: u16, code: &str, naming: &str) {
        assert_holds(&self.body, &json!({"status": status, "error": code}));
        assert!(
            self.status == status && self.body["msg"].as_str().unwrap().contains(naming),
            "wanted {naming:?}: {}",
            self.text
        );
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(|value| value.to_str().unwrap())
    }
}
