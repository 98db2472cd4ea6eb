"""Reads a followed fic, renews its recs, and tells the members who follow it."""

from collections.abc import Sequence
from datetime import datetime
from functools import partial

from sqlalchemy import select

from app.core.errors import PermanentError
from app.fics.details import Fic
from app.fics.following import changes, members
from app.fics.following.changes import Progress
from app.fics.links import Link, parse_link
from app.fics.models import Rec
from app.fics.recs import library, outcomes
from app.fics.recs.servers import lock_server, settings_of
from app.fics.request import FRESH_FOR, job_key
from app.fics.sites.fetch import fetch_ao3
from app.follows import records
from app.follows.check import Check
from app.follows.models import OPERATOR, Follow
from app.follows.source import Findings
from app.jobs.batch import Batch
from app.jobs.models import Job, Status
from app.net.http.access import Access

_UNREADABLE = {
    "deleted": "It was deleted",
    "locked": "It is locked: only logged-in readers can see it",
    "hidden": "It is hidden for now",
}


def read(check: Check) -> Findings:
    link, before = parse_link(check.follow.url), Progress(**check.follow.state)
    # Whoever added the follow chose its headers and cookies, and it is shared: AO3 gets neither.
    guest = Access(proxies=check.access.proxies)
    try:
        fic = _fetched_lately(check, link) or fetch_ao3(
            check.context, link, guest, partial(_may_log_in, check)
        )
    except PermanentError as error:
        return _unreadable(link, before, error)
    news, now = changes.news(before, fic), check.context.db.now()
    ended = changes.COMPLETE if changes.is_finished(fic) else None
    wait = changes.wait(fic, now if news else check.follow.news_at, now)

    def publish(batch: Batch, follow: Follow) -> None:
        for rec in _locked_recs(batch, link):
            outcomes.renew_quietly(batch.session, rec, fic, batch.now)

        def news_in(server_id: int) -> Sequence[str]:
            if settings_of(batch.session, server_id).takes(fic):
                return news or [ended] if ended else news
            was_told = before.restricted or before.unavailable == "locked"
            return [] if was_told else [_UNREADABLE["locked"]]

        members.tell(batch, follow, news_in)

    return Findings(
        state=before.after(fic).model_dump(mode="json"),
        title=fic.title,
        news=news,
        every_s=max(wait.total_seconds(), check.follow.every_s),
        ended=ended,
        publish=publish,
    )


def _unreadable(link: Link, before: Progress, error: PermanentError) -> Findings:
    """It is news the first time. After that it is a failure, so the follow backs off."""
    state = library.UNAVAILABLE.get(error.code)
    is_login_failure = error.code == "LOGIN_EXPIRED" and before.restricted
    is_gone = state == "deleted"
    if state is None or is_login_failure or (state == before.unavailable and not is_gone):
        raise error
    line = error.message if is_gone and before.chapters is None else _UNREADABLE[state]

    def publish(batch: Batch, follow: Follow) -> None:
        for rec in _locked_recs(batch, link):
            library.note_failure(batch.session, rec, error.code)
        members.tell(batch, follow, lambda _: [line])

    ended = line if is_gone else None
    return Findings(state={"unavailable": state}, news=[line], ended=ended, publish=publish)


def _fetched_lately(check: Check, link: Link) -> Fic | None:
    """Most follows begin at the card of a rec that was fetched a moment ago."""
    since: datetime = check.context.db.now() - FRESH_FOR
    done = select(Job.result).where(
        Job.dedupe_key == job_key(link, trusted=False),
        Job.status == Status.COMPLETED,
        Job.finished_at > since,
    )
    with check.context.db.read() as session:
        result = session.scalar(done.order_by(Job.seq.desc()).limit(1))
    return fic if result and not (fic := Fic(**result)).restricted else None


def _may_log_in(check: Check) -> bool:
    with check.context.db.read() as session:
        if check.trusted and OPERATOR in records.followers(session, check.follow.id):
            return True
        servers = {server_id for server_id, _ in members.of(session, check.follow)}
        return any(settings_of(session, id).takes_restricted for id in servers)


def _locked_recs(batch: Batch, link: Link) -> Sequence[Rec]:
    """The fic in every library. Servers are locked in order of id, as by a fetch that finishes."""
    its = library.everywhere(link.key)
    server_ids = sorted(batch.session.scalars(its.with_only_columns(Rec.server_id)))
    for server_id in server_ids:
        lock_server(batch.session, server_id)
    return batch.session.scalars(its.where(Rec.server_id.in_(server_ids))).all()
