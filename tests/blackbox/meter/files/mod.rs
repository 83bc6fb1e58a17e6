//! `snug meter ingest --file`.

mod columns;
mod saved;

use std::io::Write;
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::Stdio;

use flate2::Compression;
use flate2::write::GzEncoder;

use super::*;

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

/// Through a socket, as Node.js makes for a pipe.
fn ingest_pipe(me: &User, metric: &str, bytes: &[u8]) -> Ran {
    let url = format!("http://127.0.0.1:{}", me.http);
    let mut command = EMBEDDED.deployment.command(&[("SNUG_API_URL", &url), ("SNUG_API_TOKEN", &me.token)]);
    command.args(["meter", "ingest", "--metric", metric, "--file", "-"]);
    let (mut input, stdin) = UnixStream::pair().unwrap();
    let child = command.stdin(OwnedFd::from(stdin)).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(command);
    std::thread::scope(|scope| {
        // It stops reading when it refuses the input.
        scope.spawn(move || input.write_all(bytes).and_then(|()| input.shutdown(Shutdown::Write)).ok());
        child.wait_with_output().unwrap().into()
    })
}

#[track_caller]
fn assert_groups(me: &User, metric: &str, by: &str, wanted: &[(&str, f64)]) {
    let entries: Vec<_> = wanted.iter().map(|(key, value)| json!({"key": key, "value": value})).collect();
    me.meter("top", metric, json!({"by": by, "from": "2020-01-01"})).has(json!({"entries": entries}));
}

#[track_caller]
fn assert_total(me: &User, metric: &str, total: f64) {
    me.meter("usage", metric, json!({"from": "2020-01-01"})).has(json!({"total": total}));
}

fn ingest_file(me: &User, metric: &str, bytes: &[u8], options: &str) -> Ran {
    let path = EMBEDDED.deployment.dir.path().join(unique("file"));
    std::fs::write(&path, bytes).unwrap();
    EMBEDDED.cli(me, &format!("meter ingest --metric {metric} --file {} {options}", path.display()))
}

#[test]
fn a_file_as_people_save_it_holds_the_same_events_as_the_clean_one() {
    let me = EMBEDDED.user();
    let metric = me.metric(json!({"dimensions": ["model"]}));
    let clean =
        "timestamp,units,model\n2026-03-13T10:00:00Z,1000,a\n2026-03-13T10:00:00Z,1000,a\n2026-03-14T10:00:00Z,0.5,\n";
    ingest_file(&me, &metric, clean.as_bytes(), "").prints(json!({"accepted": 3}));
    let line = r#"{"Timestamp": 1773396000, "units": 1e3, "dimensions": {"model": "a"}}"#;
    for (text, options) in [
        (format!("\u{feff}{}", clean.replace('\n', "\r\n")), ""),
        (clean.replace(',', "\t").replace('\n', "\r"), ""),
        (
            clean
                .replace(',', " ; ")
                .replace("timestamp", "\n;;\n TimeStamp")
                .replace(":00Z", "")
                .replace('\n', "\n\n;;\n")
                .replace("3T", "3 "),
            "",
        ),
        (
            clean.replace("units", "Tokens Used").replace("1000", "\"1,000\""),
            "--column 'units=tokens used' --decimal-mark point",
        ),
        (format!("Usage, March\nAcme,,\n\n{}", clean.replace("2026-03-13T10:00:00Z", "13 Mar 2026 10:00")), ""),
        (format!("\u{feff}sep=|\r\n{}", clean.replace(',', "|").replace('T', " ").replace('Z', " +0000 UTC")), ""),
        (format!("[\n{line}, {line},\n{{\"timestamp\": \"March 14, 2026 10:00 AM\",\n\"units\": 0.5}}]"), ""),
        (format!("{line}\r{line}\r{{\"timestamp\": \"2026-03-14 10:00\", \"units\": 0.5}}\r"), ""),
        (format!("Usage in March\n{}", clean.replace("10:00:00Z", "11:00")), "--skip-lines 1 --timezone Europe/Paris"),
        (
            format!(
                "\u{feff}{line}\r\n\r\n{line}\r\n{{\"timestamp\": \"2026-03-14 10:00\", \"units\": \"0.50\", \"model\": null}}"
            ),
            "",
        ),
    ] {
        ingest_file(&me, &metric, text.as_bytes(), options).prints(json!({"accepted": 0, "duplicates": 3}));
    }
    me.meter("usage", &metric, json!({"from": "2026-03-01"})).has(json!({"total": 2000.5}));
}

