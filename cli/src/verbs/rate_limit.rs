//! `snug rate-limit`

use anyhow::Result;
use clap::{Args, Subcommand};
use reqwest::Method;
use reqwest::blocking::RequestBuilder;
use serde::Serialize;
use serde_json::{Value, json};

use super::{Force, Limits, Search, Session, given};
use crate::api::{ADMIN, if_unchanged, on_latest, segment};
use crate::ignored;

#[derive(Subcommand)]
#[command(after_help = "\
All verbs but `me` and `authorize` need the rate-limit:admin scope.

Examples:
  snug rate-limit me
  snug rate-limit create-tier --name gold --max 5000 --window 60
  snug rate-limit create-user --principal alice --tier gold")]
pub enum Verb {
    /// Show your own budget, without spending it
    #[command(after_help = "Example:\n  snug rate-limit me -e /api/v1/meter/events")]
    Me(Lookup),
    /// Spend one request at a path, as a proxy would
    #[command(after_help = "Example:\n  snug rate-limit authorize -e /orders/7")]
    Authorize {
        /// The path to meter
        #[arg(long, short, value_name = "PATH")]
        endpoint: String,
        /// The HTTP method
        #[arg(long, short, default_value = "GET")]
        method: Method,
    },
    /// Show which limits apply to a principal at a path, and why
    #[command(after_help = "Example:\n  snug rate-limit resolve --principal alice -e /api/v1/meter/events")]
    Resolve(With<Principal, Lookup>),
    /// Show the limit of principals that have no tier
    #[command(after_help = "Example:\n  snug rate-limit get-default")]
    GetDefault,
    /// Replace the limit of principals that have no tier
    #[command(after_help = "Example:\n  snug rate-limit update-default --max 200 --window 60")]
    UpdateDefault(Limits),

    /// List the tiers
    #[command(after_help = "Example:\n  snug rate-limit list-tiers")]
    ListTiers(Search),
    /// Show a tier
    #[command(after_help = "Example:\n  snug rate-limit get-tier --name gold")]
    GetTier(Tier),
    /// Create a tier
    #[command(after_help = "Example:\n  snug rate-limit create-tier --name gold --max 5000 --window 60")]
    CreateTier(With<Tier, Limits>),
    /// Replace a tier's limit
    #[command(after_help = "Example:\n  snug rate-limit update-tier --name gold --max 9000 --window 60")]
    UpdateTier(With<Tier, Limits>),
    /// Delete a tier that no one is assigned to
    #[command(after_help = "Example:\n  snug rate-limit delete-tier --name gold -f")]
    DeleteTier(With<Tier, Force>),

    /// List the modules' limits
    #[command(after_help = "Example:\n  snug rate-limit list-modules")]
    ListModules(Search),
    /// Show a module's limit
    #[command(after_help = "Example:\n  snug rate-limit get-module --module meter")]
    GetModule(Module),
    /// Limit every path under /api/v1/MODULE
    #[command(after_help = "Example:\n  snug rate-limit create-module --module meter --max 50 --window 60")]
    CreateModule(With<Module, Rule>),
    /// Replace a module's limit
    #[command(after_help = "Example:\n  snug rate-limit update-module --module meter --max 80 --window 60")]
    UpdateModule(With<Module, Rule>),
    /// Delete a module's limit
    #[command(after_help = "Example:\n  snug rate-limit delete-module --module meter -f")]
    DeleteModule(With<Module, Force>),

