//! Writes a service's routes as Rust: axum handlers, each with its `utoipa` description.

use heck::{ToShoutySnakeCase, ToSnakeCase};
use prost_reflect::{FieldDescriptor, MessageDescriptor};

use crate::route::{Input, Route, choice, comment, message_in, option};

/// A module with the service's `Client`, its `routes()`, and a constant for each path whose handler is written by hand.
pub fn module(routes: &[Route]) -> String {
    let service = routes[0].rpc.parent_service();
    let package = service.package_name().split('.').nth(1).unwrap_or_default();
    let client = format!("{}_client::{}Client", service.name().to_snake_case(), service.name());
    let (by_hand, plain): (Vec<_>, Vec<_>) = routes.iter().partition(|route| route.is("by_hand"));
    let path =
        |route: &Route| format!("pub const {}: &str = {:?};\n", route.rpc.name().to_shouty_snake_case(), route.path);
    let paths: String = by_hand.into_iter().map(path).collect();
    let added: String = plain.iter().map(|route| format!("\n    .routes(routes!({}))", name(route))).collect();
    let handlers: String = plain.iter().map(|route| description(route) + &handler(route)).collect();
    format!(
        "pub mod {package} {{
use snug_proto::{package}::*;
use super::*;
pub type Client = {client}<Transport>;
{paths}
pub fn routes() -> OpenApiRouter<Client> {{ OpenApiRouter::new(){added} }}
{handlers}
}}
"
    )
}

fn name(route: &Route) -> String {
    route.text("operation_id").unwrap_or_else(|| route.rpc.name().to_snake_case())
}

fn handler(route: &Route) -> String {
    let request = route.rpc.input();
    let request = request.name();
    let caller = if route.is("conditional") { "Editor" } else { "Caller" };
    // Axum runs extractors in this order, and so it is the order of their errors.
    let mut extractors = vec!["mut client: State<Client>".to_owned(), format!("caller: {caller}")];
    let mut fields = route.path_fields.clone();
    match &fields[..] {
        [] => {}
        [one] => extractors.push(format!("Path({one}): Path<String>")),
        all => extractors.push(format!("Path(({})): Path<({})>", all.join(", "), "String, ".repeat(all.len()))),
    }
    if idempotency_key(route).is_some() {
        extractors.push("IdempotencyKey(idempotency_key): IdempotencyKey".into());
        fields.push("idempotency_key".into());
    }
    if option(&route.rpc.options(), "snug.options.v1.large").as_bool() == Some(true) {
        extractors.push("_: Large".into());
    }

    let mut statements = Vec::new();
    let (times, dates) = times_or_dates(&route.rpc.input());
    match &route.input {
        Input::Nothing => {}
        Input::Query => extractors.push(format!("Query(request): Query<{request}>")),
        Input::Body if times.is_empty() => extractors.push(format!("Body(request): Body<{request}>")),
        Input::Body => {
            extractors.push("body: axum::extract::Request".into());
            statements
                .push(format!("let (request, [{}]) = read_with_dates(body, {times:?}).await?;", dates.join(", ")));
            fields.extend(dates);
        }
        Input::Field(field) => {
            let body = message_in(field);
            fields.push(format!("{}: Some(body)", field.name()));
            if has(&route.rpc.input(), "update_mask") {
                extractors.push(format!("Patch(body, mask): Patch<{}>", body.name()));
                fields.push("update_mask: Some(mask)".into());
            } else {
                extractors.push(format!("Body(body): Body<{}>", body.name()));
            }
        }
    }
    let fields = fields.join(", ");
    match route.input {
        Input::Query | Input::Body if fields.is_empty() => {}
        Input::Query | Input::Body => statements.push(format!("let request = {request} {{ {fields}, ..request }};")),
        Input::Nothing | Input::Field(_) => statements.push(format!("let request = {request} {{ {fields} }};")),
    }
    statements.extend(answer(route));
    format!("async fn {}({}) -> Reply {{\n    {}\n}}\n", name(route), extractors.join(", "), statements.join("\n    "))
}