#[test]
fn what_is_ambiguous_is_refused_with_its_line_and_the_way_out() {
    let me = EMBEDDED.user();
    let metric = me.metric(json!({"dimensions": ["model"]}));
    for (bytes, line, way_out) in [
        (&b"units,model\n\n\"1,000\",a\n"[..], 3, "--decimal-mark"),
        (b"\r\nunits;model\r\n\r\n1.000;a\r\n", 4, "--decimal-mark"),
        (b"units,model\n1,000,a", 2, "quote"),
        (b"timestamp,units\r\n03/04/2026,1\r\n", 2, "--time-format"),
        (b"timestamp,units\n,1\n", 2, "empty"),
        (b"Units, March\nunits,model\n1,a\n", 1, "--skip-lines"),
        (b"n,kind\n1,a\n\nunits,model\n1,a\n", 1, "--skip-lines"),
        (b"Usage\ntokens,model\n1,a\n", 2, "--column units="),
        (b"Usage\n{\"units\": 1}", 2, "--skip-lines 1"),
        (b"timestamp,units\r\r1.7734E+12,1\r", 3, "rounded"),
        (b"timestamp,units\n13-Mar-26,1\n", 2, "--time-format"),
        (b"sep=;\nunits\n1.000\n", 3, "--decimal-mark"),
        (b"units,model\n1,caf\xe9\n", 2, "--encoding"),
        (b"\xef\xbb\xbfunits,model\n1,caf\xe9\n", 2, "--encoding"),
        (b"{\"units\": 1, \"model\": \"caf\xe9\"}", 1, "--encoding"),
        (b"[{\"units\": 1, \"model\": \"caf\xe9\"}]", 1, "--encoding"),
        (b"u\0n\0", 1, "--encoding"),
        (b"{\0}\0", 1, "--encoding"),
        (b"units,model\n(2 rows)\n", 2, "a note"),
        (b"units,model,dimensions.model\n1,a,b\n", 2, "two columns"),
        (b"{\"units\": 1, \"dimensions\": {\"user_id\": \"ada\"}}", 1, "among its dimensions"),
        (b"units,note\n1,\"open\n2,b\n", 2, "never closed"),
        (b"units,Units\n1,2\n", 2, "rename"),
        (b"{\"units\": 1,\n\"model\": \"a\"}", 1, "jq"),
        (b"{\"units\": 1,}", 1, "trailing comma"),
        (b"{\"units\": 1},", 1, "\",\" is not a JSON object"),
        (b"[\n// {\"units\": 1}\n]", 2, "is not a JSON object"),
        (b"[\n{\"units\": 1,}]", 2, "trailing comma"),
        (b"\n[\n  {\"units\":\n \"x\"},\n  {\"units\":\n \"1,5\"}]", 5, "--decimal-mark"),
        (b"[{\"units\": 1},\n{\"units\": 2", 2, "cut short"),
        (b"[{\"units\": 1},\n", 1, "cut short"),
    ] {
        let ran = ingest_file(&me, &metric, bytes, "");
        ran.fails(1, &format!("line {line}: "));
        ran.fails(1, way_out);
    }
    me.meter("usage", &metric, json!({"from": "2020-01-01"})).has(json!({"total": 0}));
}

