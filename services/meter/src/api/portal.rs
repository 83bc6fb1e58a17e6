//! The link to a customer's own page.

use snug_api::principal::Principal;
use snug_api::{Result, text};
use snug_base::time::{Micros, SECOND};
use snug_keys::KeySpec;
use snug_proto::meter::{CreatePortalLinkRequest, CreatePortalLinkResponse};

use super::profiles::{customer_id, no_customer};
use crate::engine::Engine;
use crate::store::tables::profiles;

const USUAL_SECONDS: i64 = 3600;
const MAX_SECONDS: u32 = 7 * 86_400;

pub async fn create(
    engine: &Engine,
    caller: &Principal,
    request: CreatePortalLinkRequest,
) -> Result<CreatePortalLinkResponse> {
    let user = customer_id(request.id)?;
    let seconds = text::number("ttl_seconds", request.ttl_seconds.unwrap_or(USUAL_SECONDS), 1..=MAX_SECONDS)?;
    profiles::find(engine.sql.reader(), &user).await?.ok_or_else(|| no_customer(&user))?;
    let spec = KeySpec::link(user.as_ref(), engine.clock.now() + Micros::from(seconds) * SECOND);
    let key = engine.keyring.create(caller, spec).await?;
    // A browser sends no server what follows the `#`, so the secret reaches no log.
    Ok(CreatePortalLinkResponse { url: format!("/portal/#{}", key.secret), expires_at: key.expires_at, key_id: key.id })
}
