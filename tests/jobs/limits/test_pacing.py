import time
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import pytest

from app.jobs.limits.pacing import take_turn


class WouldWait(Exception):
    pass


def refuse_to_wait(seconds):
    if seconds:
        raise WouldWait(seconds)


def turn(home, name="site", interval_s=100, patience_s=60, sleep=refuse_to_wait):
    return take_turn(home.client().store.db, name, interval_s, patience_s=patience_s, sleep=sleep)


def test_each_turn_starts_an_interval_after_the_last_one_ended(any_home):
    def visit(_):
        with turn(any_home, interval_s=0.05, sleep=time.sleep):
            start = time.monotonic()
            any_home.client().jobs()
            return start, time.monotonic()

    any_home.client()
    with ThreadPoolExecutor(4) as pool:
        visits = sorted(pool.map(visit, range(12)))
    assert min(start - end for (_, end), (start, _) in pairwise(visits)) >= 0.05


def test_the_extra_delay_is_random_and_at_most_a_quarter(home):
    with turn(home, interval_s=100_000):
        pass
    waits = []
    for _ in range(20):
        with pytest.raises(WouldWait) as raised, turn(home, interval_s=100_000):
            pass
        waits.append(raised.value.args[0])
    assert 100_000 < min(waits) < max(waits) - 1000 < 124_000


def test_a_request_under_way_shuts_its_own_gate_only(home):
    with turn(home):
        with pytest.raises(WouldWait), turn(home, interval_s=0):
            pass
        with turn(home, name="another"):
            pass


def test_a_failed_request_counts_too(home):
    with pytest.raises(ConnectionError), turn(home):
        raise ConnectionError
    with pytest.raises(WouldWait), turn(home):
        pass


def test_a_holder_given_up_for_dead_cannot_open_the_gate_on_its_successor(home):
    frozen = turn(home, patience_s=0)
    frozen.__enter__()
    with turn(home, interval_s=0):
        frozen.__exit__(None, None, None)
        with pytest.raises(WouldWait), turn(home, interval_s=0):
            pass


def test_a_clock_that_was_put_back_does_not_shut_the_gate_until_it_catches_up(any_home):
    with turn(any_home):
        pass
    any_home.sql("UPDATE gates SET quiet_since = '2999-01-01 00:00:00'")
    waits = []

    def sleep(seconds):
        waits.append(seconds)
        assert len(waits) < 20
        time.sleep(seconds)

    with turn(any_home, interval_s=0, patience_s=0.1, sleep=sleep):
        assert sum(waits) < 1