#[test]
fn a_long_file_waits_out_the_platform_limit_and_names_what_it_ignores() {
    let me = EMBEDDED.user();
    let (metric, custom) =
        (me.metric(json!({})), json!({"endpoint": "/api/v1/meter/events", "max_requests": 1, "window_seconds": 1}));
    me.assign(100, json!({"custom_limits": [custom]}));
    let ran = ingest_file(&me, &metric, format!("units,Note\n{}", "1,x\n".repeat(1500)).as_bytes(), "");
    ran.prints(json!({"accepted": 1500}));
    let notes: Vec<_> = ran.stderr.lines().collect();
    assert_eq!((notes[0], notes.len()), ("ignoring the column \"note\"", 2));
    assert!(notes[1].contains("made of \"note\", \"units\", and"), "{ran:?}");
}

#[test]
fn a_metric_that_does_not_exist_is_asked_for_once() {
    let me = EMBEDDED.user();
    let path = EMBEDDED.deployment.dir.path().join(unique("file"));
    me.assign(100, json!({}));
    std::fs::write(&path, format!("metric,units\n{}", "absent,1\n".repeat(50))).unwrap();
    let ran = EMBEDDED.cli(&me, &format!("meter ingest --file {}", path.display()));
    assert_eq!((ran.code, ran.stderr.matches("metric_not_found").count()), (1, 50), "{ran:?}");
    assert_eq!(me.get("/api/v1/rate-limits/me").body["remaining"], 99);
}

#[test]
fn compressed_files_and_pipes_are_read_and_a_cut_one_loses_nothing() {
    let me = EMBEDDED.user();
    let metric = me.metric(json!({}));
    let joined = [gzip("units\n1\n2"), gzip("0\n300\n")].concat();
    let cut = &joined[..gzip("units\n1\n2").len() + 5];
    ingest_file(&me, &metric, cut, "").fails(1, "cut short");
    ingest_pipe(&me, &metric, &joined).prints(json!({"rejected": 0}));
    ingest_file(&me, &metric, &joined, "").prints(json!({"duplicates": 3}));
    assert_total(&me, &metric, 321.0);
}

#[test]
fn an_array_on_one_line_can_be_longer_than_a_row() {
    let me = EMBEDDED.user();
    let metric = me.metric(json!({}));
    let array = json!(vec![json!({"units": 1, "note": "x".repeat(30_000)}); 50]).to_string();
    ingest_file(&me, &metric, array.as_bytes(), "").prints(json!({"accepted": 50}));
    ingest_file(&me, &metric, b"[]", "").prints(json!({"accepted": 0}));
}

#[test]
fn a_row_that_is_too_long_or_too_deep_is_refused() {
    let me = EMBEDDED.user();
    let metric = me.metric(json!({}));
    let long = "x".repeat(2 << 20);
    for (text, fault) in [
        (format!("units,note\n1,{long}"), "1 MiB"),
        (format!("\n{{\"units\": 1, \"note\": \"{long}\"}}"), "1 MiB"),
        (format!("[\n{{\"units\": 1, \"note\": \"{long}\"}}]"), "1 MiB"),
        (format!("\n{{\"units\": 1, \"note\": {}{}}}", "[".repeat(100_000), "]".repeat(100_000)), "deep"),
    ] {
        let ran = ingest_file(&me, &metric, text.as_bytes(), "");
        ran.fails(1, "line 2: ");
        ran.fails(1, fault);
    }
    assert_total(&me, &metric, 0.0);
}

#[test]
fn nested_keys_are_columns_and_one_that_matches_nothing_sends_nothing() {
    let me = EMBEDDED.user();
    let metric = me.metric(json!({"dimensions": ["model"]}));
    let log = br#"{"event": "started"}
        {"Usage": {"total": 1}}
        {"usage": {"total": 12}, "calls": [{"model.name": "a"}]}"#;
    for (options, fault) in [
        ("", "--column units="),
        ("--column units=usage.totl", "\"usage.totl\""),
        ("--column units=usage.total --column model=calls.1.model.name", "\"calls.1.model.name\""),
        ("--column units=usage.total --column modle=event", "neither a field nor a dimension"),
        ("--column units=usage.total --key-column id", "\"id\""),
    ] {
        ingest_file(&me, &metric, log, options).fails(1, fault);
    }
    assert_total(&me, &metric, 0.0);
    let ran = ingest_file(&me, &metric, log, "--column units=usage.total --column model=calls.0.model.name");
    ran.prints(json!({"accepted": 2, "skipped": 1}));
    assert!(ran.stderr.starts_with("line 1: skipped") && !ran.stderr.contains("ignoring"), "{ran:?}");
    me.meter("top", &metric, json!({"by": "model"})).has(json!({"entries": [{"key": "a", "value": 12}, {"value": 1}]}));
}

