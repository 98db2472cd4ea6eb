"""The admins' commands for a server's settings."""

from typing import Literal

import discord
from discord import app_commands
from discord.app_commands import Range

from app.core.errors import InputError
from app.fics.recs import servers
from app.fics.recs.ship_rule import QUALIFIERS, ShipRule
from bots.embeds import settings_card
from bots.interactions import backend_of, comma_list, parent_id, require_admin
from bots.privacy import TO_POST, granted_in, missing, needed_in
from bots.text import plain


@app_commands.guild_only()
@app_commands.default_permissions(manage_guild=True)
class SettingsCommands(app_commands.Group, name="ficsettings", description="Settings for recs"):
    @app_commands.command(description="Show this server's settings")
    async def show(self, interaction: discord.Interaction) -> None:
        await _change(interaction)

    @app_commands.command(description="Choose where mods review fics that break the ship rule")
    @app_commands.describe(channel="A channel that only mods can see")
    async def modmail(self, interaction: discord.Interaction, channel: discord.TextChannel) -> None:
        _require_access(interaction, channel, *TO_POST, "create_public_threads")
        await _change(interaction, modmail_channel_id=channel.id)

    @app_commands.command(description="Choose one channel for new recs' cards")
    @app_commands.describe(channel="Leave it out to keep each card where its rec was added")
    async def recschannel(
        self, interaction: discord.Interaction, channel: discord.TextChannel | None = None
    ) -> None:
        if channel:
            _require_access(interaction, channel, *TO_POST)
        await _change(interaction, recs_channel_id=channel and channel.id)

    @app_commands.command(description="Take recs only from some sites")
    @app_commands.describe(sites="Such as ao3.org, fanfiction.net; leave it out to allow all")
    async def sites(
        self, interaction: discord.Interaction, sites: Range[str, 1, 1000] = ""
    ) -> None:
        hosts = map(servers.site_named, sites.replace(",", " ").split())
        await _change(interaction, sites=list(dict.fromkeys(hosts)) or None)

    @app_commands.command(description="Choose how quick a fetch must be to need no ping")
    @app_commands.describe(milliseconds="Leave it out to use the operator's default")
    async def threshold(
        self,
        interaction: discord.Interaction,
        milliseconds: Range[int, 0, 86_400_000] | None = None,
    ) -> None:
        await _change(interaction, suppress_threshold_ms=milliseconds)

    @app_commands.command(description="Use a ready ship rule, or turn the rule off")
    @app_commands.describe(preset="The rule")
    async def shiprule(
        self, interaction: discord.Interaction, preset: Literal["Dean/Cas", "off"]
    ) -> None:
        rule = None if preset == "off" else {"preset": preset}
        await _change(interaction, ship_rule=rule)

    @app_commands.command(description="Set a ship rule of your own; separate names with commas")
    @app_commands.describe(
        fandoms="The fandom's names on AO3",
        first="One character's name and aliases",
        second="The other character's name and aliases",
        ship_names="Names for the pairing itself, such as Destiel",
        qualifiers="Words that excuse another pairing; by default past, minor, implied and others",
        other_ships="Names for either character with someone else, such as Wincest",
    )
    async def customrule(
        self,
        interaction: discord.Interaction,
        fandoms: Range[str, 1, 1000],
        first: Range[str, 1, 1000],
        second: Range[str, 1, 1000],
        ship_names: Range[str, 1, 1000] = "",
        qualifiers: Range[str, 1, 1000] | None = None,
        other_ships: Range[str, 1, 1000] = "",
    ) -> None:
        rule = ShipRule(
            fandoms=comma_list(fandoms),
            first=comma_list(first),
            second=comma_list(second),
            ship_names=comma_list(ship_names),
            qualifiers=QUALIFIERS if qualifiers is None else comma_list(qualifiers),
            other_ships=comma_list(other_ships),
        )
        if not (rule.fandoms and rule.first and rule.second):
            raise InputError("A ship rule needs a fandom, and a name for each character")
        await _change(interaction, ship_rule=rule.model_dump())

    @app_commands.command(description="Try a tag against the ship rule")
    @app_commands.describe(tag="A relationship or a fandom, as AO3 shows it")
    async def trytag(self, interaction: discord.Interaction, tag: Range[str, 1, 300]) -> None:
        guild = require_admin(interaction)
        await interaction.response.defer(ephemeral=True)
        settings = await backend_of(interaction).read(servers.settings_of, guild.id)
        if settings.ship_rule is None:
            raise InputError("This server has no ship rule")
        await interaction.edit_original_response(
            content=plain(f"{tag}\n{settings.ship_rule.explain(tag)}", 1900)
        )

    @app_commands.command(description="Choose a channel's highest rating, and cards for its links")
    @app_commands.describe(
        channel="This channel, if you leave it out; its threads follow it",
        highest_rating="No fic above this is shown there; unrated ones count as explicit",
        link_cards="Answer pasted AO3 links with a card",
    )
    async def channel(
        self,
        interaction: discord.Interaction,
        channel: discord.TextChannel | discord.ForumChannel | discord.VoiceChannel | None = None,
        highest_rating: Literal["General Audiences", "Teen And Up Audiences", "Mature", "Explicit"]
        | None = None,
        link_cards: bool | None = None,
    ) -> None:
        guild, backend = require_admin(interaction), backend_of(interaction)
        here = parent_id(interaction.channel) or interaction.channel_id
        if (chosen := channel or guild.get_channel(here or 0)) is None:
            raise InputError("Choose a channel")
        if link_cards:
            if not interaction.client.intents.message_content:
                raise InputError(
                    "The bot cannot read messages until its operator sets "
                    "TUGLINE_DISCORD_MESSAGE_CONTENT"
                )
            _require_access(interaction, chosen, *needed_in(chosen), "read_message_history")
        asked = {"highest_rating": highest_rating, "link_cards": link_cards}
        given = {name: value for name, value in asked.items() if value is not None}
        await interaction.response.defer(ephemeral=True)
        await backend.write(servers.configure_channel, guild.id, chosen.id, **given)
        await _change(interaction)

    @app_commands.command(description="Choose how many fics one member may have waiting")
    @app_commands.describe(waiting=f"Leave it out for {servers.MOST_WAITING}")
    async def limit(
        self, interaction: discord.Interaction, waiting: Range[int, 1, 1000] | None = None
    ) -> None:
        await _change(interaction, most_waiting=waiting)

    @app_commands.command(description="Choose whether to take works that are for AO3 users only")
    @app_commands.describe(enabled="Their authors locked them, so their cards show no summary")
    async def restricted(self, interaction: discord.Interaction, enabled: bool) -> None:
        require_admin(interaction)
        if enabled and not backend_of(interaction).store.settings.ao3_cookies:
            raise InputError("The bot has no AO3 login until its operator sets TUGLINE_AO3_COOKIES")
        await _change(interaction, takes_restricted=enabled)


