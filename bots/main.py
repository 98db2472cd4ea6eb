"""Runs the bot as a process."""

import asyncio
import signal
from contextlib import suppress

import aiohttp
import discord

from app.client import Client
from app.core.errors import InputError, TuglineError
from bots.bot import RecBot


def run_bot(client: Client) -> None:
    """Block until SIGTERM or SIGINT."""
    token = client.store.settings.discord_token
    if not token:
        raise InputError("Set DISCORD_TOKEN to the bot's token from Discord's developer portal")
    if not (token.isascii() and token.isprintable()):
        raise InputError("DISCORD_TOKEN holds a character that no token has; copy it again")
    discord.VoiceClient.warn_nacl = discord.VoiceClient.warn_dave = False
    try:
        asyncio.run(_serve(client, token.removeprefix("Bot ")))
    except discord.LoginFailure:
        raise InputError(
            "Discord rejected DISCORD_TOKEN; reset it in the developer portal"
        ) from None
    except discord.PrivilegedIntentsRequired:
        raise InputError(
            "TUGLINE_DISCORD_MESSAGE_CONTENT needs the Message Content intent; turn that on, on "
            "the Bot page of the developer portal"
        ) from None
    except (discord.DiscordException, aiohttp.ClientError, OSError) as error:
        raise TuglineError("DISCORD_UNAVAILABLE", f"Cannot use Discord: {error}") from None


async def _serve(client: Client, token: str) -> None:
    stopping = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stopping.set)
    async with RecBot(client) as bot:
        running = asyncio.create_task(bot.start(token))
        running.add_done_callback(lambda _: stopping.set())
        await stopping.wait()
        await bot.notifier.stop()
        running.cancel()
        with suppress(asyncio.CancelledError):
            await running
