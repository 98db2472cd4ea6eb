"""Turns yt-dlp's warnings and failures into a job's, with no URL and none of its flags."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar
from urllib.parse import urlsplit

from yt_dlp.networking.exceptions import CertificateVerifyError, HTTPError, TransportError
from yt_dlp.utils import ContentTooShortError, ExtractorError, GeoRestrictedError
from yt_dlp.version import __version__

from app.core.errors import HostBusy, JobError, PermanentError, Snooze, from_os_error
from app.media.errors import BrokenMedia, MembersOnly, Reason, Unavailable
from app.media.find.access_errors import status_error
from app.media.waiting import interruptibly
from app.media.ytdlp.session import SKIPPED_FORMATS, YtdlpSession
from app.net.http.responses import NetworkError
from app.results.publish import Check

COOKIES_EXPIRED, LISTING_CUT = "COOKIES_EXPIRED", "LISTING_CUT"

# It warns of much else, such as a missing view count. Many extractors also request manifests
# that may not exist, so a 404 means nothing.
_WARNINGS = {
    "PREVIEW_ONLY": r"\b(only|just)\b[^.]*\bpreview|\bpreview\b[^.]*\b(only|limited)\b"
    r"|using a sample",
    "VERSIONS_MISSING": rf"formats may be missing|{SKIPPED_FORMATS}"
    r"|failed to download (m3u8|mpd|ism|f4m)[^:]*: (?!HTTP Error (400|404|410))",
    COOKIES_EXPIRED: r"cookies are no longer valid",
    LISTING_CUT: r"giving up after",
}
T = TypeVar("T")

_REFUSALS = {
    Reason.DRM: r"\bDRM\b",
    Reason.CHALLENGE: r"not a bot|captcha|anti-bot",
    Reason.LIVE_STREAM: r"live event (will begin|has ended)|premiere(s in| will begin)",
    Reason.PRIVATE: r"\bprivate\b|(?<!password.)protected (tweet|post|account)",
    Reason.REGION_LOCKED: r"geo.?(restrict|block)|your (country|location|region)",
    Reason.REMOVED: r"removed|deleted|suspended|terminated|does not exist|no longer available",
    Reason.LOGIN_REQUIRED: r"--cookies|log ?in|sign in|authenticat|registered users",
    Reason.NO_VIDEO: r"no video (could be found )?in this",
}
# Refusals of the whole client that pass with time, and the seconds to hold the host for each.
_RATE_LIMITS = {
    r"rate.limited by|exceeded the rate.limit|rate.limit reached": 20 * 60,  # YouTube, Instagram
    r"\(412\)|HTTP Error 412": 5 * 60,  # Bilibili
    r"try (again )?later|too many requests": 60,
}
_PROCESSING = re.compile(r"\b(is|still|being|we.re) process(ing|ed)\b", re.IGNORECASE)
_PROCESSING_WAIT_S = 120
_MEMBERS_ONLY = re.compile(r"members.only|join this channel|channel.s members", re.IGNORECASE)


def warnings_in(warnings: Iterable[str]) -> dict[str, str]:
    """Messages by code."""
    found: dict[str, str] = {}
    for warning in warnings:
        for code, pattern in _WARNINGS.items():
            if re.search(pattern, warning, re.IGNORECASE):
                found.setdefault(code, f"yt-dlp says: {_cleaned(warning)}")
    return found


def _cleaned(text: str) -> str:
    """Remove advice on yt-dlp's flags, which Tugline lacks, and URLs, which may be signed."""
    noise = r"^(ERROR: *)?(\r?\[[\w:]+\] *)?|\(caused by.*|; please report this.*"
    text = re.sub(noise, "", text, flags=re.I | re.S)
    sentences = [s for s in re.split(r"(?<=[.!?])\s+|\n", text) if s.strip()]
    kept = sentences[:1] + [s for s in sentences[1:] if not re.search(r"\s--\w|://", s)]
    text = re.sub(r"\w+://\S+|(?<=url: )/\S+|\S*\?\S+=\S*", "(an address)", " ".join(kept))
    text = re.sub(r"[,;]? *\b(use|pass|try|add)\b[^.]*\s--\w[^.]*", "", text, flags=re.I)
    return " ".join(text.split())[:400]


