//! Says whose a token is, and what it may do.

use snug_api::principal;
use snug_proto::caller::caller_service_server::CallerService;
use snug_proto::caller::{IdentifyRequest, IdentifyResponse};
use tonic::{Request, Response, Status};

pub(crate) struct Callers;

#[tonic::async_trait]
impl CallerService for Callers {
    async fn identify(&self, request: Request<IdentifyRequest>) -> Result<Response<IdentifyResponse>, Status> {
        let (caller, _) = principal::open(request)?;
        let scopes = caller.granted().map(String::from).collect();
        Ok(IdentifyResponse { principal_id: caller.id.clone(), scopes, access: caller.access() }.into())
    }
}
