//! The link to a customer's page. Only the gateway knows the address that it starts with.

use axum::Extension;
use axum::extract::State;
use axum::http::header::HOST;
use axum::http::uri::Authority;
use axum::http::{HeaderMap, StatusCode, Uri};
use snug_api::Error;
use snug_base::{Settings, tls};
use snug_proto::meter::{CreatePortalLinkRequest, CreatePortalLinkResponse};

use crate::caller::Caller;
use crate::reply::{Envelope, Reply, enveloped};
use crate::request::{Body, Path};
use crate::routes::meter::{CREATE_PORTAL_LINK, Client};
use crate::upstream::call;

/// Where customers' browsers reach the gateway.
#[derive(Clone)]
pub enum PublicUrl {
    /// With no slash at its end.
    Set(String),
    OfEachRequest {
        scheme: &'static str,
    },
}

impl PublicUrl {
    pub fn new(settings: &Settings) -> anyhow::Result<Self> {
        let url = |text: &str| {
            let is_web = text.parse::<Uri>().is_ok_and(|url| matches!(url.scheme_str(), Some("http" | "https")));
            (is_web && !text.contains(['?', '#'])).then(|| text.trim_end_matches('/').to_owned())
        };
        let set = settings.read("SNUG_PUBLIC_URL", "a URL such as https://billing.example.com", url)?;
        Ok(set.map_or(Self::OfEachRequest { scheme: tls::scheme(settings)? }, Self::Set))
    }

    /// Anyone can forge these headers, but only for a link that goes back to whoever sent them.
    fn of(self, uri: &Uri, headers: &HeaderMap) -> Option<String> {
        let scheme = match self {
            Self::Set(url) => return Some(url),
            Self::OfEachRequest { .. } if headers.get("x-forwarded-proto").is_some_and(|it| it == "https") => "https",
            Self::OfEachRequest { scheme } => scheme,
        };
        let host = uri.authority().cloned().or_else(|| Authority::try_from(headers.get(HOST)?.as_bytes()).ok())?;
        Some(format!("{scheme}://{host}"))
    }
}

/// Makes a link to a customer's own page (needs `meter:customers`)
///
/// Its secret is a `read` key that lapses.
#[utoipa::path(post, path = CREATE_PORTAL_LINK, tag = "Meter: subscriptions",
    request_body(content = CreatePortalLinkRequest, example = json!({"ttl_seconds": 3600})),
    responses((status = 201, description = "The link", body = Envelope<CreatePortalLinkResponse>)))]
pub async fn create_portal_link(
    mut meter: State<Client>,
    Extension(public): Extension<PublicUrl>,
    caller: Caller,
    Path(id): Path<String>,
    (uri, headers): (Uri, HeaderMap),
    Body(request): Body<CreatePortalLinkRequest>,
) -> Reply {
    let no_host = || Error::invalid("send a Host header, or set SNUG_PUBLIC_URL on the gateway");
    let base = public.of(&uri, &headers).ok_or_else(no_host)?;
    let link = call(meter.create_portal_link(caller.asks(CreatePortalLinkRequest { id, ..request }))).await?;
    enveloped(StatusCode::CREATED, CreatePortalLinkResponse { url: base + &link.url, ..link })
}
