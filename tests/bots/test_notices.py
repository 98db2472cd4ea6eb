from itertools import cycle

import discord
import pytest

from app.fics.recs import outbox
from app.fics.recs.outbox import reply_subject
from bots.notices.notifier import POLL_S
from tests.bots.conftest import texts
from tests.fics.pages import work_page
from tests.fics.stand_in import DELETED
from tests.fics.test_links import WORK_FORMS

pytestmark = pytest.mark.anyio

NEVER_SLOW = 86_400_000


@pytest.fixture
async def fandom(fandom):
    await fandom.configure("setficqueuechannel", channel=fandom.queue)
    await fandom.configure("ficsettings threshold", milliseconds=0)
    return fandom


@pytest.fixture
async def flagged(fandom):
    await fandom.configure("ficsettings modmail", channel=fandom.modmail)
    await fandom.configure("ficsettings shiprule", preset="Dean/Cas")
    tags = {"fandom": ["Supernatural"], "relationship": ["Castiel/Meg Masters"]}
    return fandom.ao3.work(1, "A Long Title " * 19, **tags)


def modmail(fandom):
    """Without Discord's own notes that a thread was started."""
    return [message for message in fandom.modmail.history() if not message.is_system()]


def inbox(fandom, member):
    return member.user.dm_channel


async def test_the_reply_is_edited_after_its_token_died_and_the_bot_restarted(fandom):
    reply = await fandom.add_held(fandom.ao3.work(1, "Late"))
    await fandom.outlast_tokens()
    await fandom.resume()
    assert "paused" in reply.content
    await fandom.restart()
    await fandom.finish()
    await fandom.restart()
    await fandom.finish()
    assert (reply.content.startswith("**done**"), reply.embeds[0].title) == (True, "Late")
    assert fandom.pinged(fandom.queue) == [fandom.reader.id]
    assert texts(fandom.queue)[0].endswith(f"/{fandom.recs.id}/{reply.id}")


async def test_a_result_waits_while_the_command_still_writes_its_reply(fandom):
    reply = await fandom.add_held(fandom.ao3.work(1))
    await fandom.resume()
    with fandom.env.bot.notifier.holding(reply_subject(reply.id)):
        await fandom.env.advance_time(3 * POLL_S)
        assert reply.content.startswith("**pending**")
    await fandom.env.advance_time(POLL_S)
    assert reply.content.startswith("**done**")


async def test_a_quick_fetch_brings_no_second_notice(fandom):
    await fandom.configure("ficsettings threshold", milliseconds=NEVER_SLOW)
    assert (await fandom.add(fandom.ao3.work(1))).embeds[0].title == "A Work"
    assert fandom.sent(fandom.queue) == fandom.sent(fandom.recs) == []


async def test_a_deleted_reply_is_replaced_in_the_queue_channel(fandom):
    await fandom.configure("ficsettings threshold", milliseconds=NEVER_SLOW)
    reply = await fandom.add_held(fandom.ao3.work(1))
    await fandom.mod.delete(reply.message)
    await fandom.resume()
    await fandom.finish()
    assert [message.embeds[0].title for message in fandom.queue.history()] == ["A Work"]
    assert fandom.pinged(fandom.queue) == [fandom.reader.id]


async def test_the_operators_channel_never_gets_another_servers_recs(fandom):
    theirs = fandom.env.create_guild("Theirs").create_text_channel("queue")
    fandom.home.sql("UPDATE fic_servers SET queue_channel_id = NULL")
    fandom.home.client().config("fic_queue_channel", theirs.id)
    await fandom.add(fandom.ao3.work(1))
    assert (fandom.sent(theirs), fandom.pinged(fandom.recs)) == ([], [fandom.reader.id])


async def test_an_error_goes_by_dm_or_else_to_the_channel_unless_opted_out(fandom):
    closed, quiet = fandom.other, fandom.mod
    path = f"/channels/{inbox(fandom, closed).id}/messages"
    fandom.env.inject_error("POST", path, status=403, code=50007, times=None)
    assert "are off" in (await fandom.run("rec notifytag", quiet)).content
    replies = [
        await fandom.add_held(fandom.ao3.answers("/works/404", DELETED), m)
        for m in (fandom.reader, closed, quiet)
    ]
    await fandom.resume()
    await fandom.finish()
    assert all(r.content.startswith("**error**") and "deleted" in r.content for r in replies)
    [dm] = texts(inbox(fandom, fandom.reader))
    assert "it was deleted" in dm
    assert fandom.pinged(fandom.queue) == [closed.id]
    assert (len(texts(fandom.queue)), texts(inbox(fandom, quiet))) == (1, [])
    assert fandom.home.sql("SELECT * FROM fic_subscribers") == []


