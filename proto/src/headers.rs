//! The HTTP headers that describe a throttle decision. The Rust client links to this file.

use super::throttle::{CheckResponse, HeadersMode, LimitStatus};

impl CheckResponse {
    /// The rate-limit headers, in the plan's dialects.
    pub fn http_headers(&self) -> Vec<(&'static str, String)> {
        let mode = self.headers_mode();
        let mut headers = Vec::with_capacity(6);
        if matches!(mode, HeadersMode::Standard | HeadersMode::Both) {
            headers.push(("ratelimit-limit", self.limit.to_string()));
            headers.push(("ratelimit-remaining", self.remaining.to_string()));
            headers.push(("ratelimit-reset", self.reset_after_seconds.to_string()));
        }
        if matches!(mode, HeadersMode::Legacy | HeadersMode::Both) {
            headers.push(("x-ratelimit-limit", self.limit.to_string()));
            headers.push(("x-ratelimit-remaining", self.remaining.to_string()));
            headers.push(("x-ratelimit-reset", self.reset_at.to_string()));
        }
        if mode == HeadersMode::Structured {
            let lone = [self.lone_limit()];
            let limits = if self.limits.is_empty() { &lone[..] } else { &self.limits };
            let list = |item: fn(&LimitStatus) -> String| limits.iter().map(item).collect::<Vec<_>>().join(", ");
            // `Debug` quotes printable ASCII just as a structured field does, and a name holds nothing else.
            let policy = |one: &LimitStatus| format!("{:?};q={};w={}", one.name, one.limit, one.window_seconds);
            let state = |one: &LimitStatus| format!("{:?};r={};t={}", one.name, one.remaining, one.reset_after_seconds);
            headers.extend([("ratelimit-policy", list(policy)), ("ratelimit", list(state))]);
        }
        headers
    }

    /// A plan's only limit goes by the plan's id.
    fn lone_limit(&self) -> LimitStatus {
        let Self { limit, remaining, reset_after_seconds, window_seconds, .. } = *self;
        let name = self.plan_id.clone();
        LimitStatus { name, limit, remaining, reset_after_seconds, window_seconds, blocking: !self.allowed }
    }
}
