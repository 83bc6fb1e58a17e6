import asyncio
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from kit import until
from snug import RateLimited


def test_a_slot_is_held_in_its_block_and_freed_by_an_exception(server, snug):
    plan = server.plan(slots=1)
    with pytest.raises(KeyError), snug.slot(plan, "ada"):
        assert server.free_slots(plan) == 0
        raise KeyError
    assert server.free_slots(plan) == 1


def test_a_wait_runs_out(server, snug):
    plan = server.plan(slots=1)
    with snug.slot(plan, "ada"):
        started = time.monotonic()
        with pytest.raises(RateLimited) as raised, snug.slot(plan, "ada", wait=0.3):
            pass
    assert time.monotonic() - started >= 0.3
    assert not raised.value.decision.allowed


def test_a_waiter_gets_the_slot_that_is_freed(server, snug):
    plan = server.plan(slots=1)

    def wait_for_slot():
        with snug.slot(plan, "ada", wait=30) as slot:
            return slot.decision

    with ThreadPoolExecutor() as pool:
        with snug.slot(plan, "ada"):
            waiter = pool.submit(wait_for_slot)
            until(lambda: server.checks(plan) > 1)
        assert waiter.result().allowed


def test_no_one_waits_for_a_cost_that_can_never_fit(server, snug):
    plan = server.plan(10)
    with pytest.raises(RateLimited), snug.slot(plan, "ada", cost=11, wait=30):
        pass
    assert server.checks(plan) == 1


def test_a_slot_outlives_its_lease_while_its_thread_is_busy(server, snug):
    plan = server.plan(slots=1, lease=3)
    with snug.slot(plan, "ada"):
        past_the_lease = time.monotonic() + 4
        until(lambda: server.free_slots(plan) or time.monotonic() > past_the_lease)
        assert server.free_slots(plan) == 0
    assert server.free_slots(plan) == 1


@pytest.mark.parametrize("slots", [None, 5])
def test_a_block_gives_back_what_it_did_not_use(server, snug, slots):
    plan = server.plan(100, slots=slots, actions={"chat": {"cost": 90}})
    with snug.slot(plan, "ada", action="chat") as slot:
        slot.give_back(60)
    assert snug.check(plan, "ada", action="chat", cost=69).remaining == 1


def test_giving_back_too_much_still_frees_the_slot(server, snug, caplog):
    plan = server.plan(100, slots=1)
    with snug.slot(plan, "ada", cost=5) as slot:
        slot.give_back(6)
    assert server.free_slots(plan) == 1
    assert "invalid_cost" in caplog.text


def test_an_outage_fails_neither_a_renewal_nor_a_release_nor_a_new_block(own_server, caplog):
    plan = own_server.plan(slots=1, lease=1)
    snug = own_server.client()
    with ExitStack() as blocks:
        blocks.enter_context(snug.slot(plan, "ada"))
        own_server.stop()
        until(lambda: "could not renew" in caplog.text)
        assert blocks.enter_context(snug.slot(plan, "ada")).decision.degraded
    assert caplog.text.count("could not release") == 1

    with pytest.raises(RateLimited, match="fails closed"), own_server.client(fail_open=False).slot(plan, "ada"):
        pass


@pytest.mark.anyio
@pytest.mark.parametrize("check_is_answered", [True, False])
async def test_a_task_that_is_cancelled_again_and_again_frees_its_slot(server, relay, check_is_answered):
    plan = server.plan(slots=1)
    inside = asyncio.Event()

    async def work():
        async with server.async_client(url=relay.url) as snug, snug.slot(plan, "ada"):
            inside.set()
            await asyncio.Event().wait()

    if not check_is_answered:
        relay.open.clear()
    task = asyncio.create_task(work())
    await asyncio.to_thread(until, lambda: server.free_slots(plan) == 0)
    if check_is_answered:
        await inside.wait()
    task.cancel()
    relay.open.set()
    while not task.done():
        task.cancel()
        await asyncio.sleep(0.001)
    assert task.cancelled()
    assert server.free_slots(plan) == 1
