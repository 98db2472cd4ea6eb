"""What a lane's reader is given of the follow that it checks."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

from app.follows.models import Follow
from app.follows.request import lane_options
from app.follows.seen import Seen
from app.follows.source import Item
from app.jobs.request import SavingRequest
from app.jobs.running.context import JobContext
from app.net.http.access import Access
from app.net.http.address import rule_for
from app.net.http.client import Http

R = TypeVar("R", bound=SavingRequest)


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

    def is_known(self, item: Item) -> bool:
        """Whether a check that ran to its end has seen the item."""
        key = self.seen.key_of(item)
        return key is not None and key not in self.seen.unfinished

    @contextmanager
    def http(self) -> Iterator[Http]:
        settings = self.context.settings
        rule = rule_for(self.trusted, settings, self.access)
        with Http(self.access, rule, settings.http_timeout_s) as http:
            yield http

    def request(self, model: type[R], access: Access | None = None, **fields: Any) -> R:
        """A lane's request, with the follow's folder, trust, login and the options that fit."""
        fitting = lane_options(model)
        options = {name: value for name, value in self.options.items() if name in fitting}
        own = {"output_dir": self.follow.folder, "trusted": self.trusted}
        return model.of(**options | own | fields).with_access(access or self.access)
