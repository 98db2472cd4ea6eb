"""aria2's methods. Each takes the client, then the call's parameters after the secret."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from importlib.metadata import version
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, validate_call

from app.client import Client
from app.core.errors import ConflictError, InputError
from app.files.models import Download
from app.jobs.lane import LIMIT_RATE
from app.jobs.models import LIVE, Job, Status
from app.jobs.views.queries import IN_TURN, ahead_of_all
from app.web.api.submission import untrusted_request
from app.web.aria2 import downloads
from app.web.aria2.options import Options

METHODS: dict[str, Callable[..., Any]] = {}

Keys = Sequence[str] | None
Offset = Annotated[int, Field(gt=-(2**31), lt=2**31)]
Count = Annotated[int, Field(ge=0, lt=2**31)]
Json = dict[str, Any]

_SPEED_LIMIT = "max-overall-download-limit"
_MOST_WAITING = 10_000
_ARIA2_VERSION = "1.36.0"  # Clients choose their features by it.


def method(*names: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    def register(function: Callable[..., Any]) -> Callable[..., Any]:
        config = ConfigDict(arbitrary_types_allowed=True, defer_build=True)
        METHODS.update({f"aria2.{name}": validate_call(config=config)(function) for name in names})
        return function

    return register


def _find(client: Client, gid: str) -> downloads.Found:
    with client.store.db.read() as session:
        return downloads.find(session, gid)


def _ids(client: Client, *statuses: Status) -> Sequence[str]:
    with client.store.db.read() as session:
        return session.scalars(downloads.ids_with(*statuses)).all()


@method("addUri")
def add_uri(
    client: Client,
    uris: Annotated[list[str], Field(min_length=1)],
    options: Options | None = None,
    position: Count | None = None,
) -> str:
    options = options or Options()
    body = options.body(uris, client.settings.output_dir)
    if position == 0:
        with client.store.db.read() as session:
            body["priority"] = ahead_of_all(session)
    request = untrusted_request("downloads", body, client.settings)
    jobs = client.submit(request, paused=options.pause)
    return next((job.id for job in jobs if job.url == uris[0]), jobs[0].id)


@method("tellStatus")
def tell_status(client: Client, gid: str, keys: Keys = None) -> Json:
    return downloads.describe(_find(client, gid), keys or ())


@method("getFiles")
def get_files(client: Client, gid: str) -> Any:
    return tell_status(client, gid)["files"]


@method("getUris")
def get_uris(client: Client, gid: str) -> Any:
    return get_files(client, gid)[0]["uris"]


@method("getServers")
def get_servers(client: Client, gid: str) -> list[Json]:
    found = _find(client, gid)
    speed = downloads.describe(found)["downloadSpeed"]
    server = {"uri": found.url, "currentUri": found.url, "downloadSpeed": speed}
    return [{"index": "1", "servers": [server] if found.status is Status.IN_PROGRESS else []}]


@method("getPeers")
def get_peers(client: Client, gid: str) -> list[Json]:
    _find(client, gid)
    return []


@method("tellActive")
def tell_active(client: Client, keys: Keys = None) -> list[Json]:
    with client.store.db.read() as session:
        return [downloads.describe(row, keys or ()) for row in downloads.active(session)]


@method("tellWaiting")
def tell_waiting(client: Client, offset: Offset, count: Count, keys: Keys = None) -> list[Json]:
    with client.store.db.read() as session:
        rows = downloads.waiting(session, offset, min(count, _MOST_WAITING))
    return [downloads.describe(row, keys or ()) for row in rows]


@method("tellStopped")
def tell_stopped(client: Client, offset: Offset, count: Count, keys: Keys = None) -> list[Json]:
    with client.store.db.read() as session:
        rows = downloads.stopped(session, offset, count)
    return [downloads.describe(row, keys or ()) for row in rows]


@method("getGlobalStat")
def get_global_stat(client: Client) -> dict[str, str]:
    with client.store.db.read() as session:
        active, counts = downloads.active(session), downloads.counts(session)
    running = [row for row in active if row.status is Status.IN_PROGRESS]
    ended = sum(counts[status] for status in downloads.FINISHED) - (len(active) - len(running))
    figures = {
        "downloadSpeed": sum(row.bytes_per_second or 0 for row in running),
        "uploadSpeed": 0,
        "numActive": len(active),
        "numWaiting": counts[Status.PENDING],
        "numStopped": min(ended, downloads.MOST_STOPPED),
        "numStoppedTotal": ended,
    }
    return {name: str(figure) for name, figure in figures.items()}


@method("pause", "forcePause")
def pause(client: Client, gid: str) -> str:
    found = _find(client, gid)
    if not found.status.is_live or found.paused:
        raise ConflictError(f"GID#{gid} cannot be paused now")
    client.pause([gid])
    return gid


@method("unpause")
def unpause(client: Client, gid: str) -> str:
    found = _find(client, gid)
    if downloads.state(found) != "paused":
        raise ConflictError(f"GID#{gid} cannot be unpaused now")
    client.resume([gid])
    return gid


@method("pauseAll", "forcePauseAll")
def pause_all(client: Client) -> str:
    client.pause(_ids(client, *LIVE))
    return "OK"


@method("unpauseAll")
def unpause_all(client: Client) -> str:
    client.resume(_ids(client, Status.PENDING))
    return "OK"


@method("remove", "forceRemove")
def remove(client: Client, gid: str) -> str:
    """An archive is of no use without one of its parts, so all of it is cancelled."""
    found = _find(client, gid)
    if downloads.state(found) not in ("active", "waiting", "paused"):
        raise ConflictError(f"Active Download not found for GID#{gid}")
    client.cancel([gid, found.extraction_id or gid])
    return gid


@method("removeDownloadResult")
def remove_result(client: Client, gid: str) -> str:
    found = _find(client, gid)
    is_stopped = downloads.state(found) in ("complete", "error", "removed")
    if not (is_stopped and client.forget([gid, found.extraction_id or gid])):
        raise ConflictError(f"Could not remove download result of GID#{gid}")
    return "OK"


@method("purgeDownloadResult")
def purge_results(client: Client) -> str:
    """Only those that `tellStopped` lists."""
    with client.store.db.read() as session:
        rows = downloads.stopped(session, 0, downloads.MOST_STOPPED)
    client.forget([job_id for row in rows for job_id in (row.id, row.extraction_id) if job_id])
    return "OK"


@method("changePosition")
def change_position(
    client: Client, gid: str, steps: Offset, how: Literal["POS_SET", "POS_CUR", "POS_END"]
) -> int:
    """The job gets a priority between its new neighbours', for which those ahead move up."""
    with client.store.db.read() as session:
        query = downloads.ids_with(Status.PENDING).add_columns(Job.priority).order_by(*IN_TURN)
        waiting: dict[str, int] = dict(session.execute(query).all())
    if gid not in waiting:
        raise ConflictError(f"GID#{gid[:100]} not found in the waiting queue.")
    start = {"POS_SET": 0, "POS_CUR": list(waiting).index(gid), "POS_END": len(waiting) - 1}[how]
    own = waiting.pop(gid)
    others, place = list(waiting.items()), min(max(start + steps, 0), len(waiting))
    if place == len(others):
        client.priority([gid], others[-1][1] - 1 if others else own)
        return place
    ahead = defaultdict(list)
    for job_id, priority in others[:place]:
        ahead[priority + 2].append(job_id)
    for priority, ids in (*ahead.items(), (others[place][1] + 1, [gid])):
        client.priority(ids, priority)
    return place


