//! The OTLP exporter, as the `OTEL_*` variables describe it.

use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use opentelemetry_otlp::{Protocol, SpanExporter, WithExportConfig, WithHttpConfig, WithTonicConfig};
use snug_base::{Settings, tls};
use tonic::transport::{Certificate, ClientTlsConfig};

const EXPORTERS: &str = "OTEL_TRACES_EXPORTER";
const DISABLED: &str = "OTEL_SDK_DISABLED";
const INSECURE: &str = "OTEL_EXPORTER_OTLP_INSECURE";
const ENDPOINT: &str = "OTEL_EXPORTER_OTLP_ENDPOINT";
const PROTOCOL: &str = "OTEL_EXPORTER_OTLP_PROTOCOL";
const CERTIFICATE: &str = "OTEL_EXPORTER_OTLP_CERTIFICATE";
const TIMEOUT: &str = "OTEL_EXPORTER_OTLP_TIMEOUT";

/// The variables that have an effect, here or in the SDK.
const HONOURED: &[&str] = &[
    EXPORTERS,
    ENDPOINT,
    PROTOCOL,
    CERTIFICATE,
    TIMEOUT,
    DISABLED,
    INSECURE,
    "OTEL_EXPORTER_OTLP_HEADERS",
    "OTEL_SERVICE_NAME",
    "OTEL_RESOURCE_ATTRIBUTES",
    "OTEL_TRACES_SAMPLER",
    "OTEL_TRACES_SAMPLER_ARG",
    "OTEL_BSP_SCHEDULE_DELAY",
    "OTEL_BSP_MAX_QUEUE_SIZE",
    "OTEL_BSP_MAX_EXPORT_BATCH_SIZE",
    "OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT",
];

/// `None` if tracing is off.
pub(crate) fn build(settings: &Settings) -> Result<Option<SpanExporter>> {
    if !is_on(settings)? {
        return Ok(None);
    }
    let private_ca = match tls::certificates(settings, &deciding(settings, CERTIFICATE))? {
        None => tls::private_ca(settings)?,
        own => own,
    };
    let exporter = match option(settings, PROTOCOL)? {
        Some(protocol) if protocol == "grpc" => over_grpc(settings, private_ca),
        _ => over_http(settings, private_ca),
    };
    exporter.map(Some).with_context(|| deciding(settings, ENDPOINT))
}

/// What is set and has no effect. It stops nothing, since a platform often sets these for all of its programs.
pub(crate) fn ignored(settings: &Settings) -> Result<Vec<String>> {
    let others = exporters(settings)?.into_iter().filter(|name| name != "otlp" && name != "none");
    let mut ignored: Vec<_> = others.map(|name| format!("{EXPORTERS}={name}")).collect();
    ignored.extend(unknown_choice(settings, DISABLED, ["true", "false"])?);
    if is_on(settings)? {
        ignored.extend(unknown_choice(settings, INSECURE, ["true", "false"])?);
        ignored.extend(unknown_choice(settings, PROTOCOL, ["grpc", "http/protobuf"])?);
        let is_standard = |name: &&str| name.split('_').next() == Some("OTEL");
        let is_honoured = |name: &str| HONOURED.iter().any(|&known| name == known || name == for_traces(known));
        ignored.extend(settings.names().filter(is_standard).filter(|name| !is_honoured(name)).map(str::to_owned));
    }
    ignored.sort();
    Ok(ignored)
}

/// The variable with its value, if that is neither choice. The standard has such a value count as unset.
fn unknown_choice(settings: &Settings, name: &str, choices: [&str; 2]) -> Result<Option<String>> {
    let value = option(settings, name)?.filter(|value| !choices.contains(&value.as_str()));
    Ok(value.map(|value| format!("{}={value}", deciding(settings, name))))
}

fn is_on(settings: &Settings) -> Result<bool> {
    let exporters = exporters(settings)?;
    let implied = exporters.is_empty() && option(settings, ENDPOINT)?.is_some();
    let is_disabled = option(settings, DISABLED)?.is_some_and(|value| value == "true");
    Ok(!is_disabled && (implied || exporters.iter().any(|name| name == "otlp")))
}

fn exporters(settings: &Settings) -> Result<Vec<String>> {
    let names = option(settings, EXPORTERS)?.unwrap_or_default();
    Ok(names.split(',').map(str::trim).filter(|name| !name.is_empty()).map(str::to_owned).collect())
}

fn over_grpc(settings: &Settings, private_ca: Option<Vec<u8>>) -> Result<SpanExporter> {
    let builder = || SpanExporter::builder().with_tonic().with_protocol(Protocol::Grpc);
    if option(settings, ENDPOINT)?.is_none_or(|url| url.starts_with("http:") || url.starts_with("unix:")) {
        return Ok(builder().build()?);
    }
    // Left alone, the exporter trusts no CA at all.
    let private = ClientTlsConfig::new().ca_certificates(private_ca.map(Certificate::from_pem));
    let with_system_roots = builder().with_tls_config(private.clone().with_native_roots()).build();
    // That fails on a system with no certificates of its own.
    Ok(with_system_roots.or_else(|_| builder().with_tls_config(private).build())?)
}

fn over_http(settings: &Settings, private_ca: Option<Vec<u8>>) -> Result<SpanExporter> {
    let builder = SpanExporter::builder().with_http().with_protocol(Protocol::HttpBinary);
    let Some(pem) = private_ca else { return Ok(builder.build()?) };
    // The exporter sets its timeout only on a client that it makes itself.
    let timeout = option(settings, TIMEOUT)?.and_then(|millis| millis.parse().ok()).map(Duration::from_millis);
    let client = reqwest::blocking::Client::builder()
        .timeout(timeout.unwrap_or(opentelemetry_otlp::OTEL_EXPORTER_OTLP_TIMEOUT_DEFAULT))
        .tls_certs_merge(reqwest::Certificate::from_pem_bundle(&pem)?);
    // A blocking client cannot be built on one of the runtime's threads.
    let client = std::thread::spawn(|| client.build()).join().map_err(|_| anyhow!("cannot build an HTTP client"))??;
    Ok(builder.with_http_client(client).build()?)
}

/// In lower case, since the standard's choices may be written in any.
fn option(settings: &Settings, name: &str) -> Result<Option<String>> {
    Ok(settings.text(&deciding(settings, name))?.map(|text| text.trim().to_ascii_lowercase()))
}

/// The variable's form for traces alone if that is set, or else the variable itself.
fn deciding(settings: &Settings, name: &str) -> String {
    let own = for_traces(name);
    if settings.names().any(|set| set == own) { own } else { name.to_owned() }
}

fn for_traces(name: &str) -> String {
    name.replace("_OTLP_", "_OTLP_TRACES_")
}
