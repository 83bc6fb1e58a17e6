//! The days follow the rollups, whoever writes those, and are filled in for a database that is older than they are.

use sea_orm::ConnectionTrait;

use super::Replicas;
use crate::store::tables::days;

/// 3,000 quarter hours for each of two users, as a replica of 0.1.0 would write them.
const WRITE: &str = "INSERT INTO meter_rollups \
    WITH RECURSIVE numbers (n) AS (SELECT CAST(0 AS BIGINT) UNION ALL SELECT n + 1 FROM numbers WHERE n < 5999) \
    SELECT 1, 'user-' || (n % 2), n / 2 * 900000000, '', '', 1, 0, n, 7, '' FROM numbers WHERE true \
    ON CONFLICT (metric_id, user_id, bucket, dimensions, price) DO UPDATE SET events = 2, ones = 3 * excluded.ones";

const RIGHT_DAYS: &str = "SELECT count(*) FROM (\
    SELECT user_id, bucket, events, ones, billionths FROM meter_days INTERSECT \
    SELECT user_id, bucket - bucket % 86400000000, sum(events), sum(ones), sum(billionths) FROM meter_rollups GROUP BY 1, 2\
    ) alike";

const BEFORE_THE_TRIGGERS: [&str; 4] = [
    "DELETE FROM meter_days WHERE user_id = 'user-0'",
    "UPDATE meter_days SET ones = 1",
    "INSERT INTO meter_metrics (name, id, definition, updated_at) VALUES ('old', 1, '', 0)",
    "INSERT INTO meter_days_unfilled VALUES (0, '', 0), (1, '', 0)",
];

#[test]
fn days_are_the_sums_of_their_rollups() {
    for replicas in [Replicas::on_sqlite(), Replicas::on_postgres()] {
        let sql = &replicas.context.sql;
        let run = async |statement| sql.writer().execute_unprepared(statement).await.unwrap();
        let right_days = async || {
            let row = sql.reader().query_one_raw(sql.statement(RIGHT_DAYS, [])).await.unwrap();
            row.unwrap().try_get_by_index::<i64>(0).unwrap()
        };
        replicas.runtime.block_on(async {
            for _ in 0..2 {
                run(WRITE).await;
                assert_eq!(right_days().await, 64);
            }
            for statement in BEFORE_THE_TRIGGERS {
                run(statement).await;
            }
            assert_eq!(right_days().await, 0);
            let mut steps = 0;
            while days::fill_some(sql).await.unwrap() {
                steps += 1;
            }
            assert_eq!((steps, right_days().await), (3, 64));
            if sql.is_postgres() {
                run("INSERT INTO meter_purges VALUES (1, 0)").await;
                run("DELETE FROM meter_purges").await;
                assert_eq!(right_days().await, 0);
            }
        });
    }
}
