"""What members and mods wrote stays theirs, and the library stays true."""

import csv
import io
from unittest import mock

import discord
import pytest
from simcord import ChannelHandle
from simcord.backend.models import Overwrite

from app.core.db import Base
from app.fics.kind import FicKind
from tests.bots.conftest import fields, on_both_databases, texts
from tests.bots.test_harm import private_channel
from tests.bots.test_library import cards, titles
from tests.fics.pages import blurb, series_page, work_page
from tests.fics.stand_in import LOGIN, days_pass
from tests.fics.workbooks import xlsx

pytestmark = [pytest.mark.anyio, on_both_databases]

G, TEEN = "General Audiences", "Teen And Up Audiences"
NOTP = {"fandom": ["Supernatural"], "relationship": ["Castiel/Meg Masters"]}


async def exported(fandom):
    [file] = (await fandom.run("rec export")).attachments
    return (await file.read()).decode("utf-8-sig")


def stored(fandom):
    tables = ["fic_words", *(table.name for table in Base.metadata.sorted_tables)]
    return str([fandom.home.sql(f"SELECT * FROM {table}") for table in tables])


def posted(*channels):
    return str([embed.to_dict() for one in channels for m in one.history() for embed in m.embeds])


def dms(fandom):
    sent = (
        r for r in fandom.env.http_requests if r.method == "POST" and r.path.endswith("/messages")
    )
    return [request.json.get("content") or "" for request in sent]


async def with_ship_rule(fandom):
    await fandom.configure("ficsettings modmail", channel=fandom.modmail)
    await fandom.configure("ficsettings shiprule", preset="Dean/Cas")


def reviews(fandom):
    return [message for message in fandom.modmail.history() if message.components]


async def test_a_forms_workbook_keeps_its_warnings_beside_the_authors(fandom):
    rows = [
        ["Timestamp", "What is the fic called?", "Any trigger warnings?", "Your Discord name"],
        ["March 3rd, 2024", ("Typed", fandom.ao3.work(1, "Real")), "Spiders, Drowning", "ann"],
        ["4 May 2023", ("Calm", fandom.ao3.work(2, "Calm")), "None", "bo"],
    ]
    report = await fandom.configure("rec import", file=("form.xlsx", xlsx({"Responses": rows})))
    assert report.content == "Added 2 recs. Details are refreshed in the background."
    await fandom.finish()
    shown = fields(await fandom.run("rec search", tag="drown"))
    assert (shown["Archive warnings"], shown["Community warnings"]) == (
        "No Archive Warnings Apply",
        "Spiders, Drowning",
    )
    assert "Community warnings" not in fields(
        calm := await fandom.run("rec search", exclude="spider")
    )
    assert calm.embeds[0].title == "Calm"
    assert titles(await fandom.run("rec search", sort="newest")) == ["Real", "Calm"]


async def test_an_export_comes_back_with_each_sources_part(fandom):
    link = fandom.ao3.work(1, summary="")
    await fandom.add(link, tags="soft")
    await fandom.add(link, fandom.other, tags="sad, soft", summary="Filled in")
    await fandom.run("rec update", fandom.mod, id=fandom.rec_ids()[0], title="Fixed", rating=TEEN)
    before = await exported(fandom)
    fandom.home.run("recs", "forget", "--server", str(fandom.guild.id))
    assert (fandom.rec_ids(), fandom.home.sql("SELECT * FROM fic_words")) == ([], [])

    await fandom.bring(before)
    await fandom.finish()
    old, new = (
        list(csv.reader(io.StringIO(text)))[1][1:] for text in (before, await exported(fandom))
    )
    assert old == new
    await fandom.run("rec remove", fandom.other, id=fandom.rec_ids()[0])
    card = await fandom.run("rec search")
    assert (card.embeds[0].title, card.embeds[0].description) == ("Fixed", "by writer")
    assert (fields(card)["Members' tags"], fields(card)["Rating"]) == ("soft", TEEN)


async def test_removed_text_leaves_the_library_and_every_posted_card(fandom):
    await fandom.configure("ficsettings channel", link_cards=True)
    link = fandom.ao3.work(1, summary="")
    await fandom.add(link, notes="kind")
    await fandom.add(link, fandom.other, notes="rudenote", summary="rudesummary")
    await fandom.run("rec search")
    await fandom.run("rec random")
    await fandom.reader.send(fandom.recs, link)
    await fandom.finish()
    assert posted(fandom.recs).count("rudenote") >= 4
    [id] = fandom.rec_ids()
    await fandom.run("rec remove", fandom.mod, id=id, note_from="other")
    await fandom.restart()
    await fandom.finish()
    assert "rude" not in posted(fandom.recs) + stored(fandom) + await exported(fandom)
    assert posted(fandom.recs).count("kind") == 5
    await fandom.run("rec remove", id=id)
    await fandom.finish()
    assert (cards(fandom.recs), texts(fandom.recs).count("This rec was removed.")) == ([], 5)


