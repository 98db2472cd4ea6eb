"""An HTTP response, and what each way of failing means for a job."""

import ssl
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from email.utils import mktime_tz, parsedate_tz
from http.client import HTTPException, responses
from urllib.parse import urlsplit

import urllib3
from urllib3 import exceptions

from app.core.errors import HostBusy, JobError, PermanentError, RetryableError
from app.core.units import format_size
from app.core.urls import without_query

MAX_RETRY_AFTER_S = 86_400


class HttpError(JobError):
    """The server answered, with an error status."""

    status: int


class _Refused(HttpError, PermanentError):
    pass


class _ServerError(HttpError, RetryableError):
    pass


class _Busy(HttpError, HostBusy):
    pass


class NetworkError(RetryableError):
    """The connection failed, dropped or stalled."""


class Response:
    def __init__(self, raw: urllib3.BaseHTTPResponse, url: str, reason: str | None = None) -> None:
        self._raw = raw
        self._reason = reason  # An FTP server's own reply.
        self.url = url  # After redirects.
        self.moved_to: str | None = None  # Where permanent redirects alone have led.
        self.status = raw.status
        self.headers = raw.headers

    @property
    def length(self) -> int | None:
        declared = self.headers.get("Content-Length", "").partition(",")[0].strip()
        chunked = "chunked" in self.headers.get("Transfer-Encoding", "").lower()
        return int(declared) if declared.isdecimal() and not chunked else None

    @property
    def content_type(self) -> str:
        return self.headers.get("Content-Type", "").partition(";")[0].strip().lower()

    def read(self, size: int, *, fill: bool = False) -> bytes:
        """Up to `size` raw bytes as they arrive; none at the end. A short body raises.

        `fill` waits for all `size`: cheaper on a fast link, but a drop loses the unfilled block.
        """
        with network_errors(self.url):
            read = self._raw.read if fill else self._raw.read1
            return read(size, decode_content=False)

    def read_all(self, limit: int) -> bytes:
        """The whole body, with any content encoding undone."""
        body = bytearray()
        with network_errors(self.url):
            while block := self._raw.read(256 * 1024, decode_content=True):
                body += block
                if len(body) > limit:
                    raise too_large(self.url, limit)
        return bytes(body)

    def read_start(self, size: int) -> bytes:
        """Up to `size` bytes, with any content encoding undone."""
        with network_errors(self.url):
            return self._raw.read(size, decode_content=True)

    def raise_for_status(self) -> None:
        if 200 <= self.status < 300:
            return
        answer = self._reason or f"{self.status} {responses.get(self.status, '')}".strip()
        message = f"{without_query(self.url)} answered {answer}"
        delay = retry_after_s(self.headers)
        error: HttpError
        if self.status == 429 or (self.status in (403, 503) and delay is not None):
            error = _Busy("RATE_LIMITED", message, delay or 0)
        elif self.status == 503:
            error = _Busy("SERVER_ERROR", message, None)
        elif self.status in (408, 425) or self.status >= 500:
            error = _ServerError("SERVER_ERROR", message)
        elif self.status in (404, 410):
            error = _Refused("NOT_FOUND", message)
        elif self.status in (401, 403, 407):
            error = _Refused("ACCESS_DENIED", message)
        else:
            error = _Refused("HTTP_ERROR", message)
        error.status = self.status
        raise error

    def interrupt(self) -> None:
        """Wake another thread that is blocked reading this response."""
        with suppress(OSError, ValueError, RuntimeError):
            self._raw.shutdown()

    def close(self) -> None:
        if self._raw.length_remaining == 0:
            self._raw.drain_conn()
        # A body that was read to its end has already returned its connection to the pool.
        self._raw.close()
        self._raw.release_conn()


def too_large(url: str, limit: int) -> PermanentError:
    message = f"{without_query(url)} is larger than {format_size(limit)}"
    return PermanentError("LIMIT_EXCEEDED", message)


def retry_after_s(headers: Mapping[str, str]) -> float | None:
    """A date is measured against the server's own clock, which may differ from ours."""
    value = headers.get("Retry-After", "").strip()
    if value.replace(".", "", 1).isdecimal():
        delay = float(value)
    elif (until := http_date(value) or _quota_reset(headers)) is not None:
        delay = until - (http_date(headers.get("Date", "")) or time.time())
    else:
        return None
    return min(max(delay, 1.0), MAX_RETRY_AFTER_S)


def _quota_reset(headers: Mapping[str, str]) -> float | None:
    """How GitHub's API, among others, says when a spent quota returns."""
    reset = headers.get("X-RateLimit-Reset", "").strip()
    is_spent = headers.get("X-RateLimit-Remaining", "").strip() == "0"
    return float(reset) if is_spent and reset.isdecimal() else None


def http_date(value: str) -> float | None:
    parsed = parsedate_tz(value)
    try:
        return mktime_tz(parsed) if parsed else None
    except (ValueError, OverflowError):
        return None


@contextmanager
def network_errors(url: str) -> Iterator[None]:
    try:
        yield
    except exceptions.LocationValueError:
        raise PermanentError("BAD_URL", f"{without_query(url)} is not a valid URL") from None
    except (exceptions.HTTPError, HTTPException, OSError) as error:
        raise _explained(error, urlsplit(url).netloc.rpartition("@")[2]) from None


def _explained(error: BaseException, host: str) -> JobError:
    # The libraries' own messages quote the URL, and its query may be a signature.
    causes: list[BaseException] = [error]
    while cause := causes[-1].__cause__ or causes[-1].__context__:
        causes.append(cause)
    for cause in causes:
        if isinstance(cause, ssl.SSLCertVerificationError):
            message = f"The certificate of {host} is not trusted: {cause.verify_message}"
            return PermanentError("BAD_CERTIFICATE", message)
    detail = next((c.strerror for c in causes if isinstance(c, OSError) and c.strerror), None)
    if any(isinstance(cause, TimeoutError) for cause in causes):
        detail = "it timed out"
    if isinstance(error, exceptions.ProxyError):
        host = f"the proxy for {host}"
    detail = detail or "it closed before the response was complete"
    return NetworkError("NETWORK", f"The connection to {host} failed: {detail}")
