//! The verbs that give some subjects other limits than their plan's.

use anyhow::Result;
use clap::{Args, Subcommand};
use reqwest::Method;
use serde_json::json;

use super::limits::{Extra, Kind};
use super::{PlanId, path};
use crate::api::escaped;
use crate::verbs::{Force, Search, Session, given, unless_empty};

#[derive(Subcommand)]
pub enum Verb {
    /// Give a subject, or a prefix that ends in *, a tier or limits of its own
    #[command(
        name = "set-override",
        after_help = "Examples:\n  snug throttle set-override --plan api --subject 'org:big*' --max 500 --window 60\n  \
                      snug throttle set-override --plan api --subject org:acme --tier pro"
    )]
    Set(Set),
    /// List a plan's overrides
    #[command(name = "list-overrides", after_help = "Example:\n  snug throttle list-overrides --plan api")]
    List {
        #[command(flatten)]
        plan: PlanId,
        #[command(flatten)]
        search: Search,
    },
    /// Delete an override
    #[command(
        name = "delete-override",
        after_help = "Example:\n  snug throttle delete-override --plan api --subject 'org:big*' -f"
    )]
    Delete {
        #[command(flatten)]
        pattern: Pattern,
        #[command(flatten)]
        force: Force,
    },
}

#[derive(Args)]
pub struct Pattern {
    #[command(flatten)]
    plan: PlanId,
    /// A subject, or a prefix that ends in *
    #[arg(long)]
    subject: String,
}

#[derive(Args)]
pub struct Set {
    #[command(flatten)]
    pattern: Pattern,
    /// One of the plan's tiers, in place of limits
    #[arg(long, conflicts_with_all = ["max", "window", "kind", "extra_limits"])]
    tier: Option<String>,
    /// How many the limit allows
    #[arg(long, value_name = "N", required_unless_present = "tier")]
    max: Option<i64>,
    /// In how many seconds
    #[arg(long, value_name = "SECONDS", required_unless_present = "tier")]
    window: Option<i64>,
    #[command(flatten)]
    kind: Kind,
    #[command(flatten)]
    extra: Extra,
}

fn overrides(PlanId { plan }: &PlanId) -> String {
    format!("{}/overrides", path(plan))
}

impl Verb {
    pub fn run(self, session: &Session) -> Result<()> {
        let api = &session.api;
        match self {
            Self::Set(Set { pattern, tier, max, window, kind, extra }) => {
                let limits = max.map(|max| kind.over(json!({ "max_requests": max, "window_seconds": window })));
                let extra_limits = unless_empty(extra.extra_limits);
                let body =
                    json!({ "subject": pattern.subject, "tier": tier, "limits": limits, "extra_limits": extra_limits });
                session.show(api.request(Method::PUT, &overrides(&pattern.plan)).json(&given(body)))
            }
            Self::List { plan, search } => session.list(
                api.get(&overrides(&plan)).query(&search),
                "overrides",
                &["subject", "limits.max_requests", "limits.window_seconds", "tier"],
            ),
            Self::Delete { pattern: Pattern { plan, subject }, force } => session.delete(
                &format!("{}?subject={}", overrides(&plan), escaped(&subject)),
                &format!("the override for {subject:?}"),
                &force,
            ),
        }
    }
}
