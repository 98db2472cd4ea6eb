"""Reads a folder's whole listing into a temporary database, so that memory stays flat."""

import json
import re
import sqlite3
import time
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from typing import NamedTuple
from urllib.parse import quote, unquote, urlsplit

from app.core.errors import JobError, PermanentError, RetryableError
from app.core.file_names import safe_name, unquoted, visible_name
from app.core.patterns import Patterns
from app.files.folders.entries import Doubt, ListingEntry
from app.files.folders.formats import BY_CONTENT_TYPE, s3
from app.files.sums import Sums
from app.jobs.running.context import JobContext
from app.net.http.client import Http
from app.net.http.responses import http_date

MAX_DEPTH = 32
MAX_FILES = 500_000
MAX_FOLDERS = 50_000

_ACCEPT = {"Accept": "application/json, text/html;q=0.9, */*;q=0.1"}
_SLICE = 500
_LEAVES_THE_FOLDER = re.compile(r"(^|[/\\])\.\.?([/\\]|$)|^/|//")


class ListedFile(NamedTuple):
    url: str
    path: str  # Below the output folder.
    size: int | None
    version: str | None
    listed_at: float | None  # By the server's clock. None if the version shows every change.
    checksums: dict[str, str]


class Listing:
    def __init__(self, context: JobContext, url: str, patterns: Patterns) -> None:
        """`url` is the folder's, and ends with a slash."""
        self._context, self._url, self._patterns = context, url, patterns
        self._files = sqlite3.connect("")  # It moves to a temporary file as it grows.
        self._files.execute(f"CREATE TABLE files({', '.join(ListedFile._fields)}, UNIQUE (url))")
        self._waiting = [""]
        self._known_folders = {""}
        self._entries = 0
        self._listed_at = time.time()
        self._doubts: set[str] = set()  # The paths of folders whose listings may be incomplete.
        self.failures: list[str] = []

    def close(self) -> None:
        self._files.close()

    def read_folders(self, http: Http, sums: Sums) -> None:
        """Depth first, so that a loop of links soon meets the limit."""
        job = self._context.job
        while self._waiting:
            link = self._waiting.pop()
            try:
                with closing(self._read(http, link)) as entries:
                    self._add(link, entries, sums)
            except (PermanentError, RetryableError) as error:
                may_pass = isinstance(error, RetryableError) and job.attempt < job.max_attempts
                if may_pass or not link or error.code == "LIMIT_EXCEEDED":
                    raise
                self._doubt(link, Doubt(error.code, f"could not be read: {error}", True))

    def read_sums(self, sums: Sums) -> None:
        # `sha256sum` prints names as they were typed, and `find` may have doubled a slash.
        links = ((quote(re.sub(r"/(\.?/)+", "/", name)), sums[name]) for name in sums)
        entries = (ListingEntry(link, None, json.dumps(own), True, own) for link, own in links)
        self._add("", entries, {})

    def slices(self) -> Iterator[list[ListedFile]]:
        rows = self._files.execute("SELECT * FROM files ORDER BY rowid")
        while some := rows.fetchmany(_SLICE):
            yield [ListedFile._make((*row[:-1], json.loads(row[-1]))) for row in some]

    def lacks(self, url: str, path: str) -> bool:
        """Whether a file that the patterns choose is missing from a listing with no doubts."""
        if self._files.execute("SELECT 1 FROM files WHERE url = ?", [url]).fetchone():
            return False
        is_chosen = self._patterns.matches(unquoted(url.removeprefix(self._url)))
        return is_chosen and not path.startswith(tuple(self._doubts))

    def _read(self, http: Http, link: str) -> Generator[ListingEntry | Doubt, None, None]:
        url = self._url + link

        def stay_inside(next_url: str) -> None:
            if link and not unquote(urlsplit(next_url).path).endswith(f"/{unquote(link)}"):
                raise _Redirected

        try:
            with http.open(url, _ACCEPT, before_request=stay_inside) as response:
                self._listed_at = http_date(response.headers.get("Date", "")) or time.time()
                is_page = re.search(r"/(index\.\w+)?$", urlsplit(response.url).path)
                read = BY_CONTENT_TYPE.get(response.content_type)
                if response.status == 200 and is_page and read:
                    yield from read(response, http)
                    return
        except _Redirected:
            yield Doubt("LINK_LEFT_OUT", "redirects to another folder, so it was left out")
            return
        may_be_a_bucket = response.status in (200, 400, 403, 404) and url.startswith("http")
        if may_be_a_bucket and not link and (entries := s3.find(http, url)):
            yield from entries
            return
        response.raise_for_status()
        raise _no_listing(url)

    def _add(self, folder: str, entries: Iterable[ListingEntry | Doubt], sums: Sums) -> None:
        before = self._entries
        for entry in entries:
            if isinstance(entry, Doubt):
                if entry.code == "NOT_A_LISTING" and not (folder or self._entries):
                    raise _no_listing(self._url)
                self._doubt(folder, entry)
                continue
            self._entries += 1
            if self._entries % _SLICE == 1 or self._entries == before + 1:
                self._context.note(f"Listing the folder: {self._entries:,} entries")
            self._add_entry(folder, entry, sums)
        self._context.alive()
        if not self._entries:  # As when the server's disk is not mounted.
            self._doubt("", Doubt("LISTING_EMPTY", "is empty, so nothing was fetched or deleted"))

    def _add_entry(self, folder: str, entry: ListingEntry, sums: Sums) -> None:
        link = folder + entry.link
        name = unquoted(link)
        if not entry.link or _LEAVES_THE_FOLDER.search(name):
            return self._doubt(folder, Doubt("BAD_NAME", f"names {name[:200]!r}, outside it", True))
        if name.count("/") > MAX_DEPTH:
            raise self._too_much(f"{MAX_DEPTH} levels of folders; a link may loop at {name[:100]}")
        if self._entries > MAX_FILES:
            raise self._too_much(f"{MAX_FILES:,} entries")
        if not name.endswith("/"):
            if self._patterns.matches(name):
                self._add_file(link, name, entry, entry.checksums or sums.get(name))
        elif name not in self._known_folders and not self._patterns.excludes_all_below(name):
            if len(self._known_folders) > MAX_FOLDERS:
                raise self._too_much(f"{MAX_FOLDERS:,} folders")
            self._known_folders.add(name)
            self._waiting.append(link)
        return None

    def _add_file(self, link: str, name: str, entry: ListingEntry, checksums: object) -> None:
        listed_at = None if entry.is_exact else self._listed_at
        stated = json.dumps(checksums) if checksums else "{}"
        row = self._url + link, self._local(name), entry.size, entry.version, listed_at, stated
        self._files.execute("INSERT OR IGNORE INTO files VALUES (?, ?, ?, ?, ?, ?)", row)

    def _local(self, name: str) -> str:
        """A `.env` or `.ssh` directly in the output folder would be obeyed, not just saved."""
        first, *rest = name.split("/")
        clean = safe_name if self._context.job.trusted else visible_name
        return "/".join([first and visible_name(first), *(each and clean(each) for each in rest)])

    def _doubt(self, folder: str, doubt: Doubt) -> None:
        self._doubts.add(self._local(unquoted(folder)))
        message = f"The listing of {self._url}{folder} {doubt.message}"
        if doubt.is_failure:
            self.failures = [*self.failures, message][:10]
        elif len(self._context.job.warnings) < 10:
            self._context.warn(doubt.code, message)

    def _too_much(self, what: str) -> JobError:
        return PermanentError("LIMIT_EXCEEDED", f"{self._url} has more than {what}")


class _Redirected(Exception):
    pass


def _no_listing(url: str) -> JobError:
    return PermanentError("NOT_A_LISTING", f"{url} does not list a folder's files")
