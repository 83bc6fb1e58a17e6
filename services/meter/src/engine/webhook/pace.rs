//! How fast one replica posts: as fast as it can, until the receiver says that it is overloaded.
//!
//! An overload pauses all posts. A pause alone would serve only receivers that take bursts, so posts are then also spaced
//! out. The gap widens at each pause, and narrows ever faster while posts are taken.

use snug_base::time::{Micros, SECOND};

const MIN_PAUSE: Micros = SECOND / 4;
/// If the receiver does not say for how long.
const MAX_BACKOFF: Micros = 30 * SECOND;
const MAX_RETRY_AFTER: Micros = 3600 * SECOND;
/// Or less, for a receiver that takes more than this between pauses.
const FIRST_GAP: Micros = SECOND / 40;
const MAX_GAP: Micros = SECOND;
/// The n-th post that is taken after a pause narrows the gap by n parts in this many. So a rate that the receiver has just
/// refused is reached again after some 240 posts, and the gap is gone after some 1,500.
const NARROWING: i64 = 1 << 17;
/// Posts are claimed for no longer ahead than this, so that they heed another replica's pause.
const CLAIM_AHEAD: Micros = SECOND / 4;

#[derive(Default)]
pub struct Pace {
    /// Between the starts of two posts.
    gap: Micros,
    next_start: Micros,
    paused_until: Micros,
    /// Posts that were taken since the last pause began.
    taken: i64,
    /// The first overload since a post was last taken.
    overloaded_since: Option<Micros>,
}

impl Pace {
    /// The end of the pause, if there is one.
    pub fn pause(&self, now: Micros) -> Option<Micros> {
        Some(self.paused_until).filter(|&until| now < until)
    }

    /// How many messages to claim at once.
    pub fn batch(&self) -> usize {
        (CLAIM_AHEAD / self.gap.max(1)).max(1) as usize
    }

    /// Takes the next start, and returns how long it is until then.
    pub fn wait(&mut self, now: Micros) -> Micros {
        let wait = (self.next_start - now).clamp(0, self.gap);
        self.next_start = now + wait + self.gap;
        wait
    }

    pub fn taken(&mut self) {
        self.taken = (self.taken + 1).min(NARROWING);
        self.gap = self.gap * (NARROWING - self.taken) / NARROWING;
        self.overloaded_since = None;
    }

    /// Returns the end of the pause.
    pub fn overloaded(&mut self, now: Micros, retry_after: Option<Micros>) -> Micros {
        // A receiver that has taken nothing is down, which says nothing of its rate.
        if self.pause(now).is_none() && self.taken > 0 {
            self.gap = (self.gap * 5 / 4).clamp((SECOND / self.taken).min(FIRST_GAP), MAX_GAP);
            self.taken = 0;
        }
        // As long again as it has been overloaded, which doubles the pause each time.
        let backoff = (now - *self.overloaded_since.get_or_insert(now)).min(MAX_BACKOFF);
        let pause = retry_after.unwrap_or(backoff).clamp(MIN_PAUSE, MAX_RETRY_AFTER);
        self.paused_until = self.paused_until.max(now + pause);
        self.paused_until
    }

    /// Whether the receiver has answered nothing but overloads for a good while.
    pub fn is_down(&self, now: Micros) -> bool {
        self.overloaded_since.is_some_and(|since| now - since > 2 * MAX_BACKOFF)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Posts until `count` are taken, each in 100 microseconds. Returns how long that took, and how many were refused.
    fn deliver(
        pace: &mut Pace,
        count: usize,
        retry_after: Option<Micros>,
        has_room: impl Fn(&[Micros], Micros) -> bool,
    ) -> (Micros, usize) {
        let start = pace.next_start;
        let (mut now, mut taken, mut refused) = (start, Vec::new(), 0);
        while taken.len() < count {
            now += pace.wait(now) + 100;
            if has_room(&taken, now) {
                taken.push(now);
                pace.taken();
            } else {
                refused += 1;
                now = pace.overloaded(now, retry_after);
            }
        }
        (now - start, refused)
    }

    #[test]
    fn a_burst_goes_at_about_the_receivers_rate_whether_that_takes_bursts_or_not() {
        for (rate, burst) in [(20, 20), (20, 1), (2, 1), (5, 5), (100, 100), (100, 1), (1000, 1000)] {
            let window = SECOND * burst as Micros / rate;
            let has_room = |taken: &[Micros], now: Micros| {
                taken.iter().rev().nth(burst - 1).is_none_or(|then| now - then >= window)
            };
            for retry_after in [Some(SECOND), None] {
                let (time, refused) = deliver(&mut Pace::default(), 5000, retry_after, has_room);
                let percent = 100 * 5000 * SECOND / rate / time;
                let least = if rate <= 20 { 75 } else { 55 };
                assert!(percent >= least && refused < 100, "{rate} {burst} {retry_after:?}: {percent}%, {refused}");
            }
        }
    }

    #[test]
    fn one_overload_slows_posts_only_for_a_while() {
        let mut pace = Pace::default();
        pace.taken();
        pace.overloaded(0, None);
        assert_eq!(pace.batch(), 10);
        let (time, _) = deliver(&mut pace, 2000, None, |_, _| true);
        assert!(pace.gap == 0 && time < 15 * SECOND, "{time}");
    }

    #[test]
    fn a_receiver_that_is_down_is_asked_ever_less_often() {
        let (mut pace, mut now) = (Pace::default(), 0);
        let pauses = [(); 11].map(|()| {
            assert!(!pace.is_down(now) || now > 60 * SECOND);
            let until = pace.overloaded(now, None);
            (until - std::mem::replace(&mut now, until)) / 1000
        });
        assert_eq!(pauses, [250, 250, 500, 1000, 2000, 4000, 8000, 16_000, 30_000, 30_000, 30_000]);
        assert!(pace.is_down(now) && pace.gap == 0);
        pace.taken();
        assert!(!pace.is_down(now));
        assert_eq!(pace.overloaded(now, Some(Micros::MAX)), now + 3600 * SECOND);
    }
}
