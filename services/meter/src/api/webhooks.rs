//! Sending again what the webhook never took.

use snug_api::principal::Principal;
use snug_api::{Audit, Error, Result};
use snug_proto::meter::{ResendWebhooksRequest, ResendWebhooksResponse};

use crate::engine::Engine;
use crate::store::tables::outbox;

pub async fn resend(engine: &Engine, admin: &Principal, _: ResendWebhooksRequest) -> Result<ResendWebhooksResponse> {
    if engine.announcers.is_none() {
        return Err(Error::invalid("there is no webhook to send to; set METER_WEBHOOK_URL"));
    }
    let resent = outbox::resend(&engine.sql, engine.clock.now()).await?;
    let transaction = engine.sql.begin().await?;
    let audit = Audit::new(admin, "meter webhook", "resend").change(None, Some(ResendWebhooksResponse { resent }));
    transaction.audit(engine.clock.now(), audit).await?;
    transaction.commit().await?;
    Ok(ResendWebhooksResponse { resent })
}
