//! A REST call as a line of text, and the comparison of its answers.
//!
//! `[as PRINCIPAL] [refused] METHOD PATH [JSON] [-> NAME=FIELD] [~ FIELD…]`
//!
//! The JSON is the body, or the headers of a `GET`. `->` names a field of the answer, for which later lines write
//! `<NAME>`. The fields after `~` are prose, or depend on the day. The principal `nobody` has no token.

use std::collections::BTreeMap;

use serde_json::value::RawValue;

use super::OWNER;
use crate::support::*;

/// The ids and tokens that a release gave out, by the names that the story gives them.
pub type Names = BTreeMap<String, String>;

/// The lines that are neither empty nor comments.
pub fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter(|line| !line.is_empty() && !line.starts_with('#'))
}

/// With a token that is valid at any time at which a release is recorded.
pub fn principal(server: &Server, sub: &str) -> User {
    let claims = json!({"sub": sub, "scope": "admin", "exp": 5_000_000_000_u64});
    let token = if sub == "nobody" { String::new() } else { sign(&claims, SECRET) };
    User { sub: sub.to_owned(), token, ..User::new(server) }
}

/// Makes the call, and returns the body of its answer.
pub fn send(server: &Server, line: &str, names: &mut Names) -> String {
    let line = names.iter().fold(line.to_owned(), |line, (name, value)| line.replace(&format!("<{name}>"), value));
    let (call, _) = split(&line, " ~ ");
    let (call, naming) = split(call, " -> ");
    let (sub, call) = call.strip_prefix("as ").map_or((OWNER, call), |rest| split(rest, " "));
    let (method, rest) = split(call.trim_start_matches("refused "), " ");
    let (path, fields) = split(rest, " ");
    let fields: Value = if fields.is_empty() { json!({}) } else { serde_json::from_str(fields).unwrap() };

    let user = principal(server, sub);
    let answer = if method == "GET" {
        let headers = fields.as_object().unwrap().iter();
        headers
            .fold(user.request(method, path), |call, (name, value)| call.header(name, value.as_str().unwrap()))
            .into()
    } else {
        user.rest(method, path, fields)
    };
    assert_eq!(answer.is_ok(), !call.starts_with("refused "), "{line}\n{} {}", answer.status, answer.text);
    if let Some((name, field)) = naming.split_once('=') {
        names.insert(name.to_owned(), answer.data()[field].as_str().unwrap().to_owned());
    }
    answer.text
}

/// An answer may gain fields, but may lose or change none. A message's wording is no promise.
pub fn assert_kept(line: &str, recorded: &str, found: &str) {
    let free: Vec<_> = split(line, " ~ ").1.split(' ').chain(["msg"]).collect();
    let leaves_found = leaves(found);
    for (path, wanted) in leaves(recorded) {
        let is_free = free.contains(&path.rsplit('.').next().unwrap());
        let is_kept = leaves_found.get(&path).is_some_and(|leaf| is_free || *leaf == wanted);
        assert!(is_kept, "{line}\n{path} was {wanted}\nrecorded {recorded}\n     got {found}");
    }
}

/// Every value by its path, as it is written, so that no number passes through a float.
fn leaves(json: &str) -> BTreeMap<String, String> {
    let (own, children): (_, BTreeMap<String, &RawValue>) = if let Ok(fields) = serde_json::from_str(json) {
        ("an object".to_owned(), fields)
    } else if let Ok(items) = serde_json::from_str::<Vec<&RawValue>>(json) {
        (format!("a list of {}", items.len()), (0..).map(|index: u32| index.to_string()).zip(items).collect())
    } else {
        (json.to_owned(), BTreeMap::new())
    };
    let below = children.into_iter().flat_map(|(name, child)| {
        leaves(child.get()).into_iter().map(move |(path, leaf)| (format!(".{name}{path}"), leaf))
    });
    below.chain([(String::new(), own)]).collect()
}

fn split<'a>(text: &'a str, mark: &str) -> (&'a str, &'a str) {
    text.split_once(mark).unwrap_or((text, ""))
}

#[test]
fn an_answer_may_only_gain_fields() {
    let recorded = r#"{"a":[{"n":999999999999999.999999999}],"b":null}"#;
    let is_kept = |found: &str| std::panic::catch_unwind(|| assert_kept("", recorded, found)).is_ok();
    assert!(is_kept(r#"{"a":[{"n":999999999999999.999999999,"new":1}],"b":null}"#));
    assert!(!is_kept(r#"{"a":[{"n":999999999999999.999999998}],"b":null}"#));
    assert!(!is_kept(r#"{"a":[{"n":999999999999999.999999999},{}],"b":null}"#));
    assert!(!is_kept(r#"{"a":[{"n":999999999999999.999999999}]}"#));
}
