//! The token that each call carries, and its renewal.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared, ready};
use http::HeaderValue;
use tokio::runtime::Handle;
use tokio::time::timeout;
use tower::BoxError;

use crate::error::{Error, Result};
use crate::lock;

/// How long a token function may take.
const LONGEST_ASK: Duration = Duration::from_secs(10);

type Function = Arc<dyn Fn() -> BoxFuture<'static, Result<String, BoxError>> + Send + Sync>;

/// A value for `authorization`, which calls that need it at the same time wait for together.
pub(crate) type Bearer = Shared<BoxFuture<'static, Result<HeaderValue>>>;

pub(crate) enum Source {
    Text(String),
    Function(Function),
}

pub(crate) struct Token {
    current: Mutex<Bearer>,
    function: Option<Function>,
    /// Where the function runs, so that no caller who leaves can stop it.
    runtime: Handle,
}

impl Token {
    pub fn new(source: Source, runtime: Handle) -> Result<Self> {
        let (current, function) = match source {
            Source::Function(function) => (ask(&function, &runtime), Some(function)),
            Source::Text(text) => {
                let advice =
                    |fault| Error::Invalid(format!("SNUG_API_TOKEN {fault}; `snug key create` makes a key for it"));
                (ready(Ok(header(&text).map_err(advice)?)).boxed().shared(), None)
            }
        };
        Ok(Self { current: Mutex::new(current), function, runtime })
    }

    pub fn get(&self) -> Bearer {
        let current = lock(&self.current).clone();
        let has_failed = current.peek().is_some_and(Result::is_err);
        has_failed.then(|| self.replace(&current)).flatten().unwrap_or(current)
    }

    /// Asks the function again, unless another call has done so already. `None` if there is no function.
    pub fn replace(&self, useless: &Bearer) -> Option<Bearer> {
        let function = self.function.as_ref()?;
        let mut current = lock(&self.current);
        if current.ptr_eq(useless) {
            *current = ask(function, &self.runtime);
        }
        Some(current.clone())
    }

    pub fn is_being_asked_for(&self) -> bool {
        self.function.is_some() && lock(&self.current).peek().is_none()
    }
}

fn ask(function: &Function, runtime: &Handle) -> Bearer {
    let function = function.clone();
    let asking = runtime.spawn(async move {
        let text = timeout(LONGEST_ASK, function()).await??;
        Ok::<_, BoxError>(header(&text).map_err(|fault| format!("the function's token {fault}"))?)
    });
    let outcome = async { asking.await? }.map(|outcome| outcome.map_err(|error| Error::Token(error.to_string())));
    let bearer = outcome.boxed().shared();
    runtime.spawn(bearer.clone());
    bearer
}

fn header(token: &str) -> Result<HeaderValue, &'static str> {
    let token = Some(token.trim()).filter(|token| !token.is_empty()).ok_or("is not set")?;
    let value = HeaderValue::try_from(format!("Bearer {token}"));
    let mut value = value.map_err(|_| "holds a character that a header cannot")?;
    value.set_sensitive(true);
    Ok(value)
}
