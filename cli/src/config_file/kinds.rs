//! The kinds of thing that a configuration file holds, and the calls that read and write each.

use anyhow::Result;
use prost_reflect::MessageDescriptor;
use reqwest::Method;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;
use snug_proto::options::descriptor;
use snug_proto::{meter, platform_limiter, throttle};
use snug_runtime::Code;

use crate::api::{ADMIN, Api, METRICS, PLANS, escaped, is_refusal, segment};
use crate::ignored;
use crate::json::Json;

/// What a call that was sent again is told, if its first try did the work and only the answer was lost.
const ALREADY_DONE: [Code; 6] = [
    Code::AlreadyExists,
    Code::PlanAlreadyExists,
    Code::MetricAlreadyExists,
    Code::NotFound,
    Code::PlanNotFound,
    Code::MetricNotFound,
];

/// In the order in which they can be created.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Plan,
    Override,
    Default,
    Tier,
    Module,
    Endpoint,
    User,
    Metric,
}

impl Kind {
    pub const ALL: [Self; 8] =
        [Self::Plan, Self::Override, Self::Default, Self::Tier, Self::Module, Self::Endpoint, Self::User, Self::Metric];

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
        }
    }

    pub fn section(self) -> &'static str {
        self.row().0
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
        }
    }

    pub fn name_of(self, item: &Value) -> String {
        self.row().1.iter().filter_map(|field| item[field].as_str()).collect::<Vec<_>>().join(" ")
    }

    /// Checks an item by its service's own rules, and gives it as the server would, with its defaults filled in.
    pub fn normalised(self, item: &Value) -> Result<Value> {
        fn through<T: DeserializeOwned + Serialize>(
            item: &Value,
            check: fn(T) -> snug_runtime::Result<T>,
        ) -> Result<Value> {
            let checked = check(serde_path_to_error::deserialize(item.clone())?)?;
            Ok(without_server_fields(&serde_json::from_str(&serde_json::to_string(&checked)?)?))
        }
        use snug_platform_limiter::normalise as limiter;
        match self {
            Self::Plan => through(item, snug_throttle::normalise::plan),
            Self::Override => {
                let mut rest = item.clone();
                let plan = rest.as_object_mut().and_then(|fields| fields.shift_remove("plan")).unwrap_or_default();
                through(&rest, snug_throttle::normalise::an_override).map(|rest| with_plan(plan, rest))
            }
            Self::Default => through(item, limiter::limit),
            Self::Tier => through(item, limiter::tier),
            Self::Module => through(item, limiter::module),
            Self::Endpoint => through(item, limiter::endpoint).map(without_id),
            Self::User => through(item, limiter::user),
            Self::Metric => through(item, snug_meter::normalise),
        }
    }

    fn collection(self, item: &Value) -> String {
        match self {
            Self::Plan => PLANS.into(),
            Self::Override => format!("{PLANS}/{}/overrides", segment(item["plan"].as_str().unwrap_or_default())),
            Self::Default => format!("{ADMIN}/default"),
            Self::Metric => METRICS.into(),
            _ => format!("{ADMIN}/{}", self.section()),
        }
    }

    fn member(self, item: &Value) -> String {
        let collection = self.collection(item);
        match self {
            Self::Override => format!("{collection}?subject={}", escaped(item["subject"].as_str().unwrap_or_default())),
            _ => format!("{collection}/{}", segment(item["id"].as_str().unwrap_or(&self.name_of(item)))),
        }
    }

    /// What the server has, or `None` if the token may not manage it. An endpoint rule keeps its `id`.
    pub fn fetch(self, api: &Api) -> Result<Option<Vec<Value>>> {
        let items = match self {
            Self::Default => api
                .send_patiently(|| api.get(&self.collection(&Value::Null)))
                .map(|limit| vec![without_server_fields(&limit)]),
            Self::Override => pages(api, PLANS, "plans", "id")?.into_iter().try_fold(Vec::new(), |mut all, plan| {
                let path = self.collection(&with_plan(plan["id"].clone(), Value::Null));
                all.extend(
                    pages(api, &path, "overrides", "subject")?
                        .into_iter()
                        .map(|item| with_plan(plan["id"].clone(), item)),
                );
                Ok(all)
            }),
            // Anyone may read metrics, so a route for admins shows whether this token may write them.
            Self::Metric => match api.send_patiently(|| api.get(&format!("{METRICS}/-/users"))) {
                Err(error) if !is_refusal(&error, "metric_not_found") => Err(error),
                _ => pages(api, METRICS, "metrics", "name"),
            },
            _ => pages(api, &self.collection(&Value::Null), self.section(), self.row().1[0]),
        };
        match items {
            Err(error) if is_refusal(&error, "forbidden") => Ok(None),
            items => items.map(Some),
        }
    }

    /// Turns `before` into `after`, either of which may be nothing, and returns what the server then has.
    pub fn write(self, api: &Api, before: Option<&Value>, after: Option<&Value>) -> Result<Option<Value>> {
        let Some(item) = before.or(after) else { return Ok(None) };
        let written = match after {
            Some(after) => self.save(api, before, after).map(Some),
            None => self.delete(api, item).map(|()| None),
        };
        let may_be_done = |error| ALREADY_DONE.iter().any(|code| is_refusal(error, code.name()));
        if !written.as_ref().is_err_and(may_be_done) {
            return written;
        }
        let all = self.fetch(api)?.unwrap_or_default();
        let found = all.into_iter().find(|other| self.name_of(other) == self.name_of(item));
        let is_done = found.clone().map(without_id) == after.cloned().map(without_id);
        if is_done { Ok(found) } else { written }
    }

    fn save(self, api: &Api, before: Option<&Value>, after: &Value) -> Result<Value> {
        let mut body = after.as_object().cloned().unwrap_or_default();
        body.shift_remove("plan");
        let (method, path) = match (self, before) {
            (Self::Override | Self::Default, _) => (Method::PUT, self.collection(after)),
            (_, None) => (Method::POST, self.collection(after)),
            (Self::Plan | Self::Metric, Some(before)) => {
                body.extend(unset_fields(before, after).map(|field| (field.clone(), Value::Null)));
                (Method::PATCH, self.member(before))
            }
            (_, Some(before)) => (Method::PUT, self.member(before)),
        };
        let stored = api.send_patiently(|| api.request(method.clone(), &path).json(&body))?;
        ignored::warn(&stored, "`always: true`");
        Ok(if self == Self::Endpoint { without_server_fields(&stored) } else { after.clone() })
    }

    fn delete(self, api: &Api, item: &Value) -> Result<()> {
        api.send_patiently(|| api.request(Method::DELETE, &self.member(item))).map(drop)
    }
}

