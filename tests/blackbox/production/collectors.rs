//! The `OTEL_*` variables, against collectors of both protocols.

use std::sync::mpsc::{Sender, channel};

use opentelemetry_proto::tonic::collector::trace::v1::trace_service_server::{TraceService, TraceServiceServer};
use opentelemetry_proto::tonic::collector::trace::v1::{ExportTraceServiceRequest, ExportTraceServiceResponse};
use prost::Message;
use snug_api::Reply;
use tokio::net::{TcpListener, TcpStream};
use tonic::transport::server::TcpIncoming;
use tonic::transport::{Identity, ServerTlsConfig};

use super::*;
use crate::support::grpc::RUNTIME;

struct Collector(Sender<ExportTraceServiceRequest>);

#[tonic::async_trait]
impl TraceService for Collector {
    async fn export(&self, request: tonic::Request<ExportTraceServiceRequest>) -> Reply<ExportTraceServiceResponse> {
        self.0.send(request.into_inner()).unwrap();
        Ok(ExportTraceServiceResponse::default().into())
    }
}

impl Collector {
    /// It takes only exports with the header `team: a`.
    fn over_http(self) -> String {
        http_server(move |headers, body| {
            if headers["team"] == "a" {
                self.0.send(ExportTraceServiceRequest::decode(&*body).unwrap()).unwrap();
            }
            (200, String::new())
        })
    }

    fn over_https(self, cert: &str, key: &str) -> String {
        let settings = [("SNUG_TLS_CERT_FILE", cert), ("SNUG_TLS_KEY_FILE", key)].into_iter().collect();
        let acceptor = snug_base::tls::Identity::load(&settings).unwrap().unwrap().acceptor().unwrap();
        let plain = self.over_http().replace("http://", "");
        let (listener, address) = listen();
        RUNTIME.spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                if let Ok(mut stream) = acceptor.accept(stream).await {
                    let mut behind = TcpStream::connect(&plain).await.unwrap();
                    let _ = tokio::io::copy_bidirectional(&mut stream, &mut behind).await;
                }
            }
        });
        format!("https://{address}")
    }

    fn over_grpc(self, mut server: tonic::transport::Server) -> String {
        let (listener, address) = listen();
        let router = server.add_service(TraceServiceServer::new(self));
        RUNTIME.spawn(router.serve_with_incoming(TcpIncoming::from(listener)));
        address
    }
}

fn listen() -> (TcpListener, String) {
    let listener = RUNTIME.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
    let address = listener.local_addr().unwrap().to_string();
    (listener, address)
}

/// Serves one request and stops, which exports its spans. Returns the log.
fn trace(env: &[(&str, &str)]) -> String {
    let deployment = embedded();
    let mut server = deployment.serve(&["gateway"], &[env, &[("OTEL_EXPORTER_OTLP_HEADERS", "team=a")]].concat());
    User::new(&server).get(PLANS);
    assert!(server.process.stop("TERM").success());
    server.process.log()
}

#[test]
fn spans_reach_a_collector_over_tls_if_its_ca_is_trusted() {
    snug_base::tls::init();
    let dirs = [(); 2].map(|()| snug_testkit::scratch_dir());
    let [ca, cert, key] = certificates(dirs[0].path());
    let [other_ca, ..] = certificates(dirs[1].path());
    let (sender, received) = channel();
    let identity = Identity::from_pem(std::fs::read(&cert).unwrap(), std::fs::read(&key).unwrap());
    let server = tonic::transport::Server::builder().tls_config(ServerTlsConfig::new().identity(identity)).unwrap();
    let grpc = format!("https://{}", Collector(sender.clone()).over_grpc(server));
    let http = Collector(sender).over_https(&cert, &key);
    for (protocol, url) in [("grpc", &grpc), ("http/protobuf", &http)] {
        let arrives = |trust: &[(&str, &str)]| {
            trace(
                &[trust, &[("OTEL_EXPORTER_OTLP_PROTOCOL", protocol), ("OTEL_EXPORTER_OTLP_ENDPOINT", url)]].concat(),
            );
            received.try_iter().count() > 0
        };
        assert!(arrives(&[("SSL_CERT_FILE", &ca)]), "{protocol}");
        assert!(arrives(&[("SSL_CERT_FILE", &ca), ("SNUG_TLS_CA_FILE", &other_ca)]), "{protocol}");
        assert!(arrives(&[("SSL_CERT_FILE", "/dev/null"), ("SNUG_TLS_CA_FILE", &ca)]), "{protocol}");
        assert!(arrives(&[("OTEL_EXPORTER_OTLP_CERTIFICATE", &ca)]), "{protocol}");
        assert!(!arrives(&[("OTEL_EXPORTER_OTLP_TRACES_CERTIFICATE", &other_ca), ("SNUG_TLS_CA_FILE", &ca)]));
    }
}

#[test]
fn the_standard_variables_apply_or_are_named_in_a_warning() {
    let (sender, received) = channel();
    let grpc = Collector(sender.clone()).over_grpc(tonic::transport::Server::builder());
    let http = Collector(sender).over_http();
    let run = |env: &[(&str, &str)]| {
        let log = trace(&[&[("OTEL_EXPORTER_OTLP_ENDPOINT", http.as_str())], env].concat());
        (format!("{:?}", received.try_iter().collect::<Vec<_>>()), log)
    };

    let (exports, log) = run(&[
        ("OTEL_TRACES_EXPORTER", "OTLP"),
        ("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", &grpc),
        ("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL", "GRPC"),
        ("OTEL_EXPORTER_OTLP_PROTOCOL", "http/json"),
        ("OTEL_EXPORTER_OTLP_INSECURE", "true"),
        ("OTEL_SERVICE_NAME", "front-door"),
        ("OTEL_RESOURCE_ATTRIBUTES", "region=north"),
    ]);
    assert!(exports.contains("front-door") && exports.contains("north") && !log.contains("OTEL"), "{exports}{log}");

    let (exports, log) = run(&[
        ("OTEL_TRACES_EXPORTER", "console, otlp"),
        ("OTEL_EXPORTER_OTLP_PROTOCOL", "http/json"),
        ("OTEL_PROPAGATORS", "b3"),
    ]);
    let ignored = "OTEL_EXPORTER_OTLP_PROTOCOL=http/json, OTEL_PROPAGATORS, OTEL_TRACES_EXPORTER=console";
    assert!(exports.contains("snug-gateway") && log.contains(ignored), "{exports}{log}");

    for unknown in ["no", "1"] {
        let (exports, log) = run(&[("OTEL_SDK_DISABLED", unknown)]);
        assert!(exports.contains("snug-gateway") && log.contains(&format!("OTEL_SDK_DISABLED={unknown}")), "{log}");
    }

    for off in
        [("OTEL_TRACES_EXPORTER", "console"), ("OTEL_SDK_DISABLED", "True"), ("OTEL_TRACES_SAMPLER", "always_off")]
    {
        assert_eq!(run(&[off]).0, "[]");
    }
}
