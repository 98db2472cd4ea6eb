"""The cards and lists that the bot shows. Each fits Discord's limits, whatever the fic holds."""

from collections.abc import Callable, Sequence
from functools import partial

import discord

from app.core.units import counted, format_duration
from app.fics.details import Fic
from app.fics.models import Channel, Rec, Review
from app.fics.recs import reviews
from app.fics.recs.library import details_of
from app.fics.recs.outbox import State, ToFollower
from app.fics.recs.queue import Place
from app.fics.recs.search import Stats
from app.fics.recs.servers import ServerSettings
from app.follows.models import Follow
from app.follows.records import name_of
from bots import privacy
from bots.text import clip, escape, href, link, listing, one_line, plain, spoilered, width

TITLE, DESCRIPTION, FIELD, FIELDS, TOTAL = 256, 4096, 1024, 25, 6000
MESSAGE = 2000
SUBMITTERS_NOTE = "Note from the submitter"

_SUMMARY = 1000
_SMALLEST_FIELD = 80
_NOTES_SHOWN = 3
_UNAVAILABLE = {
    "deleted": "**This fic was deleted.**",
    "hidden": "**This fic is hidden for now.**",
    "locked": "**This fic is locked: only logged-in readers can see it.**",
}
_COLOURS = {
    "General Audiences": 0x77A836,
    "Teen And Up Audiences": 0xE8D405,
    "Mature": 0xEB7D10,
    "Explicit": 0x9C0000,
}


class _Card:
    """Gives each field what is left of the embed's total, so the most important come first."""

    def __init__(self, title: str, url: str | None, description: str, footer: str = "") -> None:
        self.embed = discord.Embed(
            title=one_line(title, TITLE) or "Untitled",
            url=url and href(url),
            description=description or None,
        )
        if footer:
            self.embed.set_footer(text=clip(footer, 200))
        self._left = TOTAL - width(f"{self.embed.title}{description}{self.embed.footer.text}")

    def add(self, name: str, fill: Callable[[int], str], most: int, inline: bool = False) -> None:
        room = min(most, FIELD, self._left - width(name))
        if room >= _SMALLEST_FIELD and len(self.embed.fields) < FIELDS and (value := fill(room)):
            self.embed.add_field(name=name, value=value, inline=inline)
            self._left -= width(name + value)

    def text(self, name: str, text: str | None, most: int = 200, inline: bool = False) -> None:
        self.add(name, lambda room: plain(text or "", room), most, inline)

    def tags(self, name: str, tags: Sequence[str], most: int, separator: str = ", ") -> None:
        safe = [one_line(tag, 200) for tag in tags]
        self.add(name, lambda room: listing(safe, room, separator), most)

    def warnings(self, fic: Fic) -> None:
        """AO3 has only six, which are never cut, since they come before anything else."""
        self.add("Archive warnings", lambda _: ", ".join(map(escape, fic.warnings)), FIELD)
        added = [spoilered(warning, 200) for warning in fic.content_warnings]
        self.add("Community warnings", lambda room: listing(added, room), FIELD)


