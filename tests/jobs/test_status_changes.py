"""Drives the status changes in random order, with stale workers, against a model."""

import itertools
from dataclasses import replace

import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from app.core.errors import ConflictError, PermanentError, RetryableError, Snooze
from app.jobs import transitions
from app.jobs.outcome import Outcome
from tests.support.history import illegal_steps

PROGRESS = transitions.Progress(1, 1, None)
LIMIT = 2
numbers = itertools.count()


class OneJob(RuleBasedStateMachine):
    def __init__(self, home):
        super().__init__()
        self.home, self.client = home, home.client()
        self.store = self.client.store
        [self.job] = self.client.submit_downloads(f"http://h.test/{next(numbers)}.bin", home.out)
        self.status, self.attempt = "PENDING", 0
        self.claims = []  # Every claim ever won; only `self.holder` may still write.
        self.holder = None
        self.published = 0

    def apply(self, transition, *arguments):
        with self.store.db.write() as session:
            return transition(self.store, session, *arguments)

    def leave(self, status, refund=0):
        self.status, self.holder = status, None
        self.attempt -= refund

    @rule()
    def claim(self):
        won = self.apply(transitions.claim, self.job.id, "host/x/1")
        assert bool(won) == (self.status == "PENDING")
        if won:
            self.claims.append(won)
            self.status, self.holder = "IN_PROGRESS", won
            self.attempt += 1

    @rule(
        age=st.integers(0, 2),
        action=st.sampled_from(
            ["complete", "fail", "retry", "snooze", "return", "rescue", "renew"]
        ),
    )
    def act_on_a_claim(self, age, action):
        if not self.claims:
            return self.claim()
        held = self.claims[-1 - age % len(self.claims)]
        published = []
        outcome = replace(Outcome(), publish=published.append)
        used_up = "FAILED" if self.attempt >= LIMIT else "PENDING"
        call, status, refund = {
            "complete": (
                (transitions.complete, [transitions.Finished(held, outcome, PROGRESS)]),
                "COMPLETED",
                0,
            ),
            "fail": ((transitions.settle_error, held, PermanentError("X", "x")), "FAILED", 0),
            "retry": ((transitions.settle_error, held, RetryableError("X", "x")), used_up, 0),
            "snooze": ((transitions.settle_error, held, Snooze("X", "x")), "PENDING", 1),
            "return": ((transitions.hand_back, held), "PENDING", 1),
            "rescue": ((transitions.rescue, held), used_up, 0),
            "renew": ((transitions.renew, held, PROGRESS, None), None, 0),
        }[action]
        changed = self.apply(*call)
        if changed and action == "complete":
            self.apply(transitions.record_completed, changed)
        assert bool(changed) == (held is self.holder)
        assert len(published) == (action == "complete" and held is self.holder)
        if changed and status:
            self.leave(status, refund)
        elif changed:
            assert self.apply(transitions.rescue, held) is None, "a renewed lease was rescued"
            held.lease_expires_at = changed.lease_expires_at
        return None

    @rule(abandon=st.booleans())
    def end_from_outside(self, abandon):
        call = (transitions.abandon, PermanentError("X", "x")) if abandon else (transitions.cancel,)
        changed = self.apply(call[0], self.job.id, *call[1:])
        assert bool(changed) == (self.status in ("PENDING", "IN_PROGRESS"))
        if changed:
            self.leave("FAILED" if abandon else "CANCELLED")

    @rule()
    def retry(self):
        if self.status == "COMPLETED":
            with pytest.raises(ConflictError):
                self.client.retry(self.job)
            return
        self.client.retry(self.job)
        if self.status in ("FAILED", "CANCELLED"):
            self.leave("PENDING", refund=self.attempt)

    @invariant()
    def the_row_agrees_with_the_model(self):
        job = self.client.job(self.job)
        assert (job.status, job.attempt) == (self.status, self.attempt)
        assert (job.error is not None) == (self.status == "FAILED")
        assert (job.finished_at is None) == job.status.is_live

    def teardown(self):
        assert illegal_steps(self.home.events(self.job)) == []


def test_no_order_of_calls_makes_an_illegal_status_change(any_home):
    any_home.env["TUGLINE_MAX_ATTEMPTS"] = str(LIMIT)
    limits = settings(
        max_examples=25,
        stateful_step_count=25,
        deadline=None,
        database=None,
        derandomize=True,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(lambda: OneJob(any_home), settings=limits)
