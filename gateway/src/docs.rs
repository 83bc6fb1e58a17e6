//! `/openapi.json`, made from the routes and the contracts, and the page at `/docs/` that calls them.

use axum::Router;
use utoipa::PartialSchema;
use utoipa::openapi::path::{ParameterBuilder, ParameterIn};
use utoipa::openapi::security::{HttpAuthScheme, HttpBuilder, SecurityScheme};
use utoipa::openapi::{ContentBuilder, OpenApi, Ref, Required, ResponseBuilder};
use utoipa_swagger_ui::{Config, SwaggerUi};

use crate::reply::FailureBody;

#[derive(utoipa::OpenApi)]
#[openapi(
    info(title = "Snug", description = "Rate limits and usage budgets. `snug token --sub me --admin` prints a token to authorize with."),
    components(schemas(FailureBody)),
    security(("bearer" = []))
)]
struct Frame;

pub fn routes(api: OpenApi) -> Router {
    let mut document = <Frame as utoipa::OpenApi>::openapi().merge_from(api);
    let bearer = HttpBuilder::new().scheme(HttpAuthScheme::Bearer).bearer_format("JWT").build();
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
    // Without a validator, the page contacts no other host.
    let config = Config::default().use_base_layout().validator_url("none").try_it_out_enabled(true);
    SwaggerUi::new("/docs").url("/openapi.json", document).config(config).into()
}
