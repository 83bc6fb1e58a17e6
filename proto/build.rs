//! Compiles the contracts without `protoc`, and gives Snug's messages their JSON form and OpenAPI schema, so that a
//! field is declared once, in its `.proto` file. The form follows from its type and its options (`snug/options`).

use std::{env, error::Error, fs, path::PathBuf};

use prost_types::field_descriptor_proto::Type;
use protox::prost_reflect::{
    DynamicMessage, EnumDescriptor, FieldDescriptor, FileDescriptor, Kind, MessageDescriptor, ReflectMessage,
};
use tonic_prost_build::Config;

const CONTRACTS: &[&str] = &[
    "snug/throttle/v1/throttle.proto",
    "snug/platform_limiter/v1/platform_limiter.proto",
    "snug/meter/v1/meter.proto",
    "snug/keys/v1/keys.proto",
    "snug/admission/v1/admission.proto",
    "snug/audit/v1/audit.proto",
    "snug/caller/v1/caller.proto",
    "snug/relay/v1/relay.proto",
    "envoy/service/ratelimit/v3/rls.proto",
];

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=snug");
    println!("cargo::rerun-if-changed=envoy");
    println!("cargo::rerun-if-changed=google");
    let mut compiler = protox::Compiler::new(["."])?;
    compiler.include_source_info(true).include_imports(true).open_files(CONTRACTS)?;
    // Encoded by the compiler, since `prost_types` would drop the options.
    let encoded = PathBuf::from(env::var("OUT_DIR")?).join("descriptors.bin");
    fs::write(&encoded, compiler.encode_file_descriptor_set())?;
    println!("cargo::metadata=descriptors={}", encoded.display());

    // Envoy puts header values in a string field unchecked. Read as bytes, one that is not UTF-8 fails no call.
    let mut descriptors = compiler.file_descriptor_set();
    let messages = descriptors.file.iter_mut().flat_map(|file| &mut file.message_type);
    for descriptor in messages.filter(|message| message.name() == "RateLimitDescriptor") {
        let fields = descriptor.nested_type.iter_mut().flat_map(|entry| &mut entry.field);
        fields.filter(|field| field.name() == "value").for_each(|field| field.set_type(Type::Bytes));
    }

    let mut config = Config::new();
    config.btree_map(["."]).bytes([".snug.relay"]).enable_type_names();
    let has_json = |package: &str| package.starts_with("snug.") && !package.starts_with("snug.relay.");
    for file in compiler.descriptor_pool().files().filter(|file| has_json(file.package_name())) {
        file.enums().for_each(|item| derive_for_enum(&mut config, &item));
        file.messages().for_each(|message| derive_for_message(&mut config, &message));
    }
    let generator = tonic_prost_build::configure().build_transport(false).codec_path("crate::codec::Codec");
    generator.compile_fds_with_config(descriptors, config)?;
    Ok(())
}

fn derives(file: &FileDescriptor, name: &str) -> String {
    let service = file.package_name().split('.').nth(1).unwrap_or_default();
    format!("#[derive(serde::Serialize, serde::Deserialize, utoipa::ToSchema)] #[schema(as = {service}::{name})]")
}

