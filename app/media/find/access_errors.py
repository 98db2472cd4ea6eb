"""Recognises why a page refuses its video: a login, a challenge, a region lock and so on."""

import re
from collections.abc import Mapping
from urllib.parse import urlsplit

import urllib3

from app.core.errors import JobError
from app.media.browser.frame_report import PageText
from app.media.errors import Reason
from app.net.http.client import Response

_THING = r"(?:video|post|clip|content|page|account|media|tweet)"
_PHRASES = {
    Reason.CHALLENGE: r"just a moment\.\.|verify(?:ing)? (?:that )?you(?: are|'re) (?:a )?human"
    r"|checking your browser|are you a robot|not a (?:ro)?bot\b",
    Reason.PRIVATE: rf"{_THING} is (?:private|protected)|private (?:video|post|account)\b"
    r"|posts are protected",
    Reason.REGION_LOCKED: r"(?:not |un)available in your (?:country|region|area|location)",
    Reason.REMOVED: rf"{_THING} (?:has been|was) (?:removed|deleted|taken down)"
    rf"|{_THING} (?:is )?(?:no longer available|unavailable|not available|not found)"
    rf"|{_THING} (?:doesn.t|does not|no longer) exists?",
    Reason.LOGIN_REQUIRED: r"(?:log|sign) ?in to (?:watch|view|see|continue|play|confirm)"
    r"|must be (?:logged|signed) in to (?:watch|view|see|play)|(?:login|sign-in) required",
}
BY_STATUS = {
    401: Reason.LOGIN_REQUIRED,
    404: Reason.REMOVED,
    410: Reason.REMOVED,
    451: Reason.REGION_LOCKED,
}
_LOGIN_PATH = re.compile(r"/(log-?_?in|sign-?_?in|auth|sso)\b", re.IGNORECASE)


def refusal_in(page: PageText) -> Reason | None:
    """Only for a page that shows no video, since any page may quote these words."""
    for reason, phrases in _PHRASES.items():
        if re.search(phrases, page.text, re.IGNORECASE):
            return reason
    if page.password:
        return Reason.LOGIN_REQUIRED
    # Beside a long text, a captcha guards some form and not the page.
    return Reason.CHALLENGE if page.challenge and len(page.text) < 600 else None


def status_error(status: int, headers: Mapping[str, str], url: str) -> JobError:
    """What an error status means, whichever client met it."""
    try:
        Response(urllib3.HTTPResponse(headers=headers, status=status), url).raise_for_status()
    except JobError as error:
        return error
    raise ValueError(f"{status} is no error")


def is_challenge(headers: Mapping[str, str]) -> bool:
    return headers.get("cf-mitigated") == "challenge" or "x-amzn-waf-action" in headers


def was_sent_to_login(asked: str, reached: str) -> bool:
    before, after = (_LOGIN_PATH.search(urlsplit(url).path) for url in (asked, reached))
    return bool(after and not before)
