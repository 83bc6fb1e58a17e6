//! Which column gives what.

use super::*;

const SPLIT: &str = "--split in:kind=input --split Out:kind=output";

#[test]
fn a_prefixed_column_is_a_dimension_though_a_field_has_its_name() {
    let me = EMBEDDED.user();
    let nested =
        json!({"units": 5, "dimensions": {"units": "kWh", "user_id": "ada", "timestamp": "night", "metric": "b"}});
    let prefixed =
        "units,dimensions.units,dimensions.user_id,dimensions.timestamp,dimensions.metric\n5,kWh,ada,night,b\n";
    for (text, options) in [
        (nested.to_string(), ""),
        (prefixed.to_owned(), ""),
        (prefixed.replacen("units", "n", 1), "--column units=n"),
        (prefixed.replace("dimensions.units", "unit"), "--column dimensions.units=unit"),
    ] {
        let metric = me.metric(json!({"dimensions": ["units", "user_id", "timestamp", "metric"]}));
        ingest_file(&me, &metric, text.as_bytes(), options).prints(json!({"accepted": 1}));
        let event = merged(nested.clone(), json!({"user_id": me.sub}));
        me.get(&format!("/api/v1/meter/metrics/{metric}/events")).has(json!({"events": [event]}));
    }
}

#[test]
fn a_call_that_takes_one_field_from_two_columns_is_wrong() {
    let me = EMBEDDED.user();
    let metric = me.metric(json!({"dimensions": ["kind"]}));
    for (options, status, fault) in [
        ("--column units=in --column Units=out", 2, "two columns"),
        ("--column units=in --column kind=in --column dimensions.kind=out", 2, "two columns"),
        ("--column units=in --split out:kind=output", 2, "both --column and --split"),
        ("--column kind=in --split out:kind=output", 2, "both --column and --split"),
        ("--split in:kind=input --split in:kind=output", 2, "two values"),
        ("--split in=input", 2, "prompt_tokens:kind=input"),
        ("--split in:kind=input --split owt:kind=output", 1, "\"owt\""),
        ("--split in:kynd=input", 1, "not a dimension"),
    ] {
        ingest_file(&me, &metric, b"in,out\n1,2\n", options).fails(status, fault);
    }
    assert_total(&me, &metric, 0.0);
}

#[test]
fn each_split_column_makes_an_event_with_a_key_of_its_own() {
    let me = EMBEDDED.user();
    let keyless = "id,in,out\na,7,7\nb,,3\nc,100,\nd,,\n";
    for (text, options) in [
        (keyless.to_owned(), ""),
        (keyless.to_owned(), "--key-column id"),
        (keyless.replace("id,", "idempotency_key,"), ""),
        (r#"[{"in": 7, "out": 7}, {"in": null, "out": 3}, {"in": 100}, {}]"#.to_owned(), ""),
    ] {
        let metric = me.metric(json!({"dimensions": ["kind"]}));
        let load = |splits: &str| ingest_file(&me, &metric, text.as_bytes(), &format!("{splits} {options}"));
        load("--split out:kind=output").prints(json!({"accepted": 2, "skipped": 2}));
        let ran = load(SPLIT);
        ran.prints(json!({"accepted": 2, "duplicates": 2, "skipped": 1}));
        assert!(!ran.stderr.contains("ignoring the column \"out\""), "{ran:?}");
        load(SPLIT).prints(json!({"accepted": 0, "duplicates": 4}));
        assert_groups(&me, &metric, "kind", &[("input", 107.0), ("output", 10.0)]);
    }
}

#[test]
fn a_split_makes_the_keys_that_a_load_for_each_column_makes() {
    let me = EMBEDDED.user();
    let metric = me.metric(json!({"dimensions": ["kind", "cached"]}));
    let file = b"in,out\n100,7\n";
    for options in ["units=in --dimension kind=input --dimension cached=no", "units=out --dimension kind=output"] {
        ingest_file(&me, &metric, file, &format!("--column {options}")).prints(json!({"accepted": 1}));
    }
    ingest_file(&me, &metric, file, &format!("{SPLIT} --split in:cached=no"))
        .prints(json!({"accepted": 0, "duplicates": 2}));
}

#[test]
fn a_split_row_with_one_fault_sends_none_of_its_events() {
    let me = EMBEDDED.user();
    let metric = me.metric(json!({"dimensions": ["kind"]}));
    let ran = ingest_file(&me, &metric, b"job,kind,in,out\na,,1,2\nTotal,,1,2\nb,,4,x\nc,,8,-1\nd,chat,16,\n", SPLIT);
    for fault in ["3: rejected_invalid: it is the total", "\"x\" is not a number", "negative", "its kind is \"chat\""] {
        ran.fails(1, fault);
    }
    assert_total(&me, &metric, 3.0);
}

#[test]
fn usage_that_a_used_key_keeps_out_is_an_error() {
    let me = EMBEDDED.user();
    let metric = me.metric(json!({}));
    let ran = ingest_file(&me, &metric, b"idempotency_key,units\na,1\na,1.0\na,2\nb,4\n", "");
    ran.fails(1, "line 4: duplicate, but");
    ran.fails(1, "1 row(s) above were not recorded");
    assert_total(&me, &metric, 5.0);
}
