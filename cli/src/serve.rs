//! `snug serve`: starts the chosen parts, and stops them in order.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use clap::ValueEnum;
use snug_api::{MAX_LARGE_MESSAGE_BYTES, MAX_MESSAGE_BYTES};
use snug_auth::{Jwts, SecretSource, Verifier};
use snug_base::time::Clock;
use snug_base::tls::Identity;
use snug_base::{Settings, Tasks};
use snug_bucket::Redis;
use snug_gateway::{Upstream, Upstreams};
use snug_keys::Keyring;
use snug_proto::audit::audit_service_server::AuditServiceServer;
use snug_proto::envoy::rate_limit_service_server::RateLimitServiceServer;
use snug_proto::keys::key_service_server::{KeyService, KeyServiceServer};
use snug_proto::meter::meter_service_server::{MeterService, MeterServiceServer};
use snug_proto::platform_limiter::platform_limiter_service_server::{
    PlatformLimiterService, PlatformLimiterServiceServer,
};
use snug_proto::throttle::throttle_service_server::{ThrottleService, ThrottleServiceServer};
use snug_server::{KeepAlive, Readiness, Services, Stage};
use snug_sql::Context;
use tokio::signal::unix::{SignalKind, signal};

use crate::{api, threads, token};

/// Each of the two stages of a shutdown gets this long.
const STOP_PATIENCE: Duration = Duration::from_secs(10);

/// Run the server
#[derive(clap::Args)]
#[command(after_help = "\
Settings are environment variables; docs/configuration.md lists them all.

Examples:
  snug serve
  SNUG_REDIS_URL=redis://localhost SNUG_DATABASE_URL=postgres://localhost/snug snug serve
  SNUG_JWT_SECRET=... snug serve throttle")]
pub struct Serve {
    /// The parts to run [default: all]
    parts: Vec<Part>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    Throttle,
    PlatformLimiter,
    Meter,
    Gateway,
}

impl Serve {
    pub fn run(self) -> Result<()> {
        let settings = Arc::new(Settings::from_env());
        threads::runtime(&settings)?.block_on(self.serve(settings))
    }

    fn runs(&self, part: Part) -> bool {
        self.parts.is_empty() || self.parts.contains(&part)
    }

    async fn serve(self, settings: Arc<Settings>) -> Result<()> {
        let names =
            self.parts.iter().filter_map(ValueEnum::to_possible_value).map(|part| format!("-{}", part.get_name()));
        let telemetry = snug_telemetry::init(&settings, &format!("snug{}", names.collect::<String>()))?;
        let delay = settings.seconds("SNUG_SHUTDOWN_DELAY_SECONDS", 0, 0..=600)?;
        let mut terminate = signal(SignalKind::terminate())?;
        let mut interrupt = signal(SignalKind::interrupt())?;
        let mut server = Server::default();
        server.start(&self, settings).await?;
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
            () = server.background.vital_failure() => {}
        }
        let background = server.background.clone();
        server.stop(delay).await;
        telemetry.flush().await;
        background.verdict()
    }
}

