//! The calls that admit a request.

use super::steps::{Mistake, Services, THROTTLE_WAIT};
use crate::error::{Error, Result};
use crate::link::Link;
use crate::proto::keys::{VerifyKeyRequest, VerifyKeyResponse};
use crate::proto::meter::{AdmitRequest, AdmitResponse};
use crate::proto::throttle::{CancelRequest, CheckRequest, CheckResponse};
use crate::snug::Snug;

pub(super) struct Calls<'a>(pub &'a Snug);

impl Calls<'_> {
    fn link(&self) -> &Link {
        &self.0.background.link
    }
}

impl Services for Calls<'_> {
    type Error = Error;

    async fn verify(&self, request: VerifyKeyRequest) -> Result<VerifyKeyResponse> {
        self.link().persist(|| async { self.link().keys().verify_key(request.clone()).await }).await
    }

    async fn check(&self, request: CheckRequest) -> Result<Option<CheckResponse>> {
        match self.link().within(THROTTLE_WAIT, self.link().throttle().check(request)).await {
            Err(error) if error.is_outage() => Ok(None),
            decision => decision.map(Some),
        }
    }

    async fn cancel(&self, request: CancelRequest) {
        if let Err(error) = self.link().within(THROTTLE_WAIT, self.link().throttle().cancel(request)).await {
            tracing::warn!(%error, "could not take back the check of a refused request");
        }
    }

    async fn hold(&self, request: AdmitRequest) -> Result<AdmitResponse> {
        self.link().persist(|| async { self.link().meter().admit(request.clone()).await }).await
    }
}

impl From<Mistake> for Error {
    fn from(mistake: Mistake) -> Self {
        match mistake {
            Mistake::Invalid(why) => Self::Invalid(why.into()),
            Mistake::AlreadyExists(why) => Self::coded("already_exists".into(), why.into()),
        }
    }
}