def rec_card(rec: Rec, first_user_id: int | None = None) -> discord.Embed:
    """The note of `first_user_id` is shown before the others."""
    fic = details_of(rec)
    footer = " · ".join(filter(None, (f"Rec {rec.id}" if rec.id else "", fic.site)))
    card = _Card(fic.title or fic.url, fic.url, _description(rec, fic), footer)
    card.embed.colour = _COLOURS.get(fic.rating or "")
    card.warnings(fic)
    card.text("Rating", fic.rating, inline=True)
    card.text("Length", fic.length, inline=True)
    card.text("Updated", fic.updated, inline=True)
    if not card.embed.url:
        card.text("Link", fic.url)
    card.tags("Fandoms", fic.fandoms, 300)
    card.tags("Relationships", fic.relationships, 400)
    notes = sorted(rec.notes, key=lambda note: note.user_id != first_user_id)
    members = [f"<@{n.user_id}>" if n.user_id else one_line(n.user_name, 80) for n in notes]
    card.add("Recommended by", lambda room: listing(members, room), 250)
    tags = [spoilered(tag, 200) for tag in dict.fromkeys(t for note in notes for t in note.tags)]
    card.add("Members' tags", lambda room: listing(tags, room), 250)
    for note in [note for note in notes if note.text][:_NOTES_SHOWN]:
        card.add(f"Note from {one_line(note.user_name, 80)}", partial(spoilered, note.text), FIELD)
    card.tags("Works", [f"{n}. {work.title}" for n, work in fic.numbered_works], 700, "\n")
    card.tags("Series", fic.places_in_series, 250, "\n")
    card.tags("Characters", fic.characters, 300)
    card.tags("Tags", fic.freeforms, 700)
    card.text("Stats", fic.popularity)
    return card.embed


def review_card(review: Review) -> discord.Embed:
    rec = reviews.as_rec(review)
    fic, [note] = details_of(rec), rec.notes
    card = _Card(fic.title, fic.url, _description(rec, fic))
    card.warnings(fic)
    card.text("Why it is nOTP", review.reason, FIELD)
    card.add("Link", lambda _: link(fic.url), FIELD)
    card.add("Submitted by", lambda _: f"<@{review.submitter_id}>", FIELD)
    card.add(SUBMITTERS_NOTE, partial(spoilered, note.text), FIELD)
    card.tags("Fandoms", fic.fandoms, 500)
    card.tags("Relationships", fic.relationships, FIELD)
    card.tags("Members' tags", note.tags, 500)
    return card.embed


def search_results(recs: Sequence[Rec], total: int, page: int, pages: int) -> discord.Embed:
    lines = []
    for rec in recs:
        fic = details_of(rec)
        by = f" by {one_line(', '.join(fic.authors), 50)}" if fic.authors else ""
        opener = f" · [open]({url})" if len(url := href(fic.url) or "") in range(1, 150) else ""
        facts = one_line(", ".join(filter(None, (rec.unavailable, fic.rating, fic.length))), 80)
        lines.append(
            f"`{rec.id}` **{one_line(fic.title or fic.url, 90)}**{by}{opener}\n{facts}".strip()
        )
    found = listing(lines, DESCRIPTION, "\n")
    return _Card(counted(total, "rec"), None, found, f"Page {page} of {pages}").embed


def stats_card(stats: Stats) -> discord.Embed:
    lines = (
        f"{counted(stats.ratings.total(), 'rec')}, of which {stats.complete:,} complete",
        counted(stats.words, "word"),
        counted(len(stats.recommenders), "recommender"),
        f"{stats.added_in_30_days:,} added in the last 30 days",
    )
    card = _Card("This server's library", None, "\n".join(lines))
    card.tags("Ratings", [f"{name}: {n:,}" for name, n in stats.ratings.most_common()], FIELD, "\n")
    top = [
        f"{f'<@{who}>' if isinstance(who, int) else one_line(who, 80)}: {count:,}"
        for who, count in stats.recommenders.most_common(10)
    ]
    card.add("Top recommenders", lambda room: listing(top, room, "\n"), FIELD)
    return card.embed


def queue_list(places: Sequence[Place], imported: int = 0) -> discord.Embed:
    lines = [
        f"{place_line(place)} · {listing((f'<@{id}>' for id in place.user_ids), 100)}"
        for place in places
    ]
    behind = f"Imported recs still to be refreshed, behind these: {imported:,}" if imported else ""
    waiting = listing(lines, DESCRIPTION, "\n") or "Nothing waits."
    return _Card("Fic queue", None, waiting, behind).embed


