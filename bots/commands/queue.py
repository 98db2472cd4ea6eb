"""Looking at the queue, being told of it, and clearing it."""

import discord
from discord import app_commands
from discord.app_commands import Range

from app.core.units import counted
from app.fics.links import parse_link
from app.fics.recs import member_requests, queue, servers, stuck
from bots import embeds
from bots.interactions import backend_of, member_of, require_admin
from bots.text import link


@app_commands.command(name="queue", description="See what this server is waiting for")
async def show(interaction: discord.Interaction) -> None:
    server_id, backend = member_of(interaction).server_id, backend_of(interaction)
    await interaction.response.defer(ephemeral=True)
    places = await backend.read(queue.places, backend.store, server_id)
    imported = await backend.read(queue.imports_waiting, server_id)
    await interaction.edit_original_response(embed=embeds.queue_list([*places.values()], imported))


@app_commands.command(description="Cancel your own waiting requests")
@app_commands.describe(url="The link, in any form; leave it out to cancel them all")
async def cancel(interaction: discord.Interaction, url: Range[str, 1, 2000] | None = None) -> None:
    backend, member = backend_of(interaction), member_of(interaction)
    fic = parse_link(url, backend.ao3_base_url) if url else None
    await interaction.response.defer(ephemeral=True)
    count = await backend.submit(member_requests.cancel, member, fic)
    await interaction.edit_original_response(content=f"Cancelled {counted(count, 'request')}.")


@app_commands.command(description="Turn pings and DMs about your recs on or off")
@app_commands.describe(enabled="Leave it out to switch to the other choice")
async def notifytag(interaction: discord.Interaction, enabled: bool | None = None) -> None:
    member = member_of(interaction)
    await interaction.response.defer(ephemeral=True)
    is_on = await backend_of(interaction).write(
        servers.set_alerts, member.server_id, member.user_id, enabled
    )
    await interaction.edit_original_response(
        content=f"Pings and DMs about your recs are {'on' if is_on else 'off'}."
    )


@app_commands.command(description="Admins: requeue this server's stuck jobs")
async def resetqueue(interaction: discord.Interaction) -> None:
    guild = require_admin(interaction)
    await interaction.response.defer(ephemeral=True)
    jobs = await backend_of(interaction).submit(stuck.requeue_stuck, guild.id)
    done = f"Requeued {counted(len(jobs), 'stuck job')}."
    await interaction.edit_original_response(content=done if jobs else "No job is stuck.")


@app_commands.command(description="Admins: drop this server's requests for a link")
@app_commands.describe(url="The link, in any form")
async def clearqueue(interaction: discord.Interaction, url: Range[str, 1, 2000]) -> None:
    guild = require_admin(interaction)
    fic = parse_link(url, backend_of(interaction).ao3_base_url)
    await interaction.response.defer(ephemeral=True)
    count, was_cancelled = await backend_of(interaction).submit(
        member_requests.clear, guild.id, fic
    )
    await interaction.edit_original_response(
        content=f"Dropped {counted(count, 'request')} for {link(fic.url)}"
        + (", and cancelled the fetch." if was_cancelled else ".")
    )
