"""TUGLINE_TEST_CRASH=JOBS,FAULTS,SEED runs a longer round."""

import os
import time

import pytest

from tests.crash.chaos import FAULTS, Chaos
from tests.support.postgres import Postgres, find_postgres
from tests.support.wait import wait_for

JOBS, FAULT_COUNT, SEED = map(
    int, os.environ.get("TUGLINE_TEST_CRASH", f"48,{len(FAULTS)},1").split(",")
)


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request):
    """A server of this test's own, since it gets restarted."""
    if request.param == "sqlite":
        yield None
        return
    if not find_postgres():
        pytest.skip("missing: PostgreSQL")
    with Postgres("-F") as running:
        yield running


@pytest.mark.timeout(240 + 15 * FAULT_COUNT)
def test_no_fault_loses_or_repeats_a_job(database, home, server):
    started = time.monotonic()
    chaos = Chaos(home, server, SEED, database)
    chaos.run(JOBS, FAULT_COUNT)
    assert chaos.broken_promises() == []
    count = len(chaos.job_ids + chaos.small_ids)
    print(f"{count} jobs in {time.monotonic() - started:.0f} s: {chaos.summary()}")
    assert {"RECOVERED_FROM_RESTART", "SNOOZED", "PAUSED"} <= chaos.summary().keys()
    assert home.sql("SELECT id FROM job_events WHERE message LIKE '%in a batch'")


def test_the_suite_notices_when_the_reconciler_is_off(home, server):
    chaos = Chaos(home, server, SEED, without="reconciler")
    chaos.submit_release(rate=50_000)
    wait_for(chaos.running)
    chaos.kill_pool_child()
    assert any(problem.startswith("lost") for problem in chaos.broken_promises(patience_s=5))


def test_the_suite_notices_when_the_fence_is_off(home, server):
    chaos = Chaos(home, server, SEED, without="fence")
    while "RECOVERED_FROM_RESTART" not in chaos.summary():
        chaos.freeze_worker()
    assert any(problem.startswith("settled twice") for problem in chaos.broken_promises())
