import csv
import io

import discord
import pytest

from tests.bots.conftest import fields
from tests.fics.pages import blurb, series_page, work_page

pytestmark = pytest.mark.anyio


async def test_add_answers_with_a_place_and_the_queue_shows_each_state(fandom):
    slow = fandom.ao3.page("/works/1", work_page(), hold_after=10)
    first = await fandom.run("rec add", url=slow)
    await fandom.until(lambda: fandom.ao3.targets)
    second = await fandom.run("rec add", fandom.other, url=fandom.ao3.work(2))
    assert not second.ephemeral
    assert second.content == (
        "**pending** · <https://archiveofourown.org/works/2> · Position 2 in the queue, about 2 s."
    )
    lines = (await fandom.run("rec queue")).embeds[0].description.split("\n")
    assert [line.split(" · ")[::3] for line in lines] == [
        ["**processing**", fandom.reader.mention],
        ["**pending**", fandom.other.mention],
    ]
    fandom.ao3.server.release()
    await fandom.finish()
    assert first.content.startswith("**done**")
    assert (await fandom.run("rec queue")).embeds[0].description == "Nothing waits."


async def test_a_series_ends_as_series_done_with_its_works(fandom):
    reply = await fandom.add(fandom.ao3.page("/series/1", series_page([blurb(1), blurb(2)])))
    assert reply.content.startswith("**series-done**")
    assert fields(reply)["Works"] == "1\\. Part 1\n2\\. Part 2"


@pytest.mark.parametrize(
    ("url", "cause"),
    [("ao3.org/users/writer", "not a work"), ("https://a:b@example.org/", "password")],
)
async def test_a_bad_link_is_refused_in_private(fandom, url, cause):
    reply = await fandom.run("rec add", url=url)
    assert (reply.ephemeral, cause in reply.content) == (True, True)
    assert fandom.home.client().jobs() == []


async def test_nothing_a_fic_or_a_member_says_can_ping_or_format(fandom):
    loud = f"@everyone {fandom.admin.mention} **[x](https://example.org)**"
    reply = await fandom.add(fandom.ao3.work(1, loud, freeform=[loud]), notes=loud, tags=loud)
    shown = fields(reply)
    tame = (
        f"@\u200beveryone \\<@\u200b{fandom.admin.id}\\> \\*\\*\\[x\\](https\\://example.org)\\*\\*"
    )
    assert reply.embeds[0].title == shown["Tags"] == shown["Note from reader"] == tame
    assert shown["Members' tags"] == tame
    assert fandom.env.bot.allowed_mentions.to_dict() == discord.AllowedMentions.none().to_dict()


async def test_update_edits_or_refreshes_and_keeps_manual_values(fandom):
    await fandom.add(fandom.ao3.work(1), notes="old", tags="a, b", author="x, y", rating="Explicit")
    [(rec_id,)] = fandom.home.sql("SELECT id FROM fic_recs")
    edited = await fandom.run("rec update", id=rec_id, title="Mine", notes="-", wordcount=7)
    assert "Note from reader" not in fields(edited)
    assert (fields(edited)["Members' tags"], len(fandom.ao3.targets)) == ("a, b", 1)

    fandom.ao3.work(1, "Theirs", chapters="2/?")
    refreshed = await fandom.run("rec update", fandom.other, id=rec_id)
    await fandom.finish()
    assert refreshed.embeds[0].title == "Mine"
    assert refreshed.embeds[0].description.startswith("by x, y")
    assert fields(refreshed)["Length"] == "7 words, 2/? chapters, in progress"
    assert fields(refreshed)["Rating"] == "Explicit"
    assert (
        "first added"
        in (await fandom.run("rec update", fandom.other, id=rec_id, title="N")).content
    )
    assert "no rec 999999" in (await fandom.run("rec update", id=999_999)).content


async def test_a_link_that_cannot_be_read_can_be_entered_by_hand(fandom):
    private = fandom.ao3.server.url("/story")
    assert "enter it by hand" in (await fandom.add(private)).content
    reply = await fandom.add(private, title="By Hand", summary="Short.")
    assert (reply.embeds[0].title, reply.embeds[0].description) == ("By Hand", "Short.")
    assert fandom.ao3.targets == []


async def test_search_random_and_export_see_only_this_servers_library(fandom):
    assert "no recs yet" in (await fandom.run("rec random")).content
    for number in range(1, 12):
        await fandom.run("rec add", url=fandom.ao3.work(number, f"=Story n{number}n"))
    await fandom.finish()
    listed = (await fandom.run("rec search", query="story", page=2)).embeds[0]
    assert (listed.title, listed.footer.text) == ("11 recs", "Page 2 of 2")
    assert listed.description.count("**=Story") == 1
    assert "last page is 2" in (await fandom.run("rec search", page=3)).content
    assert (await fandom.run("rec search", query="N7N")).embeds[0].title == "=Story n7n"
    assert (await fandom.run("rec random", query="n3n")).embeds[0].title == "=Story n3n"
    [file] = (await fandom.run("rec export")).attachments
    rows = list(csv.DictReader(io.StringIO((await file.read()).decode("utf-8-sig"))))
    assert {row["title"] for row in rows} == {f"'=Story n{n}n" for n in range(1, 12)}

    elsewhere = fandom.env.create_guild("Elsewhere")
    channel, visitor = elsewhere.create_text_channel("recs"), fandom.env.create_user("visitor")
    found = await elsewhere.add_member(visitor).slash(channel, "rec search", query="story")
    assert "No rec matches" in found.response.content


