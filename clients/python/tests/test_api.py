from decimal import Decimal

import pytest

from snug import ApiError


@pytest.mark.parametrize("user", [".", "..", "...", "a/b", "50% ?#é", "%2E"])
def test_any_name_can_be_in_a_path(server, snug, user):
    metric = server.metric()
    snug.api.set_metric_user(metric, user, {"hard_limit": Decimal(5)})
    assert [each["user_id"] for each in snug.api.list_metric_users(metric)["users"]] == [user]


def test_amounts_keep_every_digit_and_null_is_sent(server, snug):
    metric = server.metric(quota={"hard_limit": 1})
    limit = Decimal("999999999999999.123456789")
    assert snug.api.set_metric_user(metric, "ada", {"hard_limit": limit})["hard_limit"] == limit
    snug.api.update_metric_user(metric, "ada", {"hard_limit": None})
    assert snug.api.check_quota(metric, {"user_id": "ada"})["remaining"] is None


def test_replies_of_every_shape_are_read(server, snug):
    metric = server.metric()
    events = [{"metric": metric, "units": units, "idempotency_key": str(units)} for units in (7, -1)]
    assert snug.api.ingest({"events": events}, strict=True)["rejected"] == 1
    assert metric in snug.api.report_csv(metric=metric, from_="2020-01-01", all_users=True).splitlines()[1]
    assert snug.api.me()["bypass"]
    assert snug.api.authorize(x_forwarded_uri="/") == {"allowed": True}
    assert not snug.api.check(server.plan(1), {"subject": "ada", "cost": 2}, enforce="hard")["allowed"]


def test_a_url_that_is_not_the_apis_is_a_mistake(server):
    with pytest.raises(ApiError):
        server.client(url=f"{server.url}/docs").check("api", "ada")
