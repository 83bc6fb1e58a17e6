//! The server's configuration. Each kind is read once, and a write is made only to the version that was read.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use jiff::Timestamp;
use prost_reflect::MessageDescriptor;
use reqwest::Method;
use serde_json::{Value, json};
use snug_api::Code;
use snug_proto::options;

use super::kinds::{Kind, without, without_server_fields};
use crate::api::{
    ADMIN, Api, METER_DRY_RUN, METRICS, PACKAGES, PLANS, SENDER, escaped, if_unchanged, is_refusal, metric_path,
    segment,
};
use crate::json::Json;
use crate::{ignored, typed};

const PAGE_SIZE: usize = 100;

/// What a call that was sent again is told, if its first try did the work and only the answer was lost.
const ALREADY_DONE: [Code; 8] = [
    Code::AlreadyExists,
    Code::PlanAlreadyExists,
    Code::MetricAlreadyExists,
    Code::NotFound,
    Code::PlanNotFound,
    Code::MetricNotFound,
    Code::PackageNotFound,
    Code::PreconditionFailed,
];

pub struct Remote<'a> {
    pub api: &'a Api,
    read: HashMap<Kind, Option<Vec<Value>>>,
    etags: HashMap<Tagged, String>,
    /// For each metric that has a price set ahead, when the first begins.
    pub next_prices: BTreeMap<String, Timestamp>,
}

/// What has an etag.
#[derive(PartialEq, Eq, Hash)]
struct Tagged {
    kind: Kind,
    name: String,
}

impl Tagged {
    /// A price goes by its metric's.
    fn of(kind: Kind, item: &Value) -> Self {
        match kind {
            Kind::Price => Self { kind: Kind::Metric, name: kind.parent_of(item).to_owned() },
            _ => Self { kind, name: kind.name_of(item) },
        }
    }
}

impl<'a> Remote<'a> {
    pub fn new(api: &'a Api) -> Self {
        Self { api, read: HashMap::new(), etags: HashMap::new(), next_prices: BTreeMap::new() }
    }

    /// What the server had, or `None` if the token may not manage it. An endpoint rule and a price keep their `id`.
    pub fn fetch(&mut self, kind: Kind) -> Result<Option<Vec<Value>>> {
        if let Some(items) = self.read.get(&kind) {
            return Ok(items.clone());
        }
        let items = match self.read_all(kind) {
            Err(error) if is_refusal(&error, "forbidden") => None,
            items => items?,
        };
        self.read.insert(kind, items.clone());
        Ok(items)
    }

    /// All of a metric's prices, oldest first.
    pub fn prices_of(&self, metric: &str) -> Result<Vec<Value>> {
        let listed = self.api.send_patiently(|| self.api.get(&collection(Kind::Price, metric)))?;
        let item = |price| Kind::Price.with_parent(metric, without_server_fields(price));
        Ok(listed.items("prices").iter().map(item).collect())
    }

    fn read_all(&mut self, kind: Kind) -> Result<Option<Vec<Value>>> {
        let api = self.api;
        let mut items = Vec::new();
        match kind {
            Kind::Price | Kind::Package | Kind::Sender if self.fetch(Kind::Metric)?.is_none() => return Ok(None),
            Kind::Default | Kind::Sender => {
                items.push(self.note(kind, "", &api.send_patiently(|| api.get(&collection(kind, "")))?))
            }
            Kind::Override => {
                for plan in self.fetch(Kind::Plan)?.unwrap_or_default() {
                    items.extend(self.pages(kind, &Kind::Plan.name_of(&plan))?);
                }
            }
            // Anyone may read metrics, so a route for admins shows whether this token may write them.
            Kind::Metric => {
                api.send_patiently(|| api.post(METER_DRY_RUN).json(&json!({ "changes": [] })))?;
                items = self.pages(kind, "")?;
            }
            Kind::Price => {
                for (metric, &next) in &self.next_prices {
                    items.extend(self.prices_of(metric)?.into_iter().filter(|price| start_of(price) >= Some(next)));
                }
            }
            _ => items = self.pages(kind, "")?,
        }
        Ok(Some(items))
    }

    fn pages(&mut self, kind: Kind, parent: &str) -> Result<Vec<Value>> {
        let (api, path, sort_by) = (self.api, collection(kind, parent), kind.naming_fields().last());
        let mut items = Vec::new();
        for page in 1.. {
            let reply = api.send_patiently(|| {
                api.get(&path).query(&[("page", page), ("page_size", PAGE_SIZE)]).query(&[("sort_by", sort_by)])
            })?;
            let listed = reply.items(kind.section());
            items.extend(listed.iter().map(|stored| self.note(kind, parent, stored)));
            if listed.len() < PAGE_SIZE {
                break;
            }
        }
        Ok(items)
    }

