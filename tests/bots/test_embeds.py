import re
import zipfile

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from app.core.errors import InputError
from app.fics.details import Fic, MemberInput
from app.fics.models import Rec, Review
from app.fics.recs.library import new_note
from app.fics.recs.outbox import State
from app.fics.recs.queue import Place
from app.fics.sites.ao3.pages import parse_work
from bots import embeds
from bots.commands.import_export import attachment
from bots.text import escape, href, plain, spoilered, width
from tests.fics.pages import work_page

WARNINGS = [
    "Creator Chose Not To Use Archive Warnings",
    "Graphic Depictions Of Violence",
    "Major Character Death",
    "No Archive Warnings Apply",
    "Rape/Non-Con",
    "Underage Sex",
]
WORK = parse_work(work_page(warning=WARNINGS), 1).model_dump()

patient = settings(deadline=None, max_examples=40, suppress_health_check=list(HealthCheck))
snippets = st.text("ab *_\\[]()<>@#`|~\n:/-1.😀", min_size=1, max_size=12)
texts = st.builds(lambda text, times: text * times, snippets, st.sampled_from([1, 9, 600]))
lists = st.builds(lambda some, n: some * n, st.lists(texts, max_size=2), st.sampled_from([1, 60]))


def assert_fits(embed):
    parts = [embed.title, embed.description or "", embed.footer.text or ""]
    assert 0 < width(parts[0]) <= 256
    assert width(parts[1]) <= 4096
    assert len(embed.fields) <= 25
    for field in embed.fields:
        assert 0 < width(field.name) <= 256
        assert 0 < width(field.value.strip()) <= 1024
        parts += [field.name, field.value]
    assert width("".join(parts)) <= 6000


@patient
@given(text=texts, tags=lists, members=st.sampled_from([1, 60]))
def test_every_embed_fits_and_no_warning_is_cut(text, tags, members):
    groups = dict.fromkeys(("authors", "fandoms", "relationships", "characters", "freeforms"), tags)
    fetched = Fic(**WORK | groups | {"title": text, "summary": text})
    notes = [new_note(10**18 + n, text, text=text, tags=tags) for n in range(members)]
    rec = Rec(id=1, fetched=fetched, imported={"warnings": tags}, corrections={}, notes=notes)
    review = Review(
        fetched=fetched, reason=text, submitter_id=1, entry=MemberInput(tags=tags, note=text)
    )
    for card in (embeds.rec_card(rec), embeds.review_card(review)):
        assert_fits(card)
        assert card.fields[0].value == ", ".join(WARNINGS)
    assert_fits(embeds.search_results([rec] * 10, 10, 1, 1))


def test_a_long_queue_says_how_much_is_left_out():
    places = [Place(State.PENDING, WORK["url"], [10**18] * 50, n, 20.0 * n) for n in range(1, 301)]
    embed = embeds.queue_list(places)
    assert_fits(embed)
    *shown, rest = embed.description.split("\n")
    assert rest == f"… and {300 - len(shown)} more"


@patient
@given(text=texts, limit=st.integers(5, 300))
def test_no_markup_survives_escaping_and_cutting(text, limit):
    safe = plain(text, limit)
    assert width(safe) <= limit
    unescaped = re.sub(r"\\[^…]", "e", safe)
    assert not re.search(r"[\\*_\[\]<>#`|~]|://|@(?!\u200b)|^\s*-|^\s*\d+\. ", unescaped, re.M)


def test_pings_and_links_become_plain_text():
    assert escape("@everyone <@1> [x](https://example.org)") == (
        "@\u200beveryone \\<@\u200b1\\> \\[x\\](https\\://example.org)"
    )


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("https://example.org/a b)*>", "https://example.org/a%20b%29%2A%3E"),
        ("https://bücher.example/é?q=%20", "https://xn--bcher-kva.example/%C3%A9?q=%20"),
        ("http://intranet/story", None),
        ("https://example.org/" + "a" * 3000, None),
    ],
    ids=["markup", "unicode", "no dot", "long"],
)
def test_a_link_is_one_that_discord_accepts(url, expected):
    assert href(url) == expected


def test_an_export_over_the_upload_limit_is_zipped_or_refused():
    csv = b"a,b\r\n" * 1000
    file = attachment(csv, 500)
    with zipfile.ZipFile(file.fp) as archive:
        assert (file.filename, archive.read("recs.csv")) == ("recs.zip", csv)
    with pytest.raises(InputError, match="upload limit"):
        attachment(csv, 50)


@pytest.mark.parametrize(
    ("text", "limit", "shown"),
    [
        ("So *sad*: ||he\ndies||, a || b", 99, "So \\*sad\\*: ||he\ndies||, a \\|\\| b"),
        ("Then ||the captain drowns||", 18, "Then ||the cap…||"),
        ("Then ||the captain drowns||", 8, "Then …"),
    ],
)
def test_a_spoiler_stays_covered_wherever_it_is_cut(text, limit, shown):
    assert spoilered(text, limit) == shown
