//! Whom statements are from.

use snug_api::principal::Principal;
use snug_api::{Audit, Editor, Error, Etag, Result, mask, text};
use snug_proto::meter::{
    self as proto, GetSenderRequest, GetSenderResponse, UpdateSenderRequest, UpdateSenderResponse,
};

use super::profiles::{MAX_ADDRESS_BYTES, MAX_EMAIL_BYTES, MAX_NAME_BYTES};
use crate::engine::Engine;
use crate::store::tables::sender;
use crate::values::statement::Sender;

pub async fn get(engine: &Engine, _: &Principal, _: GetSenderRequest) -> Result<GetSenderResponse> {
    Ok(GetSenderResponse { sender: Some(message(sender::load(engine.sql.reader()).await?)) })
}

pub async fn update(engine: &Engine, admin: &Editor, request: UpdateSenderRequest) -> Result<UpdateSenderResponse> {
    let fields = request.update_mask.ok_or_else(|| Error::invalid("update_mask is required"))?;
    let edit = |before: Sender| {
        admin.check("the sender", Some(Etag::of(&before)))?;
        let after = parse(mask::apply(message(before.clone()), request.sender.unwrap_or_default(), &fields)?)?;
        let audit = Audit::new(admin, "meter sender", "sender").change(Some(&before), Some(&after));
        Ok((after, audit))
    };
    Ok(UpdateSenderResponse { sender: Some(message(engine.catalog.change_sender(edit).await?)) })
}

/// Checks a sender without a server.
pub fn normalise_sender(sender: proto::Sender) -> Result<proto::Sender> {
    parse(sender).map(message)
}

fn parse(message: proto::Sender) -> Result<Sender> {
    text::optional_name("name", &message.name, MAX_NAME_BYTES)?;
    text::optional_name("email", &message.email, MAX_EMAIL_BYTES)?;
    text::prose("address", &message.address, MAX_ADDRESS_BYTES)?;
    text::prose("note", &message.note, MAX_ADDRESS_BYTES)?;
    let proto::Sender { name, address, email, note, .. } = message;
    Ok(Sender { name, address, email, note })
}

fn message(sender: Sender) -> proto::Sender {
    let (etag, Sender { name, address, email, note }) = (Etag::of(&sender).into(), sender);
    proto::Sender { name, address, email, note, etag }
}
