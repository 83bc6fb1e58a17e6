//! PostgreSQL as it is rented: with other users' locks, failovers, odd defaults, a pooler and TLS.

use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::atomic::{AtomicU16, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use super::*;

const CLIENTS: &str = "FROM pg_stat_activity WHERE backend_type = 'client backend' AND application_name <> 'psql'";

#[test]
fn a_held_lock_takes_no_more_connections_than_the_setting_and_none_waits_for_long() {
    let deployment = on_postgres();
    let postgres = deployment.postgres.as_ref().unwrap();
    let mut server = deployment.serve(&[], &[("SNUG_DATABASE_CONNECTIONS", "4")]);
    let admin = User::new(&server).with_scope("admin");
    let metric = admin.metric(json!({}));
    let _lock = postgres.hold("LOCK TABLE meter_accounts, meter_changes, meter_rollups");
    let most = in_parallel(64, |call| {
        let verb = ["check", "update", "ingest", "usage"][call % 4];
        let fields = if verb == "ingest" {
            json!({"events": [{"metric": metric, "units": 1, "idempotency_key": "k"}]})
        } else {
            json!({})
        };
        match verb {
            "usage" => {
                let read = admin.request("GET", &format!("/api/v1/meter/metrics/{metric}/usage"));
                assert!(!Answer::from(read.timeout(std::time::Duration::from_secs(1))).is_ok());
            }
            _ => admin.meter(verb, &metric, fields).fails(503, "unavailable", ""),
        }
        postgres.sql(&format!("SELECT count(*) {CLIENTS} AND wait_event_type = 'Lock'")).parse::<u32>().unwrap()
    });
    assert!(most.iter().all(|&waiting| waiting <= 4) && most.iter().any(|&waiting| waiting > 0), "{most:?}");

    until(20, "the long reads are cancelled", || {
        postgres.sql(&format!("SELECT count(*) {CLIENTS} AND query LIKE '%UNION%'")) == "0"
    });
    server.process.stop("KILL");
    until(20, "the server has ended what was left", || postgres.sql(&format!("SELECT count(*) {CLIENTS}")) == "0");
}

/// Stands for a DNS name: new connections go to wherever it leads, and old ones stay where they are.
struct Name {
    port: u16,
    target: Arc<AtomicU16>,
    open: Arc<Mutex<Vec<TcpStream>>>,
    /// So many of the first connections get no more replies, as if their server had vanished.
    silenced: Arc<AtomicUsize>,
}

impl Name {
    fn leading_to(target: u16) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = listener.local_addr().unwrap().port();
        let name = Self { port, target: Arc::new(target.into()), open: Arc::default(), silenced: Arc::default() };
        let (target, open, silenced) = (name.target.clone(), name.open.clone(), name.silenced.clone());
        std::thread::spawn(move || {
            for (number, client) in listener.incoming().flatten().enumerate() {
                let Ok(server) = TcpStream::connect(("127.0.0.1", target.load(Relaxed))) else { return };
                client.set_nodelay(true).and(server.set_nodelay(true)).unwrap();
                proxy::relay(&client, &server, |_| true);
                let silenced = silenced.clone();
                proxy::relay(&server, &client, move |_| {
                    while number < silenced.load(Relaxed) {
                        std::thread::park();
                    }
                    true
                });
                open.lock().unwrap().push(client);
            }
        });
        name
    }
}

fn takes_events(me: &User, metric: &str) -> bool {
    let event = || json!({"events": [{"metric": metric, "units": 1, "idempotency_key": unique("key")}]});
    in_parallel(32, |_| me.meter("ingest", "", event()).is_ok()).into_iter().all(|taken| taken)
}

#[test]
fn commits_that_wait_for_a_standby_keep_their_places_and_are_not_cancelled() {
    let deployment = on_postgres();
    let postgres = deployment.postgres.as_ref().unwrap();
    let server = deployment.serve(&[], &[("SNUG_DATABASE_CONNECTIONS", "4")]);
    let me = User::new(&server);
    let metric = me.metric(json!({}));
    let name_standby = |name: &str| {
        postgres.sql(&format!("ALTER SYSTEM SET synchronous_standby_names = '{name}'"));
        postgres.sql("SELECT pg_reload_conf()");
    };
    let stalled = |seconds: u32| {
        let since = format!("query_start <= now() - interval '{seconds} seconds'");
        postgres
            .sql(&format!("SELECT count(*) {CLIENTS} AND wait_event = 'SyncRep' AND {since}"))
            .parse::<u32>()
            .unwrap()
    };
    name_standby("absent");
    // Twice as long as any other statement could keep its place.
    until(90, "commits have waited for long", || {
        in_parallel(8, |_| {
            let user = me.other("");
            user.meter("ingest", "", json!({"events": [{"metric": metric, "units": 1, "idempotency_key": "k"}]}));
            user.throttle("create", "", json!({"id": "a", "limits": {"max_requests": 1, "window_seconds": 1}}))
        });
        assert!(stalled(0) <= 4, "{} backends wait", stalled(0));
        stalled(16) > 0
    });
    assert!(server.process.log().contains("synchronous standby"));
    assert!(!postgres.process.log().contains("canceling wait"), "{}", postgres.process.log());
    name_standby("");
    until(20, "writes work again", || takes_events(&me, &metric));
}

