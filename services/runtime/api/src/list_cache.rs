//! Lists of a collection that is held in memory, kept in order so that a page costs what it holds.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::list::Listing;

const SEARCHES_KEPT: usize = 4;

/// The latest searches of one state of a collection. A change to the collection must replace it with a new one.
pub struct ListCache<T>(Arc<Mutex<VecDeque<Search<T>>>>);

struct Search<T> {
    words: Vec<String>,
    sort_by: &'static str,
    ascending: Arc<[T]>,
}

impl<T> Default for ListCache<T> {
    fn default() -> Self {
        Self(Arc::default())
    }
}

impl<T> Clone for ListCache<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T: Clone> ListCache<T> {
    /// A page, and the number of matches. `select` gives those in ascending order, and runs only for a new search.
    pub fn page(&self, listing: &Listing, select: impl FnOnce() -> Vec<T>) -> (Vec<T>, i64) {
        let is_wanted = |search: &&Search<T>| search.sort_by == listing.sort_by && search.words == listing.words();
        let kept = self.searches().iter().find(is_wanted).map(|search| search.ascending.clone());
        let ascending = kept.unwrap_or_else(|| self.keep(listing, select().into()));
        let (page, total) = if listing.descending {
            listing.page.of(ascending.iter().rev())
        } else {
            listing.page.of(ascending.iter())
        };
        (page.into_iter().cloned().collect(), total)
    }

    fn keep(&self, listing: &Listing, ascending: Arc<[T]>) -> Arc<[T]> {
        let mut searches = self.searches();
        searches.push_front(Search {
            words: listing.words().to_vec(),
            sort_by: listing.sort_by,
            ascending: ascending.clone(),
        });
        searches.truncate(SEARCHES_KEPT);
        ascending
    }

    fn searches(&self) -> MutexGuard<'_, VecDeque<Search<T>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[test]
fn all_pages_of_a_search_in_either_direction_share_one_selection() {
    let cache = ListCache::default();
    let mut selections = 0;
    let mut page = |q, order, number| {
        let listing = Listing::new(q, ("", order), &["id"], crate::list::Page::new(Some(number), Some(2))).unwrap();
        cache.page(&listing, || {
            selections += 1;
            (1..=5).filter(|item| listing.matches(&item.to_string())).collect()
        })
    };
    assert_eq!([page("", "asc", 1), page("", "asc", 3)], [(vec![1, 2], 5), (vec![5], 5)]);
    assert_eq!([page("4", "asc", 1), page("", "desc", 2)], [(vec![4], 1), (vec![3, 2], 5)]);
    assert_eq!(selections, 2);
}