#[test]
fn a_row_without_units_is_skipped_only_if_it_needs_them() {
    let me = EMBEDDED.user();
    let file = b"timestamp,units\n2026-03-13,\n2026-03-13,0\n";
    let ran = ingest_file(&me, &me.metric(json!({})), file, "");
    ran.prints(json!({"accepted": 1, "skipped": 1}));
    assert!(ran.stderr.starts_with("line 2: skipped"), "{ran:?}");
    ingest_file(&me, &me.metric(json!({"aggregation": "count"})), file, "")
        .prints(json!({"accepted": 2, "skipped": 0}));
}

#[test]
fn a_row_with_no_user_is_never_the_callers_where_others_have_one() {
    let me = EMBEDDED.user().with_scope("meter:delegate");
    let metric = me.metric(json!({}));
    let ada = r#"{"user_id": "ada", "units": 1}"#;
    let many = "{\"units\": 5}\n".repeat(1100);
    for text in [
        "user_id,units\n ,5\nada,1\n".to_owned(),
        format!("{ada}\n{{\"user_id\": null, \"units\": 5}}"),
        format!("[{{\"User ID\": \"\", \"units\": 5}}, {ada}]"),
        format!("{many}{ada}"),
    ] {
        ingest_file(&me, &metric, text.as_bytes(), "").fails(1, "--user");
    }
    ingest_pipe(&me, &metric, format!("{{\"units\": 5}}\n{ada}").as_bytes()).fails(1, "line 1: ");
    ingest_file(&me, &metric, b"{\"units\": 5}\n{\"by\": {\"id\": \"ada\"}}", "--column user_id=by.id")
        .fails(1, "--user");
    let more_than_memory_keeps = format!("{{\"units\": 5}}\n{}{ada}", format!("{}\n", " ".repeat(1 << 19)).repeat(33));
    ingest_pipe(&me, &metric, more_than_memory_keeps.as_bytes())
        .fails(1, "line 1: rejected_invalid: its user_id is empty");
    assert_total(&me, &metric, 0.0);

    ingest_file(&me, &metric, format!("{{\"units\": 5}}\n{ada}").as_bytes(), "--user bob")
        .prints(json!({"accepted": 1}));
    let entries = json!([{"key": "bob", "value": 5}, {"key": "ada", "value": 1}]);
    me.meter("top", &metric, json!({})).has(json!({"entries": entries}));
}

#[test]
fn key_columns_choose_what_makes_a_row_the_same() {
    let me = EMBEDDED.user();
    let metric = me.metric(json!({}));
    let ran = ingest_file(&me, &metric, b"id,units,status\na,1,open\na,1,open\nb,2,open\n", "--key-column ID units");
    ran.prints(json!({"accepted": 3}));
    assert!(ran.stderr.contains("made of \"id\", \"units\", and"), "{ran:?}");
    let later = b"status,units,id\npaid,1.0,a\npaid,1,a\npaid,2,b\npaid,2,c\n";
    ingest_file(&me, &metric, later, "--key-column units --key-column id")
        .prints(json!({"accepted": 1, "duplicates": 3}));
    ingest_file(&me, &metric, b"id,units\n,1\n", "--key-column id").fails(1, "line 2: ");
}

