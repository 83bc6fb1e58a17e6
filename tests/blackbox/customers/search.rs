//! Finding customers by their ids, names and emails.

use super::*;

fn found(me: &User, fields: Value) -> Vec<String> {
    let (mut ids, mut fields) = (Vec::new(), merged(json!({"page_size": 2}), fields));
    loop {
        let page = me.rest("GET", "/api/v1/meter/customers", fields.clone()).data();
        ids.extend(page["customers"].as_array().unwrap().iter().map(|it| it["id"].as_str().unwrap().to_owned()));
        if page["next_cursor"].is_null() {
            assert_eq!(page["total"], ids.len());
            return ids;
        }
        fields["cursor"] = page["next_cursor"].clone();
    }
}

#[test]
fn a_search_has_at_once_what_another_replica_has_added_renamed_or_erased() {
    let deployment = with_redis(RedisServers::single());
    let replicas = [(); 2].map(|()| deployment.serve(&[], &[]));
    let shop = Shop::open(&User::new(&replicas[0]));
    let reader = shop.admin.at(&replicas[1]);
    let search = |q: &str| found(&reader, json!({"q": q}));
    let describe = |id: &str, fields| shop.call("PATCH", &format!("customers/{id}"), fields).data();
    describe("b", json!({"name": "Große Straße AG", "email": "Bills@example.com"}));
    assert_eq!(search("STRASSE bills@"), ["b"]);

    describe("a", json!({"name": "Strasse 100%"}));
    shop.backend.ingest(&shop.tokens, json!([{"user_id": "C-strasse/ada", "units": 1, "allow_overage": true}]));
    describe("d", json!({"email": "ap@strasse.example"}));
    assert_eq!(search("rass"), ["C-strasse", "a", "b", "d"]);
    assert_eq!(found(&reader, json!({"q": "rass", "sort_order": "desc"})), ["d", "b", "a", "C-strasse"]);
    let second = json!({"q": "rass", "page": 2, "page_size": 3});
    reader.rest("GET", "/api/v1/meter/customers", second).has(json!({"total": 4, "customers": [{"id": "d"}]}));
    assert_eq!(
        (search("c-STR"), search("%"), search("ada")),
        (vec!["C-strasse".to_owned()], vec!["a".to_owned()], vec![])
    );

    describe("b", json!({"name": "Platz"}));
    shop.call("POST", "erase", json!({"user_id": "d"})).data();
    let first = json!({"q": "rass", "page_size": 1});
    reader.rest("GET", "/api/v1/meter/customers", first).has(json!({"total": 2}));
    // As after a restore.
    deployment.postgres.as_ref().unwrap().sql("DELETE FROM meter_profiles WHERE user_id = 'a'");
    assert_eq!(search("rass"), ["C-strasse"]);
}

#[test]
fn a_customer_whose_transaction_was_slow_is_found_in_the_end() {
    let mut deployment = on_postgres();
    let server = deployment.serve(&[], &[]);
    let admin = User::new(&server).with_scope("admin");
    admin.rest("PATCH", "/api/v1/meter/customers/acme", json!({"name": "Old"})).data();
    assert_eq!(found(&admin, json!({"q": "old"})), ["acme"]);
    let postgres = deployment.postgres.as_mut().unwrap();
    postgres
        .sql("UPDATE meter_profiles SET details = replace(details, 'Old', 'New'), changed_at = changed_at - 60000000");
    postgres.set_clock_ahead(300);
    until(30, "it is read again", || admin.get("/api/v1/meter/customers?q=new").body["data"]["total"] == 1);
}
