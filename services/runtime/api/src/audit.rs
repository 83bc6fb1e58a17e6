//! One change, as the audit trail and the log have it.

use serde::Serialize;

use crate::principal::Principal;

/// An empty text stands for none.
#[derive(Clone, Debug, Default)]
pub struct Audit {
    pub who: String,
    pub key_id: String,
    pub what: String,
    pub id: String,
    /// The user whose erasure blanks it.
    pub user_id: String,
    /// The only one who may see `before` and `after`.
    pub owner: Option<String>,
    /// JSON, like `after`.
    pub before: String,
    pub after: String,
    /// Those have only some of what differs.
    pub is_abridged: bool,
    /// Those stay out of the log, which outlasts an erasure.
    pub is_personal: bool,
}

impl Audit {
    pub fn new(who: &Principal, what: impl Into<String>, id: impl Into<String>) -> Self {
        let key_id = who.key_id().unwrap_or_default().to_owned();
        Self { who: who.id.clone(), key_id, what: what.into(), id: id.into(), ..Self::default() }
    }

    /// `before` is `None` for a creation, and `after` for a deletion.
    pub fn change<T: Serialize>(self, before: Option<T>, after: Option<T>) -> Self {
        let json = |thing: Option<T>| thing.and_then(|thing| serde_json::to_string(&thing).ok()).unwrap_or_default();
        Self { before: json(before), after: json(after), ..self }
    }

    pub fn about(self, user: impl AsRef<str>) -> Self {
        Self { user_id: user.as_ref().to_owned(), ..self }
    }

    pub fn private_to(self, owner: &Principal) -> Self {
        Self { owner: Some(owner.owner.clone()), ..self }
    }

    /// The thing was written again as it was.
    pub fn changes_nothing(&self) -> bool {
        !self.before.is_empty() && self.before == self.after && !self.is_abridged
    }

    pub fn log(&self) {
        let Self { who, what, id, .. } = self;
        let key = Some(&self.key_id).filter(|id| !id.is_empty());
        let [before, after] =
            [&self.before, &self.after].map(|json| if json.is_empty() || self.is_personal { "null" } else { json });
        tracing::info!(target: "snug::audit", who, key, what, id, %before, %after, "configuration changed");
    }
}