async def test_only_a_mod_lowers_a_rating_or_undoes_a_mods_edit(fandom):
    await fandom.configure("ficsettings channel", channel=fandom.queue, highest_rating=TEEN)

    async def is_shown():
        return bool((await fandom.reader.slash(fandom.queue, "rec search")).response.embeds)

    works = [blurb(1, rating=[G]), blurb(2, rating=["Not Rated"])]
    await fandom.add(fandom.ao3.page("/series/1", series_page(works)))
    await fandom.add(fandom.ao3.work(3, rating=["Not Rated"]), rating=G)
    await fandom.add(fandom.ao3.work(4, rating=[G]))
    _, unrated, mild = fandom.rec_ids()
    await fandom.run("rec update", fandom.mod, id=mild, rating="Explicit", title="Fixed")
    for change in ({"rating": G}, {"title": "Mine"}):
        assert "only a mod" in (await fandom.run("rec update", id=mild, **change)).content
    assert (await fandom.run("rec update", id=mild, reset=True)).embeds[0].title == "Fixed"
    await fandom.add("ao3.org/works/4", rating=G)
    assert not await is_shown()
    await fandom.run("rec update", fandom.mod, id=unrated, rating=G)
    assert await is_shown()


async def test_a_lock_that_anyone_finds_takes_the_summary_away(fandom):
    await fandom.bring(f"link,summary\n{fandom.ao3.work(1, summary='Otters.')},Otters.")
    await fandom.finish()
    await fandom.run("rec search", query="otter")
    assert "Otters" in posted(fandom.recs)
    fandom.home.client().submit_fics(fandom.ao3.redirect("/works/1", "/users/login"), refresh=True)
    await fandom.finish()
    assert "No rec matches" in (await fandom.run("rec search", query="otter")).content
    assert "Otters" not in posted(fandom.recs) + await exported(fandom)


async def test_a_member_who_is_forgotten_leaves_no_trace(fandom):
    await with_ship_rule(fandom)
    leaver, fits = fandom.join("leaver"), {"fandom": ["Supernatural"], "chapters": "1/?"}
    await fandom.add(fandom.ao3.work(1, **fits), leaver, notes="mysecret", title="mysecret")
    await fandom.add("ao3.org/works/1", notes="stays")
    await fandom.add(fandom.ao3.work(2, **fits), leaver, tags="mysecret")
    for member in (leaver, fandom.other):
        await fandom.add(fandom.ao3.work(3, **NOTP), member, notes=f"by {member.name}")
    await fandom.run("rec follow", leaver, url="ao3.org/works/1")
    await fandom.run("rec notifytag", leaver)
    await fandom.add_held(fandom.ao3.work(4), leaver, notes="mysecret")
    asking = await fandom.run("rec forget", leaver)
    assert "mysecret" in stored(fandom)
    await leaver.click(asking, label="Erase")
    assert asking.content == "Your data is erased, with 2 recommendations."
    await fandom.resume()
    await fandom.finish()
    everything = stored(fandom) + posted(fandom.recs, fandom.modmail)
    assert [text for text in ("mysecret", "leaver", str(leaver.id)) if text in everything] == []
    assert fields(await fandom.run("rec search"))["Note from reader"] == "stays"
    assert [fields(review)["Note from the submitter"] for review in reviews(fandom)] == ["by other"]


@pytest.mark.parametrize("is_running", [True, False], ids=["online", "offline"])
async def test_the_operator_is_told_once_of_a_removal_and_nothing_is_erased(fandom, is_running):
    await fandom.add(fandom.ao3.work(1))
    await fandom.restart()
    fandom.home.client().pause("ao3")
    fandom.home.run("recs", "import", write(fandom, "ao3.org/works/2"), "--server", "5")
    with mock.patch.object(
        fandom.env.backend, "emit", wraps=fandom.env.backend.emit if is_running else None
    ):
        fandom.env.backend.remove_guild(fandom.guild.id)
    await fandom.env.settle()
    for _ in range(2):
        await fandom.restart()
        await fandom.until(lambda: not fandom.home.sql("SELECT 1 FROM fic_notices"))
    [told] = [text for text in dms(fandom) if "no longer has the bot" in text]
    assert (told.endswith(f"recs forget --server {fandom.guild.id}"), len(fandom.rec_ids())) == (
        True,
        2,
    )
    done = fandom.home.run("recs", "forget", "--server", str(fandom.guild.id))
    assert (done.stdout, len(fandom.rec_ids())) == (
        f"Erased server {fandom.guild.id}. Recs: 1\n",
        1,
    )
    assert str(fandom.guild.id) not in stored(fandom)


