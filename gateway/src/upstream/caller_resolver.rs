//! Finds out whose a token is, from the service that it is meant for. That only picks a share, and allows nothing.

use std::sync::Arc;
use std::time::Duration;

use axum::http::HeaderValue;
use snug_api::Result;
use snug_auth::Verifier;
use snug_proto::caller::IdentifyRequest;
use snug_proto::caller::caller_service_client::CallerServiceClient;
use snug_queue::CallerId;

use super::transport::{Transport, call};
use crate::caller::Caller;
use crate::reply::Failure;

const CACHE_BYTES: u64 = 8 << 20;
const CACHE_AGE: Duration = Duration::from_secs(60);

#[derive(Clone)]
pub enum CallerResolver {
    Local(Arc<Verifier>),
    Remote(Arc<Remote>),
}

pub struct Remote {
    client: CallerServiceClient<Transport>,
    known: moka::sync::Cache<Vec<u8>, CallerId>,
}

impl CallerResolver {
    pub(super) fn remote(transport: Transport) -> Self {
        let weight = |token: &Vec<u8>, _: &CallerId| token.len() as u32 + 256;
        let known = moka::sync::Cache::builder().max_capacity(CACHE_BYTES).weigher(weight).time_to_live(CACHE_AGE);
        Self::Remote(Arc::new(Remote { client: CallerServiceClient::new(transport), known: known.build() }))
    }

    pub async fn resolve(&self, token: &HeaderValue) -> Result<CallerId> {
        match self {
            Self::Local(verifier) => Ok(CallerId::of(&verifier.caller(request(token).metadata()).await?.id)),
            Self::Remote(remote) => match remote.known.get(token.as_bytes()) {
                Some(caller) => Ok(caller),
                None => Box::pin(remote.ask(token)).await,
            },
        }
    }
}

impl Remote {
    async fn ask(&self, token: &HeaderValue) -> Result<CallerId> {
        let reply = call(self.client.clone().identify(request(token))).await.map_err(|Failure(error)| error)?;
        let caller = CallerId::of(&reply.principal_id);
        self.known.insert(token.as_bytes().to_vec(), caller);
        Ok(caller)
    }
}

fn request(token: &HeaderValue) -> tonic::Request<IdentifyRequest> {
    Caller(token.clone()).asks(IdentifyRequest {})
}
