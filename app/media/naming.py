"""Where in the output folder a post's files go."""

import hashlib
import re
import unicodedata
from dataclasses import replace
from itertools import chain, count
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from app.core.db import Database
from app.core.file_names import name_from_url, safe_name, visible_name
from app.core.templates import fill
from app.media.choices import Choices
from app.media.claims import claim
from app.media.find.candidates import Post, has_video_suffix
from app.media.find.entries import Listed
from app.media.find.sites import identity, post_at

_TITLE_LENGTH = 80
_TAB = re.compile(r" - (Videos|Shorts|Live)$")


def one_line(text: str | None) -> str:
    """A site's text on one line, without characters that a database or a terminal rejects."""
    return " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", " ", text or "").split())[:500]


def account_of(post: Post, url: str) -> str:
    """The site stands in for an author that the page does not name."""
    account = one_line(post.account).lstrip("@")[:200]
    return account or _site_of(post, url)


def title_of(post: Post, url: str) -> str:
    name = name_from_url(url.rstrip("/")) or "video"
    fallback = name.rpartition(".")[0] if has_video_suffix(url) else name
    return one_line(post.title) or ("video" if post.id else fallback)


def with_description(post: Post, url: str, listed: Listed) -> Post:
    """A feed's words come before the page's. A playlist's only fill in what the page lacks."""
    item = listed.description
    told = {
        "title": item.title,
        "date": item.date,
        "description": item.summary,
        "account": item.author,
    }
    if listed.is_from_feed:
        told |= {"title": item.title or title_of(post, url), "id": post.id or item.key[:8]}
    changes: dict[str, Any] = {
        name: value
        for name, value in told.items()
        if value and (listed.is_from_feed or not getattr(post, name))
    }
    return replace(post, **changes)


def id_of(post: Post, url: str) -> str:
    return safe_name(post.id or _made_up_id(url), "id", max_bytes=64)


def show_of(post: Post, url: str, listed: Listed) -> str:
    """YouTube calls a channel's tab "Name - Videos"."""
    return _TAB.sub("", listed.playlist or "") or account_of(post, url)


def stem_of(
    db: Database, folder: Path, post: Post, url: str, number: str, choices: Choices, listed: Listed
) -> Path:
    """With no suffix. `account/Title [id]` by default. `number` tells a post's files apart."""
    if choices.name:
        values = {"playlist": listed.playlist, "index": listed.index, "episode": listed.index}
        values |= listed.description.fields() | {
            "title": title_of(post, url),
            "id": id_of(post, url),
            "account": account_of(post, url),
            "date": post.date,
            "site": _site_of(post, url),
        }
        return folder / f"{fill(choices.name, values)}{number}"
    title = re.sub(r"[\s/\\:*?\"<>|]+", " ", title_of(post, url))[:_TITLE_LENGTH]
    name = (
        f"{visible_name(title.strip(' .-'), 'video', max_bytes=140)} [{id_of(post, url)}]{number}"
    )
    if choices.max_height:
        name += f" max{choices.max_height}p"
    if choices.audio_language:
        name += f" {choices.audio_language[:12]}"
    return folder / _account_folder(db, folder, post, url) / name


def _account_folder(db: Database, folder: Path, post: Post, url: str) -> str:
    """Accounts whose names come to one slug, or that are on two sites, get numbered folders."""
    account, known = account_of(post, url), post_at(post.url or url)
    site = known[0].name if known else _site_of(post, url).split(".")[-2:]
    slug = _slug(account)
    names = chain([slug], (f"{slug} ({number})" for number in count(2)))
    return claim(db, ("account", folder), (site, account.casefold()), names)


def _site_of(post: Post, url: str) -> str:
    return (urlsplit(post.url or url).hostname or "").removeprefix("www.")


def _slug(account: str) -> str:
    kept = (c if unicodedata.category(c)[0] in "LMN" or c in "._" else "-" for c in account.lower())
    slug = re.sub("-+", "-", "".join(kept)).strip("-")
    # A folder's name cannot start or end with a dot, and TikTok's handle .owl. is not owl.
    slug = slug.strip("-.") if " " in account else re.sub(r"^\.|\.$", "_", slug)
    return visible_name(slug, "unknown", max_bytes=80)


def _made_up_id(url: str) -> str:
    """The number in the URL, if it has one, and enough of a hash to tell any two URLs apart."""
    digest = hashlib.sha256(identity(url).encode(errors="replace")).hexdigest()[:8]
    last = urlsplit(url).path.rstrip("/").rpartition("/")[2]
    is_id = re.fullmatch(r"[\w-]{1,40}", last) and re.search(r"\d", last)
    return f"{last}-{digest}" if is_id else digest
