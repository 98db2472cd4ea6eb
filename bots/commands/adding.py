"""Recommending a fic, and changing a rec."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import Protocol, cast

import discord
from discord import app_commands
from discord.app_commands import Range

from app.core.errors import InputError, TuglineError
from app.fics.details import Manual, MemberInput, Rating
from app.fics.links import Link
from app.fics.recs import editing, library, member_requests, outbox, queue
from app.fics.recs.member_requests import Reply
from app.jobs.models import Job
from bots import embeds
from bots.commands.options import complete_rec, shared_options
from bots.follow_button import show_card
from bots.interactions import backend_of, comma_list, highest_rating, member_of, parent_id
from bots.notices.notifier import Notifier
from bots.pasted import fics_in
from bots.text import link, plain

ERASE = "-"
MOST_FROM_A_MESSAGE = 5

_ENTRY_HELP = {
    "notes": "Why you recommend it; ||spoilers|| stay covered",
    "tags": "Your own tags, separated by commas",
    "title": "By hand, for a fic that cannot be fetched",
    "author": "By hand; separate several with commas",
    "summary": "By hand",
    "rating": "By hand",
    "wordcount": "By hand",
}


class _HasNotifier(Protocol):
    notifier: Notifier


def _entry(
    notes: Range[str, 1, 1000] | None = None,
    tags: Range[str, 1, 500] | None = None,
    title: Range[str, 1, 255] | None = None,
    author: Range[str, 1, 255] | None = None,
    summary: Range[str, 1, 2000] | None = None,
    rating: Rating | None = None,
    wordcount: Range[int, 0, 100_000_000] | None = None,
) -> MemberInput:
    notes, tags = (
        text and ("" if text.strip() == ERASE else text.strip()) for text in (notes, tags)
    )
    manual = Manual(
        title=(title or "").strip() or None,
        authors=comma_list(author or "") or None,
        summary=(summary or "").strip() or None,
        rating=rating,
        words=wordcount,
    )
    return MemberInput(note=notes, tags=None if tags is None else comma_list(tags), manual=manual)


@app_commands.command(description="Recommend a fic")
@app_commands.describe(url="An AO3 work or series, or a fic on another site", **_ENTRY_HELP)
@shared_options("entry", _entry)
async def add(
    interaction: discord.Interaction, url: Range[str, 1, 2000], entry: MemberInput
) -> None:
    fic = member_requests.member_link(url, backend_of(interaction).ao3_base_url)
    await _recommend(interaction, fic, entry)


@app_commands.context_menu(name="Recommend this fic")
@app_commands.guild_only()
async def recommend_this(interaction: discord.Interaction, message: discord.Message) -> None:
    fics = fics_in(message, backend_of(interaction).ao3_base_url)
    if not fics:
        raise InputError("That message has no link to a fic")
    if len(fics) > MOST_FROM_A_MESSAGE:
        raise InputError(
            f"That message links to {len(fics)} fics, and this takes {MOST_FROM_A_MESSAGE}. "
            "Use /rec add for the ones that you mean"
        )
    for fic in fics:
        await _recommend(interaction, fic, MemberInput())


async def _recommend(interaction: discord.Interaction, fic: Link, entry: MemberInput) -> None:
    ask = partial(member_requests.add, member=member_of(interaction), link=fic, entry=entry)
    await _enqueue(interaction, f"Adding {link(fic.url)}…", ask)


@app_commands.command(description="Fetch a rec again, or edit it")
@app_commands.describe(
    id="The rec's number",
    refresh="Fetch it again; the default when you change nothing",
    reset="Drop the details that you entered by hand; for a mod, everyone's",
    **_ENTRY_HELP,
)
@app_commands.autocomplete(id=complete_rec)
@shared_options("entry", _entry)
async def update(
    interaction: discord.Interaction,
    id: Range[int, 1],
    entry: MemberInput,
    refresh: bool | None = None,
    reset: bool = False,
) -> None:
    backend, member = backend_of(interaction), member_of(interaction)
    edit = partial(editing.edit, member=member, rec_id=id, entry=entry, reset=reset)
    if refresh or (refresh is None and entry.is_empty and not reset):
        ask = partial(member_requests.refresh, member=member, rec_id=id)
        await _enqueue(interaction, f"Refreshing rec {id}…", ask, lambda: backend.write(edit))
        return
    await interaction.response.defer()
    rec, highest = await backend.write(edit), await highest_rating(interaction)
    done = f"Rec {id} is updated."
    if library.fits(rec, highest):
        await show_card(interaction, rec, done)
    else:
        await interaction.edit_original_response(content=f"{done} {embeds.withheld(rec, highest)}")


async def _enqueue(
    interaction: discord.Interaction,
    greeting: str,
    ask: Callable[..., Job | None],
    first: Callable[[], Awaitable[object]] | None = None,
) -> None:
    """Reply in public, since only such a message can be edited after 15 minutes."""
    backend, notifier = backend_of(interaction), cast(_HasNotifier, interaction.client).notifier
    if interaction.response.is_done():
        message_id = (await interaction.followup.send(greeting, wait=True)).id
    else:
        message_id = cast(int, (await interaction.response.send_message(greeting)).message_id)
    assert interaction.channel_id is not None
    reply = Reply(
        interaction.channel_id, message_id, parent_id(interaction.channel), interaction.token
    )
    server_id, subject = member_of(interaction).server_id, outbox.reply_subject(message_id)
    with notifier.holding(subject):
        try:
            if first:
                await first()
            await backend.submit(ask, reply=reply)
            place = await backend.read(queue.place_of, backend.store, server_id, message_id)
            advice = embeds.permission_advice(interaction.app_permissions, interaction.channel)
            text = embeds.place_line(place) + advice if place else None
        except TuglineError as error:
            text = plain(f"{error.message}.", 1900)
        if text:
            with suppress(discord.NotFound):
                await interaction.followup.edit_message(message_id, content=text)
    await notifier.deliver(subject)
