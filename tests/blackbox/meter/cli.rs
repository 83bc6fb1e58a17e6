use super::*;

#[test]
fn each_meter_verb_works() {
    let (me, name) = (EMBEDDED.user().with_scope("admin"), unique("m"));
    let snug = |line: &str| EMBEDDED.cli(&me, &format!("meter {line} --metric {name}"));
    snug("create-metric --window prepaid --soft-limit 1 --hard-limit 100000000000000.000000001 --dimension model --price 2 --tier pro=5/9").prints(json!({}));
    let updated = snug("update-metric --soft-limit none --currency EUR --tier free=1");
    updated
        .prints(json!({"quota": {"soft_limit": null, "tiers": {"pro": {"hard_limit": 9}, "free": {"hard_limit": 1}}}, "price": {"per_unit": 2}}));
    assert!(updated.stdout.contains("100000000000000.000000001"));
    snug("set-user --user a/b --tier pro").prints(json!({"tier": "pro"}));
    snug("grant --user a/b --units 1 --idempotency-key g").prints(json!({"total_granted": 1}));
    snug("ingest --user a/b --units 11 --idempotency-key k").prints(json!({"rejected": 1}));
    snug("ingest --units -1 --idempotency-key k").fails(1, "rejected_invalid");
    snug("ingest --units 8 --idempotency-key k --dimension model=a").prints(json!({"accepted": 1}));
    let id = snug("reserve --units 5 --ttl 60").prints(json!({}))["reservation_id"].clone();
    snug(&format!("commit --reservation-id {id} --actual-units 2 --record-usage --dimension model=b"))
        .prints(json!({"released_units": 3}));
    assert_eq!(snug("top --by model -o table").stdout, format!("a  8  {}\nb  2  {}\n", "█".repeat(40), "█".repeat(10)));
    assert!(snug("usage --group-by model -o table").stdout.ends_with("█\n\nTotal: 10\n"));
    snug("void --idempotency-key k -f").prints(json!({"voided": true}));
    snug("check").prints(json!({"current_usage": 2}));
    snug("alarms --all-users").prints(json!({"count": 1}));
    assert!(snug("report --format csv").stdout.ends_with(",2,4,EUR\n"));
    snug("list-users").prints(json!({"total": 1}));
    snug("delete-user --user a/b -f").prints(json!({"deleted": true}));
    snug("get-user --user a/b").fails(1, "not_found");
    snug("delete-metric -f").fails(1, "--with-usage");
    snug("delete-metric --with-usage -f").prints(json!({"deleted": true}));
    snug("get-metric").fails(1, "metric_not_found");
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
        (b"Usage in March,\nunits,model\n1,a\n", 1, "--skip-lines"),
        (b"units,model\n1,caf\xe9\n", 2, "UTF-8"),
        (b"\xff\xfeu\0n\0", 1, "UTF-8"),
        (b"units,note\n1,\"open\n2,b\n", 2, "never closed"),
        (b"units,Units\n1,2\n", 2, "rename"),
        (b"[{\"units\": 1}]", 1, "jq"),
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
    assert_eq!(ran.stderr, "ignoring the column \"note\"\n");
}

#[test]
fn a_metric_that_does_not_exist_is_asked_for_once() {
    let (me, path) = (EMBEDDED.user(), EMBEDDED.deployment.dir.path().join(unique("file")));
    me.assign(100, json!({}));
    std::fs::write(&path, format!("metric,units\n{}", "absent,1\n".repeat(50))).unwrap();
    let ran = EMBEDDED.cli(&me, &format!("meter ingest --file {}", path.display()));
    assert_eq!((ran.code, ran.stderr.matches("metric_not_found").count()), (1, 50), "{ran:?}");
    assert_eq!(me.get("/api/v1/rate-limits/me").body["remaining"], 99);
}
