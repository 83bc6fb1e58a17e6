//! The CLI's client of the REST API.

use std::fmt;
use std::net::IpAddr;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::blocking::{Client, RequestBuilder, Response};
use reqwest::header::{IF_MATCH, IF_NONE_MATCH};
use reqwest::{Method, StatusCode, Url};
use snug_api::Code;
use snug_base::{Settings, USER_AGENT, tls};

use crate::json::Json;
use crate::token;

pub const DEFAULT_URL: &str = "http://localhost:4000";
pub const PLANS: &str = "/api/v1/throttle/plans";
pub const KEYS: &str = "/api/v1/keys";
pub const ADMIN: &str = "/admin/rate-limits";
pub const METRICS: &str = "/api/v1/meter/metrics";
pub const PACKAGES: &str = "/api/v1/meter/packages";
pub const SENDER: &str = "/api/v1/meter/sender";
pub const METER_DRY_RUN: &str = "/api/v1/meter/dry-run";
pub const EVENTS: &str = "/api/v1/meter/events";
const MAX_RETRIES: u32 = 20;
const MAX_WAIT_SECONDS: u64 = 3600;
const MAX_EDIT_RETRIES: u32 = 8;
/// A replica learns of another's change in about this time.
const EDIT_PAUSE: Duration = Duration::from_millis(250);

pub struct Api {
    client: Client,
    url: String,
    token: Option<String>,
}

#[derive(Default)]
pub struct Download {
    pub bytes: Vec<u8>,
    /// Where a list goes on.
    pub next_cursor: Option<String>,
}

/// The server's own word on why it refused.
#[derive(Debug)]
struct Refusal {
    code: String,
    message: String,
    reason: String,
    retry_after: Option<u64>,
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.code, self.message)
    }
}

impl std::error::Error for Refusal {}

/// A failure's body, or an entry of a dry run, as an error.
pub fn refusal(body: &Json) -> anyhow::Error {
    Refusal { code: body.text("error"), message: body.text("msg"), reason: body.text("reason"), retry_after: None }
        .into()
}

/// Makes a write depend on the version that was read. With no etag, the thing must still not exist.
pub fn if_unchanged(request: RequestBuilder, etag: Option<&str>) -> RequestBuilder {
    match etag {
        Some(etag) => request.header(IF_MATCH, format!("\"{etag}\"")),
        None => request.header(IF_NONE_MATCH, "*"),
    }
}

/// Runs a read and a write that is [`if_unchanged`]. If someone's change came between them, both are made again.
pub fn on_latest<T>(edit: impl Fn() -> Result<T>) -> Result<T> {
    for _ in 0..MAX_EDIT_RETRIES {
        match edit() {
            Err(error) if is_refusal(&error, Code::PreconditionFailed.name()) => std::thread::sleep(EDIT_PAUSE),
            outcome => return outcome,
        }
    }
    edit()
}

/// Whether the server refused with this code, or for this finer reason.
pub fn is_refusal(error: &anyhow::Error, cause: &str) -> bool {
    error.downcast_ref().is_some_and(|refusal: &Refusal| refusal.code == cause || refusal.reason == cause)
}

/// Text as one segment of a path. A URL would lose `.` or `..`, so the gateway takes those after a mark.
pub fn segment(text: &str) -> String {
    let mark = if matches!(text, "." | "..") { "%1F" } else { "" };
    format!("{mark}{}", escaped(text))
}

pub fn metric_path(name: &str) -> String {
    format!("{METRICS}/{}", segment(name))
}

/// Text as a value in a query.
pub fn escaped(text: &str) -> impl fmt::Display {
    const ESCAPED: &percent_encoding::AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
    utf8_percent_encode(text, ESCAPED)
}

fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']', '.']);
    host.rsplit('.').next() == Some("localhost") || host.parse().is_ok_and(|ip: IpAddr| ip.to_canonical().is_loopback())
}

impl Api {
    pub fn new(url: &str) -> Result<Self> {
        let url = if url.is_empty() { DEFAULT_URL } else { url.trim().trim_end_matches('/') };
        let Some(parsed) = Url::parse(url).ok().filter(|url| ["http", "https"].contains(&url.scheme())) else {
            bail!("SNUG_API_URL must be a URL such as {DEFAULT_URL}, not {url:?}");
        };
        let settings = Settings::from_env();
        let token =
            settings.secret("SNUG_API_TOKEN")?.map(|token| token.trim().to_owned()).filter(|token| !token.is_empty());
        let mut client = Client::builder()
            .user_agent(USER_AGENT)
            .connect_timeout(Duration::from_secs(10))
            .timeout(Duration::from_secs(90));
        if is_loopback(&parsed) {
            // To a proxy, that address would mean its own machine.
            client = client.no_proxy();
        }
        if parsed.scheme() == "http" {
            // Reading the system's certificates is slow, and fails where there are none.
            client = client.tls_certs_only([]);
        } else {
            client = client.tls_certs_merge(tls::http_roots(&settings)?);
        }
        Ok(Self { client: client.build()?, url: url.to_owned(), token })
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let request = self.client.request(method, format!("{}{path}", self.url));
        match &self.token {
            Some(token) => request.bearer_auth(token),
            None => request,
        }
    }

