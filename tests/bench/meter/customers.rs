//! What 100,000 customers cost a search, a customer's page, and finance's reads.

use std::time::{Duration, Instant};

use snug_testkit::Postgres;

use super::{BATCH, Meter, event_of, ingest};
use crate::load::{Sample, Until};
use crate::report::Report;
use crate::report::Target::{self, AtMost};
use crate::setup::BINARY;
use crate::turns::in_turns;

const FEW: u64 = 100;
const MANY: u64 = 100_000;
const METER: &str = "/api/v1/meter";

/// Each customer has a name, an email, a key, usage and a statement. The first hundred also have a package.
struct Shop {
    meter: Meter,
    size: u64,
}

impl Shop {
    fn open(size: u64) -> Self {
        let mut meter = Meter::served(BINARY, Postgres::start(), |it| vec![it.serve(&[], &[])]);
        meter.snug.cli("meter update-metric --name bench --clear quota");
        let wallet = "--source bench --measure cost --wallet --window billing_cycle --hard-limit 1e9";
        meter.snug.cli(&format!("meter create-metric --name spend {wallet}"));
        meter.snug.cli("meter create-package pro --fee 20 --credit spend=20");
        let at_once = size.min(BATCH);
        meter.snug.host.load_grpc(2, Until::Calls(size / at_once), async |caller, batch| {
            let event = |number| meter.counted(event_of(format!("customer-{}", batch * at_once + number)));
            ingest(caller, (0..at_once).map(event).collect()).await;
        });
        meter.snug.cli("meter close-statements --all-users --from 2020-01-01 --to now");
        (0..FEW).for_each(|number| drop(meter.snug.cli(&format!("meter subscribe customer-{number} pro"))));
        meter.postgres().sql(
            "UPDATE meter_profiles SET changed_at = 1, details = json_build_object('name', 'Company ' || md5(user_id), \
             'email', 'billing@' || substr(md5(user_id), 1, 10) || '.example', 'metadata', '{}'::json); \
             INSERT INTO auth_keys (id, digest, hint, name, sub, owner, scopes, access, created_by, created_at, changed_at) \
             SELECT gen_random_uuid(), md5(user_id), '', 'Production', user_id, '', '', 4, 'bench', 1, 1 FROM meter_profiles; \
             INSERT INTO audit_entries SELECT 1, gen_random_uuid(), 'bench', '', 'key', md5(user_id), user_id, NULL, '', '{}', false \
             FROM meter_profiles",
        );
        meter.postgres().sql("VACUUM ANALYZE");
        let key = meter.snug.cli("key create --name support --access read --scope admin --bypass");
        meter.snug.host.token = key["secret"].as_str().unwrap().into();
        Self { meter, size }
    }

    /// One person, who asks for these in turn.
    fn read(&self, until: impl Into<Until>, paths: impl Fn(&Self) -> Vec<String>) -> Sample {
        self.meter.snug.host.load_alone(until, async |api, _| {
            for path in paths(self) {
                api.get(&path).await;
            }
        })
    }

    fn seconds(&self, path: &str) -> f64 {
        let began = Instant::now();
        self.read(Until::Calls(1), |_| vec![path.to_owned()]);
        began.elapsed().as_secs_f64()
    }
}

fn search(words: &str) -> Vec<String> {
    vec![format!("{METER}/customers?q={words}")]
}

pub fn a_hundred_thousand(report: &mut Report) {
    let [few, many] = [FEW, MANY].map(Shop::open);
    let first = [&few, &many].map(|shop| 1000.0 * shop.seconds(&search("customer-7")[0]));
    let mut compare = |work: &str, paths: fn(&Shop) -> Vec<String>, target| {
        let read = |shop: &Shop, time: Duration| shop.read(time, paths);
        let [of_few, of_many] = in_turns([("100", &|time| read(&few, time)), ("100,000", &|time| read(&many, time))]);
        report.add(work, " ms", 1000.0 / of_many.rate, ("100", 1000.0 / of_few.rate), target);
    };
    let by_id = |shop: &Shop| search(&format!("customer-{}", rand::random_range(shop.size / 10..shop.size)));
    compare("A search among 100,000 customers, for one", by_id, AtMost(3.0));
    compare("… for two letters that few have", |_| search("zq"), AtMost(3.0));
    compare("… for a word that all have", |_| search("billing"), AtMost(3.0));
    let page = |_: &Shop| {
        let id = format!("customer-{}", rand::random_range(0..FEW));
        vec![
            format!("{METER}/overview?user_id={id}"),
            format!("/api/v1/keys?sub={id}"),
            format!("/api/v1/audit?user_id={id}"),
        ]
    };
    compare("A customer's page: its overview, keys and history", page, AtMost(3.0));
    report.add("A replica's first search", " ms", first[1], ("100", first[0]), Target::None);
    let revenue = [&few, &many].map(|shop| 1000.0 * shop.seconds(&format!("{METER}/revenue")));
    report.add("Revenue, from a statement for each", " ms", revenue[1], ("100", revenue[0]), Target::None);
}
