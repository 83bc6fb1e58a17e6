//! What `admit` and `settle` save, and what a million customers' keys cost.

use std::time::Duration;

use snug_testkit::{Postgres, RedisServers};
use uuid::Uuid;

use crate::load::{Sample, Until};
use crate::report::Report;
use crate::report::Target::{self, AtLeast};
use crate::setup::Snug;
use crate::turns::in_short_turns;

const CUSTOMERS: u64 = 1000;
const FEW_KEYS: u64 = 100;
const MANY_KEYS: u64 = 1_000_000;
const KEYS_AT_ONCE: u64 = 100_000;
const VERIFY: &str = "/api/v1/keys/verify";
const WORST_CASE: &str = r#"[{"metric":"tokens","units":900,"dimensions":{"kind":"input"}},{"metric":"tokens","units":4000,"dimensions":{"kind":"output"}}]"#;
const USED: &str = r#"[{"metric":"tokens","units":900,"dimensions":{"kind":"input"}},{"metric":"tokens","units":300,"dimensions":{"kind":"output"}}]"#;

fn secret(number: u64) -> String {
    format!("snug_ck_{number:048}")
}

/// Gives each of that many customers a key, which was used just now. It then calls with a backend's key.
fn with_keys(mut snug: Snug, count: u64) -> Snug {
    let postgres = snug.deployment.postgres.as_ref().unwrap();
    for first in (0..count).step_by(KEYS_AT_ONCE as usize) {
        postgres.sql(&format!(
            "INSERT INTO auth_keys \
             (id, digest, hint, name, sub, owner, scopes, access, created_by, created_at, changed_at, last_used_at) \
             SELECT gen_random_uuid(), encode(sha256(('snug_ck_' || lpad(n::text, 48, '0'))::bytea), 'hex'), '', \
             'Production', 'customer-' || n, '', '', 4, 'bench', n, n, extract(epoch FROM now())::bigint * 1000000 \
             FROM generate_series({first}, {}) AS n",
            count.min(first + KEYS_AT_ONCE) - 1
        ));
    }
    postgres.sql("VACUUM ANALYZE");
    let key = snug.cli("key create --name backend --access use --scope meter:delegate");
    snug.host.token = key["secret"].as_str().unwrap().into();
    snug
}

fn shop(snug: Snug) -> Snug {
    snug.cli("meter create-metric --name tokens --dimension kind --nested --price 0.000002");
    let wallet = "--source tokens --measure cost --wallet --nested --window billing_cycle --hard-limit 1e9";
    snug.cli(&format!("meter create-metric --name spend {wallet}"));
    snug.cli("meter create-package pro --fee 20 --credit spend=20 --feature large=true");
    let limits = "--max 1000000000 --window 60 --max-cost 100000 --customer-prefix ''";
    let slots = "--extra-limit 'name=slots algorithm=concurrency max=64 window=600'";
    snug.cli(&format!("throttle create-plan --id llm {limits} {slots}"));
    (0..CUSTOMERS).for_each(|number| drop(snug.cli(&format!("meter subscribe customer-{number} pro"))));
    with_keys(snug, CUSTOMERS)
}

/// With the idempotency keys that a client sends.
fn five_calls(snug: &Snug, time: Duration) -> Sample {
    snug.host.load_calls(time, async |api, _| {
        let (secret, key) = (secret(rand::random_range(0..CUSTOMERS)), Uuid::now_v7().to_string());
        let verified = api.post(VERIFY, "", &format!(r#"{{"secret":"{secret}"}}"#)).await;
        let user = verified.text("sub");
        let check = format!(r#"{{"subject":"{user}","cost":4900}}"#);
        let checked = api.post("/api/v1/throttle/plans/llm/check", "", &check).await;
        let reserve = format!(r#"{{"user_id":"{user}","events":{WORST_CASE}}}"#);
        let held = api.post("/api/v1/meter/metrics/spend/reserve", &key, &reserve).await;
        let (id, token) = (held.text("reservation_id"), checked.text("consume_token"));
        let commit = format!(r#"{{"reservation_id":"{id}","allow_overage":true,"events":{USED}}}"#);
        api.post("/api/v1/meter/metrics/spend/commit", id, &commit).await;
        let release = format!(r#"{{"subject":"{user}","consume_token":"{token}","cost":3700}}"#);
        api.post("/api/v1/throttle/plans/llm/release", "", &release).await;
    })
}

fn two_calls(snug: &Snug, time: Duration) -> Sample {
    snug.host.load_calls(time, async |api, _| {
        let (secret, key) = (secret(rand::random_range(0..CUSTOMERS)), Uuid::now_v7().to_string());
        let needs = r#""feature":"large","plan":"llm","cost":4900,"metric":"spend""#;
        let admitted =
            api.post("/api/v1/admit", &key, &format!(r#"{{"key":"{secret}",{needs},"events":{WORST_CASE}}}"#)).await;
        // A request that went on without Throttle has none.
        admitted.text("consume_token");
        let settle = format!(r#"{{"ticket":"{}","cost_used":1200,"events":{USED}}}"#, admitted.text("ticket"));
        api.post("/api/v1/settle", "", &settle).await;
    })
}

pub fn two_calls_for_five(report: &mut Report) {
    let mut compare = |layout: &str, snug: Snug| {
        let snug = shop(snug);
        let [five, two] =
            in_short_turns([("five calls", &|time| five_calls(&snug, time)), ("two", &|time| two_calls(&snug, time))]);
        let work = format!("Requests admitted and settled over REST, {layout}");
        report.add(&work, "/s", two.rate, ("the five calls that those replace", five.rate), AtLeast(1.5));
    };
    compare("four processes", Snug::split(RedisServers::single(), Postgres::start()));
    compare("one process", Snug::start(Some(RedisServers::single()), Some(Postgres::start())));
}

pub fn a_million_keys(report: &mut Report) {
    let verify = |snug: &Snug, until: Until, number: &dyn Fn(u64) -> u64| {
        snug.host.load_calls(until, async |api, call| {
            api.post(VERIFY, "", &format!(r#"{{"secret":"{}"}}"#, secret(number(call)))).await.text("sub");
        })
    };
    let [few, many] = [FEW_KEYS, MANY_KEYS].map(|count| with_keys(Snug::start(None, Some(Postgres::start())), count));
    // In pieces, since a server renews a connection after five minutes.
    let pieces = (0..MANY_KEYS).step_by(KEYS_AT_ONCE as usize);
    let first_uses = pieces.map(|first| verify(&many, Until::Calls(KEYS_AT_ONCE), &|call| first + call).rate);
    let first_use = first_uses.sum::<f64>() * KEYS_AT_ONCE as f64 / MANY_KEYS as f64;
    let [of_few, of_many] = in_short_turns([
        ("a hundred", &|time| verify(&few, time.into(), &|_| rand::random_range(0..FEW_KEYS))),
        ("a million", &|time| verify(&many, time.into(), &|_| rand::random_range(0..MANY_KEYS))),
    ]);
    let base = ("a hundred", of_few.rate);
    report.add("`verify` over REST, with a million customers' keys", "/s", of_many.rate, base, AtLeast(0.8));
    report.add("… each key's first use since the start", "/s", first_use, base, Target::None);
    let memory = ("a hundred", few.host.anonymous_mib());
    report.add("… anonymous memory", " MiB", many.host.anonymous_mib(), memory, Target::None);
}
