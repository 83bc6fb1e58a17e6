//! Parses YAML within bounds on its depth and its aliases, and keeps decimals as they were written.

use std::collections::HashSet;

use serde_json::Value;
use serde_saphyr::budget::BudgetBreach;
use serde_saphyr::granit_parser::ErrorKind;
use serde_saphyr::path_map::{PathKey, PathMap};
use serde_saphyr::{
    Error, ExternalMessageSource, MessageFormatter, NonFiniteFloatPolicy, Options, UserMessageFormatter,
};

const MAX_DEPTH: usize = 64;
/// What all aliases together may repeat.
const MAX_ALIASED_VALUES: usize = 500_000;
const MAX_ALIASED_BYTES: usize = 16 << 20;
const QUOTES: [char; 2] = ['"', '\''];

pub struct Fault {
    pub line: usize,
    pub message: String,
}

pub struct Parsed {
    pub value: Value,
    pub places: PathMap,
    /// Where a string in `value` was written as a number.
    pub decimals: HashSet<PathKey>,
}

pub fn parse(text: &str) -> Result<Parsed, Fault> {
    let parsed = serde_saphyr::with_deserializer_from_str_with_options(text, options(text), |yaml| {
        yaml.deserialize_with_path_map()
    });
    let (mut value, places) = parsed.map_err(|error| explain(text, &error))?;
    let mut decimals = HashSet::new();
    restore_decimals(&mut value, PathKey::new(), &mut |path| {
        let span = places.locations_exact(&path)?.defined_location.span();
        let written = text.get(span.byte_offset()? as usize..)?.get(..span.byte_len()? as usize)?.trim();
        decimals.extend(Some(path).filter(|_| !written.starts_with(QUOTES)));
        Some(written.trim_matches(QUOTES))
    });
    Ok(Parsed { value, places, decimals })
}

fn options(text: &str) -> Options {
    serde_saphyr::options! {
        // The file's size bounds what is written out in it, so only depth and aliases need a budget.
        budget: serde_saphyr::budget! {
            max_depth: MAX_DEPTH,
            max_total_scalar_bytes: text.len() + MAX_ALIASED_BYTES,
            max_events: usize::MAX,
            max_nodes: usize::MAX,
            max_aliases: usize::MAX,
            max_anchors: usize::MAX,
            max_merge_keys: usize::MAX,
            enforce_alias_anchor_ratio: false,
        },
        // A list or a map is two events.
        alias_limits: serde_saphyr::alias_limits! { max_total_replayed_events: 2 * MAX_ALIASED_VALUES },
        // `no`, `010` and `1_000` are text.
        strict_booleans: true,
        leading_zero_numbers_as_strings: true,
        allow_numeric_underscores: false,
        lowercase_radix_prefixes_only: true,
        non_finite_float_policy: NonFiniteFloatPolicy::AsString,
        reject_unsupported_tags: true,
        with_snippet: false,
    }
}

fn explain(text: &str, error: &Error) -> Fault {
    let line = error.location().map_or(1, |place| place.line() as usize);
    let too_deep = format!("lists and maps are nested deeper than the limit of {MAX_DEPTH}");
    let message = match error.original_error() {
        Error::ExternalMessage { source, msg, .. } if let ExternalMessageSource::Parser(syntax) = &**source => {
            match syntax.kind() {
                ErrorKind::RecursionLimitExceeded => too_deep,
                ErrorKind::UnclosedFlowCollection { open: '[' } => format!("{msg}; expected ',' or ']'"),
                _ => msg.clone(),
            }
        }
        Error::Budget { breach: BudgetBreach::Depth { .. }, .. } => too_deep,
        Error::Budget { .. } | Error::AliasReplayLimitExceeded { .. } => format!(
            "aliases repeat more than the limit of {MAX_ALIASED_VALUES} values or {} MiB of text",
            MAX_ALIASED_BYTES >> 20
        ),
        Error::UnknownAnchor { location } | Error::RecursiveReferencesRequireWeakTypes { location } => {
            let rest = text.chars().skip(location.span().offset() as usize);
            let alias: String = rest.take_while(|letter| !" \n,]}".contains(*letter)).collect();
            format!("the alias {alias} must come after the whole of its anchor's value")
        }
        other => UserMessageFormatter.format_message(other).into(),
    };
    Fault { line, message }
}

/// Replaces each float, which has lost digits, with its text.
fn restore_decimals<'a>(value: &mut Value, path: PathKey, text_at: &mut impl FnMut(PathKey) -> Option<&'a str>) {
    match value {
        Value::Object(fields) => {
            fields.iter_mut().for_each(|(name, field)| restore_decimals(field, path.clone().join_key(name), text_at));
        }
        Value::Array(items) => {
            (0..).zip(items).for_each(|(index, item)| restore_decimals(item, path.clone().join_index(index), text_at));
        }
        // The parser gives `1e999` as ".inf".
        _ if value.is_f64() || matches!(value.as_str(), Some(".inf" | "-.inf" | ".nan")) => {
            *value = text_at(path).expect("each value has its place").into();
        }
        _ => {}
    }
}

#[test]
fn a_decimal_keeps_every_digit_wherever_it_is() {
    let decimals = ["123456789012345678.123456789", "0.000000000000000001", "4.10", "-.5", "1e-7", "1e999", ".inf"];
    for decimal in decimals.into_iter().chain(["1_000", "010"]) {
        for written in [decimal.to_owned(), format!("'{decimal}'"), format!("\"{decimal}\"")] {
            let text = format!("é: &a {written} # 1.5\nb: [*a, &b {{c: {written}, 0.10: 5}}]\nd: {{<<: *b}}");
            let map = serde_json::json!({"c": decimal, "0.10": 5});
            let wanted = serde_json::json!({"é": decimal, "b": [decimal, map], "d": map});
            assert_eq!(parse(&text).ok().map(|parsed| parsed.value), Some(wanted), "{written}");
        }
    }
}

#[test]
fn an_alias_repeats_the_latest_anchor_of_its_name() {
    let parsed = parse("[&a 1.10, *a, &a 2.20, &b 3.30, *a, *b]").ok().map(|parsed| parsed.value);
    assert_eq!(parsed, Some(serde_json::json!(["1.10", "1.10", "2.20", "3.30", "2.20", "3.30"])));
}

#[test]
fn a_merged_decimal_gives_way_to_the_maps_own_and_to_an_earlier_merge() {
    let text = "[&a {x: 1.10}, &b {<<: *a, x: 2.20}, {x: 3.30, <<: *a}, {<<: [*b, *a]}]";
    let wanted = ["1.10", "2.20", "3.30", "2.20"].map(|x| serde_json::json!({ "x": x }));
    assert_eq!(parse(text).ok().map(|parsed| parsed.value), Some(wanted.into_iter().collect()));
}
