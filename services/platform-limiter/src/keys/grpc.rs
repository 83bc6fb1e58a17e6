//! The gRPC edge: it finds the caller, and converts.

use snug_api::principal;
use snug_api::{Reply, listing};
use snug_keys::{CustomerKey, KeySpec};
use snug_proto::keys::key_service_server::KeyService;
use snug_proto::keys::*;
use tonic::Request;

use super::revocation::{Cascade, Counts};
use super::store::Store;

pub struct Grpc(pub Store);

#[tonic::async_trait]
impl KeyService for Grpc {
    async fn create_key(&self, request: Request<CreateKeyRequest>) -> Reply<CreateKeyResponse> {
        let (maker, request) = principal::open(request)?;
        let key = self.0.ring.create(&maker, KeySpec::new(&maker, request)?).await?;
        Ok(CreateKeyResponse { key: Some(key) }.into())
    }

    async fn get_key(&self, request: Request<GetKeyRequest>) -> Reply<GetKeyResponse> {
        let (caller, request) = principal::open(request)?;
        Ok(GetKeyResponse { key: Some(self.0.get(&caller, &request.id).await?.into()) }.into())
    }

    async fn list_keys(&self, request: Request<ListKeysRequest>) -> Reply<ListKeysResponse> {
        let (caller, request) = principal::open(request)?;
        let listing = listing!(request, &["created_at", "name", "last_used_at"])?;
        let (keys, total) = self.0.list(&caller, &request.sub, &listing).await?;
        let keys = keys.into_iter().map(Key::from).collect();
        Ok(ListKeysResponse { keys, total, page: listing.page.number, page_size: listing.page.size }.into())
    }

    async fn revoke_key(&self, request: Request<RevokeKeyRequest>) -> Reply<RevokeKeyResponse> {
        let (caller, request) = principal::open(request)?;
        let cascade = if request.all { Cascade::All } else { Cascade::AllButCustomers };
        let Counts { also_revoked, kept } = self.0.revoke(&caller, &request.id, cascade).await?;
        Ok(RevokeKeyResponse { revoked: true, also_revoked, kept }.into())
    }

    async fn verify_key(&self, request: Request<VerifyKeyRequest>) -> Reply<VerifyKeyResponse> {
        let key = self.0.ring.customer_key(&request.into_inner().secret).await?;
        let valid = |key: &CustomerKey| {
            let [sub, id, name] = [&key.sub, &key.id, &key.name].map(ToString::to_string);
            VerifyKeyResponse { valid: true, sub, id, name }
        };
        Ok(key.as_deref().map(valid).unwrap_or_default().into())
    }
}