#[derive(Default)]
struct Server {
    readiness: Readiness,
    /// These stop first, since the calls that they finish still need the stores.
    listeners: Tasks,
    background: Tasks,
    /// What start-up prints: a label and a place for each line.
    summary: Vec<(&'static str, String)>,
}

/// What the services are started with. The gateway needs none of it.
struct Stores {
    context: Context,
    redis: Option<Redis>,
    keyring: Arc<Keyring>,
    verifier: Arc<Verifier>,
}

impl Server {
    async fn start(&mut self, chosen: &Serve, settings: Arc<Settings>) -> Result<()> {
        let identity = Identity::load(&settings)?;
        let acceptor = identity.as_ref().map(Identity::acceptor).transpose()?;
        let keep_alive = KeepAlive::new(&settings, self.readiness.clone())?;
        let mut throttle = None;
        let mut limiter = None;
        let mut keys = None;
        let mut audit = None;
        let mut meter = None;
        let mut services = None;
        if chosen.parts.is_empty() || chosen.parts.iter().any(|&part| part != Part::Gateway) {
            let Stores { context, redis, keyring, verifier } = self.open_stores(chosen, &settings).await?;
            let services = services.insert(Services::new(&settings, verifier.clone())?);
            if chosen.runs(Part::Throttle) {
                let service = snug_throttle::start(&context, redis.clone()).await?;
                services.add(
                    RateLimitServiceServer::from_arc(service.clone()).max_decoding_message_size(MAX_MESSAGE_BYTES),
                );
                let server =
                    ThrottleServiceServer::from_arc(service.clone()).max_decoding_message_size(MAX_MESSAGE_BYTES);
                let guarded = services.add(server);
                services.relay(&guarded, "Check", &service, |service, request| service.check(request));
                services.relay(&guarded, "Cancel", &service, |service, request| service.cancel(request));
                services.relay(&guarded, "Release", &service, |service, request| service.release(request));
                throttle = Some((guarded, service as _));
            }
            if chosen.runs(Part::PlatformLimiter) {
                let service = snug_platform_limiter::start(&context, redis, verifier).await?;
                let server = PlatformLimiterServiceServer::from_arc(service.clone())
                    .max_decoding_message_size(MAX_MESSAGE_BYTES);
                let guarded = services.add(server);
                services.relay(&guarded, "Admit", &service, |service, request| service.admit(request));
                limiter = Some((guarded, service as _));
                let service = snug_platform_limiter::key_service(&context, keyring.clone());
                let guarded = services.add(KeyServiceServer::from_arc(service.clone()));
                services.relay(&guarded, "VerifyKey", &service, |service, request| service.verify_key(request));
                keys = Some((guarded, service as _));
                let service = snug_platform_limiter::audit_service(&context);
                audit = Some((services.add(AuditServiceServer::from_arc(service.clone())), service as _));
            }
            if chosen.runs(Part::Meter) {
                let service = snug_meter::start(&context, keyring).await?;
                let server =
                    MeterServiceServer::from_arc(service.clone()).max_decoding_message_size(MAX_LARGE_MESSAGE_BYTES);
                let guarded = services.add(server);
                services.relay(&guarded, "Admit", &service, |service, request| service.admit(request));
                services.relay(&guarded, "Settle", &service, |service, request| service.settle(request));
                meter = Some((guarded, service as _));
            }
        }

        let mut gateway = None;
        if chosen.runs(Part::Gateway) {
            let limiter = Upstream::find(&settings, &self.background, "SNUG_PLATFORM_LIMITER_URL", limiter).await?;
            let upstreams = Upstreams {
                throttle: Upstream::find(&settings, &self.background, "SNUG_THROTTLE_URL", throttle).await?,
                keys: limiter.sibling(keys),
                audit: limiter.sibling(audit),
                callers: limiter.sibling(services.as_ref().map(Services::callers)),
                platform_limiter: limiter,
                meter: Upstream::find(&settings, &self.background, "SNUG_METER_URL", meter).await?,
            };
            let (listener, address) = snug_server::bind(&settings, "SNUG_HTTP_ADDR", "127.0.0.1:4000").await?;
            let routes = snug_gateway::routes(&settings, upstreams)?;
            snug_server::serve_http(listener, "http", routes, acceptor, keep_alive.clone(), &self.listeners);
            let url = format!("http{}://{address}", if identity.is_some() { "s" } else { "" });
            self.summary.push(("REST", format!("{url}  (try each route at /docs/)")));
            self.summary.push(("Console", format!("{url}/console/")));
            gateway = Some(url);
        }
        if let Some(services) = services {
            let (listener, address) = snug_server::bind(&settings, "SNUG_GRPC_ADDR", "127.0.0.1:50051").await?;
            snug_server::serve_grpc(listener, services, identity.as_ref(), self.readiness.clone(), &self.listeners)
                .await?;
            self.summary.push(("gRPC", address.to_string()));
        }
        let (listener, address) = snug_server::bind(&settings, "SNUG_OPS_ADDR", "127.0.0.1:9464").await?;
        let routes = snug_server::ops_routes(self.readiness.clone());
        snug_server::serve_http(listener, "ops", routes, None, keep_alive, &self.background);
        self.summary.push(("Operations", format!("http://{address}  (/healthz, /readyz, /metrics)")));

        if settings.text("SNUG_LOG_FORMAT")? == Some("json") {
            tracing::info!(places = ?self.summary, "ready");
        } else {
            self.announce(gateway);
        }
        self.readiness.set(Stage::Ready);
        Ok(())
    }

    async fn open_stores(&mut self, chosen: &Serve, settings: &Arc<Settings>) -> Result<Stores> {
        let whole = Part::value_variants().iter().all(|&part| chosen.runs(part));
        let secret = if whole { SecretSource::SettingsOrGenerated } else { SecretSource::SettingsOnly };
        let jwts = Jwts::new(settings, secret, &self.background)?;
        let has_buckets = chosen.runs(Part::Throttle) || chosen.runs(Part::PlatformLimiter);
        let redis = if has_buckets { Redis::open(settings, &self.background).await? } else { None };
        let context = Context::open(settings.clone(), Clock::default(), self.background.clone()).await?;
        let keyring = Keyring::open(&context).await?;
        let verifier = Arc::new(Verifier::start(jwts, keyring.clone()).await);
        self.summary.push(("Database", context.sql.place.clone()));
        if has_buckets {
            let place = redis.as_ref().map_or("in this process, saved in the data directory", Redis::place);
            self.summary.push(("Buckets", place.to_owned()));
        }
        Ok(Stores { context, redis, keyring, verifier })
    }

    fn announce(&self, gateway: Option<String>) {
        let mut text = format!("Snug {} is ready.\n\n", env!("CARGO_PKG_VERSION"));
        for (label, place) in &self.summary {
            text += &format!("  {label:<12}{place}\n");
        }
        if let Some(url) = gateway {
            let snug = token::program();
            text += "\nNext, in another terminal:\n\n";
            if url != api::DEFAULT_URL.replace("localhost", "127.0.0.1") {
                text += &format!("  export SNUG_API_URL={url}\n");
            }
            text += &format!("  {}\n", token::export_line());
            text += &format!("  {snug} throttle create-plan --id api --max 10 --window 60\n");
            text += &format!("  {snug} throttle check --plan api --subject user:42\n");
            text += &format!(
                "  {snug} key create --name my-app --access use --scope meter:delegate    # your app's token\n"
            );
        }
        // A closed output is no reason to stop serving.
        let _ = std::io::Write::write_all(&mut std::io::stdout(), text.as_bytes());
    }

    /// It goes on serving for `delay`, while load balancers learn that it is leaving.
    async fn stop(self, delay: Duration) {
        self.readiness.set(Stage::Leaving);
        tracing::info!("shutting down");
        tokio::time::sleep(delay).await;
        for (tasks, what) in [(self.listeners, "some calls"), (self.background, "some background work")] {
            if !tasks.stop(STOP_PATIENCE).await {
                tracing::warn!("{what} did not finish in time");
            }
        }
    }
}
