"""Each Discord server's settings, and its members' choice of pings."""

import re
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.core.errors import InputError
from app.core.urls import hostname
from app.fics.details import Fic
from app.fics.lane import INSTANT_MS, QUEUE_CHANNEL
from app.fics.links import AO3, AO3_HOST, Link, clean_url, is_ao3_host
from app.fics.models import Channel, OptOut, Server
from app.fics.recs.ship_rule import ShipRule
from app.jobs.config import get_config
from app.jobs.limits.pacing import insert_if_absent

MOST_WAITING = 15


@dataclass(frozen=True)
class ServerSettings:
    queue_channel_id: int | None
    modmail_channel_id: int | None
    suppress_threshold_ms: int
    ship_rule: ShipRule | None
    takes_restricted: bool
    most_waiting: int
    recs_channel_id: int | None
    sites: list[str]  # Empty if every site is allowed.

    def takes(self, fic: Fic) -> bool:
        return self.takes_restricted or not fic.restricted

    def check_site(self, link: Link) -> None:
        host = f".{hostname(link.url)}".rstrip(".")
        if self.sites and not any(host.endswith(f".{site}") for site in self.sites):
            raise InputError(f"This server takes recs only from {', '.join(self.sites)}")


def site_named(text: str) -> str:
    """The host of a site that an admin typed as a name or a link."""
    url, _ = clean_url(AO3 if text.casefold() == "ao3" else text)
    host = hostname(url).rstrip(".")
    return AO3_HOST if is_ao3_host(url) else re.sub(r"^(www|m)\.", "", host)


def check_id(discord_id: int, what: str) -> int:
    if not (isinstance(discord_id, int) and 0 < discord_id < 2**63):
        raise InputError(f"The {what} must be the number that Discord's Copy ID gives")
    return discord_id


def lock_server(session: Session, server_id: int) -> Server:
    """Take this before changing a library or a review, and after any lock on a job."""
    insert_if_absent(session, Server, id=server_id)
    return session.scalars(select(Server).where(Server.id == server_id).with_for_update()).one()


def settings_of(session: Session, server_id: int) -> ServerSettings:
    """The server's own values, or else the operator's, whose channel may be another server's."""
    server = session.get(Server, server_id) or Server()
    threshold = server.suppress_threshold_ms
    if threshold is None:
        threshold = get_config(session, INSTANT_MS) or 0
    return ServerSettings(
        queue_channel_id=server.queue_channel_id or get_config(session, QUEUE_CHANNEL),
        modmail_channel_id=server.modmail_channel_id,
        suppress_threshold_ms=threshold,
        ship_rule=ShipRule.stored_as(server.ship_rule) if server.ship_rule else None,
        takes_restricted=bool(server.takes_restricted),
        most_waiting=server.most_waiting or MOST_WAITING,
        recs_channel_id=server.recs_channel_id,
        sites=server.sites or [],
    )


def configure(session: Session, /, server_id: int, **columns: object) -> ServerSettings:
    server = lock_server(session, server_id)
    for name, value in columns.items():
        setattr(server, name, value)
    return settings_of(session, server_id)


def channel_settings(session: Session, channel_id: int) -> Channel:
    return session.get(Channel, channel_id) or Channel(id=channel_id, link_cards=False)


def channels_of(session: Session, server_id: int) -> list[Channel]:
    return list(
        session.scalars(select(Channel).where(Channel.server_id == server_id).order_by(Channel.id))
    )


def configure_channel(
    session: Session, /, server_id: int, channel_id: int, **columns: object
) -> None:
    lock_server(session, server_id)
    channel = channel_settings(session, channel_id)
    for name, value in {"server_id": server_id, **columns}.items():
        setattr(channel, name, value)
    session.add(channel)


def queue_channels(session: Session) -> set[int]:
    channels = {*session.scalars(select(Server.queue_channel_id))}
    return {id for id in (*channels, get_config(session, QUEUE_CHANNEL)) if id}


def wants_alerts(session: Session, server_id: int, user_id: int) -> bool:
    return session.get(OptOut, (server_id, user_id)) is None


def set_alerts(session: Session, server_id: int, user_id: int, wanted: bool | None) -> bool:
    """Switch a member's pings and DMs on or off; None reverses the present choice."""
    opt_out = session.get(OptOut, (server_id, user_id))
    if wanted is None:
        wanted = opt_out is not None
    if not wanted:
        insert_if_absent(session, OptOut, server_id=server_id, user_id=user_id)
    elif opt_out:
        session.delete(opt_out)
    return wanted
