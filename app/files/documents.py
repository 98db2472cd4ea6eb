"""Reads a small document, such as a manifest or a list of checksums, while work is submitted."""

from app.core.errors import InputError, JobError
from app.core.settings import Settings
from app.core.textfiles import MAX_TEXT_BYTES, decode
from app.core.urls import without_query
from app.net.http.access import Access
from app.net.http.address import rule_for
from app.net.http.client import Http


def fetch_text(url: str, what: str, access: Access, trusted: bool, settings: Settings) -> str:
    try:
        rule = rule_for(trusted, settings, access)
        with Http(access, rule, settings.http_timeout_s) as http, http.open(url) as response:
            response.raise_for_status()
            text = decode(response.read_all(MAX_TEXT_BYTES), errors="replace")
    except JobError as error:
        raise InputError(f"Cannot read the {what}: {error.message}") from None
    if text.lstrip().startswith("<"):
        raise InputError(f"{without_query(url)} sent a web page instead of a {what}")
    return text