    /// List the endpoints' limits
    #[command(after_help = "Example:\n  snug rate-limit list-endpoints -q stats")]
    ListEndpoints(Search),
    /// Show an endpoint's limit
    #[command(after_help = "Example:\n  snug rate-limit get-endpoint --id \"$ID\"")]
    GetEndpoint(EndpointId),
    /// Limit the paths that match a pattern
    #[command(
        after_help = "Example:\n  snug rate-limit create-endpoint --endpoint '/api/v1/throttle/plans/*/stats' --max 5 --window 60"
    )]
    CreateEndpoint(With<Endpoint, Rule>),
    /// Replace an endpoint's limit
    #[command(after_help = "Example:\n  snug rate-limit update-endpoint --id \"$ID\" --max 9 --window 60")]
    UpdateEndpoint {
        #[command(flatten)]
        rule: With<EndpointId, Rule>,
        /// A new pattern [default: the one that it has]
        #[arg(long, value_name = "PATTERN")]
        endpoint: Option<String>,
    },
    /// Delete an endpoint's limit
    #[command(after_help = "Example:\n  snug rate-limit delete-endpoint --id \"$ID\" -f")]
    DeleteEndpoint(With<EndpointId, Force>),

    /// List the principals that have an assignment
    #[command(after_help = "Example:\n  snug rate-limit list-users -q gold")]
    ListUsers {
        #[command(flatten)]
        search: Search,
        /// Only those who bypass every limit
        #[arg(long)]
        bypass: bool,
    },
    /// Show a principal's assignment
    #[command(after_help = "Example:\n  snug rate-limit get-user --principal alice")]
    GetUser(Principal),
    /// Give a principal a tier, custom limits or a bypass
    #[command(
        after_help = "Example:\n  snug rate-limit create-user --principal alice --tier gold --custom-limit '/export/**=5/60'"
    )]
    CreateUser(With<Principal, Assignment>),
    /// Replace a principal's whole assignment; what is left out is removed
    #[command(after_help = "Example:\n  snug rate-limit update-user --principal alice --tier enterprise")]
    UpdateUser(With<Principal, Assignment>),
    /// Return a principal to the default tier
    #[command(after_help = "Example:\n  snug rate-limit delete-user --principal alice -f")]
    DeleteUser(With<Principal, Force>),

    /// Make every replica read its configuration again
    #[command(after_help = "Example:\n  snug rate-limit clear-cache")]
    ClearCache,
}

/// The options that name a thing, and those that say what to do with it.
#[derive(Args, Serialize)]
pub struct With<K: Args, V: Args> {
    #[command(flatten)]
    #[serde(flatten)]
    key: K,
    #[command(flatten)]
    #[serde(flatten)]
    rest: V,
}

#[derive(Args, Serialize)]
pub struct Lookup {
    /// The path to resolve the limits for
    #[arg(long, short, value_name = "PATH")]
    endpoint: Option<String>,
    /// The HTTP method [default: GET]
    #[arg(long, short)]
    method: Option<String>,
}

#[derive(Args, Serialize)]
pub struct Rule {
    #[command(flatten)]
    #[serde(flatten)]
    limits: Limits,
    /// Apply it even where it is no stricter than the tier; an update keeps this, unless given --always=false
    #[arg(long, num_args = 0..=1, default_missing_value = "true", value_name = "BOOL")]
    #[serde(skip_serializing_if = "Option::is_none")]
    always: Option<bool>,
}

#[derive(Args, Serialize)]
pub struct Tier {
    /// The tier's name
    #[arg(long)]
    name: String,
}

#[derive(Args, Serialize)]
pub struct Module {
    /// The path segment after /api/v1/
    #[arg(long)]
    module: String,
}

#[derive(Args, Serialize)]
pub struct Endpoint {
    /// A path in which * stands for one segment, and a last ** for the rest; it may follow methods, as in 'PUT,PATCH /a/*'
    #[arg(long, value_name = "PATTERN")]
    endpoint: String,
}

#[derive(Args, Serialize)]
pub struct EndpointId {
    /// As list-endpoints shows it
    #[arg(long)]
    id: String,
}

#[derive(Args, Serialize)]
pub struct Principal {
    /// A token's sub, or ip:ADDRESS
    #[arg(long = "principal")]
    principal_id: String,
}

#[derive(Args, Serialize)]
pub struct Assignment {
    /// The tier's name
    #[arg(long)]
    tier: Option<String>,
    /// Apply no limit at all
    #[arg(long)]
    bypass: bool,
    /// A limit that replaces the tier and every rule where it matches (repeatable)
    #[arg(long = "custom-limit", value_name = "PATTERN=MAX/SECONDS", value_parser = custom_limit)]
    custom_limits: Vec<Value>,
}

fn custom_limit(text: &str) -> Result<Value, &'static str> {
    let parse = || {
        let (endpoint, limit) = text.rsplit_once('=')?;
        let (max, window) = limit.split_once('/')?;
        Some(
            json!({ "endpoint": endpoint, "max_requests": max.parse::<i64>().ok()?, "window_seconds": window.parse::<i64>().ok()? }),
        )
    };
    parse().ok_or("write it as PATTERN=MAX/SECONDS, such as /export/**=5/60")
}

