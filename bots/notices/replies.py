"""Tells a member what became of their request, and nowhere more public than they made it."""

from dataclasses import dataclass, replace
from typing import Any

import discord
from sqlalchemy.orm import Session

from app.fics.models import Rec
from app.fics.recs import library, queue, servers
from app.fics.recs.outbox import State, ToMember
from bots import privacy
from bots.embeds import permission_advice, place_line, status_line, withheld
from bots.follow_button import card_of
from bots.notices.sender import Sender, unless_refused
from bots.text import plain


@dataclass(frozen=True)
class _Facts:
    rec: Rec | None
    wants_alerts: bool
    queue_channel_id: int | None
    withheld_here: str | None  # Why the request's channel gets no card.
    suits_queue_channel: bool
    recs_channel_id: int | None  # None unless that channel's rating allows the card.


async def to_member(notice: ToMember, sender: Sender) -> None:
    guild = sender.guild(notice.server_id)
    advice = _advice(guild, notice)
    if notice.state is State.PENDING:
        await _show_place(sender, notice, advice)
        return
    facts = await sender.backend.read(_facts, notice)
    line = status_line(notice.state, notice.url, _wording(notice, facts.rec))
    card = card_of(facts.rec, notice.user_id) if facts.rec else {}
    if facts.withheld_here:
        line, card = f"**{notice.state}** · {facts.withheld_here}", {}
    if posted := await _post_in_recs_channel(sender, guild, notice, facts):
        line, card = f"{line} {_jump_url(notice.server_id, posted.channel.id, posted.id)}", {}

    async def remember(message: discord.Message | None) -> discord.Message | None:
        if card and facts.rec:
            await sender.backend.remember_card(message, facts.rec)
        return message

    edited = await remember(await _edit(sender, notice, content=line + advice, **card))
    if guild is None or (edited and not (notice.alert and facts.wants_alerts)):
        return

    if edited:
        card = {}
        line += f" {_jump_url(guild.id, notice.channel_id, notice.message_id)}"
    failed = " failed" if notice.state is State.ERROR else ""

    async def dm() -> discord.Message | None:
        text = f"Your rec in {plain(guild.name, 200)}{failed or ' has news'}.\n{line}{advice}"
        if not facts.wants_alerts:
            return None
        return await remember(await sender.dm(notice.user_id, text, embed=card.get("embed")))

    is_dm_first = bool(failed or advice)
    if is_dm_first and await dm():
        return
    channel_ids = [notice.channel_id]
    queue_id = facts.queue_channel_id if facts.suits_queue_channel else None
    if queue_id and privacy.is_no_more_public(guild, queue_id, notice.channel_id):
        channel_ids.insert(0, queue_id)
    pinged = discord.AllowedMentions(
        users=[discord.Object(notice.user_id)] if facts.wants_alerts else []
    )
    text = f"<@{notice.user_id}> {line}"
    posted = await remember(await sender.post(channel_ids, text, allowed_mentions=pinged, **card))
    if not (posted or is_dm_first):
        await dm()


async def _post_in_recs_channel(
    sender: Sender, guild: discord.Guild | None, notice: ToMember, facts: _Facts
) -> discord.Message | None:
    rec, channel_id = facts.rec, facts.recs_channel_id
    if not (guild and rec and channel_id and notice.recommends) or channel_id == notice.channel_id:
        return None
    if not privacy.is_no_more_public(guild, channel_id, notice.channel_id):
        return None
    # A nonce of its own keeps Discord from dropping the ping that follows as a repeat.
    posted = await replace(sender, nonce=f"{sender.nonce}card").post(
        [channel_id], "", **card_of(rec, notice.user_id)
    )
    await sender.backend.remember_card(posted, rec)
    return posted


async def _show_place(sender: Sender, notice: ToMember, advice: str) -> None:
    store = sender.backend.store
    place = await sender.backend.read(queue.place_of, store, notice.server_id, notice.message_id)
    if place:
        await _edit(sender, notice, content=place_line(place) + advice)


async def _edit(sender: Sender, notice: ToMember, **changes: Any) -> discord.Message | None:
    """By the message's id, which works for ever, or else through the interaction, if it lives."""
    edited = await unless_refused(sender.edit(notice.channel_id, notice.message_id, **changes))
    if edited or not (notice.token and sender.bot.application_id):
        return edited
    webhook = discord.Webhook.partial(sender.bot.application_id, notice.token, client=sender.bot)
    return await unless_refused(webhook.edit_message(notice.message_id, **changes))


def _jump_url(server_id: int, channel_id: int, message_id: int) -> str:
    return f"https://discord.com/channels/{server_id}/{channel_id}/{message_id}"


def _advice(guild: discord.Guild | None, notice: ToMember) -> str:
    if guild is None:
        return ""
    channel = guild.get_channel_or_thread(notice.channel_id) or guild.get_channel(
        notice.parent_id or 0
    )
    if channel is None:
        return ""
    return permission_advice(privacy.granted_in(channel), channel)


def _facts(session: Session, notice: ToMember) -> _Facts:
    rec = session.get(Rec, notice.rec_id) if notice.rec_id else None
    settings = servers.settings_of(session, notice.server_id)
    queue_id, recs_id = settings.queue_channel_id, settings.recs_channel_id

    def withheld_in(channel_id: int | None) -> str | None:
        highest = servers.channel_settings(session, channel_id or 0).highest_rating
        return withheld(rec, highest) if rec and not library.fits(rec, highest) else None

    return _Facts(
        rec=rec,
        wants_alerts=servers.wants_alerts(session, notice.server_id, notice.user_id),
        queue_channel_id=queue_id,
        withheld_here=withheld_in(notice.parent_id or notice.channel_id),
        suits_queue_channel=not withheld_in(queue_id),
        recs_channel_id=None if withheld_in(recs_id) else recs_id,
    )


def _wording(notice: ToMember, rec: Rec | None) -> str:
    if notice.state is State.NOTP:
        return f"It is under review by the mods. {notice.text}"
    if notice.rec_id is None:
        return notice.text
    return f"Rec {notice.rec_id} {'is ready' if rec else 'was removed'}. {notice.text}"
