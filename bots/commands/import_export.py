"""Importing and exporting the library."""

import io
import zipfile
from functools import partial

import discord
from discord import app_commands

from app.core.errors import InputError
from app.core.units import format_size
from app.fics.recs.export import export_csv
from app.fics.recs.importing import import_recs
from app.fics.recs.sheets import MOST_BYTES
from bots.interactions import backend_of, member_of, require_admin
from bots.text import listing, one_line


@app_commands.command(name="import", description="Admins: add a spreadsheet or a list of links")
@app_commands.describe(
    file="A spreadsheet (CSV, XLSX or ODS), an export, or a text file of links",
    encoding="A CSV file's encoding, such as cp1251, if it was guessed wrongly",
)
async def import_(
    interaction: discord.Interaction,
    file: discord.Attachment,
    encoding: app_commands.Range[str, 1, 40] | None = None,
) -> None:
    guild = require_admin(interaction)
    if file.size > MOST_BYTES:
        raise InputError(f"One import takes at most {format_size(MOST_BYTES)}; split the file")
    await interaction.response.defer(ephemeral=True)
    backend, data = backend_of(interaction), await file.read()
    report = await backend.in_steps(
        partial(import_recs, backend.store, data=data, server_id=guild.id, encoding=encoding)
    )
    lines = [one_line(line, 400) for line in report.lines]
    shown, files = listing(lines, 1700, "\n"), []
    if shown != "\n".join(lines):
        whole = "\n".join(report.lines).encode(errors="replace")
        files = [attachment(whole, interaction.filesize_limit, "report.txt")]
    await interaction.edit_original_response(
        content=f"{report.headline}\n{shown}".strip(), attachments=files
    )


@app_commands.command(description="Download this server's recs as CSV")
async def export(interaction: discord.Interaction) -> None:
    server_id, limit = member_of(interaction).server_id, interaction.filesize_limit
    await interaction.response.defer(ephemeral=True)
    file = await backend_of(interaction).read(
        lambda db: attachment(export_csv(db, server_id), limit)
    )
    await interaction.edit_original_response(attachments=[file])


def attachment(data: bytes, limit: int, name: str = "recs.csv") -> discord.File:
    """Zipped if it is too large for Discord otherwise."""
    if len(data) <= limit:
        return discord.File(io.BytesIO(data), name)
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, data)
    if packed.tell() > limit:
        raise InputError(f"Even zipped, {name} is larger than this server's upload limit")
    return discord.File(io.BytesIO(packed.getvalue()), f"{name.partition('.')[0]}.zip")
