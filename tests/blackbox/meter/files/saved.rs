//! Files as programs save them, and as people join them.

use super::*;

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes).collect()
}

#[test]
fn joined_files_load_as_their_parts_do() {
    let me = EMBEDDED.user();
    let (first, second) = (r#"{"model": "a", "units": 1}"#, r#"{"units": 2, "model": "b"}"#);
    for (one, other) in [
        ("model,units\na,1\n".to_owned(), "Units,Model\n2,b\n".to_owned()),
        ("\u{feff}\"model\",\"units\"\r\na,1\r\n".into(), "\u{feff}\"units\",\"model\"\r\n2,b\r\n".into()),
        ("sep=;\nUsage in March\nmodel;units\na;1\n".into(), "sep=;\nUsage in April\n\nmodel;units\nb;2\n".into()),
        (format!("\u{feff}{first}\n"), format!("\u{feff}{second}\n")),
        (format!("\u{feff}{first}"), format!("\u{feff}{second}")),
        (format!("\u{feff}[{first}]"), format!("\u{feff}[\n{second}\n]\n")),
        (first.replace('{', "{\n"), second.replace('{', "{\n")),
    ] {
        let metric = me.metric(json!({"dimensions": ["model"]}));
        let joined = format!("{one}{other}");
        ingest_pipe(&me, &metric, joined.as_bytes()).prints(json!({"accepted": 2, "skipped": 0}));
        for part in [one, other] {
            ingest_file(&me, &metric, part.as_bytes(), "").prints(json!({"accepted": 0, "duplicates": 1}));
        }
        assert_groups(&me, &metric, "model", &[("b", 2.0), ("a", 1.0)]);
    }
}

#[test]
fn a_mark_before_a_row_is_no_part_of_it_and_a_header_is_no_event() {
    let me = EMBEDDED.user();
    let metric = me.metric(json!({"aggregation": "count", "dimensions": ["model"]}));
    let text = "model,note\na,x\n\u{feff}a,y\n\u{feff}\n\u{feff}\"a\",z\nmodel,note\n";
    ingest_file(&me, &metric, text.as_bytes(), "").prints(json!({"accepted": 3}));
    assert_groups(&me, &metric, "model", &[("a", 3.0)]);
}

#[test]
fn no_row_is_read_under_another_files_header() {
    let me = EMBEDDED.user();
    for (text, fault) in [
        ("id,job,units\n7,a,1\nunits,day,id\n5,b,8\n", "line 3: this is the header of a file with other columns"),
        ("id,units\n7,1\n8,2units,id\n5,9\n", "line 3: a header follows this row"),
        ("Usage\nid,units\n7,1\nEnd\n", "line 4: rejected_invalid"),
    ] {
        let metric = me.metric(json!({}));
        ingest_file(&me, &metric, text.as_bytes(), "").fails(1, fault);
        assert_total(&me, &metric, 1.0);
    }
}

#[test]
fn text_in_any_encoding_holds_the_same_events() {
    let me = EMBEDDED.user();
    let metric = me.metric(json!({"dimensions": ["city"]}));
    let csv = "city\tunits\r\nOrléans\t1\r\n";
    ingest_file(&me, &metric, csv.as_bytes(), "").prints(json!({"accepted": 1}));
    for text in [csv, r#"{"city": "Orléans", "units": 1}"#, r#"[{"city": "Orléans", "units": 1}]"#] {
        let marked = format!("\u{feff}{text}");
        for (bytes, options) in [
            (utf16(&marked, u16::to_le_bytes), ""),
            (utf16(&marked, u16::to_be_bytes), ""),
            (utf16(text, u16::to_le_bytes), "--encoding utf-16le"),
            (text.chars().map(|letter| letter as u8).collect(), "--encoding windows-1252"),
            (gzip(&marked), "--encoding latin1"),
        ] {
            ingest_file(&me, &metric, &bytes, options).prints(json!({"accepted": 0, "duplicates": 1}));
        }
    }
    ingest_file(&me, &metric, b"city,units\nOrl\xe9ans,1\n", "--encoding utf-8").fails(1, "not UTF-8");
    ingest_file(&me, &metric, csv.as_bytes(), "--encoding klingon").fails(2, "windows-1252");
    ingest_file(&me, &metric, b"PK\x03\x04\x14\0", "").fails(1, "workbook");
    assert_groups(&me, &metric, "city", &[("Orléans", 1.0)]);
}

#[test]
fn times_and_numbers_in_other_forms_are_the_same_events() {
    let me = EMBEDDED.user();
    let metric = me.metric(json!({}));
    let load = |time: &str, thousands: &str, zero: &str| {
        ingest_file(&me, &metric, format!("timestamp;units\n{time};{thousands}\n{time};{zero}\n").as_bytes(), "")
    };
    load("2026-03-13T10:00:00.25Z", "1234.5", "0").prints(json!({"accepted": 2}));
    load("1773396000250", "1 234,5", "0E-999").prints(json!({"duplicates": 2}));
    load("1773396000250000", "1\u{a0}234.5", "0e+999").prints(json!({"duplicates": 2}));
    load("1773396000250000000", "1\u{202f}234,50", "0.0E-8").prints(json!({"duplicates": 2}));
}

#[test]
fn a_spreadsheets_booleans_are_true_and_false() {
    let me = EMBEDDED.user();
    let metric = me.metric(json!({"dimensions": ["cached"]}));
    ingest_file(&me, &metric, b"cached,units\nTRUE,8\ntrue,16\nFalse,4\nTRUEST,2\n", "").prints(json!({"accepted": 4}));
    ingest_file(&me, &metric, br#"{"cached": "TRUE", "units": 1}"#, "").prints(json!({"accepted": 1}));
    for (key, flag, units) in [("as exported", "false", 0.5), ("saved again", "FALSE", 32.0)] {
        let export =
            format!("{EXPORT_HEADER},dimensions.cached\n,{},{key},2026-03-13,{units},{flag},{flag},TRUE", me.sub);
        ingest_file(&me, &metric, export.as_bytes(), "").prints(json!({"accepted": 1}));
    }
    assert_groups(&me, &metric, "cached", &[("true", 56.0), ("false", 4.0), ("TRUEST", 2.0), ("TRUE", 1.5)]);
}

#[test]
fn a_number_that_is_not_finite_is_refused_by_name_only_where_it_is_used() {
    let me = EMBEDDED.user();
    let rows =
        [r#"{"units": 3, "ms": [NaN, -Infinity], "note": "\" NaN"}"#, r#"{"units": NaN}"#, r#"{"units": Infinity}"#];
    for text in [rows.join("\n"), format!("[{}]", rows.join(",\n"))] {
        let metric = me.metric(json!({}));
        let ran = ingest_file(&me, &metric, text.as_bytes(), "");
        ran.fails(1, "line 2: rejected_invalid: units \"NaN\" is not a number");
        ran.fails(1, "line 3: rejected_invalid: units \"Infinity\" is not a number");
        assert_total(&me, &metric, 3.0);
    }
}

#[test]
fn a_row_of_totals_is_refused_as_one_whatever_else_it_lacks() {
    let me = EMBEDDED.user();
    let mine = &me.sub;
    let dated = "timestamp,units\n2026-03-13,4\n2026-03-14,6\n";
    for (text, line) in [
        ("job,units\na,1\nb,2\nc,3\nsum,4\nTotal:,10\n".to_owned(), 6),
        ("units,job\n10,a\n10,Grand Total\n".into(), 3),
        ("job,units\na,3.3\nb,6.7\nTotal,10.000000000000002\n".into(), 4),
        ("job,units\na,4\nTotal,4\njob,units\nb,6\nTotal,6\n".into(), 6),
        ("idempotency_key,units\na,4\nb,6\nTotal,10\n".into(), 4),
        (format!("user_id,units\n{mine},4\n{mine},6\nTOTAL,10\n"), 4),
        (format!("job,user_id,units\na,{mine},4\nb,{mine},6\nTotal,,10\n"), 4),
        ("job,note,units\na,,10\nTotal,10\n".into(), 3),
        (format!("{dated}Total,10\n"), 4),
        (format!("{dated}Total,11\n"), 4),
        (format!("{dated},10\n"), 4),
        (r#"{"timestamp": "2026-03-13", "units": 10}|{"units": 10, "timestamp": "Total"}"#.replace('|', "\n"), 2),
        (format!(r#"[{{"user_id": "{mine}", "units": 10}}, {{"user_id": null, "job": "total", "units": 10}}]"#), 1),
    ] {
        let metric = me.metric(json!({}));
        let ran = ingest_file(&me, &metric, text.as_bytes(), "");
        let said = ran.stderr.lines().find(|said| said.starts_with(&format!("line {line}: rejected_invalid")));
        assert!(said.is_some_and(|said| said.contains("row of totals") || said.contains("the total of")), "{ran:?}");
        assert_total(&me, &metric, 10.0);
    }
    for usage in ["kind,units\ntotal,5\ntotal,5\ntotal,10\n", "job,units,idempotency_key\na,5,1\nb,5,2\nTotal,10,3\n"] {
        ingest_file(&me, &me.metric(json!({})), usage.as_bytes(), "").prints(json!({"accepted": 3}));
    }
}

#[test]
fn an_id_that_is_missing_or_mangled_is_refused_by_line() {
    let me = EMBEDDED.user().with_scope("meter:delegate");
    let metric = me.metric(json!({}));
    for id in ["NULL", "\\N", "NaN", "#N/A", "1.23457E+11", "1,23457E+11"] {
        for field in ["user_id", "idempotency_key"] {
            for text in [format!("{field};units\n{id};1\n"), format!("\n{}", json!({field: id, "units": 1}))] {
                let ran = ingest_file(&me, &metric, text.as_bytes(), "--user bob");
                ran.fails(1, &format!("line 2: rejected_invalid: its {field} "));
            }
        }
    }
    ingest_file(&me, &metric, br#"{"user_id": NaN, "units": 1}"#, "").fails(1, "missing value");
    ingest_file(&me, &metric, b"user_id,units\n1001.0,1\nNan,4\n12e34,2\n", "").fails(1, "line 2: ");
    let entries = json!([{"key": "Nan", "value": 4}, {"key": "12e34", "value": 2}]);
    me.meter("top", &metric, json!({})).has(json!({"entries": entries}));
}
