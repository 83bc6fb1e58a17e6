//! The search, sort and paging parameters that every list takes.

use std::cmp::Ordering;

use snug_base::time::Micros;

use crate::{Error, Result, text};

/// Which part of a list to return.
#[derive(Clone, Copy)]
pub struct Page {
    pub number: i64,
    pub size: i64,
}

impl Page {
    pub fn new(number: Option<i64>, size: Option<i64>) -> Self {
        Self { number: number.unwrap_or(1).max(1), size: size.unwrap_or(20).clamp(1, 100) }
    }

    pub fn offset(self) -> i64 {
        (self.number - 1).saturating_mul(self.size)
    }

    /// This part of a list that is in order, and the length of the whole.
    pub fn of<T>(self, items: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>) -> (Vec<T>, i64) {
        let items = items.into_iter();
        let total = items.len() as i64;
        (items.skip(self.offset().min(total) as usize).take(self.size as usize).collect(), total)
    }
}

/// A checked list request.
pub struct Listing {
    words: Vec<String>,
    pub sort_by: &'static str,
    pub descending: bool,
    pub page: Page,
}

/// Makes a [`Listing`] from any request with the list fields. The first sort key is the default.
#[macro_export]
macro_rules! listing {
    ($request:expr, $sort_keys:expr) => {
        $crate::list::Listing::new(
            &$request.q,
            ($request.sort_by.as_str(), $request.sort_order.as_str()),
            $sort_keys,
            $crate::list::Page::new($request.page, $request.page_size),
        )
    };
}

impl Listing {
    pub fn new(q: &str, (sort_by, order): (&str, &str), sort_keys: &[&'static str], page: Page) -> Result<Self> {
        text::prose("q", q, 1024)?;
        let sort_by = sort_keys.iter().find(|key| sort_by.is_empty() || sort_by == **key).ok_or_else(|| {
            Error::invalid(format!("sort_by must be one of {}, not {sort_by:?}", sort_keys.join(", ")))
        })?;
        let descending = match order {
            "" => sort_by.ends_with("_at"),
            "asc" => false,
            "desc" => true,
            _ => return Err(Error::invalid(format!("sort_order must be asc or desc, not {order:?}"))),
        };
        Ok(Self { words: q.split_whitespace().map(fold_case).collect(), sort_by, descending, page })
    }

    /// Those of `q`, in lower case.
    pub fn words(&self) -> &[String] {
        &self.words
    }

    /// Whether each word of `q` occurs in `text`. It is done here because SQLite folds only ASCII letters.
    pub fn matches(&self, text: &str) -> bool {
        self.words.is_empty() || {
            let text = fold_case(text);
            self.words.iter().all(|word| text.contains(word))
        }
    }

    /// In ascending order of the key that `sort_by` names, and then of the name.
    pub fn compare(&self, a: SortKeys<'_>, b: SortKeys<'_>) -> Ordering {
        let by_time = match self.sort_by {
            "created_at" => a.created_at.cmp(&b.created_at),
            "updated_at" => a.updated_at.cmp(&b.updated_at),
            _ => Ordering::Equal,
        };
        by_time.then(a.name.cmp(b.name))
    }
}

pub struct SortKeys<'a> {
    pub name: &'a str,
    pub created_at: Micros,
    pub updated_at: Micros,
}

/// Upper case first, so that `ß` meets `SS` and both sigmas meet.
pub fn fold_case(text: &str) -> String {
    text.to_uppercase().chars().flat_map(char::to_lowercase).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn listing(q: &str, page: Page) -> Listing {
        Listing::new(q, ("", ""), &["id"], page).unwrap()
    }

    #[test]
    fn every_word_must_occur_in_any_case() {
        let page = Page::new(None, None);
        assert!(listing("QUOTA été strasse", page).matches("ÉTÉ quotas, Straße"));
        assert!(!listing("quota winter", page).matches("ÉTÉ quotas"));
        assert!(!listing("%", page).matches("anything"));
    }

    #[test]
    fn a_page_far_past_the_end_is_empty() {
        assert_eq!(Page::new(Some(i64::MAX), Some(500)).of([1, 2]), (vec![], 2));
    }
}
