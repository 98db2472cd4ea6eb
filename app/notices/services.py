"""Hands a notice to Apprise."""

import json
import logging
import re

from apprise import Apprise, AppriseAsset, NotifyFormat

from app.notices.delivery import NotAccepted
from app.notices.models import Message

# Its log quotes URLs and servers' answers, and either may hold a token.
logging.getLogger("apprise").disabled = True

_ASSET = AppriseAsset(app_id="Tugline", app_desc="Tugline", async_mode=False)
# Anyone can write a title, and many services render mentions, Markdown links, pictures or tags.
# A zero-width space after the character that opens one leaves it as text.
_MARKUP = re.compile(r"[@<](?=\S)|\](?=[(\[:])|&(?=#?\w+;)")


def send(url: str, message: Message) -> None:
    notice, apprise = json.loads(message.body), Apprise(asset=_ASSET)
    service = Apprise.instantiate(url, asset=_ASSET)
    if service is None:
        raise NotAccepted("Apprise does not understand it")
    apprise.add(service)
    title, body = (_MARKUP.sub("\\g<0>\u200b", notice[part]) for part in ("title", "body"))
    if not apprise.notify(body, title, notice["type"], body_format=NotifyFormat.TEXT):
        raise NotAccepted(f"{service.service_name} could not be reached, or refused it")
