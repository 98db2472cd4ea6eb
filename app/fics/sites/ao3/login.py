"""Reads a restricted work with the operator's own cookies, once a guest has been refused."""

import logging
from collections.abc import Callable
from urllib.parse import urlsplit

from sqlalchemy import exists, select

from app.core.errors import InputError, PermanentError
from app.core.settings import Settings
from app.fics.details import Fic
from app.fics.links import Link, is_ao3_host
from app.fics.models import MemberRequest, Rec, Refresh, Server
from app.fics.recs import outbox
from app.fics.recs.outbox import ToOperator
from app.fics.sites.ao3 import cooldown, refusals
from app.jobs.running.context import JobContext
from app.net.http.access import Access
from app.net.http.cookies import Cookie, read_cookies

log = logging.getLogger(__name__)

# AO3 ends any session that comes without this cookie, which browsers' exports often leave out.
_FLAG = "user_credentials"


def is_allowed(context: JobContext) -> bool:
    """The login serves the operator's own requests, and those of servers that opted in."""
    asking = select(MemberRequest.server_id).where(
        MemberRequest.job_id == context.job.id, ~MemberRequest.card_only
    )
    refreshing = select(Rec.server_id).join(Refresh).where(Refresh.job_id == context.job.id)
    opted_in = exists().where(Server.takes_restricted, Server.id.in_(asking.union(refreshing)))
    with context.db.read() as session:
        return bool(context.secrets.get("for_operator") or session.scalar(select(opted_in)))


def read_locked(
    context: JobContext, link: Link, guest: Access, read: Callable[[Access], Fic]
) -> Fic:
    try:
        fic = read(guest.model_copy(update={"cookies": _cookies(context.settings)}))
    except InputError as error:
        problem = error.message
    except PermanentError as error:
        if error.code != "RESTRICTED":
            raise
        problem = "AO3 no longer accepts the login"
    else:
        _report(context, None)
        return fic.model_copy(update={"restricted": True})
    _report(context, f"{problem}. Log in to AO3, and save its cookies to TUGLINE_AO3_COOKIES again")
    raise refusals.login_expired("series" if link.type == "series" else "work")


def _cookies(settings: Settings) -> list[Cookie]:
    """Only AO3's, out of what may be a whole browser's. The file is read afresh each time."""
    assert settings.ao3_cookies
    host = urlsplit(settings.ao3_base_url).hostname or ""
    found = {
        cookie.name: Cookie(domain=host, **cookie.model_dump(include={"name", "value", "expires"}))
        for cookie in read_cookies(settings.ao3_cookies)
        if (domain := cookie.domain.lstrip(".")) == host or is_ao3_host(f"//{domain}")
    }
    found.pop("view_adult", None)
    if not found.keys() - {_FLAG}:
        raise InputError("The cookies file holds no AO3 login")
    return list((found | {_FLAG: Cookie(domain=host, name=_FLAG, value="1")}).values())


def _report(context: JobContext, problem: str | None) -> None:
    """Each failure is logged, and the first since the login last worked is sent as a DM."""
    if problem:
        log.error("%s", problem)
    with context.db.write() as session:
        state = cooldown.lock_state(session)
        if problem and not state.login_failed:
            outbox.post(session, ToOperator(text=f"{problem}."))
        state.login_failed = problem is not None
