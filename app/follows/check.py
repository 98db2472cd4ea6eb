"""What a lane's reader is given of the follow that it checks, and how its type is detected."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

from app.core.errors import PermanentError
from app.core.textfiles import decode
from app.core.urls import without_query
from app.follows.lane import CHECK
from app.follows.models import Follow
from app.follows.request import lane_options
from app.follows.seen import Seen
from app.follows.source import Sample
from app.jobs.lane import FollowEntry, Match, load
from app.jobs.request import SavingRequest
from app.jobs.running.context import JobContext
from app.net.http.access import Access
from app.net.http.address import rule_for
from app.net.http.client import Http
from app.net.saved_logins import JobLogins

R = TypeVar("R", bound=SavingRequest)

_SAMPLE_BYTES = 64 * 1024


@dataclass(frozen=True)
class Check:
    context: JobContext
    follow: Follow  # A detached snapshot.
    seen: Seen

    @property
    def is_first(self) -> bool:
        return not self.follow.rounds

    @property
    def trusted(self) -> bool:
        return self.follow.trusted and self.context.job.trusted

    @property
    def options(self) -> Mapping[str, Any]:
        return {**self.follow.options, **self.follow.secrets.get("options", {})}

    @cached_property
    def access(self) -> Access:
        """Its cookies are read from the file again, since a browser renews them."""
        url = self.follow.url
        return Access.from_secrets(self.follow.secrets, url).with_cookies_for(url)

    @contextmanager
    def http(self, url: str | None = None) -> Iterator[Http]:
        """For the follow's own address, or for a `url` that its document has named."""
        settings = self.context.settings
        logins = JobLogins(self.context.db, self.context.job.queued_at)
        access = self.access.for_links_in(self.follow.url) if url else self.access
        rule = rule_for(self.trusted, settings, access)
        if self.follow.folder:  # One that saves nothing may be a Discord member's.
            access = logins.added_to(access, url or self.follow.url)
        with logins, Http(access, rule, settings.http_timeout_s, keep_cookies=logins.keep) as http:
            yield http

    def request(self, model: type[R], access: Access | None = None, **fields: Any) -> R:
        """A lane's request, with the follow's folder, trust, login and the options that fit."""
        fitting = lane_options(model)
        options = {name: value for name, value in self.options.items() if name in fitting}
        own = {"output_dir": self.follow.folder, "trusted": self.trusted}
        return model.of(**options | own | fields).with_access(access or self.access)


def guess_type(check: Check) -> FollowEntry:
    url = check.follow.url
    with check.http() as http, http.open(url) as response:
        is_refused = response.status >= 300
        is_attachment = "attachment" in response.headers.get("Content-Disposition", "").lower()
        text = "" if is_refused else decode(response.read_start(_SAMPLE_BYTES), errors="replace")
    sample = Sample(
        check.context.settings, url, is_refused, response.content_type, is_attachment, text
    )
    matches: dict[FollowEntry, Match] = {}
    # The plain check's own types first, since asking the others loads their lanes.
    entries = check.context.store.registry.follows.values()
    for entry in sorted(entries, key=lambda entry: entry.kind != CHECK):
        good_enough = Match.CERTAIN if entry.kind == CHECK else Match.BY_FILE_NAME
        if entry.recognise and max(matches.values(), default=Match.NO) < good_enough:
            matches[entry] = load(entry.recognise)(sample)
    best = max(matches, key=matches.__getitem__)
    if matches[best] is Match.NO:
        response.raise_for_status()
        raise PermanentError(
            "NOT_FOLLOWABLE", f"{without_query(url)} is nothing that can be followed"
        )
    return best
