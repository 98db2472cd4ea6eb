"""Moving in, finding recs again, and living there."""

import discord
import pytest

from bots.bot import RecBot
from tests.bots.conftest import fields, on_both_databases, texts
from tests.fics.stand_in import DELETED, cookies_file

pytestmark = [pytest.mark.anyio, on_both_databases]


def titles(reply):
    return [line.split("**")[1] for line in reply.embeds[0].description.split("\n") if "**" in line]


def cards(channel):
    return [embed.title for message in channel.history() for embed in message.embeds]


async def test_an_import_appears_at_once_and_is_refreshed_behind_members_with_no_pings(fandom):
    await fandom.configure("ficsettings threshold", milliseconds=86_400_000)
    fandom.home.client().pause("ao3")
    rows = "".join(f"Typed {n};{fandom.ao3.work(n, f'Real {n}')};ann\n" for n in (1, 2))
    sheet = f"Title;Link;Recommended by\n{rows}@everyone;;\n"
    report = (await fandom.bring(sheet)).content
    assert ("Added 2 recs" in report, "Row 4 was not used" in report) == (True, True)
    assert titles(await fandom.run("rec search")) == ["Typed 2", "Typed 1"]
    assert "Added 0 recs" in (await fandom.bring(sheet)).content
    await fandom.run("rec add", url=fandom.ao3.work(3))
    waiting = (await fandom.run("rec queue")).embeds[0]
    assert ("Position 1" in waiting.description, waiting.footer.text[-1]) == (True, "2")
    await fandom.resume()
    await fandom.finish()
    assert fandom.ao3.targets == ["/works/3", "/works/1", "/works/2"]
    assert fields(await fandom.run("rec search", query="real 1"))["Recommended by"] == "ann"
    assert fandom.sent(fandom.recs) == []
    [long] = (await fandom.bring("ao3.org/works/1\n" + "no link\n" * 200)).attachments
    assert len((await long.read()).splitlines()) == 200


async def test_search_filters_pages_and_completes(fandom):
    fandom.home.client().pause("ao3")
    rows = (
        f"Tale {n},ao3.org/works/{n},{n}000,{'Angst' if n % 2 else 'Fluff'},reader"
        for n in range(1, 24)
    )
    await fandom.bring("title,link,words,tags,recommender\n" + "\n".join(rows))
    narrow = {"tag": "angst", "min_words": 20_000, "recommender": fandom.reader}
    assert titles(await fandom.run("rec search", **narrow)) == ["Tale 23", "Tale 21"]
    picked = await fandom.run("rec random", exclude="angst", max_words=3000)
    assert picked.embeds[0].title == "Tale 2"

    listed = await fandom.run("rec search", query="tale")
    await fandom.restart()
    await fandom.reader.click(listed, label="Next")
    [theirs] = (await fandom.other.click(listed, label="Next")).followups
    assert (listed.embeds[0].footer.text, theirs.ephemeral) == ("Page 2 of 3", True)
    assert titles(theirs) == ["Tale 3", "Tale 2", "Tale 1"]

    tags = await fandom.reader.autocomplete(fandom.recs, "rec search", "tag", "Angst, fl")
    [rec] = await fandom.reader.autocomplete(fandom.recs, "rec update", "id", "tale 17")
    assert ([tag["value"] for tag in tags], rec["value"]) == (
        ["Angst, Fluff"],
        fandom.rec_ids()[16],
    )


async def test_the_forms_of_another_sites_story_are_one_rec_without_the_sharer(fandom):
    fandom.home.client().pause("ao3")
    await fandom.bring("title,link\nTide,https://www.wattpad.com/story/7-tide?wp_uname=sharer")
    reply = await fandom.run("rec add", url="Tide by quill m.wattpad.com/story/7", notes="Mine")
    assert (reply.embeds[0].url, len(fandom.rec_ids())) == (
        "https://www.wattpad.com/story/7-tide",
        1,
    )


async def test_a_messages_menu_recommends_its_fics(fandom):
    links = f"({fandom.ao3.work(1, 'One')}), {fandom.ao3.work(2, 'Two')}! https://example.org/art"
    for text in ("no link", f"# Read these {links}"):
        message = await fandom.other.send(fandom.recs, text)
        used = await fandom.reader.context_menu(fandom.recs, "Recommend this fic", message)
        await fandom.finish()
    replies = [used.response, *used.followups]
    assert [reply.embeds[0].title for reply in replies] == ["One", "Two"]
    assert fields(replies[1])["Recommended by"] == fandom.reader.mention


