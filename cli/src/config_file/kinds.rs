//! The kinds of thing that a configuration file holds, and the form in which two of a kind are compared.

use anyhow::{Context, Result, ensure};
use prost_reflect::MessageDescriptor;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;
use snug_proto::options::descriptor;
use snug_proto::{meter, platform_limiter, throttle};

use super::numbers::read_whole_numbers;
use crate::json::Json;
use crate::typed;

const SERVER_FIELDS: [&str; 8] =
    ["owner", "ignored_for", "created_at", "updated_at", "etag", "next_price_at", "user_id", "version"];

/// In the order in which they can be created.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kind {
    Plan,
    Override,
    Default,
    Tier,
    Module,
    Endpoint,
    User,
    Metric,
    /// One of a metric's that is set ahead.
    Price,
    Package,
    Sender,
}

impl Kind {
    pub const ALL: [Self; 11] = [
        Self::Plan,
        Self::Override,
        Self::Default,
        Self::Tier,
        Self::Module,
        Self::Endpoint,
        Self::User,
        Self::Metric,
        Self::Price,
        Self::Package,
        Self::Sender,
    ];

    /// Its section in the file, and the fields that name one.
    fn row(self) -> (&'static str, &'static [&'static str]) {
        match self {
            Self::Plan => ("plans", &["id"]),
            Self::Override => ("overrides", &["plan", "subject"]),
            Self::Default => ("default_tier", &[]),
            Self::Tier => ("tiers", &["name"]),
            Self::Module => ("modules", &["module"]),
            Self::Endpoint => ("endpoints", &["endpoint"]),
            Self::User => ("users", &["principal_id"]),
            Self::Metric => ("metrics", &["name"]),
            Self::Price => ("prices", &["metric", "effective_from"]),
            Self::Package => ("packages", &["id"]),
            Self::Sender => ("sender", &[]),
        }
    }

    pub fn section(self) -> &'static str {
        self.row().0
    }

    pub fn noun(self) -> &'static str {
        self.section().trim_end_matches('s')
    }

    pub fn message(self) -> MessageDescriptor {
        match self {
            Self::Plan => descriptor::<throttle::Plan>(),
            Self::Override => descriptor::<throttle::Override>(),
            Self::Default => descriptor::<platform_limiter::Limit>(),
            Self::Tier => descriptor::<platform_limiter::Tier>(),
            Self::Module => descriptor::<platform_limiter::ModuleRule>(),
            Self::Endpoint => descriptor::<platform_limiter::EndpointRule>(),
            Self::User => descriptor::<platform_limiter::User>(),
            Self::Metric => descriptor::<meter::Metric>(),
            Self::Price => descriptor::<meter::DatedPrice>(),
            Self::Package => descriptor::<meter::Package>(),
            Self::Sender => descriptor::<meter::Sender>(),
        }
    }

    pub fn naming_fields(self) -> &'static [&'static str] {
        self.row().1
    }

    /// There is always just one, so its section is no list.
    pub fn is_single(self) -> bool {
        self.naming_fields().is_empty()
    }

    pub fn name_of(self, item: &Value) -> String {
        self.naming_fields().iter().filter_map(|field| item[field].as_str()).collect::<Vec<_>>().join(" ")
    }

    /// The field that says whose an item is, where the API has that in the path.
    fn parent_field(self) -> Option<&'static str> {
        matches!(self, Self::Override | Self::Price).then(|| self.naming_fields()[0])
    }

    pub fn parent_of(self, item: &Value) -> &str {
        self.parent_field().and_then(|field| item[field].as_str()).unwrap_or_default()
    }

    pub fn with_parent(self, parent: &str, body: Value) -> Value {
        let (Some(field), Value::Object(fields)) = (self.parent_field(), &body) else { return body };
        [(field.to_owned(), parent.into())].into_iter().chain(fields.clone()).collect()
    }

    /// An item as the API has it.
    pub fn body_of(self, item: &Value) -> Value {
        self.parent_field().map_or(item.clone(), |field| without(item.clone(), field))
    }

    /// Checks an item by its service's own rules, and gives it as the server would, with its defaults filled in.
    pub fn normalised(self, item: &Value) -> Result<Value> {
        fn through<T: DeserializeOwned + Serialize>(body: Value, check: fn(T) -> snug_api::Result<T>) -> Result<Value> {
            let checked = check(serde_path_to_error::deserialize(body)?)?;
            Ok(without_server_fields(&serde_json::from_str(&serde_json::to_string(&checked)?)?))
        }
        use snug_platform_limiter::normalise as limiter;
        let mut body = self.body_of(item);
        read_whole_numbers(&self.message(), &mut body)?;
        let checked = match self {
            Self::Plan => through(body, snug_throttle::normalise::plan),
            Self::Override => through(body, snug_throttle::normalise::an_override),
            Self::Default => through(body, limiter::limit),
            Self::Tier => through(body, limiter::tier),
            Self::Module => through(body, limiter::module),
            Self::Endpoint => through(body, limiter::endpoint).map(|rule| without(rule, "id")),
            Self::User => through(body, limiter::user),
            Self::Metric => through(body, snug_meter::normalise),
            Self::Price => {
                ensure!(item["user_id"].is_null(), "user_id: a user's own prices are not part of the file");
                ensure!(!item["effective_from"].is_null(), "effective_from is required");
                through(body, snug_meter::normalise_price)
            }
            Self::Package => through(body, snug_meter::normalise_package),
            Self::Sender => through(body, snug_meter::normalise_sender),
        }?;
        if let Some(field) = self.parent_field() {
            item[field].as_str().with_context(|| format!("{field} is required, as text"))?;
        }
        Ok(self.with_parent(self.parent_of(item), checked))
    }
}

pub fn without_server_fields(item: &Json) -> Value {
    let mut value = item.to_exact_value();
    if let Some(features) = item.get("features") {
        value["features"] = typed::from_json(features);
    }
    SERVER_FIELDS.into_iter().fold(value, without)
}

pub fn without(mut item: Value, field: &str) -> Value {
    item.as_object_mut().map(|fields| fields.shift_remove(field));
    item
}
