"""What a long history costs the dashboard, and what open dashboards cost the workers."""

import http.client
import json
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from datetime import timedelta
from functools import partial
from typing import Any

from sqlalchemy import insert

from app.core.db import Database
from app.files.models import Download
from app.jobs.models import Job, JobEvent, Status
from app.runtime.discovery import running_service
from benchmarks.bench import (
    TUGLINE,
    Bench,
    Service,
    report,
    report_ratio,
    require,
    run,
    wait_until,
)

FEW, MANY = 1_000, 100_000
DASHBOARDS = 20
BACKLOG = 1_000

_REQUESTS = 10
_LIST_KEYS = [
    "gid",
    "totalLength",
    "completedLength",
    "downloadSpeed",
    "status",
    "errorCode",
    "files",
]


def dashboard(bench: Bench) -> None:
    works: dict[str, Callable[[Service], float]] = {
        "The first page": partial(_get, "/", shows="Older"),
        "The 25th page": partial(_get, "/?page=25", shows="Newer"),
        "A search that finds an early job": partial(_get, "/?q=invalid/13.bin", shows=">13.bin<"),
        "A search that finds nothing": partial(_get, "/?q=nothing", shows="No such jobs"),
        "AriaNg's poll of active downloads": partial(_poll, "tellActive", []),
        "AriaNg's poll of stopped downloads": partial(_poll, "tellStopped", [-1, 1000]),
        "/metrics": partial(_get, "/metrics"),
        "/healthz": partial(_get, "/healthz"),
        "tugline jobs": lambda service: run([TUGLINE, "jobs"], service.env),
    }
    with bench.service() as few, bench.service() as many:
        store_finished_jobs(few.client.store.db, 0, FEW)
        store_finished_jobs(many.client.store.db, 0, MANY)
        for name, work in works.items():
            small, large = bench.medians(partial(work, few), partial(work, many))
            times = f"{small * 1000:.1f} -> {large * 1000:.1f} ms ({large / small:.2f}x)"
            report(f"{name}, {FEW:,} -> {MANY:,} jobs", times)
        unwatched, watched = bench.medians(
            partial(_drain, bench, many, 0), partial(_drain, bench, many, DASHBOARDS)
        )
    watching = f"{BACKLOG:,} tiny downloads, {DASHBOARDS} dashboards open"
    report_ratio(watching, watched, "none open", unwatched, None)


def store_finished_jobs(db: Database, first: int, count: int) -> None:
    """Yesterday's downloads: one in ten failed, and half are in releases of five."""
    yesterday = db.now() - timedelta(days=1)
    for start in range(first, first + count, 5000):
        numbers = range(start, min(start + 5000, first + count))
        times = dict.fromkeys(("created_at", "updated_at", "queued_at", "finished_at"), yesterday)
        jobs = [_finished_job(number) | times for number in numbers]
        with db.write() as session:
            connection = session.connection()
            connection.execute(insert(Job), jobs)
            connection.execute(
                insert(Download).values(role="file", options={}),
                [{"job_id": job["id"]} for job in jobs],
            )
            connection.execute(
                insert(JobEvent).values(message="", created_at=yesterday),
                [
                    {"job_id": job["id"], "type": event}
                    for job in jobs
                    for event in ("SUBMITTED", "STARTED", str(job["status"]))
                ],
            )


def _finished_job(number: int) -> dict[str, Any]:
    failed, in_release = number % 10 == 0, number % 10 >= 5
    return {
        **dict.fromkeys(("id", "dedupe_key", "trace_id", "work_directory"), f"{number:016x}"),
        "kind": "download",
        "queue": "downloads",
        "status": Status.FAILED if failed else Status.COMPLETED,
        "name": f"{number}.bin",
        "url": f"https://files.invalid/{number}.bin",
        "trusted": False,
        "release_id": f"release-{number // 10}" if in_release else None,
        "release_asset_id": "asset" if in_release else None,
        "max_attempts": 3,
        "error_code": "NOT_FOUND" if failed else None,
        "error_message": "It answered 404" if failed else None,
    }


@contextmanager
def _logged_in(service: Service) -> Iterator[tuple[http.client.HTTPConnection, dict[str, str]]]:
    settings = service.client.settings
    found = running_service(settings)
    assert found
    with closing(http.client.HTTPConnection(found.web_url.removeprefix("http://"))) as connection:
        connection.request("GET", f"/login?token={settings.token()}")
        (response := connection.getresponse()).read()
        yield connection, {"Cookie": response.headers["Set-Cookie"].partition(";")[0]}


def _poll(method: str, arguments: list[int], service: Service) -> float:
    """What AriaNg asks every second: the totals, and the list that it shows."""
    secret = f"token:{service.client.settings.token()}"
    calls = (("getGlobalStat", [secret]), (method, [secret, *arguments, _LIST_KEYS]))
    bodies = ({"id": 1, "method": f"aria2.{name}", "params": params} for name, params in calls)
    return sum(_get("/jsonrpc", service, json.dumps(body), '"result"') for body in bodies)


def _get(path: str, service: Service, body: str | None = None, shows: str = "") -> float:
    with _logged_in(service) as (connection, cookie):
        times = []
        for _ in range(_REQUESTS):
            started = time.perf_counter()
            connection.request("POST" if body else "GET", path, body, cookie)
            answer = (response := connection.getresponse()).read()
            times.append(time.perf_counter() - started)
            require(response.status == 200, f"{path} answered {response.status}")
            require(shows.encode() in answer, f"{path} does not show {shows}")
    return sorted(times)[_REQUESTS // 2]


@contextmanager
def _open_dashboard(service: Service) -> Iterator[None]:
    """A dashboard here is its event stream. A browser's own work is not the service's."""
    updates = 0

    def read(stream: http.client.HTTPResponse) -> None:
        nonlocal updates
        with suppress(http.client.IncompleteRead, OSError), stream:
            for line in stream:
                updates += line.startswith(b"data: {")

    with _logged_in(service) as (connection, cookie):
        connection.request("GET", "/ui/live", headers=cookie)
        reader = threading.Thread(target=read, args=(connection.getresponse(),), daemon=True)
        reader.start()
        wait_until(lambda: updates)
        yield
        connection.sock.shutdown(socket.SHUT_RDWR)
        reader.join()
    require(updates > 1, "a dashboard got no update")


def _drain(bench: Bench, service: Service, dashboards: int) -> float:
    client = service.client

    def is_drained() -> bool:
        return not any(client.jobs(status=s, limit=1) for s in ("PENDING", "IN_PROGRESS"))

    with bench.scratch() as out, ExitStack() as watching:
        for _ in range(dashboards):
            watching.enter_context(_open_dashboard(service))
        started = time.perf_counter()
        client.submit_downloads([f"{bench.site}/tiny/{n}.bin" for n in range(BACKLOG)], out)
        wait_until(is_drained, every_s=0.1)
        took = time.perf_counter() - started
        require(len(list(out.glob("*.bin"))) == BACKLOG, "some downloads are missing")
    return took