def run_ytdlp(work: Callable[[], T], check: Check, explain: Callable[[Exception], JobError]) -> T:
    """Run it so that `check` can end the wait, and turn whatever it raises into a job's error."""
    try:
        return interruptibly(work, check)
    except JobError:
        raise
    except Exception as error:
        raise explain(error) from None


def extraction_failure(session: YtdlpSession, error: Exception) -> JobError:
    message = f"yt-dlp says: {_message_of(error)}"
    if session.guard and session.guard.refusals:
        return session.guard.refusals[0]
    url = session.last_failure[0] if session.last_failure else ""
    network_error = _network_failure(error, url)
    if network_error and (
        network_error.code == "BAD_CERTIFICATE" or not isinstance(network_error, PermanentError)
    ):
        network_error.message = message
        return network_error
    for pattern, hold_s in _RATE_LIMITS.items():
        if re.search(pattern, message, re.IGNORECASE):
            return HostBusy("RATE_LIMITED", message, hold_s)
    if _PROCESSING.search(message):
        return Snooze("PROCESSING", message, _PROCESSING_WAIT_S)
    if "temporarily unavailable" in message.lower():
        return NetworkError("SERVER_ERROR", message)
    if COOKIES_EXPIRED in warnings_in(session.warnings):
        return Unavailable(
            Reason.LOGIN_REQUIRED, f"the given ones have expired: {_message_of(error)}"
        )
    # An extractor's own bug may mention a "login form" or a "private key" without meaning it.
    for cause in _causes(error):
        if isinstance(cause, GeoRestrictedError):
            return Unavailable(Reason.REGION_LOCKED, message)
        if isinstance(cause, ExtractorError) and cause.expected:
            original = re.sub(r"\w+://\S+", "", cause.orig_msg)
            if _MEMBERS_ONLY.search(original):
                return MembersOnly(message)
            for reason, pattern in _REFUSALS.items():
                if re.search(pattern, original, re.IGNORECASE):
                    return Unavailable(reason, message)
    message = f"yt-dlp {__version__} could not read the page: {_message_of(error)}"
    return PermanentError("EXTRACTOR_FAILED", message)


def download_failure(session: YtdlpSession, error: Exception) -> JobError:
    """Among parallel fragments the error that surfaces is seldom the one that began it."""
    for cause in _causes(error):
        if isinstance(cause, OSError) and cause.errno and not _network_failure(error, ""):
            return from_os_error(cause)
    if session.guard and session.guard.refusals:
        return session.guard.refusals[0]
    url, last = session.last_failure or ("", error)
    if failure := _network_failure(last, url):
        return failure
    if re.search(r"\bDRM\b", message := f"yt-dlp says: {_message_of(error)}"):
        return Unavailable(Reason.DRM)
    if re.search(r"Downloaded \d+ bytes, expected", message):
        return NetworkError("NETWORK", message)
    return BrokenMedia(message)


def _network_failure(error: BaseException, url: str) -> JobError | None:
    host = urlsplit(url).netloc.rpartition("@")[2]
    for cause in _causes(error):
        if isinstance(cause, HTTPError):
            return status_error(cause.status, dict(cause.response.headers), cause.response.url)
        if isinstance(cause, CertificateVerifyError):
            return PermanentError("BAD_CERTIFICATE", f"The certificate of {host} is not trusted")
        if isinstance(cause, TransportError | ContentTooShortError):
            return NetworkError("NETWORK", f"The connection to {host} failed: {_message_of(cause)}")
    return None


def _causes(error: BaseException) -> Iterator[BaseException]:
    pending, seen = [error], set()
    while pending:
        if id(cause := pending.pop(0)) not in seen:
            seen.add(id(cause))
            yield cause
            wrapped = (getattr(cause, "exc_info", None) or [None, None])[1]
            links = getattr(cause, "cause", None), wrapped, cause.__cause__, cause.__context__
            pending += [link for link in links if isinstance(link, BaseException)]


def _message_of(error: BaseException) -> str:
    original = (cause.orig_msg for cause in _causes(error) if isinstance(cause, ExtractorError))
    return _cleaned(next(original, None) or str(error) or type(error).__name__)
