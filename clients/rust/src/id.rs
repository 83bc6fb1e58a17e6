//! The types that can name a subject or a user.

use crate::error::{Error, Result};

/// Stands for a user that was given but is empty, since Snug takes an empty `user_id` for the token's own. Snug refuses
/// a control character, so such an event is billed to nobody however it is sent.
const EMPTY_USER: &str = "\0";

/// Text, an integer or a UUID. `Kind` is inferred.
pub trait Id<Kind> {
    fn into_text(self) -> String;
}

// Without these two kinds, the compiler would take the implementations below to overlap.
pub struct Text;
pub struct Integer;

impl<T: Into<String>> Id<Text> for T {
    fn into_text(self) -> String {
        self.into()
    }
}

macro_rules! integer_ids {
    ($($integer:ty),*) => {$(
        impl Id<Integer> for $integer {
            fn into_text(self) -> String {
                self.to_string()
            }
        }
    )*};
}
integer_ids!(i16, i32, i64, i128, isize, u16, u32, u64, u128, usize);

pub(crate) fn user_id<Kind>(user: impl Id<Kind>) -> String {
    Some(user.into_text()).filter(|text| !text.is_empty()).unwrap_or_else(|| EMPTY_USER.to_owned())
}

pub(crate) fn check_user(user_id: &str) -> Result<()> {
    if user_id == EMPTY_USER {
        return Err(Error::Invalid("the user is empty; leave it out to bill the token's own `sub`".into()));
    }
    Ok(())
}
