"""Hands a notice to Apprise."""

import hashlib
import logging
import re
from typing import Any

from apprise import Apprise, AppriseAsset, NotifyBase, NotifyFormat, OverflowMode

from app.notices.outbox import NotAccepted
from app.notices.wording import Notice

# Its log quotes URLs and servers' answers, and either may hold a token.
logging.getLogger("apprise").disabled = True

_ASSET = AppriseAsset(app_id="Tugline", app_desc="Tugline", async_mode=False)
# Anyone can write a title, and many services render mentions, Markdown links, pictures or tags.
# A zero-width space after the character that opens one leaves it as text.
_MARKUP = re.compile(r"[@<](?=\S)|\](?=[(\[:])|&(?=#?\w+;)")
# The attributes in which Apprise's services list their recipients.
_RECIPIENT_LISTS = ("targets", "topics", "channels", "devices", "rooms", "users")


def send(url: str, notice: Notice, delivered: list[str]) -> None:
    """Skips the recipients in `delivered`, and adds to it each one that accepts the notice."""
    title, body = (_MARKUP.sub("\\g<0>\u200b", text) for text in (notice.title, notice.body))
    services = _by_recipient(url)
    for recipient, service in services.items():
        if recipient not in delivered:
            apprise = Apprise(service, asset=_ASSET)
            if apprise.notify(body, title, notice.type, body_format=NotifyFormat.TEXT):
                delivered.append(recipient)
    if failed := services.keys() - delivered:
        share = f" for {len(failed)} of {len(services)} recipients" * (len(services) > 1)
        raise NotAccepted(
            f"{_service(url).service_name} could not be reached, or refused it{share}"
        )


def _by_recipient(url: str) -> dict[str, NotifyBase]:
    """Apprise fails a whole URL if one recipient fails, so each gets a service of its own."""
    whole = _service(url)
    lists: dict[str, list[Any]] = {
        name: found
        for name in _RECIPIENT_LISTS
        if isinstance(found := getattr(whole, name, None), list)
    }
    recipients = [(name, recipient) for name, found in lists.items() for recipient in found]
    if len(recipients) < 2 or len(recipients) != len(whole):  # One request may reach them all.
        return {"all": whole}
    services = {}
    for name, recipient in recipients:
        service = _service(url)
        for other in lists:
            setattr(service, other, [recipient] if other == name else [])
        # Hashed with the URL, since a recipient may be a secret or a telephone number.
        services[hashlib.sha256(f"{url} {name} {recipient}".encode()).hexdigest()[:16]] = service
    return services


def _service(url: str) -> NotifyBase:
    service: NotifyBase | None = Apprise.instantiate(url, asset=_ASSET)
    if service is None:
        raise NotAccepted("Apprise does not understand it")
    if service.overflow_mode == OverflowMode.UPSTREAM:  # The service would refuse a long notice.
        service.overflow_mode = OverflowMode.TRUNCATE
    return service
