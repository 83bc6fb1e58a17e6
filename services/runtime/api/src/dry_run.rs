//! What the services' dry runs share. A dry run holds its changes in memory, so it takes no lock and delays no write.

use crate::{Code, Error, Result};

/// Makes `$attempt` for each change in turn, and lists those that fail as the service's own `$Refusal`s.
#[macro_export]
macro_rules! refusals {
    ($Refusal:ident, for $change:ident in $changes:expr => $attempt:expr) => {{
        let mut refusals = Vec::new();
        for (index, $change) in (0..).zip($changes) {
            let outcome = $attempt;
            if let Some($crate::Error { code, message, reason, .. }) = $crate::dry_run::refusal(outcome).await? {
                let (error, reason) = (code.name().into(), reason.unwrap_or_default());
                refusals.push($Refusal { index, error, msg: message, reason });
            }
        }
        refusals
    }};
}

/// A failure of the server says nothing about the change, and so ends the run.
pub async fn refusal(outcome: Result<()>) -> Result<Option<Error>> {
    // Many changes wait for nothing, and must not keep the thread.
    tokio::task::yield_now().await;
    match outcome {
        Err(error) if matches!(error.code, Code::Internal | Code::Unavailable) => Err(error),
        outcome => Ok(outcome.err()),
    }
}

/// Refuses a change unless exactly one of the things that it could hold is there.
pub fn check_one_thing(are_there: &[bool]) -> Result<()> {
    match are_there.iter().filter(|&&is_there| is_there).count() {
        1 => Ok(()),
        count => Err(Error::invalid(format!("a change holds one thing, not {count}"))),
    }
}
