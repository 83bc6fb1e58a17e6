//! The calendar: quota windows, usage buckets, and times as callers write them.

use std::ops::Range;

use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};
use serde::{Deserialize, Serialize};
use snug_api::zone::{self, END_OF_TIME, local};
use snug_base::time::{DAY_SECONDS, Micros, SECOND};

/// Every time zone's offset is a multiple of this, so days and hours anywhere are whole buckets.
pub const BUCKET: Micros = 15 * 60 * SECOND;

/// In UTC.
pub const DAY: Micros = DAY_SECONDS as Micros * SECOND;

/// When a quota's counter starts again.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WindowKind {
    Day,
    Week,
    #[default]
    Month,
    BillingCycle,
    Prepaid,
}

/// It is stored by its name.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Zone(#[serde(with = "jiff::fmt::serde::tz::required")] pub TimeZone);

impl Default for Zone {
    fn default() -> Self {
        Self(TimeZone::UTC)
    }
}

/// Where an account's windows begin and end.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Calendar {
    #[serde(rename = "period")]
    pub window_kind: WindowKind,
    pub zone: Zone,
    pub anchor: Option<Micros>,
}

impl Calendar {
    pub fn window(&self, at: Micros) -> Window {
        Window::around(at, self.window_kind, &self.zone.0, self.anchor)
    }

    /// It changes whenever the windows do.
    pub fn fingerprint(&self) -> u32 {
        let zone = self.zone.0.iana_name().unwrap_or_default();
        snug_base::stable_hash([&[self.window_kind as u8], zone.as_bytes(), &self.anchor.unwrap_or(-1).to_le_bytes()])
    }
}

/// From `start` up to `end`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Window {
    pub start: Micros,
    pub end: Micros,
}

pub fn bucket_of(at: Micros) -> Micros {
    at - at.rem_euclid(BUCKET)
}

pub fn day_of(at: Micros) -> Micros {
    at - at.rem_euclid(DAY)
}

pub fn rfc3339(at: Micros) -> Timestamp {
    Timestamp::from_microsecond(at).unwrap_or_default()
}

/// A range, cut where it meets the buckets or the days.
pub struct Cut {
    /// The whole ones.
    pub whole: Range<Micros>,
    /// What is left at either end, of which each lies within one.
    pub ends: Vec<Range<Micros>>,
}

impl Cut {
    pub fn in_buckets(range: &Range<Micros>) -> Self {
        Self::at(range, bucket_of(range.start + BUCKET - 1), bucket_of(range.end))
    }

    /// Takes out the ends whose events are dropped. They are read from the sums, which have been split.
    pub fn take_dropped(&mut self, dropped_until: Micros) -> Vec<Range<Micros>> {
        self.ends.extract_if(.., |end| end.start < dropped_until).collect()
    }

    pub fn in_days(range: &Range<Micros>) -> Self {
        Self::at(range, day_of(range.start + DAY - 1), day_of(range.end))
    }

    fn at(range: &Range<Micros>, first: Micros, last: Micros) -> Self {
        let first = first.min(range.end);
        let last = last.max(first);
        let ends = [range.start..first, last..range.end].into_iter().filter(|end| !end.is_empty());
        Self { whole: first..last, ends: ends.collect() }
    }
}

impl Window {
    /// A prepaid quota's.
    pub const ENDLESS: Self = Self { start: 0, end: END_OF_TIME };

    pub fn range(self) -> Range<Micros> {
        self.start..self.end
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.start < other.end && other.start < self.end
    }

    pub fn contains(self, at: Micros) -> bool {
        (self.start..self.end).contains(&at)
    }

    /// `None` if they share no time.
    pub fn within(self, other: Self) -> Option<Self> {
        Some(Self { start: self.start.max(other.start), end: self.end.min(other.end) }).filter(|it| it.start < it.end)
    }

    /// The part around `at` that a cut leaves.
    pub fn cut(self, cut: Micros, at: Micros) -> Self {
        if cut <= at { Self { start: self.start.max(cut), ..self } } else { Self { end: self.end.min(cut), ..self } }
    }

    /// Its parts between some times.
    pub fn split(self, cuts: impl Iterator<Item = Micros>) -> Vec<Self> {
        let mut cuts: Vec<_> = cuts.filter(|&cut| self.contains(cut)).chain([self.start, self.end]).collect();
        cuts.sort_unstable();
        cuts.dedup();
        cuts.windows(2).map(|pair| Self { start: pair[0], end: pair[1] }).collect()
    }

