//! `snug throttle activity`

use anyhow::Result;
use clap::Args;

use super::{PlanId, path};
use crate::output::{Format, print};
use crate::verbs::Session;

#[derive(Args)]
pub struct Activity {
    #[command(flatten)]
    plan: PlanId,
    /// How far back to look, up to 1440 [default: 60]
    #[arg(long, value_name = "N")]
    minutes: Option<i64>,
    /// Show this subject's denials instead
    #[arg(long)]
    subject: Option<String>,
}

impl Activity {
    pub fn run(self, session: &Session) -> Result<()> {
        let Session { api, output } = session;
        let request = api.get(&format!("{}/activity", path(&self.plan.plan))).query(&[("minutes", self.minutes)]);
        if let Some(subject) = self.subject {
            return session.list(request.query(&[("subject", subject)]), "denials", &["start", "limit", "count"]);
        }
        let activity = api.send(request)?;
        if output.format == Format::Json {
            return output.record(&activity);
        }
        if activity.items("series").is_empty() {
            return print("No checks in that time.");
        }
        output.list(&activity, "series", &["start", "allowed", "denied"])?;
        for (ranking, title) in [("top_denied", "Most denied"), ("top_allowed", "Most allowed")] {
            if !activity.items(ranking).is_empty() {
                print(format!("\n{title}:"))?;
                output.list(&activity, ranking, &["subject", "count"])?;
            }
        }
        Ok(())
    }
}
