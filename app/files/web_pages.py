"""Recognises a sign-in page, an error page or a Git LFS pointer that came instead of a file."""

import re
import zlib
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from app.archives.volumes import archive_stem
from app.core.errors import PermanentError
from app.core.urls import without_query
from app.files.sources import is_file_name
from app.net.download.options import Downloaded

_HEAD = 4096
_PAGE_NAME = re.compile(r"\.([sx]?html?|xht|mht(ml)?)$", re.IGNORECASE)
# These files may begin like a web page, so they count as one only with an HTML content type.
_MAY_HOLD_MARKUP = re.compile(
    r"\.(txt|md|markdown|mdx|rst|xml|xsl|xslt|svg|rss|atom|vue|svelte|astro|php|phtml|jsp|aspx?"
    r"|cshtml|erb|ejs|hbs|mustache|twig|njk|liquid|j2|jinja2?|tmpl|tpl|template|in|inc|hta)$",
    re.IGNORECASE,
)
_PAGE_TYPES = ("text/html", "application/xhtml+xml")
_VAGUE_TYPES = ("", "text/plain", "application/octet-stream", *_PAGE_TYPES)
_BEGINS_AS_A_PAGE = re.compile(
    rb"(<\?xml[^>]*>\s*)?(?><!--.*?-->\s*)*<(!doctype\s+html|html|head|body|script|meta|title)[\s>]",
    re.IGNORECASE | re.DOTALL,
)
_LFS_POINTER = re.compile(
    rb"version https://\S+/spec/v1\r?\n(ext-.*\n)*oid sha256:\w{64}\s+size \d+\s*"
)
_HOLDS_A_PAGE = re.compile(rb"<!doctype\s+html|<html[\s>]", re.IGNORECASE)


def refuse_web_page(url: str, asked_as: str, name: str, fetched: Downloaded, is_part: bool) -> None:
    """`asked_as` is the name in the user's URL, or their own for it; `name` is the one it got."""
    is_labelled = fetched.remote.content_type in _PAGE_TYPES
    start = _start(fetched.path, unzip=is_labelled and not name.lower().endswith("html.gz"))
    if _LFS_POINTER.fullmatch(start):
        raise PermanentError(
            "LFS_POINTER",
            f"{without_query(url)} sent a Git LFS pointer instead of {name}. Use the site's "
            "download link; on Hugging Face it has /resolve/ in place of /raw/",
        )
    if not (is_labelled or start.startswith(b"<")):
        return
    is_part = is_part or archive_stem(name) is not None
    if not is_part and _is_meant_as_a_page(url, asked_as, fetched):
        return
    is_page = bool(_BEGINS_AS_A_PAGE.match(start))
    if not is_labelled:
        is_page &= is_part or not _MAY_HOLD_MARKUP.search(name)
    elif not start.startswith((b"{", b"[")):
        is_other_markup = not is_part and start.startswith((b"<?", b"<svg", b"<rss", b"<feed"))
        is_page |= (start.startswith(b"<") and not is_other_markup) or bool(
            _HOLDS_A_PAGE.search(start, 0, 512)
        )
    if is_page and b"\0" not in start:
        what = name if is_file_name(asked_as) or fetched.remote.name else "a file"
        raise PermanentError(
            "WEB_PAGE",
            f"{without_query(url)} sent a web page instead of {what}. It may want a login or a "
            "confirmation: open it in a browser. To save the page itself, name it with .html",
        )


def _is_meant_as_a_page(url: str, asked_as: str, fetched: Downloaded) -> bool:
    parts, remote = urlsplit(url), fetched.remote
    is_front_page = parts.path in ("", "/") and not parts.query and not is_file_name(asked_as)
    if _PAGE_NAME.search(asked_as) or is_front_page:
        return True
    if remote.name is None:
        return False
    # An attachment: a page that somebody shared, or a table that is exported as .xls.
    is_shared_page = _PAGE_NAME.search(remote.name) and not is_file_name(asked_as)
    return bool(is_shared_page) or remote.content_type not in _VAGUE_TYPES


def _start(path: Path, unzip: bool) -> bytes:
    with open(path, "rb", buffering=0) as file:
        start = file.read(_HEAD)
    if unzip and start.startswith(b"\x1f\x8b"):  # Some compress their pages unasked.
        with suppress(zlib.error):
            start = zlib.decompressobj(wbits=31).decompress(start, _HEAD)
    return start.removeprefix(b"\xef\xbb\xbf").lstrip()
