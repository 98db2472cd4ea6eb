"""Tells the operator's webhook of finished jobs and releases, signed as in Standard Webhooks."""

import base64
import hmac
from contextlib import suppress
from datetime import datetime

import urllib3
from sqlalchemy.orm import Session

from app.core.errors import InputError, JobError, NotFoundError
from app.core.settings import Settings
from app.core.urls import parse_http_url
from app.files.releases.status import summarise
from app.follows.results import CheckResult
from app.jobs.models import Job
from app.jobs.store import JobStore
from app.jobs.views.documents import View
from app.jobs.views.queries import describe
from app.net.http.access import proxies_from_environment
from app.net.http.client import USER_AGENT
from app.net.http.pools import new_pool, proxy_for
from app.net.http.responses import network_errors, retry_after_s
from app.notices.models import Message, ReleaseCheck
from app.notices.outbox import NotAccepted, add_message, announce_finished, deliver

TIMEOUT_S = 10


def record_finished(session: Session, job: Job) -> None:
    """Called in the transaction that ends the job."""
    if not CheckResult.of(job.result).is_quiet:
        _add(session, "job", describe(session, [job], job.updated_at)[0], job.updated_at)
        if job.release_id is not None:
            session.add(ReleaseCheck(release_id=job.release_id))


def _finished_release(session: Session, release_id: str) -> View | None:
    with suppress(NotFoundError):  # It was pruned meanwhile.
        release = summarise(session, release_id)
        return None if release.status.is_live else release
    return None


def _add(session: Session, subject: str, view: View, now: datetime) -> None:
    event = {"type": f"{subject}.finished", "timestamp": now.isoformat()}
    add_message(session, event | {subject: view.model_dump(mode="json")}, now)


def deliver_due(store: JobStore) -> None:
    def post(message: Message) -> None:
        _post(store.settings, message, int(store.db.now().timestamp()))

    def announce(session: Session, release: View) -> None:
        _add(session, "release", release, store.db.now())

    announce_finished(store.db, ReleaseCheck.release_id, _finished_release, announce)
    deliver(store.db, None, "the webhook", post)


def sign(secret: str, message_id: str, timestamp: int, body: bytes) -> str:
    key = secret.encode()
    if secret.startswith("whsec_"):
        try:
            key = base64.b64decode(secret.removeprefix("whsec_") + "==")
        except ValueError:
            raise InputError("TUGLINE_WEBHOOK_SECRET is not base64 after whsec_") from None
    digest = hmac.digest(key, f"{message_id}.{timestamp}.".encode() + body, "sha256")
    return f"v1,{base64.b64encode(digest).decode()}"


def _post(settings: Settings, message: Message, timestamp: int) -> None:
    url, credentials = parse_http_url(settings.webhook_url or "")
    body, secret = message.body.encode(), settings.webhook_key()
    headers = urllib3.make_headers(
        user_agent=USER_AGENT, basic_auth=credentials, basic_auth_encoding="utf-8"
    ) | {
        "Content-Type": "application/json",
        "Webhook-Id": message.id,
        "Webhook-Timestamp": str(timestamp),
        "Webhook-Signature": sign(secret, message.id, timestamp, body),
    }
    proxy = proxy_for(url, proxies_from_environment())
    try:
        with network_errors(url), new_pool(url, proxy, rule=None, connections=1) as pool:
            response = pool.send("POST", url, headers, TIMEOUT_S, body)
            response.close()
    except JobError as error:
        raise NotAccepted(error.message) from None
    if not 200 <= response.status < 300:
        raise NotAccepted(f"It answered {response.status}", retry_after_s(response.headers))
