//! Answers from the stored activity.

use std::cmp::Reverse;

use futures_util::future::try_join_all;
use futures_util::{StreamExt, TryStreamExt, stream};
use snug_api::{Result, text};
use snug_bucket::Space;
use snug_proto::throttle::{self as proto, GetActivityResponse, ListDenialsResponse, SubjectCount};
use snug_proto::timestamp;

use super::ranking::Ranking;
use super::recorder::{Activity, RECORDS_AT_ONCE};
use super::records::{self, Denial, Fingerprint, MAX_MINUTES, Minute, Record, Summary, Totals};

const DEFAULT_MINUTES: i64 = 60;
const LISTED: usize = 20;

impl Activity {
    pub async fn overview(&self, space: Space, minutes: Option<i64>) -> Result<GetActivityResponse> {
        let Summary { series, allowed, denied } = self.summary(space, minutes).await?;
        let point = |(minute, Totals { allowed, denied }): (Minute, _)| proto::ActivityMinute {
            start: timestamp(minute.start()),
            allowed: allowed as i64,
            denied: denied as i64,
        };
        let series: Vec<_> = series.into_iter().map(point).collect();
        Ok(GetActivityResponse {
            total_allowed: series.iter().map(|minute| minute.allowed).sum(),
            total_denied: series.iter().map(|minute| minute.denied).sum(),
            series,
            top_denied: top(denied),
            top_allowed: top(allowed),
        })
    }

    pub async fn denials(&self, space: Space, minutes: Option<i64>, subject: &str) -> Result<ListDenialsResponse> {
        let subject = Fingerprint::of(subject);
        let mut series = self.summary(space, minutes).await?.series;
        series.retain(|_, totals| totals.denied > 0);
        let reads = stream::iter(series.into_keys()).map(|minute| self.denials_in(space, minute, subject));
        Ok(ListDenialsResponse { denials: reads.buffered(RECORDS_AT_ONCE).try_concat().await? })
    }

    async fn denials_in(&self, space: Space, minute: Minute, subject: Fingerprint) -> Result<Vec<proto::Denial>> {
        let all: Ranking<Denial> = records::read(&self.store, space, minute).await?;
        let message = |(denial, count): (Denial, u64)| proto::Denial {
            start: timestamp(minute.start()),
            limit: denial.limit,
            count: count as i64,
        };
        let mut own: Vec<_> = all.into_counts().filter(|(denial, _)| denial.subject == subject).map(message).collect();
        own.sort_unstable_by(|a, b| a.limit.cmp(&b.limit));
        Ok(own)
    }

    /// Its series has each minute that the time touches, and its rankings each hour.
    async fn summary(&self, space: Space, minutes: Option<i64>) -> Result<Summary> {
        let minutes = text::number("minutes", minutes.unwrap_or(DEFAULT_MINUTES), 1..=MAX_MINUTES)?;
        let now = Minute::of(self.clock.now());
        let first = now.plus(-i64::from(minutes));
        // The store's clock may be a little ahead.
        let hours = first.hours_until(now.plus(1)).map(|hour| records::read(&self.store, space, hour));
        let mut summary = Summary::default();
        try_join_all(hours).await?.iter().for_each(|hour| summary.merge(hour));
        summary.series.retain(|&minute, _| minute >= first);
        Ok(summary)
    }
}

fn top(ranking: Ranking<String>) -> Vec<SubjectCount> {
    let mut all: Vec<_> = ranking.into_counts().map(|(subject, count)| (Reverse(count), subject)).collect();
    all.sort_unstable();
    all.into_iter()
        .take(LISTED)
        .map(|(Reverse(count), subject)| SubjectCount { subject, count: count as i64 })
        .collect()
}
