"""The certificates that are trusted. Loading them is slow, so a process does it once."""

import os
import ssl
import threading
from functools import cache

import certifi

from app.core.errors import PermanentError

_lock = threading.Lock()


def tls_context() -> ssl.SSLContext:
    with _lock:
        return _context(os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR"))


@cache
def _context(file: str | None, folder: str | None) -> ssl.SSLContext:
    context = ssl.create_default_context()
    # From 3.13, Python would refuse many private authorities that curl and browsers accept.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    try:
        # OpenSSL ignores a bad file silently, and Python on macOS has no system roots.
        context.load_verify_locations(file or certifi.where(), folder or None)
    except OSError as error:
        reason = "it holds no certificate" if isinstance(error, ssl.SSLError) else error.strerror
        message = f"SSL_CERT_FILE names {file}, which cannot be used: {reason}"
        raise PermanentError("BAD_CERTIFICATE", message) from None
    return context
