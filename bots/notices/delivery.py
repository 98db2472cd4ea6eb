"""Where each kind of notice goes."""

from functools import partial, singledispatch
from typing import Any

import discord
from sqlalchemy import update
from sqlalchemy.orm import Session

from app.core.errors import TuglineError
from app.fics.links import parse_link
from app.fics.models import Rec, Review
from app.fics.recs import erasing, library, outbox, reviews, servers
from app.fics.recs.outbox import State
from bots import privacy
from bots.embeds import news_text, rec_card, review_card, withheld
from bots.follow_button import card_of, follow_view
from bots.interactions import parent_id
from bots.notices.replies import to_member
from bots.notices.sender import Sender, unless_refused
from bots.review import verdict_buttons
from bots.text import clip, plain

_THREAD_NAME = 100


@singledispatch
async def deliver(notice: outbox.Body, sender: Sender) -> None:
    raise NotImplementedError(type(notice))


deliver.register(to_member)


@deliver.register
async def _to_pasted_link(notice: outbox.ToPastedLink, sender: Sender) -> None:
    def load(session: Session) -> Rec | None:
        found = (
            library.unsaved(notice.fetched) if notice.fetched else session.get(Rec, notice.rec_id)
        )
        channel = servers.channel_settings(session, notice.parent_id or notice.channel_id)
        is_wanted = found and channel.link_cards and library.fits(found, channel.highest_rating)
        return found if is_wanted else None

    if rec := await sender.backend.read(load):
        # Discord refuses the reply if the message was deleted meanwhile.
        pasted = discord.MessageReference(
            message_id=notice.message_id, channel_id=notice.channel_id
        )
        posted = await sender.post([notice.channel_id], "", reference=pasted, **card_of(rec))
        await sender.backend.remember_card(posted, rec)


@deliver.register
async def _to_card(notice: outbox.ToCard, sender: Sender) -> None:
    channel_id = parent_id(sender.bot.get_channel(notice.channel_id)) or notice.channel_id

    def load(session: Session) -> dict[str, Any]:
        highest = servers.channel_settings(session, channel_id).highest_rating
        rec = session.get(Rec, notice.rec_id or 0)
        if rec and library.fits(rec, highest):
            return {"embed": rec_card(rec)}
        text = withheld(rec, highest) if rec else "This rec was removed."
        return {"content": text, "embed": None, "view": None}

    changes = await sender.backend.read(load)
    await unless_refused(sender.edit(notice.channel_id, notice.message_id, **changes))


@deliver.register
async def _to_follower(notice: outbox.ToFollower, sender: Sender) -> None:
    view = None if notice.is_last else follow_view("Unfollow", parse_link(notice.url))
    await sender.dm(notice.user_id, news_text(notice), view=view)


@deliver.register
async def _to_mods(notice: outbox.ToMods, sender: Sender) -> None:
    review = await sender.backend.read(lambda session: session.get(Review, notice.review_id))
    if review is None:
        return
    if (guild := sender.guild(review.server_id)) is None:
        await sender.backend.in_steps(partial(erasing.note_removal, server_id=review.server_id))
        return
    channel_id, message_id = review.channel_id, review.message_id
    if channel_id and message_id and notice.only_if_deleted:
        modmail = sender.bot.get_partial_messageable(channel_id)
        if await unless_refused(modmail.fetch_message(message_id)):
            return
        message_id = None
    if not (channel_id and message_id):
        channel_id, message_id = await _post_review(sender, guild, review, notice.channel_id)
    # Without a thread the message still has all that a mod needs, so a refusal is no loss.
    name = clip(f"nOTP: {library.details_of(reviews.as_rec(review)).title}", _THREAD_NAME)
    if isinstance(channel := guild.get_channel(channel_id), discord.TextChannel):
        await unless_refused(channel.get_partial_message(message_id).create_thread(name=name))


async def _post_review(
    sender: Sender, guild: discord.Guild, review: Review, submitted_in: int
) -> tuple[int, int]:
    settings = await sender.backend.read(servers.settings_of, guild.id)
    queue_id = settings.queue_channel_id or submitted_in
    is_discreet = privacy.is_no_more_public(guild, queue_id, submitted_in)
    message = await sender.post(
        filter(None, (settings.modmail_channel_id, is_discreet and queue_id, submitted_in)),
        f"**{State.NOTP}** · This fic breaks the ship rule, and waits for a mod.",
        embed=review_card(review),
        view=verdict_buttons(review.id),
    )
    if message is None:
        raise TuglineError("NO_MODMAIL", f"Server {guild.id} has no channel for modmail")
    where = {"channel_id": message.channel.id, "message_id": message.id}
    posted = update(Review).where(Review.id == review.id).values(where)
    await sender.backend.write(lambda session: session.execute(posted))
    return message.channel.id, message.id


@deliver.register
async def _to_queue_channel(notice: outbox.ToQueueChannel, sender: Sender) -> None:
    text = "The AO3 cooldown is over, and the queue is moving again."
    if notice.cooldown_reason:
        reason = plain(notice.cooldown_reason, 500)
        text = f"**{State.COOLDOWN}** · {reason}. Queued recs are safe, and will go on later."
    await sender.post([notice.channel_id], text)


@deliver.register
async def _to_operator(notice: outbox.ToOperator, sender: Sender) -> None:
    """That is whoever owns the bot's application."""
    application = await sender.bot.application_info()
    owner_id = (application.team and application.team.owner_id) or application.owner.id
    await sender.dm(owner_id, plain(notice.text, 1900))