#[test]
fn connections_whose_server_has_vanished_give_up_their_places() {
    let deployment = on_postgres();
    let postgres = deployment.postgres.as_ref().unwrap();
    let name = Name::leading_to(postgres.port);
    let url = postgres.url().replace(&postgres.port.to_string(), &name.port.to_string());
    let server = deployment.serve(&[], &[("SNUG_DATABASE_URL", &url), ("SNUG_DATABASE_CONNECTIONS", "4")]);
    let me = User::new(&server);
    let metric = me.metric(json!({}));
    let lock = postgres.hold("LOCK TABLE throttle_plans");
    let mut waiting = String::new();
    std::thread::scope(|scope| {
        until(20, "a connection is in use", || {
            scope.spawn(|| me.other("").get(PLANS));
            waiting =
                postgres.sql(&format!("SELECT string_agg(pid::text, ',') {CLIENTS} AND wait_event_type = 'Lock'"));
            !waiting.is_empty()
        });
        name.silenced.store(name.open.lock().unwrap().len(), Relaxed);
    });
    drop(lock);
    let left = format!("SELECT count(*) {CLIENTS} AND pid IN ({waiting})");
    until(30, "it is closed", || postgres.sql(&left) == "0");
    until(30, "writes work again", || takes_events(&me, &metric));
}

#[test]
fn connections_that_a_failover_leaves_read_only_are_replaced() {
    let deployment = on_postgres();
    let primary = deployment.postgres.as_ref().unwrap();
    let name = Name::leading_to(primary.port);
    let url = primary.url().replace(&primary.port.to_string(), &name.port.to_string());
    let server = deployment.serve(&[], &[("SNUG_DATABASE_URL", &url)]);
    let me = User::new(&server);
    let metric = me.metric(json!({}));
    let standby = primary.standby();

    name.target.store(standby.port, Relaxed);
    name.open.lock().unwrap().drain(..).for_each(|client| _ = client.shutdown(Shutdown::Both));
    until(10, "the standby is read", || {
        in_parallel(32, |_| me.meter("check", &metric, json!({})).is_ok()) == [true; 32]
    });
    assert!(!takes_events(&me, &metric));
    name.target.store(primary.port, Relaxed);
    until(10, "the standby is left", || standby.sql(&format!("SELECT count(*) {CLIENTS}")) == "0");
    assert!(takes_events(&me, &metric));
}

#[test]
fn of_several_hosts_the_one_that_takes_writes_is_used() {
    let mut deployment = on_postgres();
    let standby = deployment.postgres.as_ref().unwrap().standby();
    let hosts = format!("127.0.0.1:{},127.0.0.1:{}", standby.port, deployment.postgres.as_ref().unwrap().port);
    let url = format!("postgres://snug@{hosts}/postgres?target_session_attrs=read-write");
    let server = deployment.serve(&[], &[("SNUG_DATABASE_URL", &url)]);
    let me = User::new(&server);
    let metric = me.metric(json!({}));
    until(10, "the standby has caught up", || standby.sql("SELECT count(*) FROM meter_metrics") == "1");
    deployment.postgres.as_mut().unwrap().process.stop("QUIT");
    assert_eq!(standby.sql("SELECT pg_promote()"), "t");
    until(10, "the new primary takes events", || takes_events(&me, &metric));
}

/// Everything that is done at once must work, and be exact.
fn works_under_contention(deployment: &Deployment, env: &[(&str, &str)]) {
    let servers = [(); 2].map(|()| deployment.serve(&[], env));
    let admin = User::new(&servers[0]).with_scope("admin");
    let metric = admin.metric(json!({"quota": {"hard_limit": 20}}));
    let statuses = in_parallel(6, |call| {
        let admin = admin.at(&servers[call % 2]);
        let plan = json!({"id": unique("plan"), "limits": {"max_requests": 1, "window_seconds": 1}});
        admin.rest("POST", "/api/v1/throttle/plans", plan).data();
        admin.ingest(&metric, vec![1; 5].into())
    });
    assert_eq!(statuses.concat().matches("accepted").count(), 20);
    admin.meter("usage", &metric, json!({})).has(json!({"total": 20}));
    admin.meter("erase", "", json!({"user_id": admin.sub})).data();
    admin.meter("delete", &metric, json!({})).data();
}

#[test]
fn any_default_isolation_level_works() {
    let deployment = with_redis(RedisServers::single());
    for level in ["repeatable read", "serializable"] {
        let alter = format!("ALTER DATABASE postgres SET default_transaction_isolation = '{level}'");
        deployment.postgres.as_ref().unwrap().sql(&alter);
        works_under_contention(&deployment, &[]);
    }
}

#[test]
fn pgbouncer_works_with_its_default_settings_and_no_session_is_left_changed() {
    let deployment = with_redis(RedisServers::single());
    // Without its reset, the next client meets whatever the last one left.
    for settings in ["", "server_reset_query = DEALLOCATE ALL"] {
        let (_pooler, url) = deployment.postgres.as_ref().unwrap().pooler(settings);
        works_under_contention(&deployment, &[("SNUG_DATABASE_URL", &url), ("SNUG_DATABASE_CONNECTIONS", "8")]);
        // PgBouncer sets the first four for each client, and PostgreSQL the last at the start of each transaction.
        let left = "SELECT name FROM pg_settings WHERE source = 'session' AND name NOT IN \
            ('application_name', 'client_encoding', 'DateStyle', 'TimeZone', 'transaction_isolation') \
            UNION SELECT locktype FROM pg_locks WHERE locktype = 'advisory'";
        let psql = Command::new(Postgres::program("psql")).args(["-XAtd", &url, "-c", left]).output().unwrap();
        assert!(psql.status.success() && psql.stdout.is_empty(), "{psql:?}");
    }
}