def write(fandom, text):
    (path := fandom.home.folder / "recs.txt").write_text(text)
    return str(path)


async def test_a_dm_that_discord_refuses_for_its_rate_is_sent_later(fandom):
    fandom.env.inject_error("POST", "/users/@me/channels", status=403, code=40003)
    reply = await fandom.run("rec add", url=fandom.ao3.redirect("/works/1", LOGIN))
    await fandom.until(lambda: reply.content.startswith("**error**"))
    fandom.home.sql("UPDATE fic_notices SET due_at = '2020-01-01 00:00:00.000000'")
    await fandom.finish()
    assert (len(texts(fandom.reader.user.dm_channel)), fandom.pinged(fandom.recs)) == (1, [])


async def test_a_stale_rec_is_refreshed_last_and_in_silence(fandom):
    await fandom.add(fandom.ao3.work(1, "Unfinished", chapters="1/?"))
    await fandom.add(fandom.ao3.work(2, "Finished"))
    fandom.ao3.work(1, "Unfinished", chapters="9/9")
    days_pass(fandom.home, 20)
    await fandom.add_held(fandom.ao3.work(3))
    for _ in range(2):
        FicKind().upkeep(fandom.home.client().store)
    await fandom.add_held(fandom.ao3.work(4))
    await fandom.resume()
    await fandom.finish()
    FicKind().upkeep(fandom.home.client().store)
    assert (fandom.ao3.targets[2:], fandom.is_idle()) == (
        ["/works/3", "/works/4", "/works/1"],
        True,
    )
    assert "9/9" in fields(await fandom.run("rec search", query="unfinished"))["Length"]


async def test_during_an_outage_entries_by_hand_appear_and_members_can_cancel(fandom):
    down = 429, b"", {"Retry-After": "600"}
    link = fandom.ao3.answers("/works/1", down, (200, work_page(words="77")))
    earlier = await fandom.run("rec add", url=link, title="Earlier")
    await fandom.until(lambda: earlier.embeds)
    later = await fandom.run("rec add", url=fandom.ao3.work(2), title="Later")
    assert [reply.embeds[0].title for reply in (earlier, later)] == ["Earlier", "Later"]
    await with_ship_rule(fandom)
    mine, theirs = [
        await fandom.run("rec add", member, url=fandom.ao3.work(3), title="Needs tags")
        for member in (fandom.reader, fandom.other)
    ]
    assert (await fandom.run("rec cancel", url="ao3.org/works/3")).content == "Cancelled 1 request."
    await fandom.until(lambda: mine.content.startswith("**cleared**"))
    assert theirs.content.startswith("**cooldown**")
    assert "no request waiting" in (await fandom.run("rec cancel")).content
    await fandom.run("rec cancel", fandom.other)
    fandom.home.sql("UPDATE queue_holds SET ends_at = started_at")
    fandom.home.client().resume("ao3")
    await fandom.finish()
    assert "77 words" in fields(await fandom.run("rec search", query="earlier"))["Length"]
    assert "/works/3" not in fandom.ao3.targets


async def test_imported_recs_go_to_the_member_whom_a_mod_confirms(fandom):
    await fandom.add(fandom.ao3.work(1), fandom.other, notes="own")
    await fandom.add(fandom.ao3.work(2), notes="namesake")
    sheet = "link,recommender,note\nao3.org/works/1,reader,old\nao3.org/works/2,reader,older\n"
    await fandom.bring(sheet)
    asked = await fandom.run("rec claim", name="Reader")
    assert "Only a mod" in (await fandom.reader.click(asked, label="Approve")).response.content
    await fandom.mod.click(asked, label="Refuse")
    assert "/rec claim" in (await fandom.run("rec remove", id=fandom.rec_ids()[0])).content

    await fandom.configure("ficsettings modmail", channel=fandom.modmail)
    await fandom.run("rec claim", fandom.other, name="reader")
    await fandom.restart()
    await fandom.mod.click(fandom.modmail.last_message, label="Approve")
    await fandom.bring(sheet)
    assert fandom.home.sql("SELECT user_id, text FROM fic_notes ORDER BY id") == [
        (fandom.other.id, "own\n\nold"),
        (fandom.reader.id, "namesake"),
        (fandom.other.id, "older"),
    ]