@app_commands.command(description="Choose where pings and cooldowns are posted")
@app_commands.describe(channel="This channel, if you leave it out")
@app_commands.guild_only()
@app_commands.default_permissions(manage_guild=True)
async def setficqueuechannel(
    interaction: discord.Interaction, channel: discord.TextChannel | None = None
) -> None:
    chosen = channel or interaction.channel
    if not isinstance(chosen, discord.TextChannel):
        raise InputError("Choose a text channel")
    _require_access(interaction, chosen, *TO_POST)
    await _change(interaction, queue_channel_id=chosen.id)


async def _change(interaction: discord.Interaction, **columns: object) -> None:
    guild, backend = require_admin(interaction), backend_of(interaction)
    if not interaction.response.is_done():
        await interaction.response.defer(ephemeral=True)
    settings = await backend.write(servers.configure, guild.id, **columns)
    channels = await backend.read(servers.channels_of, guild.id)
    await interaction.edit_original_response(embed=settings_card(settings, channels, guild))


def _require_access(
    interaction: discord.Interaction, channel: discord.abc.GuildChannel, *needed: str
) -> None:
    require_admin(interaction)
    if lacking := missing(granted_in(channel), needed):
        raise InputError(f"The bot needs these permissions in {channel.name}: {lacking}")
