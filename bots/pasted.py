"""The fics that a message links to."""

import re
from contextlib import suppress

import discord

from app.core.errors import InputError
from app.core.links import find_links
from app.fics.links import Link
from app.fics.recs import link_cards, member_requests, servers
from app.fics.recs.editing import Member
from app.fics.recs.member_requests import Reply
from app.jobs.batch import Batch
from bots.backend import Backend
from bots.interactions import parent_id

MOST_CARDS = 3

# Whoever wraps a link in <> or in a spoiler does not want a preview.
_NO_PREVIEW = re.compile(r"\|\|.*?\|\||<[^<>\s]+>|```.*?```|`[^`]*`", re.DOTALL)
_DISCORDS_OWN = re.compile(r"https?://([\w-]+\.)*(discord(app)?\.(com|net|gg)|tenor\.com)/")


def fics_in(message: discord.Message, ao3_base_url: str) -> list[Link]:
    """In its text, its cards or what it forwards. Known fic sites hide other links."""
    parts: list[discord.Message | discord.MessageSnapshot] = [message, *message.message_snapshots]
    texts = [part.content for part in parts]
    texts += [embed.url or "" for part in parts for embed in part.embeds]
    links = _links_in("\n".join(texts), ao3_base_url)
    return [link for link in links if link.site] or links


async def offer_cards(backend: Backend, message: discord.Message) -> None:
    if message.author.bot or message.guild is None:
        return
    found = _links_in(_NO_PREVIEW.sub(" ", message.content), backend.ao3_base_url)
    if not (links := [link for link in found if link.site == "ao3"][:MOST_CARDS]):
        return
    member = Member(message.guild.id, message.author.id, message.author.display_name)
    reply = Reply(message.channel.id, message.id, parent_id(message.channel))

    def ask(batch: Batch) -> None:
        for link in links:
            link_cards.ask(batch, member_requests.new_request(member, reply, link, batch.now, None))

    channel_id = reply.parent_id or reply.channel_id
    if await backend.read(lambda db: servers.channel_settings(db, channel_id).link_cards):
        await backend.submit(ask)


def _links_in(text: str, ao3_base_url: str) -> list[Link]:
    links: dict[str, Link] = {}
    # In a message `#` begins a heading or a hashtag, not a comment.
    for url in find_links(re.sub(r"(?<!\S)#+", "", text)):
        with suppress(InputError):
            if not _DISCORDS_OWN.match(url):
                link = member_requests.member_link(url, ao3_base_url)
                links.setdefault(link.key, link)
    return list(links.values())
