//! The contracts at run time, and what their options say. `snug/options/v1/options.proto` describes each.

use std::sync::LazyLock;

use prost::Name;
use prost_reflect::{
    DescriptorPool, DynamicMessage, EnumDescriptor, EnumValueDescriptor, FieldDescriptor, MessageDescriptor,
    MethodDescriptor, ReflectMessage,
};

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

/// The value that an unspecified one stands for.
pub fn default_of(choices: &EnumDescriptor) -> Option<EnumValueDescriptor> {
    choices.values().find(|value| is_set(&value.options(), "is_default"))
}

pub fn is_slow(method: &MethodDescriptor) -> bool {
    is_set(&method.options(), "slow")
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
    let option = options.descriptor().get_extension_by_full_name(&format!("snug.options.v1.{name}"));
    options.get_extension(&option.expect("declared in options.proto")).as_bool() == Some(true)
}
