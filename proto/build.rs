//! Compiles the contracts without `protoc`, and gives Snug's messages their JSON form and OpenAPI schema, so that a
//! field is declared once, in its `.proto` file.

use std::{env, error::Error, fs, path::PathBuf};

use prost::Message;
use prost_types::field_descriptor_proto::{Label, Type};
use prost_types::{DescriptorProto, FieldDescriptorProto, FileDescriptorProto};
use tonic_prost_build::Config;

const CONTRACTS: &[&str] = &[
    "snug/throttle/v1/throttle.proto",
    "snug/platform_limiter/v1/platform_limiter.proto",
    "snug/meter/v1/meter.proto",
    "envoy/service/ratelimit/v3/rls.proto",
];

/// Requests that REST reads from a query string, where an unknown parameter is ignored. So is every list request.
const QUERIES: &[&str] = &[
    "PeekRequest",
    "ResolveRequest",
    "DeleteOverrideRequest",
    "DeleteMetricRequest",
    "GetUsageRequest",
    "GetTopRequest",
    "GetReportRequest",
];

/// Fields that REST carries in the path, the status or a header. So is the name of a meter request's metric.
const NOT_IN_JSON: &[&str] = &[
    "CheckResponse.replayed",
    "CheckResponse.enforcement",
    "CheckResponse.headers_mode",
    "CheckResponse.window_seconds",
    "CheckResponse.plan_id",
    "BatchCheckRequest.idempotency_key",
    "BatchCheckResponse.replayed",
    "ListOverridesRequest.plan_id",
    "DeleteOverrideRequest.plan_id",
    "PeekRequest.plan_id",
    "RefundRequest.plan_id",
    "ResetRequest.plan_id",
    "DeleteMetricRequest.name",
    "ReserveRequest.idempotency_key",
];

/// Fields that JSON leaves out while they are empty or false.
const OMITTED_IF_UNSET: &[&str] = &[
    "CheckResponse.consume_token",
    "CheckResponse.exceeds_capacity",
    "CheckResponse.would_deny",
    "CheckResponse.blocking",
    "CheckResult.error",
    "CheckResult.msg",
    "EventResult.msg",
    "Metric.unique_by",
    "Quota.tiers",
    "Quota.alert_percents",
];

/// The endings of the names of strings that are decimals, and so numbers in JSON.
const AMOUNTS: &[&str] = &["units", "limit", "usage", "total", "value", "amount", "per_unit", "granted"];

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=snug");
    println!("cargo::rerun-if-changed=envoy");
    let mut descriptors = protox::compile(CONTRACTS, ["."])?;
    fs::write(PathBuf::from(env::var("OUT_DIR")?).join("descriptors.bin"), descriptors.encode_to_vec())?;

    // Envoy puts header values in a string field unchecked. Read as bytes, one that is not UTF-8 fails no call.
    let messages = descriptors.file.iter_mut().flat_map(|file| &mut file.message_type);
    for descriptor in messages.filter(|message| message.name() == "RateLimitDescriptor") {
        descriptor.nested_type[0].field[1].set_type(Type::Bytes);
    }

    let mut config = Config::new();
    config.btree_map(["."]);
    for file in descriptors.file.iter().filter(|file| file.package().starts_with("snug.")) {
        derive_json(&mut config, file);
    }
    let generator = tonic_prost_build::configure().build_transport(false).codec_path("crate::codec::Codec");
    generator.compile_fds_with_config(descriptors, config)?;
    Ok(())
}

fn derive_json(config: &mut Config, file: &FileDescriptorProto) {
    let package = file.package();
    let service = package.split('.').nth(1).unwrap_or_default();
    let derive = |name: &str| {
        format!("#[derive(serde::Serialize, serde::Deserialize, utoipa::ToSchema)] #[schema(as = {service}::{name})]")
    };
    for item in &file.enum_type {
        let path = format!(".{package}.{}", item.name());
        config.type_attribute(&path, derive(item.name()) + r#"#[serde(rename_all = "snake_case")]"#);
        config.field_attribute(format!("{path}.{}", item.value[0].name()), "#[serde(skip)]");
    }
    for message in &file.message_type {
        let path = format!(".{package}.{}", message.name());
        let is_list = message.name().starts_with("List") && message.name().ends_with("Request");
        let reading = if is_list || QUERIES.contains(&message.name()) {
            "#[derive(utoipa::IntoParams)] #[into_params(parameter_in = Query)]"
        } else if message.name() == "CheckResult" {
            ""
        } else {
            r#"#[serde(deny_unknown_fields, expecting = "a JSON object")]"#
        };
        config.type_attribute(&path, derive(message.name()) + reading);
        for field in &message.field {
            config.field_attribute(format!("{path}.{}", field.name()), field_attributes(message, field));
        }
    }
}

fn field_attributes(message: &DescriptorProto, field: &FieldDescriptorProto) -> String {
    let name = format!("{}.{}", message.name(), field.name());
    let is_metric_in_path =
        name.ends_with("Request.metric") && field.r#type() == Type::String && message.name() != "GetReportRequest";
    if is_metric_in_path || NOT_IN_JSON.contains(&name.as_str()) {
        return "#[serde(skip)]".into();
    }
    if name == "CheckResult.decision" {
        return "#[serde(flatten)]".into();
    }
    let mut attributes = match (field.r#type(), field.type_name().rsplit('.').next().unwrap_or_default()) {
        (_, "FieldMask") => "#[serde(skip)]".into(),
        (_, "Timestamp") => {
            r#"#[serde(with = "crate::json::time")] #[schema(value_type = Option<String>, format = DateTime)]"#.into()
        }
        (Type::Enum, name) => format!(
            r#"#[serde(serialize_with = "crate::json::write_enum::<{name}, _>")]
               #[serde(deserialize_with = "crate::json::read_enum::<{name}, _>")]
               #[schema(value_type = {name})]"#
        ),
        (Type::String, _) if AMOUNTS.iter().any(|ending| field.name().ends_with(ending)) => {
            let reading = match message.name() {
                "Tier" | "User" => {
                    r#"deserialize_with = "crate::json::own_limit", skip_serializing_if = "String::is_empty""#
                }
                _ => r#"deserialize_with = "crate::json::text_or_number""#,
            };
            format!(
                r#"#[serde({reading}, serialize_with = "crate::json::amount")] #[schema(value_type = Option<f64>)]"#
            )
        }
        _ if name == "Event.timestamp" => r#"#[serde(deserialize_with = "crate::json::text_or_number")]"#.into(),
        (_, "DimensionsEntry") => r#"#[serde(deserialize_with = "crate::json::dimensions")]"#.into(),
        _ if field.name().ends_with("cost") => r#"#[serde(deserialize_with = "crate::json::cost")]"#.into(),
        (Type::Message, _) if field.label() != Label::Repeated => String::new(),
        _ => r#"#[serde(deserialize_with = "crate::json::null_as_default")]"#.into(),
    };
    // The services say what is missing. Set for each field, as utoipa would publish a message's defaults as real ones.
    if !message.name().ends_with("Response") {
        attributes += "#[serde(default)]";
    }
    if OMITTED_IF_UNSET.contains(&name.as_str()) {
        attributes += r#"#[serde(skip_serializing_if = "crate::json::is_default")]"#;
    }
    attributes
}