async def test_members_remove_their_own_and_mods_anyones(fandom):
    for number in (1, 2):
        await fandom.add(fandom.ao3.work(number))
    await fandom.add(fandom.ao3.work(1), fandom.other)
    shared, single = (id for (id,) in fandom.home.sql("SELECT id FROM fic_recs ORDER BY id"))
    assert "not yours" in (await fandom.run("rec remove", fandom.other, id=single)).content
    assert "It stays" in (await fandom.run("rec remove", id=shared)).content
    assert "is removed" in (await fandom.run("rec remove", fandom.other, id=shared)).content
    asking = await fandom.run("rec remove", fandom.mod, id=single)
    await fandom.mod.click(asking, label="Remove")
    assert "is removed" in asking.content
    assert fandom.home.sql("SELECT id FROM fic_recs UNION SELECT id FROM fic_notes") == []


async def test_admin_commands_are_refused_to_everyone_else(fandom):
    await fandom.add_held(fandom.ao3.work(1))
    commands = {
        "rec resetqueue": {},
        "rec clearqueue": {"url": "ao3.org/works/1"},
        "setficqueuechannel": {},
        "rec import": {"file": ("recs.txt", b"ao3.org/works/2")},
        "ficsettings show": {},
        "ficsettings sites": {"sites": "ao3"},
        "ficsettings recschannel": {},
        "ficsettings trytag": {"tag": "a/b"},
        "ficsettings channel": {"highest_rating": "Mature"},
        "ficsettings limit": {"waiting": 1},
        "ficsettings restricted": {"enabled": False},
        "ficsettings modmail": {"channel": fandom.modmail},
        "ficsettings threshold": {"milliseconds": 1},
        "ficsettings shiprule": {"preset": "Dean/Cas"},
        "ficsettings customrule": {"fandoms": "a", "first": "b", "second": "c"},
    }
    settings = fandom.home.sql("SELECT * FROM fic_servers")
    for synced in await fandom.env.bot.tree.fetch_commands():
        fandom.guild.set_command_permissions(synced.id, {fandom.mod: True})
    for command, options in commands.items():
        reply = await fandom.run(command, fandom.mod, **options)
        assert (reply.ephemeral, "Only an admin" in reply.content) == (True, True), command
    assert fandom.home.sql("SELECT * FROM fic_servers") == settings
    assert fandom.home.sql("SELECT id FROM fic_channels UNION SELECT id FROM fic_recs") == []
    assert not fandom.is_idle()


async def test_settings_are_shown_as_they_are_set(fandom):
    await fandom.configure("setficqueuechannel", channel=fandom.queue)
    await fandom.configure("ficsettings modmail", channel=fandom.modmail)
    await fandom.configure("ficsettings threshold", milliseconds=0)
    await fandom.configure("ficsettings customrule", fandoms="Sea", first="Tug, T", second="Barge")
    shown = await fandom.configure("ficsettings show")
    assert shown.embeds[0].description.split("\n") == [
        f"Queue channel: {fandom.queue.mention}",
        f"Modmail channel: {fandom.modmail.mention}",
        "Suppress threshold: 0 ms",
        "Ship rule: Tug/Barge",
        "Waiting fics for each member: 15",
        "Restricted works: off",
        "Recs channel: not set",
        "Sites: all",
    ]
    assert (await fandom.add(fandom.ao3.work(1))).content.startswith("**nOTP**")
    await fandom.configure("ficsettings shiprule", preset="off")
    assert (await fandom.add(fandom.ao3.work(2))).content.startswith("**done**")


async def test_a_channel_that_the_bot_cannot_post_in_is_refused(fandom):
    muted = {fandom.guild.default_role: discord.PermissionOverwrite(send_messages=False)}
    channel = fandom.guild.create_text_channel("rules", overwrites=muted)
    reply = await fandom.configure("setficqueuechannel", channel=channel)
    assert "needs these permissions in rules: Send Messages" in reply.content


async def test_clearqueue_drops_the_request_and_the_job(fandom):
    reply = await fandom.add_held(fandom.ao3.work(1))
    cleared = await fandom.configure("rec clearqueue", url="ao3.org/works/1/chapters/3")
    assert cleared.content.endswith("and cancelled the fetch.")
    await fandom.finish()
    assert reply.content.startswith("**cleared**")
    assert (fandom.sent(fandom.recs), fandom.ao3.targets) == ([], [])
    again = await fandom.configure("rec clearqueue", url="ao3.org/works/1")
    assert "not in this server's queue" in again.content


async def test_resetqueue_sends_a_stuck_job_to_a_worker_again(fandom):
    assert (await fandom.configure("rec resetqueue")).content == "No job is stuck."
    reply = await fandom.add_held(fandom.ao3.work(1))
    fandom.home.sql("UPDATE jobs SET next_attempt_after = '2999-01-01 00:00:00.000000'")
    fandom.home.client().resume("ao3")
    assert (await fandom.configure("rec resetqueue")).content == "Requeued 1 stuck job."
    await fandom.finish()
    assert reply.content.startswith("**done**")
