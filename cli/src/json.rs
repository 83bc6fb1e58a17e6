//! A JSON tree that keeps numbers as they were written, since a float would round an exact amount.

use serde::{Deserialize, Deserializer, Serialize, de::Error};
use serde_json::Value;
use serde_json::value::RawValue;

/// A tree is read, shown and dropped by recursion.
pub const MAX_DEPTH: usize = 128;

pub enum Unreadable {
    TooDeep,
    Malformed,
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum Json {
    Object(indexmap::IndexMap<String, Json>),
    List(Vec<Json>),
    Text(String),
    /// A number, a boolean or null.
    Literal(Box<RawValue>),
}

/// This sets no limit on depth, so text from outside goes through [`Json::parse`].
impl<'de> Deserialize<'de> for Json {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let raw = <&RawValue>::deserialize(from)?;
        let parsed = match raw.get().as_bytes().first() {
            Some(b'{') => serde_json::from_str(raw.get()).map(Self::Object),
            Some(b'[') => serde_json::from_str(raw.get()).map(Self::List),
            Some(b'"') => serde_json::from_str(raw.get()).map(Self::Text),
            _ => Ok(Self::Literal(raw.to_owned())),
        };
        parsed.map_err(D::Error::custom)
    }
}

impl Json {
    pub fn parse(text: &str) -> Result<Self, Unreadable> {
        if depth(text) > MAX_DEPTH {
            return Err(Unreadable::TooDeep);
        }
        serde_json::from_str(text).map_err(|_| Unreadable::Malformed)
    }

    /// A field, by a dotted path.
    pub fn get(&self, path: &str) -> Option<&Self> {
        path.split('.').try_fold(self, |json, name| match json {
            Self::Object(fields) => fields.get(name),
            _ => None,
        })
    }

    pub fn items(&self, path: &str) -> &[Self] {
        match self.get(path) {
            Some(Self::List(items)) => items,
            _ => &[],
        }
    }

    /// The same, with each decimal as a string, which the API takes for an amount and no float can round.
    pub fn to_exact_value(&self) -> Value {
        match self {
            Self::Object(fields) => fields.iter().map(|(name, value)| (name, value.to_exact_value())).collect(),
            Self::List(items) => items.iter().map(Self::to_exact_value).collect(),
            Self::Literal(raw) if !raw.get().contains('.') => serde_json::from_str(raw.get()).unwrap_or_default(),
            Self::Literal(raw) => raw.get().strip_suffix(".0").unwrap_or(raw.get()).into(),
            Self::Text(text) => text.as_str().into(),
        }
    }

    /// A field as [`Display`](std::fmt::Display) shows it, or nothing.
    pub fn text(&self, path: &str) -> String {
        self.get(path).map(Self::to_string).unwrap_or_default()
    }
}

/// One line, for a person.
impl std::fmt::Display for Json {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let nested = |json: &Self| if matches!(json, Self::Object(_)) { format!("({json})") } else { json.to_string() };
        let parts: Vec<_> = match self {
            Self::Text(text) => return f.write_str(text),
            Self::Literal(raw) => return f.write_str(if raw.get() == "null" { "" } else { raw.get() }),
            Self::List(items) => items.iter().map(nested).collect(),
            Self::Object(fields) => fields.iter().map(|(name, value)| format!("{name}: {}", nested(value))).collect(),
        };
        f.write_str(&parts.join(", "))
    }
}

/// None, if it is not a list.
pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn depth(json: &str) -> usize {
    let mut open: usize = 0;
    let mut deepest = 0;
    let mut in_text = false;
    let mut bytes = json.bytes();
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => _ = bytes.next(),
            b'"' => in_text = !in_text,
            b'{' | b'[' if !in_text => open += 1,
            b'}' | b']' if !in_text => open = open.saturating_sub(1),
            _ => {}
        }
        deepest = deepest.max(open);
    }
    deepest
}

#[test]
fn nesting_cannot_exhaust_the_stack() {
    let nested = |depth| Json::parse(&format!("{}{}", "[".repeat(depth), "]".repeat(depth)));
    assert!(nested(MAX_DEPTH).is_ok());
    assert!(matches!(nested(100_000), Err(Unreadable::TooDeep)));
}
