"""What could expose, erase or misjudge a rec."""

import discord
import pytest

from tests.bots.conftest import fields, on_both_databases, texts
from tests.fics.pages import WRITER, blurb, page, series_page, work_page
from tests.fics.stand_in import DELETED, LOGIN

pytestmark = [pytest.mark.anyio, on_both_databases]


def private_channel(fandom, *also):
    rules = {fandom.guild.default_role: discord.PermissionOverwrite(view_channel=False)}
    rules |= {who: discord.PermissionOverwrite(view_channel=True) for who in (fandom.reader, *also)}
    return fandom.guild.create_text_channel("private", overwrites=rules)


async def test_a_rec_appears_nowhere_more_public_than_where_it_was_made(fandom):
    await fandom.configure("setficqueuechannel", channel=fandom.queue)
    await fandom.configure("ficsettings threshold", milliseconds=0)
    unseen, inbox = private_channel(fandom), fandom.reader.user.dm_channel

    async def add(channel, number):
        fandom.home.client().pause("ao3")
        url = fandom.ao3.work(number, f"Story {number}")
        return (await fandom.reader.slash(channel, "rec add", url=url, notes="secret")).response

    quick = await add(unseen, 1)
    assert "lacks View Channel" in quick.content
    await fandom.resume()
    await fandom.restart()
    await fandom.finish()
    assert (quick.embeds[0].title, "lacks View Channel" in quick.content) == ("Story 1", True)

    await add(unseen, 2)
    await fandom.outlast_tokens()
    await fandom.restart()
    await fandom.resume()
    await fandom.finish()
    assert fields(inbox.last_message)["Note from reader"] == "secret"
    assert "lacks View Channel" in inbox.last_message.content

    seen = private_channel(fandom, fandom.env.bot.user)
    deleted = await add(seen, 3)
    fandom.env.backend.delete_message(seen.id, deleted.id)
    await fandom.resume()
    await fandom.finish()
    assert (seen.last_message.embeds[0].title, fandom.pinged(seen)) == (
        "Story 3",
        [fandom.reader.id],
    )
    await fandom.configure("ficsettings shiprule", preset="Dean/Cas")
    await add(seen, 4)
    await fandom.resume()
    await fandom.finish()
    assert any("waits for a mod" in text for text in texts(seen))
    assert fandom.sent(fandom.queue) == fandom.sent(fandom.recs) == []


async def test_withdrawing_removing_a_note_and_removing_the_rec_are_different_acts(fandom):
    link = fandom.ao3.work(1)
    for member in (fandom.mod, fandom.reader, fandom.other):
        await fandom.add(link, member, notes="good")
    [id] = fandom.rec_ids()

    def writers():
        return [name for (name,) in fandom.home.sql("SELECT user_name FROM fic_notes ORDER BY id")]

    await fandom.run("rec remove", fandom.mod, id=id)
    for options in ({"note_from": "other"}, {"everything": True}):
        assert "Only a mod" in (await fandom.run("rec remove", id=id, **options)).content
    assert writers() == ["reader", "other"]
    [offered] = await fandom.mod.autocomplete(fandom.recs, "rec remove", "note_from", "oth", id=id)
    await fandom.run("rec remove", fandom.mod, id=id, note_from=offered["value"])
    for label, left in (("Keep", ["reader"]), ("Remove", [])):
        asking = await fandom.run("rec remove", fandom.mod, id=id, everything=True)
        assert ("cannot be undone" in asking.content, writers()) == (True, ["reader"])
        await fandom.mod.click(asking, label=label)
        assert (writers(), asking.components) == (left, [])
    assert fandom.rec_ids() == []


async def test_spoilers_stay_covered_and_ao3s_odd_pages_are_read(fandom):
    byline = f'pen [archived by {WRITER}], <a rel="author" href="/users/co/pseuds/co">co</a>'
    odd = work_page(byline=byline, summary="Calm.<details>He drowns.</details>", warning=[])
    challenge = page('<span id="challenge-error-text"></span>')
    link = fandom.ao3.answers("/works/1", (200, challenge), (200, odd))
    reply = await fandom.add(link, notes="I cried when ||he drowns||")
    assert reply.embeds[0].description == "by pen, co\n\nCalm.\n\n\\[hidden by the author\\]"
    assert fields(reply)["Note from reader"] == "I cried when ||he drowns||"
    series = await fandom.add(fandom.ao3.page("/series/1", series_page([blurb(1, 1), blurb(9, 3)])))
    assert fields(series)["Works"] == "1\\. Part 1\n3\\. Part 9"


