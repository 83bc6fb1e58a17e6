//! The HTTP headers that describe a throttle decision.

use crate::throttle::{CheckResponse, HeadersMode};

impl CheckResponse {
    /// The rate-limit headers, in the plan's dialects.
    pub fn headers(&self) -> Vec<(&'static str, String)> {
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
            // A plan's id holds nothing that a quoted string must escape.
            headers
                .push(("ratelimit-policy", format!("\"{}\";q={};w={}", self.plan_id, self.limit, self.window_seconds)));
            headers.push((
                "ratelimit",
                format!("\"{}\";r={};t={}", self.plan_id, self.remaining, self.reset_after_seconds),
            ));
        }
        headers
    }
}