impl Verb {
    pub fn run(self, session: &Session) -> Result<()> {
        let api = &session.api;
        let member = |kind: &str, id: &str| format!("{ADMIN}/{kind}s/{}", segment(id));
        let list = |kind: &str, search: Search, columns: &[&str]| {
            session.list(api.get(&format!("{ADMIN}/{kind}s")).query(&search), &format!("{kind}s"), columns)
        };
        let get = |kind, id: &str| session.show(api.get(&member(kind, id)));
        let create = |kind: &str, body: Value| write(session, api.post(&format!("{ADMIN}/{kind}s")).json(&body));
        let put = |path: String, body: Value| write(session, api.request(Method::PUT, &path).json(&body));
        let delete = |kind, id: &str, force| session.delete(&member(kind, id), &format!("the {kind} {id:?}"), &force);
        match self {
            Self::Me(lookup) => session.show(api.get("/api/v1/rate-limits/me").query(&lookup)),
            Self::Authorize { endpoint, method } => {
                let request = api.get("/api/v1/rate-limits/authorize").header("x-forwarded-uri", endpoint);
                session.show(request.header("x-forwarded-method", method.as_str()))
            }
            Self::Resolve(With { key: principal, rest: lookup }) => {
                let request = api.get(&format!("{ADMIN}/resolve")).query(&principal).query(&lookup);
                let columns = ["source", "name", "max_requests", "window_seconds", "charged", "remaining", "reason"];
                session.list(request, "limits", &columns)
            }
            Self::GetDefault => session.show(api.get(&format!("{ADMIN}/default"))),
            Self::UpdateDefault(limits) => put(format!("{ADMIN}/default"), json!(limits)),
            Self::ListTiers(search) => list("tier", search, &["name", "max_requests", "window_seconds"]),
            Self::GetTier(tier) => get("tier", &tier.name),
            Self::CreateTier(tier) => create("tier", json!(tier)),
            Self::UpdateTier(tier) => put(member("tier", &tier.key.name), json!(tier)),
            Self::DeleteTier(tier) => delete("tier", &tier.key.name, tier.rest),
            Self::ListModules(search) => {
                list("module", search, &["module", "max_requests", "window_seconds", "always", "ignored_for"])
            }
            Self::GetModule(rule) => get("module", &rule.module),
            Self::CreateModule(rule) => create("module", json!(rule)),
            Self::UpdateModule(rule) => update_rule(session, &member("module", &rule.key.module), json!(rule)),
            Self::DeleteModule(rule) => delete("module", &rule.key.module, rule.rest),
            Self::ListEndpoints(search) => {
                list("endpoint", search, &["id", "endpoint", "max_requests", "window_seconds", "always", "ignored_for"])
            }
            Self::GetEndpoint(rule) => get("endpoint", &rule.id),
            Self::CreateEndpoint(rule) => create("endpoint", json!(rule)),
            Self::UpdateEndpoint { rule, endpoint } => {
                let mut body = json!(rule);
                body["endpoint"] = endpoint.into();
                update_rule(session, &member("endpoint", &rule.key.id), given(body))
            }
            Self::DeleteEndpoint(rule) => delete("endpoint", &rule.key.id, rule.rest),
            Self::ListUsers { search, bypass } => {
                let request = api.get(&format!("{ADMIN}/users")).query(&search).query(&[("bypass", bypass)]);
                session.list(request, "users", &["principal_id", "tier", "bypass", "custom_limits"])
            }
            Self::GetUser(user) => get("user", &user.principal_id),
            Self::CreateUser(user) => create("user", json!(user)),
            Self::UpdateUser(user) => put(member("user", &user.key.principal_id), json!(user)),
            Self::DeleteUser(user) => delete("user", &user.key.principal_id, user.rest),
            Self::ClearCache => session.show(api.post(&format!("{ADMIN}/cache/clear"))),
        }
    }
}

fn write(session: &Session, request: RequestBuilder) -> Result<()> {
    let stored = session.api.send(request)?;
    ignored::warn(&stored, "--always");
    session.output.record(&stored)
}

/// The API replaces a rule whole, and a change of its numbers must not lift it.
fn update_rule(session: &Session, path: &str, body: Value) -> Result<()> {
    on_latest(|| {
        let stored = session.api.send(session.api.get(path))?.to_exact_value();
        let mut body = body.clone();
        for field in ["endpoint", "always"] {
            if let (None, Some(kept)) = (body.get(field), stored.get(field)) {
                body[field] = kept.clone();
            }
        }
        write(session, if_unchanged(session.api.request(Method::PUT, path).json(&body), stored["etag"].as_str()))
    })
}
