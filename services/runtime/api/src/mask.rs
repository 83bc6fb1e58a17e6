//! Partial updates of any message, by the options on its fields.

use prost::Name;
use prost_reflect::{DynamicMessage, FieldDescriptor, Kind, MessageDescriptor, ReflectMessage, Value};
use prost_types::FieldMask;
use serde_json::value::RawValue;
use snug_proto::bounded::Map;
use snug_proto::options;

use crate::{Error, Result};

/// `stored`, with the fields that `mask` names taken from `changes`. The caller checks the result.
///
/// The mask may name a field that the server sets, or an immutable one that is unchanged, so that a thing can be read,
/// edited and sent back whole.
pub fn apply<M: Name + Default>(stored: M, changes: M, mask: &FieldMask) -> Result<M> {
    let mut message = dynamic(&stored)?;
    let changes = dynamic(&changes)?;
    mask.paths.iter().try_for_each(|path| copy(&changes, &mut message, path))?;
    message.transcode_to().map_err(Error::internal)
}

/// The mask that replaces a message whole.
pub fn all<M: Name>() -> FieldMask {
    FieldMask { paths: options::descriptor::<M>().fields().map(|field| field.name().to_owned()).collect() }
}

/// The mask of a `PATCH`: the fields that its body holds.
pub fn of_json<M: Name>(body: &[u8]) -> FieldMask {
    FieldMask { paths: paths_in(&options::descriptor::<M>(), body).unwrap_or_default() }
}

/// `None` if it is not an object.
fn paths_in(message: &MessageDescriptor, json: &[u8]) -> Option<Vec<String>> {
    let Map::<&RawValue>(fields) = serde_json::from_slice(json).ok()?;
    let paths = |(name, value): (String, &RawValue)| {
        let merged = message.get_field_by_name(&name).and_then(|field| options::merged(&field));
        match merged.and_then(|inner| paths_in(&inner, value.get().as_bytes())) {
            Some(inner) => inner.iter().map(|path| format!("{name}.{path}")).collect(),
            None => vec![name],
        }
    };
    Some(fields.into_iter().flat_map(paths).collect())
}

fn copy(from: &DynamicMessage, to: &mut DynamicMessage, path: &str) -> Result<()> {
    let descriptor = to.descriptor();
    let (name, rest) = path.split_once('.').map_or((path, None), |(name, rest)| (name, Some(rest)));
    let Some(field) = descriptor.get_field_by_name(name) else {
        return Err(Error::invalid(format!("{name:?} is not one of {}'s fields", noun(&descriptor))));
    };
    if let Some(rest) = rest {
        let inner = from.get_field(&field);
        return match (options::merged(&field), inner.as_message(), to.get_field_mut(&field).as_message_mut()) {
            (Some(_), Some(from), Some(to)) => copy(from, to, rest),
            _ => Err(Error::invalid(format!("{name} is replaced whole, so a mask cannot name {path:?}"))),
        };
    }
    if options::is_set_by_server(&field) {
        return Ok(());
    }
    if options::is_immutable(&field) {
        if meaning(from, &field) != meaning(to, &field) {
            return Err(unchangeable(&field));
        }
    } else if from.has_field(&field) {
        to.set_field(&field, from.get_field(&field).into_owned());
    } else {
        to.clear_field(&field);
    }
    Ok(())
}

fn unchangeable(field: &FieldDescriptor) -> Error {
    Error::invalid(format!("{}'s {} cannot be changed", noun(field.parent_message()), field.name()))
}

fn dynamic<M: Name>(message: &M) -> Result<DynamicMessage> {
    DynamicMessage::decode(options::descriptor::<M>(), message.encode_to_vec().as_slice()).map_err(Error::internal)
}

/// A field's value, or what stands for it if it is unset.
fn meaning(message: &DynamicMessage, field: &FieldDescriptor) -> Option<Value> {
    match field.kind() {
        _ if message.has_field(field) => Some(message.get_field(field).into_owned()),
        Kind::Enum(choices) => options::default_of(&choices).map(|value| Value::EnumNumber(value.number())),
        _ => None,
    }
}

/// `Plan` is "a plan", and `EndpointRule` "an endpoint rule".
fn noun(message: &MessageDescriptor) -> String {
    let mut noun = String::from(if message.name().starts_with(['A', 'E', 'I', 'O']) { "an" } else { "a" });
    for letter in message.name().chars() {
        if letter.is_ascii_uppercase() {
            noun.push(' ');
        }
        noun.push(letter.to_ascii_lowercase());
    }
    noun
}

#[cfg(test)]
mod tests {
    use snug_proto::meter::{Aggregation, Metric, User};

    use super::*;

    fn mask(paths: &[&str]) -> FieldMask {
        FieldMask { paths: paths.iter().map(|&path| path.into()).collect() }
    }

    fn metric(aggregation: Aggregation) -> Metric {
        Metric { name: "calls".into(), aggregation: aggregation.into(), ..Metric::default() }
    }

    #[test]
    fn only_named_fields_change_and_an_unset_one_is_cleared() {
        let stored =
            User { user_id: "ann".into(), soft_limit: "1".into(), tier: Some("pro".into()), ..User::default() };
        let changes = User { user_id: "bob".into(), soft_limit: "2".into(), hard_limit: "3".into(), ..User::default() };
        let patched = apply(stored.clone(), changes, &mask(&["user_id", "hard_limit", "tier"]));
        assert_eq!(patched, Ok(User { hard_limit: "3".into(), tier: None, ..stored }));
    }

    #[test]
    fn an_immutable_field_can_be_named_but_not_changed() {
        let patch = |from, to| apply(metric(from), metric(to), &mask(&["name", "aggregation", "unique_by"]));
        assert_eq!(patch(Aggregation::Max, Aggregation::Max), Ok(metric(Aggregation::Max)));
        assert_eq!(patch(Aggregation::Sum, Aggregation::Unspecified), Ok(metric(Aggregation::Sum)));
        let refusal = Error::invalid("a metric's aggregation cannot be changed");
        assert_eq!(patch(Aggregation::Max, Aggregation::Unspecified), Err(refusal));
    }

    #[test]
    fn a_body_changes_only_the_fields_of_a_quota_that_it_holds() {
        let read = |json: &str| serde_json::from_str::<Metric>(json).unwrap();
        let stored = r#"{"quota": {"hard_limit": 9, "member": {"hard_limit": 3}}}"#;
        for (body, wanted) in [
            (r#"{"quota": {}}"#, stored),
            (r#"{"quota": null}"#, "{}"),
            (r#"{"quota": {"hard_limit": null, "member": null}}"#, r#"{"quota": {}}"#),
            (
                r#"{"quota": {"soft_limit": 8, "member": {"soft_limit": 2}}}"#,
                r#"{"quota": {"soft_limit": 8, "hard_limit": 9, "member": {"soft_limit": 2, "hard_limit": 3}}}"#,
            ),
        ] {
            assert_eq!(
                apply(read(stored), read(body), &of_json::<Metric>(body.as_bytes())),
                Ok(read(wanted)),
                "{body}"
            );
        }
    }

    #[test]
    fn a_path_into_anything_else_is_refused() {
        for (path, why) in [
            ("price.per_unit", r#"price is replaced whole, so a mask cannot name "price.per_unit""#),
            ("quota.tiers.pro", r#"tiers is replaced whole, so a mask cannot name "tiers.pro""#),
            ("quota.limit", r#""limit" is not one of a quota's fields"#),
        ] {
            assert_eq!(apply(Metric::default(), Metric::default(), &mask(&[path])), Err(Error::invalid(why)));
        }
    }
}
