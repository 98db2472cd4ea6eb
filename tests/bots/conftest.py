"""The real bot in a simulated Discord, with a real broker and worker and AO3 on loopback."""

import asyncio
import threading
import time
from contextlib import ExitStack, closing
from functools import cache
from types import SimpleNamespace
from unittest import mock

import discord
import pytest
import simcord
from sqlalchemy import event
from sqlalchemy.exc import OperationalError

from app.core.db import Base
from app.core.errors import TuglineError
from bots.bot import PERMISSIONS, RecBot
from bots.notices.notifier import POLL_S
from tests.fics.stand_in import Ao3
from tests.support.home import Home
from tests.support.server import Server

_ABOUT_THE_SERVICE = ("heartbeats",)

on_both_databases = pytest.mark.parametrize("database", ["sqlite", "postgresql"])


def fields(reply):
    return {field.name: field.value for field in reply.embeds[0].fields}


def texts(channel):
    return [message.content for message in channel.history()]


class Fandom:
    """One Discord server, its members, and the Tugline behind its bot."""

    def __init__(self, env, home, ao3):
        self.env, self.home, self.ao3 = env, home, ao3
        self.guild = env.create_guild()
        self.recs, self.queue, self.modmail = (
            self.guild.create_text_channel(name) for name in ("recs", "queue", "modmail")
        )
        self.reader, self.other = self.join("reader"), self.join("other")
        self.mod = self.join("mod", manage_messages=True)
        self.admin = self.join("admin", manage_guild=True)

    def join(self, name, **granted):
        permissions = discord.Permissions(**granted)
        roles = [self.guild.create_role(name, permissions=permissions)] if granted else []
        return self.guild.add_member(self.env.create_user(name), roles=roles)

    async def run(self, command, by=None, **options):
        return (await (by or self.reader).slash(self.recs, command, **options)).response

    async def configure(self, command, **options):
        return await self.run(command, self.admin, **options)

    async def bring(self, text):
        return await self.configure("rec import", file=("recs.csv", text.encode()))

    def rec_ids(self):
        return [id for (id,) in self.home.sql("SELECT id FROM fic_recs ORDER BY id")]

    async def add(self, url, by=None, **options):
        """Add a rec, and return the reply once it has its outcome."""
        reply = await self.run("rec add", by, url=url, **options)
        await self.finish()
        return reply

    async def add_held(self, url, by=None, **options):
        """Add a rec that waits until `resume`."""
        self.home.client().pause("ao3")
        return await self.run("rec add", by, url=url, **options)

    async def add_at_once(self, members_and_urls):
        """simcord settles after each command, so their events are held back and sent together."""
        with mock.patch.object(self.env.backend, "emit") as held:
            results = [
                await by.slash(self.recs, "rec add", url=url) for by, url in members_and_urls
            ]
        for call in held.call_args_list:
            self.env.backend.emit(*call.args, **call.kwargs)
        await self.env.settle()
        return [result.response for result in results]

    async def resume(self):
        self.home.client().resume("ao3")
        await self.until(self.is_idle, deliver=False)

    async def finish(self):
        await self.until(lambda: self.is_idle() and not self.home.sql("SELECT 1 FROM fic_notices"))

    def is_idle(self):
        return not self.home.sql("SELECT 1 FROM jobs WHERE finished_at IS NULL")

    async def until(self, condition, deliver=True):
        """The notifier's timer runs on the simulated clock, so it polls only if `deliver`."""
        deadline = time.perf_counter() + 60
        while not condition():
            assert time.perf_counter() < deadline, self.env.transcript()
            await asyncio.sleep(0.02)
            if deliver:
                await self.env.advance_time(POLL_S)

    async def outlast_tokens(self):
        """The bot is stopped meanwhile, which saves its polling for a quarter of an hour."""
        await self.env.bot.notifier.stop()
        await self.env.advance_time(16 * 60)

    async def restart(self):
        await self.env.restart_bot(RecBot(self.home.client()))

    def sent(self, channel):
        """The bodies of the requests that posted in a channel."""
        path = f"/channels/{channel.id}/messages"
        return [r.json for r in self.env.http_requests if (r.method, r.path) == ("POST", path)]

    def pinged(self, channel):
        mentions = [body["allowed_mentions"] for body in self.sent(channel)]
        assert all(not allowed.get("parse") for allowed in mentions)
        return [int(user) for allowed in mentions for user in allowed.get("users", ())]


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="package")
def services(tmp_path_factory):
    """Starts one service for each database, when it is first asked for."""

    @cache
    def start(database_url):
        home = stack.enter_context(closing(Home(tmp_path_factory.mktemp("service"))))
        home.env["TUGLINE_AO3_COOKIES"] = str(home.folder / "cookies.txt")
        home.env["TUGLINE_DISCORD_MESSAGE_CONTENT"] = "true"
        if database_url:
            home.env["TUGLINE_DATABASE_URL"] = database_url()
        ao3 = Ao3(stack.enter_context(Server()), home)
        home.start_workers("ao3")
        return home, ao3

    with ExitStack() as stack:
        yield start


@pytest.fixture
def database():
    return "sqlite"


@pytest.fixture
async def fandom(services, database, request, monkeypatch):
    # simcord gives the bot a monotonic clock of its own, but the database's time is real.
    monkeypatch.setattr("app.core.db.time", SimpleNamespace(**vars(time)))
    on_postgresql = database == "postgresql"
    home, ao3 = services(on_postgresql and request.getfixturevalue("postgres").new_database)
    home.sql("DELETE FROM fic_words")
    for table in reversed(Base.metadata.sorted_tables):
        if table.name not in _ABOUT_THE_SERVICE:
            home.sql(f"DELETE FROM {table.name}")
    ao3.server.routes.clear()
    ao3.server.requests.clear()
    ao3.server.released.clear()

    client, loop_thread, blocking = home.client(), threading.get_ident(), []

    def notice_sql_on_the_loop(_connection, _cursor, statement, *_):
        if threading.get_ident() == loop_thread and asyncio.current_task() is not driver:
            blocking.append(statement)

    driver = asyncio.current_task()
    event.listen(client.store.db.engine, "before_cursor_execute", notice_sql_on_the_loop)
    try:
        async with simcord.run(RecBot(client), settle_timeout=60) as env:
            fandom = Fandom(env, home, ao3)
            # No more than the invitation asks for.
            roles = env.backend.get_guild(fandom.guild.id).roles
            for role_id in env.backend.get_member(fandom.guild.id, env.bot.user.id).role_ids:
                roles[role_id].permissions = PERMISSIONS.value
            yield fandom
            # A command refuses by raising. Any other error is a fault.
            causes = [getattr(error, "original", None) for error in env.errors]
            assert all(isinstance(c, TuglineError | OperationalError) for c in causes), env.errors
    finally:
        ao3.server.release()
        event.remove(client.store.db.engine, "before_cursor_execute", notice_sql_on_the_loop)
    assert blocking == []