    /// Keeps what the server says about a thing, and returns the thing.
    fn note(&mut self, kind: Kind, parent: &str, stored: &Json) -> Value {
        let item = kind.with_parent(parent, without_server_fields(stored));
        self.etags.insert(Tagged::of(kind, &item), stored.text("etag"));
        self.next_prices.extend(stored.text("next_price_at").parse().ok().map(|next| (kind.name_of(&item), next)));
        item
    }

    /// Turns `before` into `after`, either of which may be nothing, and returns what the server then has.
    pub fn write(&mut self, kind: Kind, before: Option<&Value>, after: Option<&Value>) -> Result<Option<Value>> {
        let Some(item) = before.or(after) else { return Ok(None) };
        let written = self.send(kind, item, before.is_some(), after);
        let may_be_done = |error| ALREADY_DONE.iter().any(|code| is_refusal(error, code.name()));
        if !written.as_ref().is_err_and(may_be_done) {
            return written;
        }
        let mut now = Self::new(self.api);
        let found = now.fetch(kind)?.into_iter().flatten().find(|other| kind.name_of(other) == kind.name_of(item));
        let content = |item: Option<&Value>| item.map(|item| without(item.clone(), "id"));
        if content(found.as_ref()) != content(after) {
            return written;
        }
        let tagged = Tagged::of(kind, item);
        self.etags.remove(&tagged);
        self.etags.extend(now.etags.remove_entry(&tagged));
        Ok(found)
    }

    fn send(&mut self, kind: Kind, item: &Value, exists: bool, after: Option<&Value>) -> Result<Option<Value>> {
        let (api, parent, tagged) = (self.api, kind.parent_of(item), Tagged::of(kind, item));
        let mut body = after.map(|after| kind.body_of(after));
        let (method, path) = match (kind, &mut body) {
            (_, None) => (Method::DELETE, member(kind, item)),
            (Kind::Override | Kind::Default, _) => (Method::PUT, collection(kind, parent)),
            _ if !exists || kind == Kind::Price => (Method::POST, collection(kind, parent)),
            (Kind::Plan | Kind::Metric | Kind::Package | Kind::Sender, Some(body)) => {
                name_every_field(&kind.message(), body);
                (Method::PATCH, member(kind, item))
            }
            _ => (Method::PUT, member(kind, item)),
        };
        let reply = api.send_patiently(|| {
            let request = if_unchanged(api.request(method.clone(), &path), self.etags.get(&tagged).map(String::as_str));
            body.iter().fold(request, |request, body| request.json(&typed::to_json(body)))
        })?;
        ignored::warn(&reply, "`always: true`");
        match reply.get("etag") {
            Some(etag) => self.etags.insert(tagged, etag.to_string()),
            None => self.etags.remove(&tagged),
        };
        Ok(after.map(|_| kind.with_parent(parent, without_server_fields(&reply))))
    }
}

/// A metric's first price has none.
pub fn start_of(price: &Value) -> Option<Timestamp> {
    price["effective_from"].as_str()?.parse().ok()
}

fn collection(kind: Kind, parent: &str) -> String {
    match kind {
        Kind::Plan => PLANS.into(),
        Kind::Override => format!("{PLANS}/{}/overrides", segment(parent)),
        Kind::Default => format!("{ADMIN}/default"),
        Kind::Metric => METRICS.into(),
        Kind::Package => PACKAGES.into(),
        Kind::Sender => SENDER.into(),
        Kind::Price => format!("{}/prices", metric_path(parent)),
        _ => format!("{ADMIN}/{}", kind.section()),
    }
}

fn member(kind: Kind, item: &Value) -> String {
    let collection = collection(kind, kind.parent_of(item));
    match kind {
        Kind::Sender => collection,
        Kind::Override => format!("{collection}?subject={}", escaped(item["subject"].as_str().unwrap_or_default())),
        _ => format!("{collection}/{}", segment(item["id"].as_str().unwrap_or(&kind.name_of(item)))),
    }
}

/// A `PATCH` keeps what it does not name, so what the file leaves out is sent as `null`.
fn name_every_field(message: &MessageDescriptor, body: &mut Value) {
    let Value::Object(fields) = body else { return };
    for field in message.fields() {
        let value = fields.entry(field.name()).or_insert(Value::Null);
        if let Some(inner) = options::merged(&field) {
            name_every_field(&inner, value);
        }
    }
}