async def test_the_ship_rule_judges_entries_by_hand_and_approvals_cover_what_was_seen(fandom):
    await fandom.configure("ficsettings modmail", channel=fandom.modmail)
    await fandom.configure("ficsettings shiprule", preset="Dean/Cas")
    for tag, verdict in (("Sam x Dean", "Flagged"), ("Formerly Dean/Lisa", "“Formerly” excuses")):
        assert verdict in (await fandom.configure("ficsettings trytag", tag=tag)).content

    async def approve(reason):
        review = [message for message in fandom.modmail.history() if message.embeds][-1]
        assert fields(review)["Why it is nOTP"] == reason
        await fandom.mod.click(review, label="Approve")
        await fandom.finish()

    by_hand = await fandom.add(fandom.ao3.redirect("/works/1", LOGIN), title="Mine", tags="Wincest")
    await approve("Tagged Wincest")
    assert by_hand.embeds[0].title == "Mine"

    await fandom.add(fandom.ao3.work(2, fandom=["Supernatural"], relationship=["Cas/Meg"]))
    await approve("Tagged Cas/Meg")
    for tags, state in ((["Cas/Meg"], "**done**"), (["Cas/Meg", "Dean/Lisa"], "**nOTP**")):
        fandom.ao3.work(2, fandom=["Supernatural"], relationship=tags)
        refreshed = await fandom.run("rec update", id=fandom.rec_ids()[1])
        await fandom.finish()
        assert refreshed.content.startswith(state)
    await approve("Tagged Dean/Lisa")


async def test_a_work_that_is_gone_or_locked_says_so_and_leaves_random(fandom):
    await fandom.add(fandom.ao3.work(1))
    [id] = fandom.rec_ids()
    for answer, state in ((DELETED, "deleted"), ((302, b"", {"Location": LOGIN}), "locked")):
        fandom.ao3.answers("/works/1", answer)
        reply = await fandom.run("rec update", id=id)
        await fandom.finish()
        card = (await fandom.run("rec search")).embeds[0]
        assert (f"marked as {state}" in reply.content, state in card.description) == (True, True)
        assert (await fandom.run("rec random")).embeds == []
    assert "It begins" not in card.description
    fandom.ao3.work(1)
    await fandom.run("rec update", id=id)
    await fandom.finish()
    assert (await fandom.run("rec random")).embeds[0].description == "by writer\n\nIt begins."


async def test_a_reply_changes_to_cooldown_and_a_broken_work_blocks_no_one(fandom):
    fandom.home.client().config("ao3_queue_cooldown_ms", 600_000)
    broken = await fandom.run("rec add", url=fandom.ao3.answers("/works/1", (525,)))
    await fandom.until(lambda: broken.content.startswith("**cooldown**"))
    healthy = await fandom.run("rec add", fandom.other, url=fandom.ao3.work(2))
    assert healthy.content.startswith("**cooldown**")
    # A job that is still running could renew the hold or wait for its old end.
    await fandom.until(lambda: not fandom.home.client().jobs(status="IN_PROGRESS"))
    fandom.home.sql("UPDATE queue_holds SET ends_at = started_at")
    await fandom.finish()
    assert (healthy.content.startswith("**done**"), "HTTP 525" in broken.content) == (True, True)


async def test_a_bot_that_was_kicked_stops_trying(fandom):
    await fandom.configure("ficsettings shiprule", preset="Dean/Cas")
    await fandom.add(fandom.ao3.work(1, fandom=["Supernatural"]))
    await fandom.add_held(fandom.ao3.work(2))
    await fandom.resume()
    await fandom.add_held(fandom.ao3.work(3))
    fandom.env.backend.remove_guild(fandom.guild.id)
    await fandom.env.settle()
    await fandom.finish()
    assert fandom.home.client().jobs()[0].status == "CANCELLED"
    assert fandom.home.sql("SELECT id FROM fic_reviews UNION SELECT id FROM fic_subscribers") == []
    assert len(fandom.rec_ids()) == 1