@method("getOption")
def get_option(client: Client, gid: str) -> dict[str, str]:
    found = _find(client, gid)
    with client.store.db.read() as session:
        is_named = session.get_one(Download, found.id).is_named
    # Added again with exactly these, it is the same job, which still has its login.
    return {"dir": found.target_directory} | ({"out": found.name} if is_named else {})


@method("getGlobalOption")
def get_global_option(client: Client) -> dict[str, str]:
    settings = client.settings
    return {
        "dir": str(settings.output_dir),
        "max-concurrent-downloads": str(settings.downloads_concurrency),
        "max-connection-per-server": str(settings.host_connections),
        "max-download-result": str(downloads.MOST_STOPPED),
        "max-tries": str(settings.max_attempts),
        _SPEED_LIMIT: str(client.config(LIMIT_RATE.name) or 0),
    }


@method("changeGlobalOption")
def change_global_option(client: Client, options: dict[str, Any]) -> str:
    """Like aria2, it ignores options that it does not have."""
    for name, value in get_global_option(client).items():
        if name != _SPEED_LIMIT and str(options.get(name, value)) != value:
            raise InputError(f"{name} is one of Tugline's settings, and cannot be changed here")
    if _SPEED_LIMIT in options:
        client.config(LIMIT_RATE.name, str(options[_SPEED_LIMIT] or 0))
    return "OK"


@method("getVersion")
def get_version(client: Client) -> Json:
    features = ["GZip", "HTTPS", "Message Digest", f"Tugline {version('tugline')}"]
    return {"version": _ARIA2_VERSION, "enabledFeatures": features}


@method("getSessionInfo")
def get_session_info(client: Client) -> dict[str, str]:
    """Jobs outlive every process, so there is only ever one session."""
    return {"sessionId": "0" * 40}


@method("saveSession")
def save_session(client: Client) -> str:
    return "OK"  # Every change is committed before it is answered.


def _refuse(reason: str, *names: str) -> None:
    def refuse(client: Client, *params: Any) -> None:
        raise InputError(reason)

    method(*names)(refuse)


_refuse("Tugline fetches http(s) URLs, not torrents or Metalinks", "addTorrent", "addMetalink")
_refuse("Tugline cannot be shut down from here", "shutdown", "forceShutdown")
_refuse(
    "A download cannot be changed here: remove it and add it again", "changeOption", "changeUri"
)
