"""Cookies that were given once with `tugline login`, and go only to jobs for their own site."""

import re
from collections.abc import Iterable
from datetime import datetime, timedelta
from types import TracebackType
from typing import Any, Self
from urllib.parse import urlsplit
from weakref import WeakKeyDictionary

from pydantic import BaseModel
from sqlalchemy import JSON, select, update
from sqlalchemy.orm import Mapped, mapped_column

from app.core.db import Base, Database
from app.core.errors import InputError, JobError, NotFoundError, PermanentError
from app.core.urls import hostname
from app.net.http.access import Access
from app.net.http.cookies import ALIASES, Cookie

EXPIRED = "The saved login has expired"

_FRESH_FOR = timedelta(seconds=1)
_HOST = re.compile(r"localhost|[\w-]{1,63}(\.[\w-]{1,63}){1,10}", re.ASCII)


class Login(Base):
    __tablename__ = "logins"

    site: Mapped[str] = mapped_column(primary_key=True)
    cookies: Mapped[list[dict[str, Any]]] = mapped_column(JSON)
    saved_at: Mapped[datetime]
    expired_at: Mapped[datetime | None]  # When the site first refused it.
    is_announced: Mapped[bool]  # Whether the notice of that has been queued.


class LoginView(BaseModel, from_attributes=True):
    """It never has the cookies."""

    site: str
    saved_at: datetime
    expired_at: datetime | None


# For each database, when its sites with a login were last read, and which they were.
_known_sites: WeakKeyDictionary[Database, tuple[datetime, set[str]]] = WeakKeyDictionary()


def save_login(db: Database, site: str, cookies: Iterable[Cookie]) -> LoginView:
    """Of a whole browser's cookies, only the site's own are stored."""
    site, now = _site_named(site), db.now()
    hosts = [site, *(alias for alias, target in ALIASES.items() if target == site)]
    own = [cookie for cookie in cookies if any(map(cookie.belongs_to, hosts))]
    if not own:
        raise InputError(f"None of the cookies is for {site}; export them while signed in there")
    if all(cookie.expires and cookie.expires <= now.timestamp() for cookie in own):
        raise InputError(f"The cookies for {site} have all expired; sign in and export them again")
    stored = [cookie.model_dump() for cookie in own]
    with db.write(durable=True) as session:
        login = Login(site=site, cookies=stored, saved_at=now, expired_at=None, is_announced=False)
        return LoginView.model_validate(session.merge(login))


def list_logins(db: Database) -> list[LoginView]:
    with db.read() as session:
        return list(
            map(LoginView.model_validate, session.scalars(select(Login).order_by(Login.site)))
        )


def drop_login(db: Database, site: str) -> LoginView:
    with db.write(durable=True) as session:
        if (login := session.get(Login, _site_named(site))) is None:
            raise NotFoundError(f"There is no saved login for {_site_named(site)}")
        session.delete(login)
        return LoginView.model_validate(login)


def expiry_message(site: str) -> str:
    return f"{EXPIRED}: sign in to {site} again, and save the new cookies with `tugline login`"


class JobLogins:
    """The logins that one job uses. As a context manager, it explains the site's refusal of one."""

    def __init__(self, db: Database, queued_at: datetime) -> None:
        self._db, self._queued_at = db, queued_at
        self._used: dict[str, tuple[datetime, dict[object, Cookie]]] = {}  # As they were loaded.

    def added_to(self, access: Access, url: str) -> Access:
        """Cookies that the submitter gave for the site take the place of its saved login."""
        labels = hostname(url).split(".")
        domains = (".".join(labels[start:]) for start in range(len(labels)))
        sites = [ALIASES.get(domain, domain) for domain in domains]
        if not (site := next(filter(self._saved_sites().__contains__, sites), None)):
            return access
        with self._db.read() as session:
            if (login := session.get(Login, site)) is None:
                return access
        given = access.all_cookies()
        has_header = any(name.lower() == "cookie" for name in access.headers_for(url))
        if has_header or any(cookie.belongs_to(login.site) for cookie in given):
            return access
        cookies = [Cookie.model_construct(**cookie) for cookie in login.cookies]
        self._used[login.site] = login.saved_at, {_key_of(cookie): cookie for cookie in cookies}
        return access.with_cookies([*given, *cookies])

    def _saved_sites(self) -> set[str]:
        """The jobs of a long list share one query. A login from before a job is always seen."""
        now, known = self._db.now(), _known_sites.get(self._db)
        if known is None or not max(self._queued_at, now - _FRESH_FOR) < known[0] <= now:
            with self._db.engine.connect() as connection:
                known = _known_sites[self._db] = now, set(connection.scalars(select(Login.site)))
        return known[1]

    def keep(self, jar: list[Cookie]) -> None:
        """Store only what the site changed, so as not to undo what another job has renewed."""
        for site, (saved_at, loaded) in self._used.items():
            own = {_key_of(cookie): cookie for cookie in jar if cookie.belongs_to(site)}
            renewed = {key: new for key, new in own.items() if _is_renewed(loaded.get(key), new)}
            if not renewed:
                continue
            with self._db.write() as session:
                login = session.get(Login, site, with_for_update=True)
                if login and login.saved_at == saved_at:
                    stored = {_key_of(Cookie.model_construct(**one)): one for one in login.cookies}
                    stored |= {key: cookie.model_dump() for key, cookie in renewed.items()}
                    login.cookies = list(stored.values())

    def mark_expired(self) -> None:
        for site, (saved_at, _) in self._used.items():
            same = update(Login).filter_by(site=site, saved_at=saved_at, expired_at=None)
            with self._db.write() as session:
                session.execute(same.values(expired_at=self._db.now()))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, _: TracebackType | None) -> None:
        if self._used and isinstance(error, JobError) and _refuses_the_login(error):
            self.mark_expired()
            message = f"{expiry_message(next(reversed(self._used)))}. {error}"
            raise PermanentError("LOGIN_REQUIRED", message) from None


def _refuses_the_login(error: JobError) -> bool:
    is_login_wall = error.code == "LOGIN_REQUIRED" or getattr(error, "status", None) == 401
    return is_login_wall and not getattr(error, "needs_membership", False)


def _is_renewed(old: Cookie | None, new: Cookie) -> bool:
    """The browser reports no expiry, which alone is no change."""
    return old is None or old.value != new.value or new.expires not in (None, old.expires)


def _key_of(cookie: Cookie) -> object:
    return cookie.domain.lstrip(".").removesuffix(".local"), cookie.path, cookie.name


def _site_named(text: str) -> str:
    """People also paste the site's URL."""
    try:
        host = urlsplit(text.strip() if "//" in text else f"//{text.strip()}").hostname or ""
        host = host.strip(".").removeprefix("www.").encode("idna").decode()
    except ValueError:
        host = ""
    if not _HOST.fullmatch(host):
        raise InputError("The site must be a host name, such as x.com")
    return ALIASES.get(host, host)
