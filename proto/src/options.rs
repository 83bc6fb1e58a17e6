//! The contracts at run time, and what their options say. `snug/options/v1/options.proto` describes each.

use std::sync::LazyLock;

use prost::Name;
use prost_reflect::{
    DescriptorPool, DynamicMessage, EnumDescriptor, EnumValueDescriptor, FieldDescriptor, MessageDescriptor,
    MethodDescriptor, ReflectMessage, Value,
};

use crate::keys::Access;

/// Every contract, encoded as a `FileDescriptorSet`, for reflection.
pub const DESCRIPTORS: &[u8] = tonic::include_file_descriptor_set!("descriptors");

static CONTRACTS: LazyLock<DescriptorPool> =
    LazyLock::new(|| DescriptorPool::decode(DESCRIPTORS).expect("written by the build"));

pub fn descriptor<M: Name>() -> MessageDescriptor {
    CONTRACTS.get_message_by_name(&M::full_name()).expect("messages are generated from the contracts")
}

/// The methods of the service with this full name.
pub fn methods(service: &str) -> Vec<MethodDescriptor> {
    CONTRACTS.get_service_by_name(service).map(|service| service.methods().collect()).unwrap_or_default()
}

pub fn is_immutable(field: &FieldDescriptor) -> bool {
    is_set(&field.options(), "immutable")
}

pub fn is_set_by_server(field: &FieldDescriptor) -> bool {
    is_set(&field.options(), "set_by_server")
}

/// The message in a field whose own fields an update can change one by one.
pub fn merged(field: &FieldDescriptor) -> Option<MessageDescriptor> {
    field.kind().as_message().filter(|_| is_set(&field.options(), "merged")).cloned()
}

/// The most entries that a list or map may have in a request.
pub fn max_entries(field: &FieldDescriptor) -> usize {
    let max = value(&field.options(), "max_entries").as_u32().filter(|&max| max > 0);
    max.map_or(crate::bounded::MAX_ENTRIES, |max| max as usize)
}

/// The value that an unspecified one stands for.
pub fn default_of(choices: &EnumDescriptor) -> Option<EnumValueDescriptor> {
    choices.values().find(|value| is_set(&value.options(), "is_default"))
}

pub fn is_slow(method: &MethodDescriptor) -> bool {
    is_set(&method.options(), "slow")
}

pub fn is_heavy(method: &MethodDescriptor) -> bool {
    is_set(&method.options(), "heavy")
}

pub fn is_large(method: &MethodDescriptor) -> bool {
    is_set(&method.options(), "large")
}

pub fn is_anonymous(method: &MethodDescriptor) -> bool {
    is_set(&method.options(), "anonymous")
}

pub fn fails_open(method: &MethodDescriptor) -> bool {
    is_set(&method.options(), "fails_open")
}

/// The least with which a key may call the method, if it says.
pub fn access(method: &MethodDescriptor) -> Option<Access> {
    let levels = CONTRACTS.get_enum_by_name("snug.options.v1.Access")?;
    let level = levels.get_value(value(&method.options(), "access").as_enum_number()?)?;
    Access::from_str_name(level.name()).filter(|&access| access != Access::Unspecified)
}

/// The scope that the guard asks of the method's callers.
pub fn scope(method: &MethodDescriptor) -> Option<String> {
    let [own, shared] = [value(&method.options(), "route"), value(&method.parent_service().options(), "routes")];
    if is_anonymous(method) || own.as_message()?.has_field_by_name("scope_in_service") {
        return None;
    }
    let scope = |route: Value| Some(route.as_message()?.get_field_by_name("scope")?.as_str()?.to_owned());
    [own, shared].into_iter().filter_map(scope).find(|scope| !scope.is_empty())
}

/// Whether a slow method returns `M`. No two methods share a reply, which `buf lint` checks.
pub fn is_slow_reply<M: Name>() -> bool {
    static REPLIES: LazyLock<Vec<MessageDescriptor>> = LazyLock::new(|| {
        let methods = CONTRACTS.services().flat_map(|service| methods(service.full_name()));
        methods.filter(is_slow).map(|method| method.output()).collect()
    });
    REPLIES.iter().any(|reply| reply.name() == M::NAME && reply.package_name() == M::PACKAGE)
}

fn is_set(options: &DynamicMessage, name: &str) -> bool {
    value(options, name).as_bool() == Some(true)
}

fn value(options: &DynamicMessage, name: &str) -> Value {
    let option = options.descriptor().get_extension_by_full_name(&format!("snug.options.v1.{name}"));
    options.get_extension(&option.expect("declared in options.proto")).into_owned()
}