async def test_a_dismissal_gives_its_reason_and_stands_until_the_tags_change(fandom):
    await with_ship_rule(fandom)
    reply = await fandom.add(fandom.ao3.work(1, **NOTP), notes="Meg is barely in it")
    [review] = reviews(fandom)
    assert fields(review)["Note from the submitter"] == "Meg is barely in it"
    form = await fandom.mod.click(review, label="Dismiss with a reason")
    await fandom.mod.submit_modal(form, {"reason": "She is endgame"})
    again = await fandom.add("ao3.org/works/1", fandom.other)
    assert all(
        "**dismissed**" in r.content and "She is endgame" in r.content for r in (reply, again)
    )
    assert (reviews(fandom), "barely" in posted(fandom.modmail)) == ([], False)
    days_pass(fandom.home, 1)
    await fandom.add(fandom.ao3.work(1, **NOTP, freeform=["Endgame Destiel"]))
    assert len(reviews(fandom)) == 1


async def test_a_server_can_limit_recs_to_some_sites(fandom):
    shown = await fandom.configure("ficsettings sites", sites="AO3, https://www.fanfiction.net/")
    assert "Sites: archiveofourown.org, fanfiction.net" in shown.embeds[0].description
    fandom.home.client().pause("ao3")
    links = (
        "ao3.org/works/1",
        "m.fanfiction.net/s/1",
        "notfanfiction.net/s/1",
        "wattpad.com/story/1",
    )
    replies = [await fandom.run("rec add", url=link) for link in links]
    assert ["takes recs only from" in r.content for r in replies] == [False, False, True, True]
    assert "Could not use 2 rows" in (await fandom.bring("\n".join(links))).content
    await fandom.configure("ficsettings sites")
    assert "pending" in (await fandom.run("rec add", url=links[-1])).content


async def test_cards_go_to_the_recs_channel_but_never_from_a_less_public_one(fandom):
    board, hidden = (
        fandom.guild.create_text_channel("board"),
        private_channel(fandom, fandom.env.bot.user),
    )
    await fandom.configure("ficsettings recschannel", channel=board)
    await fandom.configure("ficsettings channel", channel=board, highest_rating="Mature")
    reply = await fandom.add(fandom.ao3.work(1, "Public"))
    await fandom.add(fandom.ao3.work(2, "Strong", rating=["Explicit"]))
    await fandom.reader.slash(hidden, "rec add", url=fandom.ao3.work(3, "Private"))
    await fandom.run("rec update", id=fandom.rec_ids()[0])
    await fandom.finish()
    assert [cards(one) for one in (board, fandom.recs, hidden)] == [
        ["Public"],
        ["Strong", "Public"],
        ["Private"],
    ]
    assert reply.content.endswith(f"/{board.id}/{board.last_message.id}")


async def test_link_cards_work_in_a_forum_where_the_bot_cannot_start_posts(fandom):
    forum, backend = fandom.guild.create_forum_channel("forum"), fandom.env.backend
    await fandom.env.settle()
    no_posts = discord.Permissions(send_messages=True).value
    backend.set_overwrite(forum.id, Overwrite(fandom.guild.default_role.id, 0, 0, no_posts))
    assert (await fandom.configure("ficsettings channel", channel=forum, link_cards=True)).embeds
    post = backend.create_thread(forum.id, "Recs", fandom.other.id)
    post = ChannelHandle(fandom.env, fandom.guild, post)
    await fandom.other.send(post, fandom.ao3.work(1, "Pasted"))
    await fandom.finish()
    assert cards(post) == ["Pasted"]


async def test_stats_count_what_the_channel_may_show(fandom):
    await fandom.add(fandom.ao3.work(1, rating=[G], words="1,000"))
    await fandom.add(fandom.ao3.work(2, rating=[G], words="500", chapters="1/?"))
    await fandom.add("ao3.org/works/2", fandom.other)
    await fandom.add(fandom.ao3.work(3, rating=["Explicit"]), fandom.mod)
    await fandom.configure("ficsettings channel", highest_rating=TEEN)
    stats = await fandom.run("rec stats")
    assert stats.embeds[0].description.split("\n") == [
        "2 recs, of which 1 complete",
        "1,500 words",
        "2 recommenders",
        "2 added in the last 30 days",
    ]
    assert fields(stats) == {
        "Ratings": f"{G}: 2",
        "Top recommenders": f"{fandom.reader.mention}: 2\n{fandom.other.mention}: 1",
    }


async def test_search_knows_the_servers_ship_and_sorts(fandom):
    await fandom.configure("ficsettings shiprule", preset="Dean/Cas")
    ships = ("Castiel/Dean Winchester", "Castiel & Dean Winchester", "Dean/Cas")
    for n, ship in enumerate(ships, 1):
        tags = {"fandom": ["Supernatural"], "relationship": [ship]}
        await fandom.add(fandom.ao3.work(n, f"Fic {n}", words=str(10 - n), **tags))
    assert titles(await fandom.run("rec search", query="destiel", sort="longest")) == [
        "Fic 1",
        "Fic 3",
    ]
    assert (await fandom.run("rec search", exclude="Cas/Dean")).embeds[0].title == "Fic 2"
