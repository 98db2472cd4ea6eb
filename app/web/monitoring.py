"""The health check, and metrics for Prometheus. They need no token, so they name no job or URL."""

import threading
from collections import Counter
from collections.abc import Iterator
from datetime import datetime, timedelta

import anyio
from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.registry import Collector
from sqlalchemy import func, select

from app.client import Client
from app.core.errors import TuglineError
from app.jobs.models import EventType, Job, JobEvent
from app.web.dependencies import TheClient
from app.web.errors import documented
from app.web.schemas import HealthDocument

router = APIRouter(responses=documented(503))

_HEALTH_TIMEOUT_S = 8

# An event's time is taken before it commits, so this stretch is counted afresh at each scrape.
_UNSETTLED = timedelta(seconds=60)
_OUTCOMES = (EventType.COMPLETED, EventType.FAILED, EventType.CANCELLED)
_BYTES = "bytes"

Tally = Counter[tuple[str, str]]  # By kind, and by type of event or `_BYTES`.


class Metrics(Collector):
    """Counters start at zero with the process, so a scrape reads only what is new."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._lock = threading.Lock()
        self._settled_to = client.store.db.now()
        self._settled: Tally = Counter()
        self._totals: Tally = Counter()

    def collect(self) -> Iterator[Metric]:
        status = self._client.status()
        for name, meaning, field in (
            ("pending", "Jobs waiting.", "pending"),
            ("running", "Jobs running.", "running"),
            ("oldest_wait_seconds", "How long the oldest job has waited.", "oldest_waiting_s"),
            ("workers", "Workers alive.", "workers"),
            ("paused", "1 while paused.", "paused"),
        ):
            gauge = GaugeMetricFamily(f"tugline_queue_{name}", meaning, labels=["queue"])
            for queue in status.queues:
                gauge.add_metric([queue.name], getattr(queue, field) or 0)
            yield gauge
        cooling = any(queue.cooldown_until for queue in status.queues)
        yield GaugeMetricFamily("tugline_ao3_cooldown", "1 during a cooldown.", cooling)
        yield GaugeMetricFamily("tugline_broker_up", "1 if it answers.", status.broker == "up")
        yield GaugeMetricFamily("tugline_reconcilers", "Reconcilers alive.", status.reconcilers)
        yield from self._counters()

    def _counters(self) -> Iterator[Metric]:
        totals, kinds = self._count(), self._client.store.registry.kinds
        finished = CounterMetricFamily(
            "tugline_jobs_finished", "Jobs that ended.", labels=["kind", "outcome"]
        )
        for kind in kinds:
            for outcome in _OUTCOMES:
                finished.add_metric([kind, outcome.lower()], totals[kind, outcome])
        yield finished
        for name, meaning, key in (
            ("bytes", "Bytes fetched or extracted by completed jobs.", _BYTES),
            ("retries", "Attempts that failed and were repeated.", EventType.RETRY_SCHEDULED),
            ("rescues", "Jobs taken from a dead worker.", EventType.RECOVERED_FROM_RESTART),
        ):
            counter = CounterMetricFamily(f"tugline_{name}", meaning, labels=["kind"])
            for kind in kinds:
                counter.add_metric([kind], totals[kind, key])
            yield counter

    def _count(self) -> Tally:
        with self._lock:
            now = self._client.store.db.now()
            if (cut := now - _UNSETTLED) > self._settled_to:
                self._settled += self._between(self._settled_to, cut)
                self._settled_to = cut
            # The larger of the two: pruning must not make a counter fall.
            self._totals = self._totals | (self._settled + self._between(self._settled_to, now))
            return self._totals

    def _between(self, start: datetime, end: datetime) -> Tally:
        # Events have no index by time. Their jobs do, and each event touches its job.
        touched = select(Job.id).where(Job.updated_at > start).correlate(None)
        groups = (Job.kind, JobEvent.type, Job.error_code == EventType.RECOVERED_FROM_RESTART.value)
        query = (
            select(*groups, func.count(), func.sum(Job.bytes_done))
            .join_from(JobEvent, Job)
            .where(JobEvent.job_id.in_(touched))
            .where(JobEvent.created_at > start, JobEvent.created_at <= end)
            .group_by(Job.kind, JobEvent.type, Job.error_code)
        )
        tally: Tally = Counter()
        with self._client.store.db.read() as session:
            for kind, event, lost_its_worker, count, size in session.execute(query):
                tally[kind, event] += count
                if event == EventType.COMPLETED:
                    tally[kind, _BYTES] += int(size)
                elif event == EventType.FAILED and lost_its_worker:  # In its last attempt.
                    tally[kind, EventType.RECOVERED_FROM_RESTART] += count
        return tally


@router.head("/healthz", include_in_schema=False)
@router.get("/healthz")
async def check_health(client: TheClient) -> HealthDocument:
    """Fails when the database, the broker or a queue's worker is gone, or writing fails."""
    try:
        with anyio.fail_after(_HEALTH_TIMEOUT_S):
            return await anyio.to_thread.run_sync(_examine, client, abandon_on_cancel=True)
    except TimeoutError:
        raise TuglineError("DATABASE_UNAVAILABLE", "The database does not answer") from None


def _examine(client: Client) -> HealthDocument:
    status = client.status(probe=True)
    problems = [
        *(["The broker does not answer."] if status.broker != "up" else []),
        *(f"No worker serves the {q.name} queue." for q in status.queues if not q.workers),
        # The reason may name a path, and anyone may ask.
        *(["Nothing can be written."] if status.unwritable else []),
    ]
    if problems:
        raise TuglineError("UNHEALTHY", " ".join(problems))
    return HealthDocument(status="ok", warnings=status.warnings)


@router.get("/metrics", response_class=PlainTextResponse)
def get_metrics(request: Request) -> Response:
    """In Prometheus' text format."""
    return Response(
        generate_latest(request.app.state.metrics), media_type="text/plain; version=0.0.4"
    )