/// The fields that are set before and not after, which JSON then leaves out. An endpoint rule's `id` is the server's.
pub fn unset_fields<'a>(before: &'a Value, after: &'a Value) -> impl Iterator<Item = &'a String> {
    let fields = before.as_object().into_iter().flat_map(|fields| fields.keys());
    fields.filter(|field| *field != "id" && after.get(field).is_none())
}

fn pages(api: &Api, path: &str, things: &str, sort_by: &str) -> Result<Vec<Value>> {
    let mut items = Vec::new();
    for page in 1.. {
        let reply = api.send_patiently(|| {
            api.get(path).query(&[("page", page), ("page_size", 100)]).query(&[("sort_by", sort_by)])
        })?;
        items.extend(reply.items(things).iter().map(without_server_fields));
        if reply.items(things).len() < 100 {
            break;
        }
    }
    Ok(items)
}

fn without_server_fields(item: &Json) -> Value {
    let mut item = item.to_exact_value();
    if let Some(fields) = item.as_object_mut() {
        fields.retain(|name, _| !["owner", "ignored_for", "created_at", "updated_at"].contains(&name.as_str()));
    }
    item
}

pub fn without_id(mut rule: Value) -> Value {
    rule.as_object_mut().map(|fields| fields.shift_remove("id"));
    rule
}

fn with_plan(plan: Value, item: Value) -> Value {
    [("plan".to_owned(), plan)].into_iter().chain(item.as_object().cloned().unwrap_or_default()).collect()
}
