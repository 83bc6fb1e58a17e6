//! Reads a route from its method's options: `google.api.http`, and the `Route` of `snug/options/v1/options.proto`.

use prost_reflect::{
    DynamicMessage, FieldDescriptor, FileDescriptor, MessageDescriptor, MethodDescriptor, ReflectMessage,
    ServiceDescriptor, Value,
};

#[derive(Clone)]
pub struct Route {
    pub rpc: MethodDescriptor,
    /// In lower case.
    pub method: String,
    /// As it is published.
    pub path: String,
    /// The fields of the request that the path fills, in order.
    pub path_fields: Vec<String>,
    pub input: Input,
    /// The reply's field that is sent, if not all of it.
    pub response_body: Option<FieldDescriptor>,
    options: DynamicMessage,
}

/// What fills the rest of the request.
#[derive(Clone)]
pub enum Input {
    Nothing,
    Query,
    Body,
    /// The body fills one field.
    Field(FieldDescriptor),
}

impl Route {
    pub fn all_of(service: &ServiceDescriptor) -> Vec<Self> {
        let mut routes: Vec<_> = service.methods().filter_map(Self::of).collect();
        // `/plans/{plan_id}/peek` is published as `/plans/{id}/peek`: a thing goes by the name in its own route.
        let mut things: Vec<_> = routes.iter().map(|route| route.path.clone()).collect();
        things.retain(|path| path.ends_with('}'));
        things.sort_by_key(|path| std::cmp::Reverse(path.len()));
        for route in &mut routes {
            route.path = things.iter().fold(route.path.clone(), |path, thing| named_as(&path, thing));
        }
        routes
    }

    fn of(rpc: MethodDescriptor) -> Option<Self> {
        let http = option(&rpc.options(), "google.api.http").as_message()?.clone();
        let mut patterns = ["get", "put", "post", "delete", "patch"].into_iter();
        let (method, path) = patterns.find_map(|method| Some((method.to_owned(), text(&http, method)?)))?;
        let variables = path.split('/').filter_map(|segment| segment.strip_prefix('{')?.strip_suffix('}'));
        let path_fields = variables.map(|name| field(&rpc.input(), name).name().to_owned()).collect();
        let input = match text(&http, "body").as_deref() {
            Some("*") => Input::Body,
            Some(name) => Input::Field(field(&rpc.input(), name)),
            None if option(&rpc.input().options(), "snug.options.v1.query") == Value::Bool(true) => Input::Query,
            None => Input::Nothing,
        };
        let response_body = text(&http, "response_body").map(|name| field(&rpc.output(), &name));
        let options = option(&rpc.options(), "snug.options.v1.route").as_message()?.clone();
        Some(Self { rpc, method, path, path_fields, input, response_body, options })
    }

    /// One of its own options.
    pub fn text(&self, name: &str) -> Option<String> {
        text(&self.options, name)
    }

    /// One of its own options, or else its service's.
    pub fn inherited(&self, name: &str) -> Option<String> {
        let shared = option(&self.rpc.parent_service().options(), "snug.options.v1.routes");
        self.text(name).or_else(|| text(shared.as_message()?, name))
    }

    pub fn is(&self, name: &str) -> bool {
        self.options.has_field_by_name(name)
    }

    pub fn status(&self) -> u32 {
        self.options.get_field_by_name("status").and_then(|it| it.as_u32()).filter(|&it| it > 0).unwrap_or(200)
    }

    /// The message in the reply's `data`.
    pub fn data(&self) -> MessageDescriptor {
        self.response_body.as_ref().map_or(self.rpc.output(), message_in)
    }

    /// The first sentence of the method's comment, and the rest.
    pub fn comment(&self) -> (String, String) {
        let comment = comment(&self.rpc.parent_file(), self.rpc.path());
        let (first, rest) = comment.split_once(". ").unwrap_or((&comment, ""));
        (first.trim_end_matches('.').to_owned(), rest.to_owned())
    }
}

/// `path`, with the variables of `thing` if it is that path or is under it.
fn named_as(path: &str, thing: &str) -> String {
    let mut own = path.split('/');
    let fits = |theirs: &str, own: &str| theirs == own || (theirs.starts_with('{') && own.starts_with('{'));
    if !thing.split('/').all(|theirs| own.next().is_some_and(|own| fits(theirs, own))) {
        return path.to_owned();
    }
    [thing].into_iter().chain(own).collect::<Vec<_>>().join("/")
}

pub fn option(options: &DynamicMessage, name: &str) -> Value {
    let option = options.descriptor().get_extension_by_full_name(name).expect("the contracts declare the option");
    options.get_extension(&option).into_owned()
}

/// The name of an option's value, for one that is an enum.
pub fn choice(options: &DynamicMessage, name: &str) -> String {
    let kind = options.descriptor().get_extension_by_full_name(name).map(|option| option.kind());
    let value = || kind?.as_enum()?.get_value(option(options, name).as_enum_number()?);
    value().expect("the compiler checked the value").name().to_owned()
}

fn text(message: &DynamicMessage, name: &str) -> Option<String> {
    Some(message.get_field_by_name(name)?.as_str()?.to_owned()).filter(|text| !text.is_empty())
}

fn field(message: &MessageDescriptor, name: &str) -> FieldDescriptor {
    let missing = || panic!("a route names {name}, which is no field of {}", message.full_name());
    message.get_field_by_name(name).unwrap_or_else(missing)
}

pub fn message_in(field: &FieldDescriptor) -> MessageDescriptor {
    let no_message = || panic!("{} is a route's body, so it must be a message", field.full_name());
    field.kind().as_message().cloned().unwrap_or_else(no_message)
}

/// The comment above the item at `path`, on one line.
pub fn comment(file: &FileDescriptor, path: &[i32]) -> String {
    let mut locations = file.file_descriptor_proto().source_code_info.iter().flat_map(|info| &info.location);
    let comment = locations.find(|location| location.path == path).map(|location| location.leading_comments());
    comment.unwrap_or_default().split_whitespace().collect::<Vec<_>>().join(" ")
}
