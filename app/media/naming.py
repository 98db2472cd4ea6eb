"""What a post is called, and where in the output folder its files go."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path
from urllib.parse import urlsplit

from sqlalchemy import select

from app.core.db import Database
from app.core.file_names import name_from_url, safe_name, visible_name
from app.core.templates import fill
from app.jobs.batch import dedupe_key
from app.jobs.limits.pacing import insert_if_absent
from app.media.choices import Choices
from app.media.find.posts import Listed, Post, one_line
from app.media.find.sites import identity, post_at
from app.media.formats import digest, has_video_suffix
from app.media.models import NameClaim

_TITLE_LENGTH = 80
_TAB = re.compile(r" - (Videos|Shorts|Live)$")  # YouTube calls a channel's tab "Name - Videos".


@dataclass(frozen=True)
class Names:
    """The URL fills in for whatever the post does not say."""

    post: Post
    url: str
    listed: Listed

    @property
    def site(self) -> str:
        return (urlsplit(self.post.url or self.url).hostname or "").removeprefix("www.")

    @property
    def account(self) -> str:
        return one_line(self.post.account).lstrip("@")[:200] or self.site

    @property
    def show(self) -> str:
        return _TAB.sub("", self.listed.playlist or "") or self.account

    @property
    def title(self) -> str:
        name = name_from_url(self.url.rstrip("/")) or "video"
        fallback = name.rpartition(".")[0] if has_video_suffix(self.url) else name
        return one_line(self.post.title) or ("video" if self.post.id else fallback)

    @property
    def id(self) -> str:
        """By default the number in the URL, if it has one, and a hash that tells URLs apart."""
        made_up = digest(identity(self.url))[:8]
        last = urlsplit(self.url).path.rstrip("/").rpartition("/")[2]
        if re.fullmatch(r"[\w-]{1,40}", last) and re.search(r"\d", last):
            made_up = f"{last}-{made_up}"
        return safe_name(self.post.id or made_up, "id", max_bytes=64)

    def stem(self, db: Database, folder: Path, choices: Choices, number: str) -> Path:
        """With no suffix. `account/Title [id]` by default. `number` tells a post's files apart."""
        if choices.name:
            listed = self.listed
            values = {"playlist": listed.playlist, "index": listed.index, "episode": listed.index}
            values |= listed.description.fields() | {"date": self.post.date}
            values |= {field: getattr(self, field) for field in ("title", "id", "account", "site")}
            return folder / f"{fill(choices.name, values)}{number}"
        title = re.sub(r"[\s/\\:*?\"<>|]+", " ", self.title)[:_TITLE_LENGTH].strip(" .-")
        name = f"{visible_name(title, 'video', max_bytes=140)} [{self.id}]{number}"
        if choices.max_height:
            name += f" max{choices.max_height}p"
        if choices.audio_language:
            name += f" {choices.audio_language[:12]}"
        return folder / self._account_folder(db, folder) / name

    def _account_folder(self, db: Database, folder: Path) -> str:
        """Accounts whose names come to one slug, or that are on two sites, get numbered folders."""
        known = post_at(self.post.url or self.url)
        site = known[0].name if known else self.site.split(".")[-2:]
        slug = _slug(self.account)
        names = chain([slug], (f"{slug} ({number})" for number in count(2)))
        return claim(db, ("account", folder), (site, self.account.casefold()), names)


def claim(db: Database, scope: object, owner: object, names: Iterable[str]) -> str:
    """The owner's name, which is the first of `names` that was free when it first asked."""
    keys = {"scope": dedupe_key("scope", scope), "owner": dedupe_key("owner", owner)}
    owned = select(NameClaim.name).filter_by(**keys)
    with db.read() as session:
        name = session.scalar(owned)
    candidates = iter(names)
    while name is None:
        with db.write() as session:
            insert_if_absent(session, NameClaim, name=next(candidates), **keys)
            name = session.scalar(owned)
    return name


def _slug(account: str) -> str:
    kept = (c if unicodedata.category(c)[0] in "LMN" or c in "._" else "-" for c in account.lower())
    slug = re.sub("-+", "-", "".join(kept)).strip("-")
    # A folder's name cannot start or end with a dot, and TikTok's handle .owl. is not owl.
    slug = slug.strip("-.") if " " in account else re.sub(r"^\.|\.$", "_", slug)
    return visible_name(slug, "unknown", max_bytes=80)