async def test_opting_out_stops_pings_until_it_is_undone(fandom):
    await fandom.run("rec notifytag", enabled=False)
    await fandom.add(fandom.ao3.work(1))
    assert fandom.sent(fandom.queue) == []
    assert "are on" in (await fandom.run("rec notifytag")).content
    await fandom.add(fandom.ao3.work(2))
    assert fandom.pinged(fandom.queue) == [fandom.reader.id]


async def test_a_send_that_fails_is_repeated_with_the_same_nonce(fandom):
    fandom.env.inject_error("POST", f"/channels/{fandom.queue.id}/messages", status=503)
    await fandom.run("rec add", url=fandom.ao3.work(1))
    await fandom.until(lambda: fandom.sent(fandom.queue))
    await fandom.run("rec add", fandom.other, url=fandom.ao3.work(2))
    await fandom.until(lambda: fandom.other.id in fandom.pinged(fandom.queue))
    fandom.home.sql("UPDATE fic_notices SET due_at = '2020-01-01 00:00:00.000000'")
    await fandom.finish()
    nonces = [body["nonce"] for body in fandom.sent(fandom.queue)]
    assert (len(nonces), len(set(nonces)), len(texts(fandom.queue))) == (3, 2, 2)
    assert all(len(nonce) <= 25 for nonce in nonces)
    assert all(body["enforce_nonce"] for body in fandom.sent(fandom.queue))


async def test_a_flagged_fic_waits_for_a_mod_whose_buttons_outlive_a_restart(fandom, flagged):
    replies = [await fandom.add_held(flagged, member) for member in (fandom.reader, fandom.other)]
    await fandom.resume()
    await fandom.finish()
    both = [fandom.reader.id, fandom.other.id]
    assert all("**nOTP**" in reply.content and "under review" in reply.content for reply in replies)
    assert fandom.pinged(fandom.queue) == both
    [message], [thread] = modmail(fandom), fandom.modmail.threads
    assert len(thread.name) == 100
    shown = {field.name: field.value for field in message.embeds[0].fields}
    assert shown["Why it is nOTP"] == "Tagged Castiel/Meg Masters"
    assert (shown["Link"], shown["Submitted by"]) == (f"<{flagged}>", fandom.reader.mention)

    await fandom.restart()
    refused = (await fandom.reader.click(message, label="Approve")).response
    assert (refused.ephemeral, "Only a mod" in refused.content) == (True, True)
    assert "**nOTP**" in (await fandom.run("rec queue")).embeds[0].description

    await fandom.mod.click(message, label="Approve")
    await fandom.finish()
    assert all("**done**" in reply.content and "approved" in reply.content for reply in replies)
    assert fandom.pinged(fandom.queue) == both * 2
    [message] = modmail(fandom)
    assert (message.content, message.components) == (f"**Approved** by {fandom.mod.mention}.", [])
    assert (await fandom.run("rec queue")).embeds[0].description == "Nothing waits."


async def test_a_dismissed_fic_stays_out_of_the_library(fandom, flagged):
    reply = await fandom.add(flagged)
    await fandom.mod.click(modmail(fandom)[0], label="Dismiss")
    await fandom.finish()
    assert reply.content.startswith("**dismissed**")
    assert fandom.pinged(fandom.queue) == [fandom.reader.id] * 2
    assert fandom.home.sql("SELECT * FROM fic_recs") == []


async def test_the_buttons_of_a_cleared_review_decide_nothing(fandom, flagged):
    await fandom.add(flagged)
    await fandom.configure("rec clearqueue", url=flagged)
    await fandom.add(flagged)
    [late] = (await fandom.mod.click(modmail(fandom)[0], label="Approve")).followups
    assert (late.ephemeral, "no longer waiting" in late.content) == (True, True)
    assert fandom.home.sql("SELECT * FROM fic_recs") == []


async def test_a_failure_half_way_makes_no_second_modmail(fandom, flagged):
    fandom.env.inject_error("POST", "/channels/*/messages/*/threads", status=503)
    await fandom.run("rec add", url=flagged)
    await fandom.until(fandom.modmail.history)
    fandom.home.sql("UPDATE fic_notices SET due_at = '2020-01-01 00:00:00.000000'")
    await fandom.finish()
    assert (len(fandom.sent(fandom.modmail)), len(fandom.modmail.threads)) == (1, 1)


