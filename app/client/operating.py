"""The service's state and upkeep, saved files and logins, and Discord servers' recs."""

from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from sqlalchemy import select

from app.client.connection import Connection, PathLike
from app.core.textfiles import read_bytes
from app.jobs import config
from app.jobs.lane import load
from app.jobs.limits import folders
from app.jobs.sending.deliveries import BrokerUnavailable
from app.jobs.upkeep.prune import Pruned, prune
from app.jobs.views.documents import DriveView, NoticeUrlView, StatusView
from app.jobs.views.status import read_status, why_unwritable
from app.lanes import REGISTRY
from app.net.http.cookies import parse_cookies, read_cookies
from app.net.saved_logins import LoginView, drop_login, list_logins, save_login
from app.notices.models import Message
from app.results.listing import PAGE_SIZE, SavedFileView, list_files
from app.runtime.backups import back_up

if TYPE_CHECKING:
    from app.fics.recs.importing import ImportReport

# The reconciler tries a message within seconds of its time, unless the webhook is no longer set.
_ABANDONED_AFTER = timedelta(minutes=5)


class Operating(Connection):
    def status(self, *, probe: bool = False) -> StatusView:
        """`probe` also tries whether anything can be written."""
        broker: Literal["up", "down", "none"] = "none"
        if dispatcher := self._link.dispatcher():
            try:
                dispatcher.send([])
                broker = "up"
            except BrokerUnavailable:
                broker = "down"
        now = self.store.db.now()
        errors = select(Message.error).where(Message.target.is_(None), Message.error.is_not(None))
        errors = errors.where(Message.next_attempt_at > now - _ABANDONED_AFTER).limit(1)
        with self.store.db.read() as session:
            status = read_status(session, REGISTRY.queues, now, broker)
            # The reason may name the webhook's host, and anyone can read warnings at /healthz.
            if session.scalar(errors):
                status.warnings.append("The webhook is failing; see the reconciler's log.")
        status.failing_notices.extend(url for url in self.notices() if url.error)
        status.warnings.extend(
            f"URL {url.number} of TUGLINE_NOTIFY_URLS is failing: {url.error}."
            for url in status.failing_notices
        )
        return status.model_copy(update={"unwritable": why_unwritable(self.store)} if probe else {})

    def notices(self, *, test: bool = False) -> list[NoticeUrlView]:
        """Each notice URL, with its error if it is failing. `test` sends each a notice now."""
        if not (self.settings.notify_urls or test):
            return []
        return list(load("app.notices.sending:report")(self.store, test=test))

    def config(self, key: str, value: str | int | None = None) -> int | None:
        """Return a config value, after setting it if `value` is given."""
        known = config.find_key(REGISTRY, key)
        with self.store.db.write(durable=value is not None) as session:
            if value is not None:
                config.set_config(session, known, str(value))
            return config.get_config(session, known)

    def drives(self) -> list[DriveView]:
        """The mount points that this machine has saved below."""
        return folders.list_drives(self.store)

    def forget_drive(self, folder: PathLike) -> Path:
        """Say that a folder is no longer on its missing drive. Returns the drive's mount point."""
        return folders.forget_drive(self.store, folder)

    def prune(self, older_than: timedelta) -> Pruned:
        return prune(self.store, older_than)

    def backup(self, file: PathLike, *, overwrite: bool = False) -> Path:
        """Copy the SQLite database whole, also while the service runs."""
        return back_up(self.settings, file, overwrite)

    def files(
        self,
        folder: PathLike | None = None,
        *,
        search: str | None = None,
        before: int | None = None,
        limit: int | None = PAGE_SIZE,
    ) -> list[SavedFileView]:
        """What was saved, newest first. `before` is the last `id` of the page before."""
        return list_files(self.store.db, folder, search=search, before=before, limit=limit)

    def login(
        self, site: str, cookies: PathLike | None = None, *, cookies_text: str = ""
    ) -> LoginView:
        """Keep a site's cookies, from a Netscape cookies file or its text, for that site's jobs."""
        jar = read_cookies(Path(cookies)) if cookies else parse_cookies(cookies_text, "the cookies")
        return save_login(self.store.db, site, jar)

    def logins(self) -> list[LoginView]:
        return list_logins(self.store.db)

    def logout(self, site: str) -> LoginView:
        return drop_login(self.store.db, site)

    def import_recs(
        self, file: PathLike, *, server: int, encoding: str | None = None
    ) -> "ImportReport":
        """Add a spreadsheet or a list of links to a Discord server's library."""
        data = read_bytes(Path(file), "file of recs", load("app.fics.recs.sheets:MOST_BYTES"))
        run = load("app.fics.recs.importing:import_recs")
        report: ImportReport = run(self.store, self.transact, data, server, encoding)
        return report

    def forget_recs(self, member: int | None = None, *, server: int) -> int:
        """Erase a Discord member, or else the server. Returns how many recommendations or recs."""
        erased: int = load("app.fics.recs.erasing:erase")(self.transact, server, member)
        return erased
