//! Lists of a collection that is held in memory, kept in order so that a page costs what it holds.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::list::Listing;

const VIEWS_KEPT: usize = 4;

/// The latest searches of one state of a collection. A change to the collection must replace it with a new one.
pub struct Views<T>(Arc<Mutex<VecDeque<View<T>>>>);

struct View<T> {
    words: Vec<String>,
    sort_by: &'static str,
    ascending: Arc<[T]>,
}

impl<T> Default for Views<T> {
    fn default() -> Self {
        Self(Arc::default())
    }
}

impl<T> Clone for Views<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T: Clone> Views<T> {
    /// A page, and the number of matches. `select` gives those in ascending order, and runs only for a new search.
    pub fn page(&self, listing: &Listing, select: impl FnOnce() -> Vec<T>) -> (Vec<T>, i64) {
        let is_wanted = |view: &&View<T>| view.sort_by == listing.sort_by && view.words == listing.words();
        let kept = self.views().iter().find(is_wanted).map(|view| view.ascending.clone());
        let ascending = kept.unwrap_or_else(|| self.keep(listing, select().into()));
        let (page, total) = if listing.descending {
            listing.page.of(ascending.iter().rev())
        } else {
            listing.page.of(ascending.iter())
        };
        (page.into_iter().cloned().collect(), total)
    }

    fn keep(&self, listing: &Listing, ascending: Arc<[T]>) -> Arc<[T]> {
        let mut views = self.views();
        views.push_front(View {
            words: listing.words().to_vec(),
            sort_by: listing.sort_by,
            ascending: ascending.clone(),
        });
        views.truncate(VIEWS_KEPT);
        ascending
    }

    fn views(&self) -> MutexGuard<'_, VecDeque<View<T>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
#[test]
fn all_pages_of_a_search_in_either_direction_share_one_selection() {
    let views = Views::default();
    let mut selections = 0;
    let mut page = |q, order, number| {
        let listing = Listing::new(q, ("", order), &["id"], crate::list::Page::new(Some(number), Some(2))).unwrap();
        views.page(&listing, || {
            selections += 1;
            (1..=5).filter(|item| listing.matches(&item.to_string())).collect()
        })
    };
    assert_eq!([page("", "asc", 1), page("", "asc", 3)], [(vec![1, 2], 5), (vec![5], 5)]);
    assert_eq!([page("4", "asc", 1), page("", "desc", 2)], [(vec![4], 1), (vec![3, 2], 5)]);
    assert_eq!(selections, 2);
}