async def test_a_cooldown_is_announced_once_at_each_end(fandom):
    await fandom.run("rec notifytag")
    link = fandom.ao3.answers("/works/1", (429, b"", {"Retry-After": "600"}), (200, work_page()))
    reply = await fandom.run("rec add", url=link)
    await fandom.until(lambda: texts(fandom.queue) and fandom.home.client().jobs(status="PENDING"))
    waiting = (await fandom.run("rec queue")).embeds[0].description
    assert waiting.startswith("**cooldown**")
    assert " min." in waiting
    await fandom.restart()
    fandom.home.sql("UPDATE queue_holds SET ends_at = started_at")
    await fandom.finish()
    start, end = texts(fandom.queue)
    assert ("slow down" in start, "cooldown is over" in end) == (True, True)
    assert reply.content.startswith("**done**")


async def test_fifty_adds_at_once_make_one_fetch_and_fifty_notified_members(fandom):
    fandom.ao3.page("/works/123", work_page(), hold_after=10)
    members = [fandom.join(f"member{number}") for number in range(50)]
    replies = await fandom.add_at_once(zip(members, cycle(WORK_FORMS)))
    fandom.ao3.server.release()
    await fandom.finish()
    assert fandom.ao3.targets == ["/works/123"]
    assert sorted(fandom.pinged(fandom.queue)) == sorted(member.id for member in members)
    assert [reply.embeds[0].title for reply in replies] == ["A Work"] * 50


async def test_a_bot_that_died_after_sending_repeats_nothing(fandom, flagged, monkeypatch):
    """simcord ignores nonces, as Discord does after a few minutes."""
    with monkeypatch.context() as dying:
        dying.setattr(outbox, "delivered", lambda session, notice_id: None)
        await fandom.run("rec add", url=flagged)
        await fandom.run("rec add", fandom.other, url=fandom.ao3.answers("/works/404", DELETED))
        await fandom.until(lambda: texts(fandom.queue) and texts(inbox(fandom, fandom.other)))
    await fandom.restart()
    long_ago = "'2020-01-01 00:00:00.000000'"  # simcord's messages have a calendar of their own.
    fandom.home.sql(f"UPDATE fic_notices SET first_tried_at = {long_ago} WHERE first_tried_at > 0")
    fandom.home.sql(f"UPDATE fic_notices SET due_at = {long_ago}")
    await fandom.finish()
    assert fandom.pinged(fandom.queue) == [fandom.reader.id]
    assert len(texts(inbox(fandom, fandom.other))) == len(modmail(fandom)) == 1


async def test_a_withdrawn_note_leaves_a_card_in_an_archived_thread(fandom):
    channel = fandom.env.bot.get_channel(fandom.recs.id)
    thread = await channel.create_thread(name="old", type=discord.ChannelType.public_thread)
    reply = await fandom.add(fandom.ao3.work(1), notes="my words")
    # simcord asks for this permission. Discord asks for one only if the thread is locked.
    for role in fandom.env.backend.get_guild(fandom.guild.id).roles.values():
        role.permissions |= discord.Permissions(manage_channels=True).value
    fandom.home.sql(f"UPDATE fic_cards SET channel_id = {thread.id}")
    path = f"/channels/{thread.id}/messages/{reply.id}"
    fandom.env.inject_error("PATCH", path, status=400, code=50083)
    await fandom.run("rec remove", id=fandom.rec_ids()[0])
    await fandom.finish()
    edits = [(r.path, r.json) for r in fandom.env.http_requests if r.method == "PATCH"][-3:]
    assert [path for path, _ in edits] == [path, f"/channels/{thread.id}", path]
    assert (edits[1][1], edits[2][1]["content"]) == ({"archived": False}, "This rec was removed.")


async def test_a_deleted_review_is_posted_again_when_the_fic_is_added_again(fandom, flagged):
    first = await fandom.add(flagged)
    await fandom.add(flagged, fandom.other)
    [message] = modmail(fandom)
    await fandom.mod.delete(message)
    await fandom.add(flagged, fandom.other)
    [message] = modmail(fandom)
    await fandom.mod.click(message, label="Approve")
    await fandom.finish()
    assert first.content.startswith("**done**")