def follow_list(follows: Sequence[Follow], page: int, pages: int) -> discord.Embed:
    def line(follow: Follow) -> str:
        facts = [f"[{one_line(name_of(follow), 80)}]({follow.url})"]
        if follow.next_check_at:
            facts.append(f"next check {discord.utils.format_dt(follow.next_check_at, 'R')}")
        if problem := follow.error_message or follow.state.get("unavailable"):
            facts.append(one_line(problem, 80))
        return " · ".join(facts)

    listed = listing(map(line, follows), DESCRIPTION, "\n")
    return _Card("Fics that you follow", None, listed, f"Page {page} of {pages}").embed


def news_text(notice: ToFollower) -> str:
    """Text and not a card, so that a phone's notification shows it."""
    heading = f"**{one_line(notice.title or 'A fic that you follow', 200)}** · {link(notice.url)}"
    lines = [heading, *(one_line(line, 150) for line in notice.news)]
    if notice.is_last:
        lines.append("You no longer follow it.")
    return listing(lines, MESSAGE, "\n")


def place_line(place: Place) -> str:
    if place.position is None:
        return status_line(place.state, place.url, "Waiting for a mod.")
    wait = "paused" if place.wait_s is None else f"about {format_duration(place.wait_s)}"
    return status_line(place.state, place.url, f"Position {place.position} in the queue, {wait}.")


def status_line(state: State, url: str, text: str) -> str:
    return f"**{state}** · {link(url)} · {plain(text, 900)}"


def withheld(rec: Rec, highest_rating: str | None) -> str:
    return f"Rec {rec.id} is in the library, but this channel shows none above {highest_rating}."


def permission_advice(granted: discord.Permissions, channel: object) -> str:
    """A line to follow a reply, if the bot cannot post where that is."""
    if not (lacking := privacy.missing(granted, privacy.needed_in(channel))):
        return ""
    return f"\nThe bot lacks {lacking} in that channel, so later news comes by DM. Tell an admin."


def settings_card(
    settings: ServerSettings, channels: Sequence[Channel], guild: discord.Guild
) -> discord.Embed:
    def channel(channel_id: int | None) -> str:
        return f"<#{channel_id}>" if guild.get_channel(channel_id or 0) else "not set"

    rule = settings.ship_rule
    lines = (
        f"Queue channel: {channel(settings.queue_channel_id)}",
        f"Modmail channel: {channel(settings.modmail_channel_id)}",
        f"Suppress threshold: {settings.suppress_threshold_ms} ms",
        f"Ship rule: {one_line(rule.pairing, 200) if rule else 'off'}",
        f"Waiting fics for each member: {settings.most_waiting}",
        f"Restricted works: {'on' if settings.takes_restricted else 'off'}",
        f"Recs channel: {channel(settings.recs_channel_id)}",
        f"Sites: {one_line(', '.join(settings.sites), 1000) or 'all'}",
    )
    card = _Card("Fic settings", None, "\n".join(lines))
    chosen = [
        f"<#{one.id}>: up to {one.highest_rating or 'Explicit'}" + ", link cards" * one.link_cards
        for one in channels
        if guild.get_channel(one.id)
    ]
    card.add("Channels", lambda room: listing(chosen, room, "\n"), FIELD)
    if rule:
        card.tags("Fandoms", rule.fandoms, FIELD)
        card.tags("First character", rule.first, FIELD)
        card.tags("Second character", rule.second, FIELD)
        card.tags("Ship names", rule.ship_names, FIELD)
        card.tags("Qualifiers", rule.qualifiers, FIELD)
        card.tags("Other ships", rule.other_ships, FIELD)
    return card.embed


def _description(rec: Rec, fic: Fic) -> str:
    state = rec.unavailable or ("locked" if fic.restricted else "")
    authors = listing((one_line(author, 120) for author in fic.authors), 300)
    # A summary that the site did not give was written by a member, who may have covered a spoiler.
    show = plain if fic.summary == rec.fetched.summary else spoilered
    parts = (_UNAVAILABLE.get(state), authors and f"by {authors}", show(fic.summary, _SUMMARY))
    return "\n\n".join(filter(None, parts))
