//! The gRPC edge: it finds the caller, and converts.

use snug_api::principal;
use snug_api::{Reply, audit, listing};
use snug_keys::CustomerKey;
use snug_keys::row::Model;
use snug_proto::keys::key_service_server::KeyService;
use snug_proto::keys::*;
use snug_proto::timestamp;
use tonic::Request;

use super::revocation::{Cascade, Counts};
use super::spec::KeySpec;
use super::store::{Created, Store};

pub struct Grpc(pub Store);

#[tonic::async_trait]
impl KeyService for Grpc {
    async fn create_key(&self, request: Request<CreateKeyRequest>) -> Reply<CreateKeyResponse> {
        let (maker, request) = principal::open(request)?;
        let Created { key, secret } = self.0.create(&maker, KeySpec::new(&maker, request)?).await?;
        let key = message(key);
        audit(&maker, "key", &key.id, None, Some(&key));
        Ok(CreateKeyResponse { key: Some(Key { secret, ..key }) }.into())
    }

    async fn get_key(&self, request: Request<GetKeyRequest>) -> Reply<GetKeyResponse> {
        let (caller, request) = principal::open(request)?;
        Ok(GetKeyResponse { key: Some(message(self.0.get(&caller, &request.id).await?)) }.into())
    }

    async fn list_keys(&self, request: Request<ListKeysRequest>) -> Reply<ListKeysResponse> {
        let (caller, request) = principal::open(request)?;
        let listing = listing!(request, &["created_at", "name", "last_used_at"])?;
        let (keys, total) = self.0.list(&caller, &request.sub, &listing).await?;
        let keys = keys.into_iter().map(message).collect();
        Ok(ListKeysResponse { keys, total, page: listing.page.number, page_size: listing.page.size }.into())
    }

    async fn revoke_key(&self, request: Request<RevokeKeyRequest>) -> Reply<RevokeKeyResponse> {
        let (caller, request) = principal::open(request)?;
        let cascade = if request.all { Cascade::All } else { Cascade::AllButCustomers };
        let (key, Counts { also_revoked, kept }) = self.0.revoke(&caller, &request.id, cascade).await?;
        audit(&caller, "key", &request.id, Some(message(key)), None);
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

fn message(row: Model) -> Key {
    Key {
        scopes: row.scope_list(),
        id: row.id,
        name: row.name,
        secret: String::new(),
        hint: row.hint,
        sub: row.sub,
        access: row.access,
        bypass: row.bypass,
        created_by: row.created_by,
        parent_id: row.parent_id,
        created_at: timestamp(row.created_at),
        expires_at: row.expires_at.and_then(timestamp),
        last_used_at: row.last_used_at.and_then(timestamp),
        revoked_at: row.revoked_at.and_then(timestamp),
    }
}
