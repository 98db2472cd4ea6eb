"""Where in the output folder a post's files go."""

import hashlib
import re
import unicodedata
from pathlib import Path
from urllib.parse import urlsplit

from app.core.file_names import name_from_url, safe_name, visible_name
from app.media.choices import Choices
from app.media.find.candidates import Post, has_video_suffix
from app.media.find.entries import Listed
from app.media.find.sites import identity
from app.media.templates import fill

_TITLE_LENGTH = 80


def one_line(text: str | None) -> str:
    """A site's words, as a database and a terminal can take them."""
    return " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", " ", text or "").split())[:500]


def account_of(post: Post, url: str) -> str:
    """The site stands in for an author that the page does not name."""
    account = one_line(post.account).lstrip("@")[:200]
    return account or _site_of(post, url)


def title_of(post: Post, url: str) -> str:
    name = name_from_url(url.rstrip("/")) or "video"
    fallback = name.rpartition(".")[0] if has_video_suffix(url) else name
    return one_line(post.title) or ("video" if post.id else fallback)


def stem_of(post: Post, url: str, index: int, choices: Choices, listed: Listed) -> Path:
    """Relative to the output folder, and with no suffix. `account/Title [id]` by default."""
    post_id = safe_name(post.id or _made_up_id(url), "id", max_bytes=64)
    number = f" {index + 1}" if len(post.videos) > 1 else ""
    if choices.name:
        values = {
            "title": title_of(post, url),
            "id": post_id,
            "account": account_of(post, url),
            "date": post.date,
            "site": _site_of(post, url),
            "playlist": listed.playlist,
            "index": listed.index,
        }
        return Path(f"{fill(choices.name, values)}{number}")
    title = re.sub(r"[\s/\\:*?\"<>|]+", " ", title_of(post, url))[:_TITLE_LENGTH]
    name = f"{visible_name(title.strip(' .-'), 'video', max_bytes=140)} [{post_id}]{number}"
    if choices.max_height:
        name += f" max{choices.max_height}p"
    if choices.audio_language:
        name += f" {choices.audio_language[:12]}"
    return Path(_slug(account_of(post, url)), name)


def _site_of(post: Post, url: str) -> str:
    return (urlsplit(post.url or url).hostname or "").removeprefix("www.")


def _slug(account: str) -> str:
    kept = (c if unicodedata.category(c)[0] in "LMN" or c in "._" else "-" for c in account.lower())
    return visible_name(re.sub("-+", "-", "".join(kept)).strip("-."), "unknown", max_bytes=80)


def _made_up_id(url: str) -> str:
    """The number in the URL, if it has one, and enough of a hash to tell any two URLs apart."""
    digest = hashlib.sha256(identity(url).encode(errors="replace")).hexdigest()[:8]
    last = urlsplit(url).path.rstrip("/").rpartition("/")[2]
    is_id = re.fullmatch(r"[\w-]{1,40}", last) and re.search(r"\d", last)
    return f"{last}-{digest}" if is_id else digest
