//! Partial updates of any message, by the options on its fields.

use prost::Name;
use prost_reflect::{DynamicMessage, FieldDescriptor, Kind, MessageDescriptor, Value};
use prost_types::FieldMask;
use snug_proto::options;

use crate::{Error, Result};

/// `stored`, with the top-level fields that `mask` names taken from `changes`. The caller checks the result.
///
/// The mask may name a field that the server sets, or an immutable one that is unchanged, so that a thing can be read,
/// edited and sent back whole.
pub fn apply<M: Name + Default>(stored: M, changes: M, mask: &FieldMask) -> Result<M> {
    let descriptor = options::descriptor::<M>();
    let mut message = dynamic(&stored)?;
    let changes = dynamic(&changes)?;
    for path in &mask.paths {
        let Some(field) = descriptor.get_field_by_name(path) else {
            return Err(Error::invalid(format!("{path:?} is not one of {}'s top-level fields", noun(&descriptor))));
        };
        if options::is_set_by_server(&field) {
            continue;
        }
        if options::is_immutable(&field) {
            if meaning(&changes, &field) != meaning(&message, &field) {
                return Err(unchangeable(&field));
            }
        } else if changes.has_field(&field) {
            message.set_field(&field, changes.get_field(&field).into_owned());
        } else {
            message.clear_field(&field);
        }
    }
    message.transcode_to().map_err(Error::internal)
}

/// The refusal of a change to an immutable field.
pub fn unchangeable(field: &FieldDescriptor) -> Error {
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
    fn a_nested_path_is_refused() {
        let refusal = Error::invalid(r#""quota.window" is not one of a metric's top-level fields"#);
        assert_eq!(apply(Metric::default(), Metric::default(), &mask(&["quota.window"])), Err(refusal));
    }
}
