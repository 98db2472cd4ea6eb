"""Who can see a channel, and what the bot may do in it."""

from collections.abc import Iterable

import discord

TO_POST = ("view_channel", "send_messages", "embed_links")


def missing(granted: discord.Permissions, needed: Iterable[str]) -> str:
    """Such as `View Channel, Embed Links`."""
    return ", ".join(
        name.replace("_", " ").title() for name in needed if not getattr(granted, name)
    )


def granted_in(channel: discord.abc.GuildChannel | discord.Thread) -> discord.Permissions:
    """discord.py denies Embed Links to one who cannot start a forum's posts. Replies have it."""
    if isinstance(channel, discord.ForumChannel):
        return discord.abc.GuildChannel.permissions_for(channel, channel.guild.me)
    return channel.permissions_for(channel.guild.me)


def needed_in(channel: object) -> tuple[str, ...]:
    if isinstance(channel, discord.Thread | discord.ForumChannel):
        return ("view_channel", "send_messages_in_threads", "embed_links")
    return TO_POST


def is_no_more_public(guild: discord.Guild, target_id: int, origin_id: int) -> bool:
    """Whether everyone who can see the target can see the origin. False if that is unknown."""
    target, origin = (guild.get_channel_or_thread(id) for id in (target_id, origin_id))
    if target_id == origin_id:
        return True
    if isinstance(origin, discord.Thread):
        origin = None if origin.is_private() else origin.parent
    if isinstance(target, discord.Thread):
        target = target.parent
    if target is None or origin is None or (origin.nsfw and not target.nsfw):
        return False
    own = {guild.me.id, *(role.id for role in guild.me.roles if role.managed)}
    roles = (role for role in guild.roles if role.id not in own)
    if any(_sees(role, target) and not _sees(role, origin) for role in roles):
        return False
    # An overwrite for one role or member can outweigh their other roles.
    let_in = _overridden(target, True) - _overridden(origin, True)
    kept_out = _overridden(origin, False) - _overridden(target, False)
    is_open = _sees(guild.default_role, origin) and not _overridden(origin, False)
    return is_open or not (let_in | kept_out) - own - {guild.default_role.id}


def _sees(role: discord.Role, channel: discord.abc.GuildChannel) -> bool:
    return channel.permissions_for(role).view_channel


def _overridden(channel: discord.abc.GuildChannel, choice: bool) -> set[int]:
    return {who.id for who, rule in channel.overwrites.items() if rule.view_channel is choice}
