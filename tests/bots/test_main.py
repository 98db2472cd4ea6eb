"""`tugline bot` as a process, with Discord's API moved to loopback. No test gets past login."""

import signal
import sys

import pytest

from tests.support.wait import wait_for

_BOT_AT = (
    "import sys, discord.http, tugline;"
    "discord.http.Route.BASE = sys.argv.pop();"
    "sys.exit(tugline.main())"
)


@pytest.fixture
def start_bot(home, server):
    command = [sys.executable, "-P", "-c", _BOT_AT, "bot", server.base]
    return lambda token: home.execute(command, env={"DISCORD_TOKEN": token})


def test_a_missing_token_is_bad_input(start_bot, server):
    bot = start_bot("").wait()
    assert (bot.returncode, "Set DISCORD_TOKEN" in bot.stderr, server.requests) == (2, True, [])


@pytest.mark.parametrize(
    ("status", "exit_status", "message"),
    [(401, 2, "Discord rejected DISCORD_TOKEN"), (403, 1, "Cannot use Discord")],
)
def test_a_failed_login_is_explained(start_bot, server, status, exit_status, message):
    server.route("/users/@me", lambda request: request.reply(status))
    bot = start_bot("sesame").wait()
    assert (bot.returncode, message in bot.stderr) == (exit_status, True), bot
    assert "Traceback" not in bot.stderr
    assert "sesame" not in bot.stderr


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_stops_the_bot_cleanly(start_bot, server, number):
    server.route("/users/@me", lambda request: request.reply(401, b"{}", hold_after=0))
    bot = start_bot("sesame")
    wait_for(lambda: server.requests)
    assert bot.signal(number).wait().returncode == 0, bot
    assert "Traceback" not in bot.stderr
