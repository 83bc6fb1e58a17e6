//! `/openapi.json`, made from the routes and the contracts, and the page at `/docs/` that calls them.

use axum::Router;
use axum::body::Bytes;
use axum::http::header::CONTENT_TYPE;
use axum::response::{Html, IntoResponse, Redirect};
use axum::routing::get;
use snug_api::Code;
use utoipa::PartialSchema;
use utoipa::openapi::path::{ParameterBuilder, ParameterIn};
use utoipa::openapi::security::{HttpAuthScheme, HttpBuilder, SecurityScheme};
use utoipa::openapi::{ContentBuilder, OpenApi, Ref, Required, ResponseBuilder};
use utoipa_swagger_ui::Config;

use crate::reply::{FailureBody, Reply};
use crate::request::Path;

#[derive(utoipa::OpenApi)]
#[openapi(
    info(title = "Snug", description = "Rate limits and usage budgets. `snug token --sub me --admin` prints a token to authorize with."),
    components(schemas(FailureBody)),
    security(("bearer" = []))
)]
struct Frame;

pub fn routes(api: OpenApi) -> anyhow::Result<Router> {
    let mut document = <Frame as utoipa::OpenApi>::openapi().merge_from(api);
    let bearer = HttpBuilder::new().scheme(HttpAuthScheme::Bearer).bearer_format("JWT or API key").build();
    document.components.get_or_insert_default().add_security_scheme("bearer", SecurityScheme::Http(bearer));

    let content = ContentBuilder::new().schema(Some(Ref::from_schema_name("FailureBody"))).build();
    let failure = ResponseBuilder::new().description("A failure").content("application/json", content).build();
    for (template, path) in &mut document.paths.paths {
        let names = template.split('/').filter_map(|segment| segment.strip_prefix('{')?.strip_suffix('}'));
        let parameter =
            |name| ParameterBuilder::new().name(name).parameter_in(ParameterIn::Path).required(Required::True);
        path.parameters =
            Some(names.map(|name| parameter(name).schema(Some(String::schema())).build().into()).collect());
        for operation in
            [&mut path.get, &mut path.post, &mut path.put, &mut path.patch, &mut path.delete].into_iter().flatten()
        {
            operation.responses.responses.insert("default".into(), failure.clone().into());
        }
    }
    // Written once, since anyone can ask for it as often as they like.
    let json = ([(CONTENT_TYPE, "application/json")], Bytes::from(document.to_json()?));
    // Every address is relative, so that the page also works under a proxy's prefix.
    Ok(Router::new()
        .route("/openapi.json", get(json))
        .route("/docs", get(Redirect::temporary("docs/")))
        .route("/docs/", get(Html(include_str!("docs.html"))))
        .route("/docs/{name}", get(swagger_file)))
}

async fn swagger_file(Path(name): Path<String>) -> Reply {
    let file = utoipa_swagger_ui::serve(&name, Config::default().into()).ok().flatten();
    let file = file.ok_or_else(|| Code::NotFound.because(format!("the API's page has no file {name:?}")))?;
    Ok(([(CONTENT_TYPE, file.content_type)], file.bytes).into_response())
}