fn derive_for_enum(config: &mut Config, item: &EnumDescriptor) {
    let path = format!(".{}", item.full_name());
    config.type_attribute(&path, derives(&item.parent_file(), item.name()) + r#"#[serde(rename_all = "snake_case")]"#);
    config.field_attribute(format!("{path}.{}", item.default_value().name()), "#[serde(skip)]");
}

fn derive_for_message(config: &mut Config, message: &MessageDescriptor) {
    let reading = if is_set(&message.options(), "query") {
        "#[derive(utoipa::IntoParams)] #[into_params(parameter_in = Query)]"
    } else if message.fields().any(|field| json_form(&field) == "JSON_INLINE") {
        // Serde cannot refuse unknown fields beside flattened ones.
        ""
    } else {
        r#"#[serde(deny_unknown_fields, expecting = "a JSON object")]"#
    };
    let attributes = derives(&message.parent_file(), message.name()) + reading;
    config.type_attribute(format!(".{}", message.full_name()), attributes);
    for field in message.fields() {
        config.field_attribute(format!(".{}", field.full_name()), field_attributes(&field));
    }
}

fn field_attributes(field: &FieldDescriptor) -> String {
    const NUMBER: &str = r#"#[serde(serialize_with = "crate::json::amount")] #[schema(value_type = Option<f64>)]"#;
    let mut attributes = match json_form(field).as_str() {
        "JSON_ABSENT" => return "#[serde(skip)]".into(),
        "JSON_INLINE" => return "#[serde(flatten)]".into(),
        "JSON_UNSPECIFIED" => attributes_of_type(field),
        "JSON_DECIMAL" => read_with("text_or_number") + NUMBER,
        "JSON_OWN_LIMIT" => read_with("own_limit") + NUMBER + r#"#[serde(skip_serializing_if = "String::is_empty")]"#,
        "JSON_TEXT_OR_NUMBER" => read_with("text_or_number"),
        "JSON_DIMENSIONS" => read_with(&format!("dimensions::<{}, _>", max_entries(field))),
        "JSON_TIME_OR_DATE" => r#"#[serde(with = "crate::json::time")] #[schema(value_type = Option<String>)]"#.into(),
        "JSON_VALUES" => {
            read_with(&format!("read_values::<{}, _>", max_entries(field)))
                + r#"#[serde(serialize_with = "crate::json::write_values")]"#
                + "#[schema(value_type = ::std::collections::BTreeMap<String, serde_json::Value>)]"
        }
        "JSON_VALUE" => r#"#[serde(with = "crate::json::value")] #[schema(value_type = serde_json::Value)]"#.into(),
        "JSON_COST" => read_with("cost"),
        form => panic!("{form} has no attributes here"),
    };
    // The services say what is missing. Set for each field, as utoipa would publish a message's defaults as real ones.
    if !is_reply(field.parent_message()) {
        attributes += "#[serde(default)]";
    }
    if is_set(&field.options(), "required") {
        attributes += "#[schema(required = true)]";
        attributes += if is_set(&field.parent_message().options(), "query") { "#[param(required = true)]" } else { "" };
    }
    if is_set(&field.options(), "omit_if_unset") {
        attributes += r#"#[serde(skip_serializing_if = "crate::json::is_default")]"#;
    }
    attributes
}

fn attributes_of_type(field: &FieldDescriptor) -> String {
    match field.kind() {
        Kind::Message(message) if message.full_name() == "google.protobuf.Timestamp" => {
            r#"#[serde(with = "crate::json::time")] #[schema(value_type = Option<String>, format = DateTime)]"#.into()
        }
        _ if field.is_list() => bounded("list", field),
        _ if field.is_map() => bounded("map", field),
        Kind::Message(_) => String::new(),
        Kind::Enum(item) => format!(
            r#"#[serde(serialize_with = "crate::json::write_enum::<{name}, _>")]
               #[serde(deserialize_with = "crate::json::read_enum::<{name}, _, _>")]
               #[schema(value_type = {schema})]"#,
            name = item.name(),
            schema = if field.supports_presence() { format!("Option<{}>", item.name()) } else { item.name().into() },
        ),
        _ => read_with("null_as_default"),
    }
}

fn read_with(adapter: &str) -> String {
    format!(r#"#[serde(deserialize_with = "crate::json::{adapter}")]"#)
}

fn bounded(collection: &str, field: &FieldDescriptor) -> String {
    format!(r#"#[serde(deserialize_with = "crate::bounded::{collection}::<{}, _, _>")]"#, max_entries(field))
}

/// A constant expression. Only what a caller sends has a limit.
fn max_entries(field: &FieldDescriptor) -> String {
    let pool = field.parent_pool();
    let mut requests = pool.all_messages().filter(|message| message.name().ends_with("Request"));
    if !requests.any(|request| holds(&request, field.parent_message())) {
        return "{ usize::MAX }".into();
    }
    let option = pool.get_extension_by_name("snug.options.v1.max_entries").expect("declared in options.proto");
    let max = field.options().get_extension(&option).as_u32().filter(|&max| max > 0);
    max.map_or("{ crate::bounded::MAX_ENTRIES }".into(), |max| max.to_string())
}

fn holds(outer: &MessageDescriptor, inner: &MessageDescriptor) -> bool {
    outer == inner || outer.fields().any(|field| field.kind().as_message().is_some_and(|held| holds(held, inner)))
}

fn is_reply(message: &MessageDescriptor) -> bool {
    message.name().ends_with("Response")
}

fn is_set(options: &DynamicMessage, name: &str) -> bool {
    let option = options.descriptor().get_extension_by_full_name(&format!("snug.options.v1.{name}"));
    options.get_extension(&option.expect("declared in options.proto")).as_bool() == Some(true)
}

/// The name of the field's `Json` value.
fn json_form(field: &FieldDescriptor) -> String {
    let option = field.parent_pool().get_extension_by_name("snug.options.v1.json").expect("declared in options.proto");
    let number = field.options().get_extension(&option).as_enum_number();
    let form = number.and_then(|number| option.kind().as_enum()?.get_value(number));
    form.expect("the compiler checked the value").name().to_owned()
}