    pub fn from(start: Micros) -> Self {
        Self { start, end: END_OF_TIME }
    }

    /// `None` if it is endless.
    pub fn bounds(self) -> Option<Self> {
        (self != Self::ENDLESS).then_some(self)
    }

    pub fn around(at: Micros, window_kind: WindowKind, zone: &TimeZone, anchor: Option<Micros>) -> Self {
        let date = local(at, zone).date();
        let Range { start, end } = match (window_kind, anchor) {
            (WindowKind::Prepaid, _) => return Self::ENDLESS,
            (WindowKind::Day, _) => zone::day(at, zone),
            (WindowKind::Week, _) => {
                let past = i32::from(date.weekday().to_monday_zero_offset());
                zone::period(at, |weeks| zone.to_timestamp(date.checked_add((7 * weeks - past).days())?.into()))
            }
            (WindowKind::BillingCycle, Some(anchor)) => {
                // Always counted from the anchor, so that a short month does not move the later ones.
                let anchor = local(anchor, zone);
                let past = i32::from(date.year() - anchor.year()) * 12 + i32::from(date.month() - anchor.month());
                zone::period(at, |months| Ok(anchor.checked_add((past + months).months())?.timestamp()))
            }
            _ => {
                zone::period(at, |months| zone.to_timestamp(date.first_of_month().checked_add(months.months())?.into()))
            }
        };
        Self { start, end }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn windows_follow_the_calendar() {
        use WindowKind::{BillingCycle, Day, Month, Week};
        let anchor = Some("2026-01-31T09:00Z");
        let first = Some("2009-10-01T02:30Z");
        let time = |text| snug_api::range::time("", text).unwrap().unwrap();
        for (window_kind, zone_name, anchor, at, start, end) in [
            (Day, "Asia/Kolkata", None, "2026-03-01T18:29:59Z", "2026-02-28T18:30Z", "2026-03-01T18:30Z"),
            (Day, "America/New_York", None, "2026-03-08T12:00Z", "2026-03-08T05:00Z", "2026-03-09T04:00Z"),
            (Day, "America/Santiago", None, "2026-09-06T12:00Z", "2026-09-06T04:00Z", "2026-09-07T03:00Z"),
            (Week, "", anchor, "2026-12-28T00:00Z", "2026-12-28T00:00Z", "2027-01-04T00:00Z"),
            (Week, "America/New_York", None, "2026-03-09T03:59:59Z", "2026-03-02T05:00Z", "2026-03-09T04:00Z"),
            (Week, "Asia/Kolkata", None, "2026-03-01T18:30Z", "2026-03-01T18:30Z", "2026-03-08T18:30Z"),
            (Month, "Pacific/Auckland", anchor, "2026-12-31T11:00Z", "2026-12-31T11:00Z", "2027-01-31T11:00Z"),
            (BillingCycle, "", None, "2026-02-10T00:00Z", "2026-02-01T00:00Z", "2026-03-01T00:00Z"),
            (BillingCycle, "", anchor, "2026-02-28T08:59:59Z", "2026-01-31T09:00Z", "2026-02-28T09:00Z"),
            (BillingCycle, "", anchor, "2026-02-28T09:00Z", "2026-02-28T09:00Z", "2026-03-31T09:00Z"),
            (BillingCycle, "", anchor, "2025-12-01T00:00Z", "2025-11-30T09:00Z", "2025-12-31T09:00Z"),
            (BillingCycle, "Europe/Paris", anchor, "2026-05-01T00:00Z", "2026-04-30T08:00Z", "2026-05-31T08:00Z"),
            // Here the clocks were put back from 00:01, into October.
            (Day, "America/St_Johns", None, "2009-11-01T03:00Z", "2009-11-01T02:30Z", "2009-11-02T03:30Z"),
            (Month, "America/St_Johns", None, "2009-11-01T03:00Z", "2009-11-01T02:30Z", "2009-12-01T03:30Z"),
            (BillingCycle, "America/St_Johns", first, "2009-11-01T03:00Z", "2009-11-01T02:30Z", "2009-12-01T03:30Z"),
        ] {
            let window = Window::around(time(at), window_kind, &zone::named(zone_name).unwrap(), anchor.map(time));
            assert_eq!(window, Window { start: time(start), end: time(end) }, "{window_kind:?} at {at}");
        }
    }
}
