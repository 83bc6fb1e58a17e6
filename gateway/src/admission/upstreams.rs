//! The calls that admit and settle a request, each with the caller's own token.

use snug_api::{Code, Error};
use snug_proto::keys::key_service_server::KeyService;
use snug_proto::keys::{VerifyKeyRequest, VerifyKeyResponse};
use snug_proto::meter::meter_service_server::MeterService;
use snug_proto::meter::{AdmitRequest, AdmitResponse, SettleRequest, SettleResponse};
use snug_proto::throttle::throttle_service_server::ThrottleService;
use snug_proto::throttle::{CancelRequest, CheckRequest, CheckResponse, ReleaseRequest, ReleaseResponse};
use tokio::time::timeout;

use super::steps::{Mistake, Services, THROTTLE_WAIT};
use crate::caller::Caller;
use crate::reply::{Failure, Reply};
use crate::upstream::{DEADLINE, FastPath, Upstreams};

pub struct Paths {
    verify: FastPath<dyn KeyService>,
    check: FastPath<dyn ThrottleService>,
    cancel: FastPath<dyn ThrottleService>,
    release: FastPath<dyn ThrottleService>,
    admit: FastPath<dyn MeterService>,
    settle: FastPath<dyn MeterService>,
}

pub struct Calls<'a> {
    pub paths: &'a Paths,
    pub caller: Caller,
}

impl Paths {
    pub fn new(Upstreams { throttle, keys, meter, .. }: &Upstreams) -> Self {
        Self {
            verify: keys.fast_path("/snug.keys.v1.KeyService/VerifyKey", DEADLINE),
            check: throttle.fast_path("/snug.throttle.v1.ThrottleService/Check", THROTTLE_WAIT),
            cancel: throttle.fast_path("/snug.throttle.v1.ThrottleService/Cancel", THROTTLE_WAIT),
            release: throttle.fast_path("/snug.throttle.v1.ThrottleService/Release", THROTTLE_WAIT),
            admit: meter.fast_path("/snug.meter.v1.MeterService/Admit", DEADLINE),
            settle: meter.fast_path("/snug.meter.v1.MeterService/Settle", DEADLINE),
        }
    }
}

impl Calls<'_> {
    pub async fn settle(&self, request: SettleRequest) -> Reply<SettleResponse> {
        self.paths.settle.call(self.asks(request), |service, request| service.settle(request)).await
    }

    pub async fn release(&self, request: ReleaseRequest) -> Reply<ReleaseResponse> {
        in_time(self.paths.release.call(self.asks(request), |service, request| service.release(request))).await
    }

    /// The gateway checks some fields itself, but a caller who may not use the route hears that first, as on any other.
    pub async fn guarded<T>(&self, answer: Reply<T>) -> Reply<T> {
        if let Err(Failure(Error { code: Code::InvalidValue | Code::InvalidCost, .. })) = answer
            // An empty settle passes the meter's guard, and does nothing.
            && let Err(refusal) = self.settle(SettleRequest::default()).await
            && !is_outage(&refusal)
        {
            return Err(refusal);
        }
        answer
    }

    fn asks<T>(&self, message: T) -> tonic::Request<T> {
        self.caller.clone().asks(message)
    }
}

impl Services for Calls<'_> {
    type Error = Failure;

    async fn verify(&self, request: VerifyKeyRequest) -> Reply<VerifyKeyResponse> {
        self.paths.verify.call(self.asks(request), |service, request| service.verify_key(request)).await
    }

    async fn check(&self, request: CheckRequest) -> Reply<Option<CheckResponse>> {
        match in_time(self.paths.check.call(self.asks(request), |service, request| service.check(request))).await {
            Err(failure) if is_outage(&failure) => Ok(None),
            decision => decision.map(Some),
        }
    }

    async fn cancel(&self, request: CancelRequest) {
        _ = in_time(self.paths.cancel.call(self.asks(request), |service, request| service.cancel(request))).await;
    }

    async fn hold(&self, request: AdmitRequest) -> Reply<AdmitResponse> {
        self.paths.admit.call(self.asks(request), |service, request| service.admit(request)).await
    }
}

async fn in_time<T>(call: impl Future<Output = Reply<T>>) -> Reply<T> {
    timeout(THROTTLE_WAIT, call).await.map_err(|_| Error::unavailable("Throttle did not answer in time"))?
}

pub fn is_outage(Failure(error): &Failure) -> bool {
    matches!(error.code, Code::Unavailable | Code::Internal)
}

impl From<Mistake> for Failure {
    fn from(mistake: Mistake) -> Self {
        match mistake {
            Mistake::Invalid(why) => Error::invalid(why).into(),
            Mistake::AlreadyExists(why) => Code::AlreadyExists.because(why).into(),
        }
    }
}