/// The statements that make the call with `request`, and reply.
fn answer(route: &Route) -> Vec<String> {
    let calling =
        format!("let reply = call(client.{}(caller.asks(request))).await?;", route.rpc.name().to_snake_case());
    let status = if route.status() == 201 { "StatusCode::CREATED" } else { "StatusCode::OK" };
    assert!([200, 201].contains(&route.status()), "the status of {} must be 200 or 201", route.rpc.full_name());
    let status_by = |field: String| format!("let status = if {field} {{ StatusCode::OK }} else {{ {status} }};");
    let mut statements = match route.text("ok_if") {
        None => vec![format!("let status = {status};"), calling],
        Some(field) if has(&route.rpc.output(), &field) => vec![calling, status_by(format!("reply.{field}"))],
        Some(field) => vec![status_by(format!("request.{field}")), calling],
    };
    if let Some(field) = &route.response_body {
        statements.push(format!("let reply = reply.{}.unwrap_or_default();", field.name()));
    }
    let headers = [("etag", "etag_header(&reply.etag), "), ("replayed", "replay_header(reply.replayed), ")];
    let headers: String = headers.iter().filter(|(field, _)| has(&route.data(), field)).map(|it| it.1).collect();
    statements.push(format!("Ok(({headers}enveloped(status, reply)?,).into_response())"));
    statements
}

fn description(route: &Route) -> String {
    let (mut summary, more) = route.comment();
    if let Some(scope) = route.text("scope") {
        summary += &format!(" (needs `{scope}`)");
    }
    let tag = route.inherited("tag").unwrap_or_default();
    let mut parts = vec![format!("{}, path = {:?}, tag = {tag:?}, summary = {summary:?}", route.method, route.path)];
    parts.extend((!more.is_empty()).then(|| format!("description = {more:?}")));

    let header = |key: FieldDescriptor| {
        let about = comment(&key.parent_file(), key.path());
        format!(r#"("Idempotency-Key" = Option<String>, Header, description = {about:?})"#)
    };
    let parameters = [
        route.is("conditional").then(|| "Editor".to_owned()),
        idempotency_key(route).map(header),
        matches!(route.input, Input::Query).then(|| route.rpc.input().name().to_owned()),
    ];
    parts.push(format!("params({})", parameters.into_iter().flatten().collect::<Vec<_>>().join(", ")));

    let body = match &route.input {
        Input::Body if route.rpc.input().fields().len() > 0 => Some(route.rpc.input()),
        Input::Field(field) => Some(message_in(field)),
        _ => None,
    };
    if let Some(body) = body {
        let example = route.text("example").unwrap_or_else(|| "{}".into());
        parts.push(format!("request_body(content = {}, example = json!({example}))", body.name()));
    }

    let data = route.data();
    let response = |status, about: String| {
        format!("(status = {status}, description = {about:?}, body = Envelope<{}>),", data.name())
    };
    let usual = response(route.status(), comment(&route.rpc.parent_file(), route.rpc.output().path()));
    let other = route.text("ok_if").map(|field| response(200, format!("With `{field}`: nothing was created.")));
    parts.push(format!("responses({usual}{})", other.unwrap_or_default()));
    format!("\n#[utoipa::path({})]\n", parts.join(",\n    "))
}

fn has(message: &MessageDescriptor, field: &str) -> bool {
    message.get_field_by_name(field).is_some()
}

/// The field, if it is read from the header.
fn idempotency_key(route: &Route) -> Option<FieldDescriptor> {
    let key = route.rpc.input().get_field_by_name("idempotency_key");
    key.filter(|key| choice(&key.options(), "snug.options.v1.json") == "JSON_ABSENT")
}

/// The times that JSON may give as dates, and the fields that those dates go in.
fn times_or_dates(message: &MessageDescriptor) -> (Vec<String>, Vec<String>) {
    let pair = |time: FieldDescriptor| {
        let date = option(&time.options(), "snug.options.v1.date_field").as_str()?.to_owned();
        (!date.is_empty()).then(|| (time.name().to_owned(), date))
    };
    message.fields().filter_map(pair).unzip()
}
