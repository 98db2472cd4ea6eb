"""Following a fic from Discord."""

import pytest

from app.fics.following import members
from tests.bots.conftest import fields, on_both_databases, texts
from tests.fics.pages import blurb, series_page
from tests.fics.stand_in import DELETED, days_pass

pytestmark = pytest.mark.anyio


async def next_checks(fandom):
    days_pass(fandom.home, 15.5)  # The longest wait.
    await checks_run(fandom)


async def checks_run(fandom):
    fandom.home.client().check(due=True)
    await fandom.finish()


def inbox(member):
    return member.user.dm_channel


@on_both_databases
async def test_followers_get_one_dm_for_each_update_from_one_check(fandom):
    link = fandom.ao3.work(1, "*Tide* @everyone", chapters="1/3")
    card = await fandom.add(link)
    [id] = fandom.rec_ids()
    await fandom.restart()
    pressed = await fandom.reader.click(card, label="Follow")
    assert (pressed.response.ephemeral, "You follow" in pressed.response.content) == (True, True)
    await fandom.run("rec follow", fandom.other, id=id)
    await fandom.run("rec follow", fandom.other, url="ao3.org/works/1/chapters/5")
    await fandom.until(lambda: fandom.home.client().follows()[0].last_check_at)  # The reconciler's.
    await fandom.finish()
    assert (fandom.ao3.targets, texts(inbox(fandom.reader))) == (["/works/1"], [])

    fandom.ao3.work(1, "*Tide* @everyone", chapters="2/3")
    await next_checks(fandom)
    await next_checks(fandom)
    heading = f"**\\*Tide\\* @\u200beveryone** · <{link}>"
    for member in (fandom.reader, fandom.other):
        assert texts(inbox(member)) == [f"{heading}\n1 new chapter, now 2/3"]
    assert "2/3 chapters" in fields(await fandom.run("rec search"))["Length"]

    await fandom.other.user.click(inbox(fandom.other).last_message, label="Unfollow")
    fandom.ao3.work(1, "*Tide* @everyone", chapters="3/3")
    await next_checks(fandom)
    assert texts(inbox(fandom.reader))[1].splitlines()[1:] == [
        "1 new chapter, now 3/3",
        "It is complete",
        "You no longer follow it.",
    ]
    assert not any("3/3" in text for text in texts(inbox(fandom.other)))
    assert (len(fandom.ao3.targets), fandom.home.client().follows()) == (4, [])
    assert (await fandom.run("rec random")).components == []
    assert "is complete" in (await fandom.reader.click(card, label="Follow")).response.content


async def test_follows_are_listed_removed_and_limited(fandom, monkeypatch):
    monkeypatch.setattr(members, "MOST_FOLLOWED", 2)
    series = fandom.ao3.page("/series/1", series_page([blurb(1)]))
    await fandom.run("rec follow", url=series)
    await fandom.run("rec follow", url=fandom.ao3.work(2, "Tide", chapters="1/?"))
    await checks_run(fandom)
    for command, options, cause in (
        ("follow", {"url": "ao3.org/works/3"}, "which is the most"),
        ("follow", {"url": "https://example.org/story"}, "Only AO3"),
        ("follow", {"url": "ao3.org/chapters/3"}, "link of its work"),
        ("follow", {"id": 99}, "no rec 99"),
        ("follow", {}, "either"),
        ("unfollow", {"url": "ao3.org/works/3"}, "do not follow"),
        ("following", {"page": 2}, "last page is 1"),
    ):
        assert cause in (await fandom.run(f"rec {command}", **options)).content
    assert "do not follow" in (await fandom.run("rec unfollow", fandom.other, url=series)).content

    [offered] = await fandom.reader.autocomplete(fandom.recs, "rec unfollow", "url", "TID")
    assert "**Tide**" in (await fandom.run("rec unfollow", url=offered["value"])).content
    listed = await fandom.run("rec following")
    assert listed.ephemeral
    assert listed.embeds[0].description.startswith(f"[A Series]({series}) · next check <t:")

    fandom.env.backend.remove_guild(fandom.guild.id)
    await fandom.env.settle()
    assert fandom.home.client().follows() == []


async def test_closed_dms_keep_no_other_follower_from_the_news(fandom):
    link = fandom.ao3.work(1, chapters="1/?")
    for member in (fandom.reader, fandom.other):
        await fandom.run("rec follow", member, url=link)
    await checks_run(fandom)
    closed = f"/channels/{inbox(fandom.reader).id}/messages"
    fandom.env.inject_error("POST", closed, status=403, code=50007, times=None)
    fandom.ao3.answers("/works/1", DELETED)
    await next_checks(fandom)
    assert (texts(inbox(fandom.reader)), fandom.sent(fandom.recs)) == ([], [])
    assert "It was deleted" in inbox(fandom.other).last_message.content