/// The keys are those that earlier releases made for these files.
#[test]
fn rows_get_the_keys_that_they_always_got() {
    let me = EMBEDDED.user();
    let twin = "2026-03-13 10:00:00.25;1e3; café ;\"a \"\"b\"\"\";x\n";
    let nested = r#"{"units": 2, "dimensions": {"model": "a", "Other": 1.0}, "usage": {"total": 2, "parts": [1, {"b": null}]}, "ok": true, "none": null}"#;
    for (text, options, keys) in [
        (
            format!("Timestamp;Units;Model;Request-ID;\n{twin}{twin}1773396000;0.50;;;\n").as_str(),
            "",
            &[
                "row-3f81587dcf46316d7e1a94d0dc7225d4-1",
                "row-3f81587dcf46316d7e1a94d0dc7225d4-2",
                "row-cbad584bf94ff356ad6b19e1d33d98b4-1",
            ][..],
        ),
        ("model,units\nTRUE,1\n", "", &["row-ed8adb3fa91a9dbf2b4190bd7573be62-1"]),
        (
            "model,units\na,1\n\u{feff}model,units\na,1\n\u{feff}b,2\n",
            "",
            &[
                "row-8557ffad855076475d7f76da67c4db44-1",
                "row-8557ffad855076475d7f76da67c4db44-2",
                "row-9bfffc72f181fcf490b393d2ff3518a1-1",
            ],
        ),
        (nested, "", &["row-671073facc02609483d969568133500c-1"]),
        (
            r#"{"meta": {"at": "2026-03-13 10:00", "model": "a"}}"#,
            "--column timestamp=meta.at --column model=meta.model",
            &["row-1f17255fcb29b158b6a0cda003e893d5-1"],
        ),
        (
            "n,dimensions.model\n3,a\n",
            "--column units=n --timestamp 2026-03-13 --dimension model=b",
            &["row-d6f58b3af0aa4ca8cec81cbb919eaacd-1"],
        ),
        (
            &format!("{EXPORT_HEADER},dimensions.model\n,,,2026-03-13T10:00:00Z,4,false,false,'=a\n"),
            &format!("--user {}", me.sub),
            &["row-dc18f560cba61d7f6908af023eefab42-1"],
        ),
    ] {
        let metric = me.metric(json!({"aggregation": "count", "dimensions": ["model"]}));
        ingest_file(&me, &metric, text.as_bytes(), options).prints(json!({"accepted": keys.len()}));
        let events = keys.iter().map(|key| json!({"metric": metric, "idempotency_key": key}));
        let body = json!({"events": events.collect::<Vec<_>>()});
        me.rest("POST", "/api/v1/meter/events", body).has(json!({"duplicates": keys.len()}));
    }
}

const EXPORT_HEADER: &str = "metric,user_id,idempotency_key,timestamp,units,allow_overage,voided";

#[test]
fn an_export_is_read_back_exactly() {
    let me = EMBEDDED.user().with_scope("meter:delegate");
    let dimensions = json!({"units": " =1", "User ID": "'a", "user-id": "b ", "a;b;c;d;e;f;g;h;i;j;k;l;m": "-"});
    let names: Vec<_> = dimensions.as_object().unwrap().keys().collect();
    for is_csv in [true, false] {
        let metric = me.metric(json!({"dimensions": names}));
        let event = json!({"metric": metric, "user_id": "+1 ", "idempotency_key": "'k", "units": 1.5,
            "timestamp": "2026-03-13T10:00:00Z", "allow_overage": false, "dimensions": dimensions});
        let text = if is_csv {
            let columns: String = names.iter().map(|name| format!(",dimensions.{name}")).collect();
            format!("{EXPORT_HEADER}{columns}\n{metric},'+1 ,''k,2026-03-13T10:00:00Z,1.5,false,false,' =1,''a,b ,'-\n")
        } else {
            merged(event.clone(), json!({"voided": false})).to_string()
        };
        let ran = ingest_file(&me, &metric, text.as_bytes(), "");
        ran.prints(json!({"accepted": 1}));
        assert_eq!(ran.stderr, "");
        me.rest("POST", "/api/v1/meter/events", json!({"events": [event]})).has(json!({"duplicates": 1}));
        for name in &names {
            let top = me.meter("top", &metric, json!({"user_id": "+1 ", "by": name, "from": "2026-03-01"}));
            top.has(json!({"entries": [{"key": dimensions[name], "value": 1.5}]}));
        }
    }
}