async def test_pasted_links_get_cards_only_where_chosen_and_behind_recs(fandom):
    chat = fandom.guild.create_text_channel("chat")
    await fandom.configure(
        "ficsettings channel", channel=chat, link_cards=True, highest_rating="Mature"
    )
    fandom.home.client().pause("ao3")
    await fandom.other.send(fandom.queue, fandom.ao3.work(1))
    await fandom.other.send(chat, f"<{fandom.ao3.work(2)}> ||{fandom.ao3.work(3)}||")
    adult = fandom.ao3.work(5, rating=["Explicit"])
    fandom.ao3.answers("/works/404", DELETED)
    await fandom.other.send(chat, f"{fandom.ao3.work(4, 'Pasted')} {adult} ao3.org/works/404")
    await fandom.run("rec add", url=fandom.ao3.work(6))
    await fandom.resume()
    await fandom.finish()
    assert fandom.ao3.targets == ["/works/6", "/works/4", "/works/5", "/works/404"]
    assert (cards(chat), fandom.pinged(chat), len(fandom.rec_ids())) == (["Pasted"], [], 1)


async def test_without_the_operators_word_the_bot_reads_no_messages(fandom, monkeypatch):
    monkeypatch.delitem(fandom.home.env, "TUGLINE_DISCORD_MESSAGE_CONTENT")
    monkeypatch.delitem(fandom.home.env, "TUGLINE_AO3_COOKIES")
    await fandom.env.restart_bot(RecBot(fandom.home.client()))
    assert fandom.env.bot.intents == discord.Intents(guilds=True)
    assert "operator" in (await fandom.configure("ficsettings channel", link_cards=True)).content
    assert "operator" in (await fandom.configure("ficsettings restricted", enabled=True)).content


async def test_a_restricted_work_needs_the_servers_consent_and_shows_no_summary(fandom):
    cookies = fandom.home.folder / "cookies.txt"
    cookies.write_text(cookies_file("good"))
    link = fandom.ao3.locked(1, title="Locked")
    assert ("restricted" in (await fandom.add(link)).content, len(fandom.ao3.targets)) == (True, 1)
    fandom.home.wait_until(fandom.home.client().submit_fics(link)[0], "COMPLETED")
    assert "does not take such works" in (await fandom.add(link)).content

    await fandom.configure("ficsettings restricted", enabled=True)
    card = (await fandom.add(fandom.ao3.locked(2, title="Locked"))).embeds[0]
    assert (card.title, "locked" in card.description) == ("Locked", True)
    [export] = (await fandom.run("rec export")).attachments
    assert "It begins" not in card.description + (await export.read()).decode()

    cookies.write_text(cookies_file("old"))
    assert "no longer works" in (await fandom.add(fandom.ao3.locked(3))).content
    sent = [r.json["content"] for r in fandom.env.http_requests if r.path.endswith("/messages")]
    assert sum("no longer accepts the login" in text for text in sent) == 1


async def test_a_member_may_have_only_so_many_waiting(fandom):
    await fandom.configure("ficsettings limit", waiting=2)
    replies = [await fandom.add_held(fandom.ao3.work(n)) for n in (1, 2, 2, 3)]
    assert ["limit of 2" in reply.content for reply in replies] == [False, False, False, True]
    assert len(fandom.home.client().jobs()) == 2
    assert "pending" in (await fandom.add_held(fandom.ao3.work(3), fandom.other)).content


async def test_a_channel_shows_nothing_above_its_highest_rating(fandom):
    await fandom.configure("ficsettings channel", highest_rating="Teen And Up Audiences")
    await fandom.configure("setficqueuechannel", channel=fandom.queue)
    await fandom.add(fandom.ao3.work(1, "Mild", rating=["General Audiences"]))
    above = await fandom.add(fandom.ao3.work(2, "Strong"), rating="General Audiences")
    edited = await fandom.run("rec update", id=fandom.rec_ids()[1], notes="mine")
    assert all("shows none above" in reply.content for reply in (above, edited))
    await fandom.run("rec search")
    await fandom.run("rec random", query="strong")
    assert cards(fandom.recs) == ["Mild", "Mild"]
    assert len(await fandom.reader.autocomplete(fandom.recs, "rec update", "id", "")) == 1
    assert "No rec matches" in texts(fandom.recs)[-1]
    assert titles((await fandom.reader.slash(fandom.queue, "rec search")).response) == [
        "Strong",
        "Mild",
    ]


async def test_help_names_every_command(fandom):
    shown = await fandom.run("rec help")
    text = shown.embeds[0].description + fields(shown)["For admins"]
    commands = fandom.admin.available_commands(fandom.recs)
    assert (len(commands) > 20, [name for name in commands if f"`/{name}`" not in text]) == (
        True,
        [],
    )


async def test_an_import_names_its_guess_and_takes_an_encoding(fandom):
    file = ("recs.csv", "Title,Link\nŁukasz,ao3.org/works/1".encode("cp1250"))
    fandom.home.client().pause("ao3")
    assert "encoding was guessed as cp" in (await fandom.configure("rec import", file=file)).content
    await fandom.configure("rec import", file=file, encoding="cp1250")
    assert (await fandom.run("rec random")).embeds[0].title == "Łukasz"