    pub fn get(&self, path: &str) -> RequestBuilder {
        self.request(Method::GET, path)
    }

    pub fn post(&self, path: &str) -> RequestBuilder {
        self.request(Method::POST, path)
    }

    /// The reply's `data`, or the whole of one without an envelope. [`is_refusal`] tells failures apart.
    pub fn send(&self, request: RequestBuilder) -> Result<Json> {
        self.exchange(request).map(|(_, data)| data)
    }

    pub fn send_patiently(&self, request: impl Fn() -> RequestBuilder) -> Result<Json> {
        self.patiently(|| self.send(request()))
    }

    /// For a call that is safe to repeat: waits out the platform's limit, and a 503.
    pub fn patiently<T>(&self, call: impl Fn() -> Result<T>) -> Result<T> {
        let mut failures = 0;
        loop {
            let error = match call() {
                Err(error) if failures < MAX_RETRIES => error,
                outcome => return outcome,
            };
            let seconds = match error.downcast_ref::<Refusal>() {
                Some(Refusal { retry_after: Some(seconds @ ..=MAX_WAIT_SECONDS), .. }) => *seconds,
                Some(Refusal { code, .. }) if code == "unavailable" => 1,
                _ => return Err(error),
            };
            failures += 1;
            if seconds > 2 {
                eprintln!("waiting {seconds} s for the platform's rate limit");
            }
            std::thread::sleep(Duration::from_secs(seconds));
        }
    }

    /// A reply that is not JSON, unless it is a failure.
    pub fn download(&self, request: RequestBuilder) -> Result<Download> {
        let response = request.send().map_err(|error| self.explain(error))?;
        if !response.status().is_success() {
            return self.read(response).map(|_| Download::default());
        }
        let next_cursor =
            response.headers().get("snug-next-cursor").and_then(|value| value.to_str().ok()).map(String::from);
        Ok(Download { next_cursor, bytes: response.bytes()?.into() })
    }

    /// Also gives the status, which is 429 for a hard denial.
    pub fn exchange(&self, request: RequestBuilder) -> Result<(StatusCode, Json)> {
        self.read(request.send().map_err(|error| self.explain(error))?)
    }

    fn read(&self, response: Response) -> Result<(StatusCode, Json)> {
        let status = response.status();
        let retry_after = response.headers().get("retry-after").and_then(|value| value.to_str().ok()?.parse().ok());
        let foreign = || format!("{} answered {status}, and not as Snug would; check SNUG_API_URL", self.url);
        let Ok(Ok(Json::Object(mut body))) = str::from_utf8(&response.bytes()?).map(Json::parse) else {
            bail!(foreign())
        };
        if let Some(code) = body.get("error") {
            let mut message = body.get("msg").with_context(foreign)?.to_string();
            if status == StatusCode::UNAUTHORIZED && self.token.is_none() {
                message = format!(
                    "SNUG_API_TOKEN is not set, or its file is empty. For a server on this machine:\n\n  {}",
                    token::export_line()
                );
            }
            let reason = body.get("reason").map(ToString::to_string).unwrap_or_default();
            return Err(Refusal { code: code.to_string(), message, reason, retry_after }.into());
        }
        anyhow::ensure!(status.is_success() || body.contains_key("allowed"), foreign());
        Ok((status, body.shift_remove("data").unwrap_or(Json::Object(body))))
    }

    fn explain(&self, error: reqwest::Error) -> anyhow::Error {
        let hint = match (error.is_builder(), &self.token) {
            (true, _) => "SNUG_API_TOKEN or a key holds a character that a header cannot".to_owned(),
            (_, Some(_)) => format!("no answer from {}; is `snug serve` running, and SNUG_API_URL right?", self.url),
            (_, None) => format!("no answer from {}; run `snug serve`, and then `{}`", self.url, token::export_line()),
        };
        anyhow!("{hint} ({})", anyhow!(error).root_cause())
    }
}

#[test]
fn loopback_is_known_by_any_of_its_names() {
    let is_local = |host: &str| is_loopback(&Url::parse(&format!("http://{host}:4000")).unwrap());
    for host in ["LocalHost", "localhost.", "snug.localhost", "127.0.0.1", "127.9.9.9", "[::1]", "[::ffff:127.0.0.1]"] {
        assert!(is_local(host), "{host}");
    }
    for host in ["localhost.example", "notlocalhost", "192.0.2.1", "[2001:db8::1]"] {
        assert!(!is_local(host), "{host}");
    }
}
